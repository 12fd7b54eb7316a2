"""Where an image of any size, at about 500 ppi, shows skin.

Two tests are joined. Ridges are parallel and fill an area evenly, where writing and rules leave
gaps and the grain of paper has no direction. The extraction network also sees ridges under writing
and smudges, but takes a finger that touches another for its residue.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.extraction.field import CLEAR_ENERGY
from ridgeline.extraction.network import Network
from ridgeline.template import Pixels

Plane = NDArray[np.float32]

BLOCK = maps.STRIDE  # pixels to a side of a point of the map

# In pixels:
_TILE, _OVERLAP = 1664, 64  # what is read at a time, which bounds the memory
_RIDGE_BAND = (1.2, 2.6)  # the widths of the two blurs whose difference keeps the ridges
# In blocks:
_RIDGE, _PATCH = 0.8, 2.5  # the widths of blurs over one ridge, and over several
_STROKE, _PIECE = 7, 13  # the widths from which there may be skin, and a print
_LARGEST_HOLE = 50**2  # a blot, a scar or a punched hole within a finger

_GRAIN = 0.03  # the squared slope, in grey levels a pixel, that blank paper has
_MIN_PARALLEL, _MIN_EVEN, _MIN_CLARITY = 0.42, 0.85, 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Skin:
    mask: NDArray[np.bool_]
    flow: NDArray[np.complex64]  # twice the ridges' angle, counter-clockwise; at most 1 long
    contrast: Plane


def find_skin(network: Network, pixels: Pixels) -> Skin:
    shape = tuple(-(-side // BLOCK) for side in pixels.shape)
    skin = Skin(np.zeros(shape, bool), np.zeros(shape, np.complex64), np.zeros(shape, np.float32))
    for top, left in product(*(range(0, side, _TILE) for side in pixels.shape)):
        y, x = max(top - _OVERLAP, 0), max(left - _OVERLAP, 0)
        window = pixels[y : top + _TILE + _OVERLAP, x : left + _TILE + _OVERLAP]
        tile = _read(network, window, thorough=window.shape == pixels.shape)
        inner = _blocks(top - y, left - x)
        skin.mask[_blocks(top, left)] = tile.mask[inner]
        skin.flow[_blocks(top, left)] = tile.flow[inner]
        skin.contrast[_blocks(top, left)] = tile.contrast[inner]
    outside = (~skin.mask).astype(np.uint8)
    _, gaps, sizes, _ = cv2.connectedComponentsWithStats(outside, connectivity=4)
    skin.mask[(sizes[:, cv2.CC_STAT_AREA] < _LARGEST_HOLE)[gaps.astype(int)]] = True
    return skin


def opened(mask: NDArray[np.bool_], width: int) -> NDArray[np.bool_]:
    """Without the parts that are thinner than this."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, disc, borderValue=[0]) > 0


def _blocks(top: int, left: int) -> tuple[slice, slice]:
    return np.s_[top // BLOCK : (top + _TILE) // BLOCK, left // BLOCK : (left + _TILE) // BLOCK]


def _read(network: Network, pixels: Pixels, thorough: bool) -> Skin:
    """Unless `thorough`, the network is spared what shows no piece of a print: most of a page."""
    xx, yy, xy = _slopes(pixels)
    energy = _blur(xx + yy, _RIDGE) + _GRAIN
    cosine, sine = (_blur(_blur(part, _RIDGE) / energy, _PATCH) for part in (yy - xx, 2 * xy))
    contrast = _blur(np.sqrt(energy), _PATCH)
    even = np.exp(_blur(np.log(energy), _PATCH) / 2) / contrast  # geometric over arithmetic mean
    mask = opened((np.hypot(cosine, sine) > _MIN_PARALLEL) & (even > _MIN_EVEN), _STROKE)
    if thorough or opened(mask, _PIECE).any():
        mask |= _clarity(network, pixels)[: len(mask), : mask.shape[1]] > _MIN_CLARITY
    return Skin(mask, cosine + 1j * sine, contrast)


def _slopes(pixels: Pixels) -> list[Plane]:
    """The structure tensor of each block: the means of dx * dx, dy * dy and dx * dy."""
    grey = pixels.astype(np.float32)
    ridges = _blur(grey, _RIDGE_BAND[0]) - _blur(grey, _RIDGE_BAND[1])
    dx, dy = (cv2.Sobel(ridges, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    size = [-(-side // BLOCK) for side in pixels.shape[::-1]]
    products = dx * dx, dy * dy, dx * dy
    return [np.asarray(cv2.resize(p, size, interpolation=cv2.INTER_AREA)) for p in products]


def _clarity(network: Network, pixels: Pixels) -> Plane:
    said = network.read(pixels)
    energy = np.einsum("kij,kij->ij", said[maps.RIDGES], said[maps.RIDGES]) / BLOCK**2
    return _blur((said[maps.MASK] > 0) * energy / CLEAR_ENERGY, 2 * _RIDGE)


def _blur(plane: Plane, width: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), width), np.float32)
