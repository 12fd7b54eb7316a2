"""The part of an image that may show ridges. The network's time goes by the area that it reads."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.template import CELL, Pixels
from ridgeline_client.errors import UnusablePrint

# Texture is the mean difference, in grey levels, between a cell's pixels and their surroundings.
BLANK_TEXTURE = 0.5
MIN_TEXTURE = 0.1  # of the strongest that fills a `_PRINT`
SURE_TEXTURE = 2.5  # from this a cell is read, however dark some writing or pattern is
_SURROUNDINGS = (5, 5)  # at half the size, about one ridge period
_PRINT = np.ones((4, 4), np.uint8)  # cells
_SPECK = np.ones((2, 2), np.uint8)  # what is thinner is dust, a rule or the edge of a sensor


def without_margins(pixels: Pixels) -> tuple[int, int, Pixels]:
    """That part's top and left, which lie on the grid of cells, and its pixels."""
    texture = _texture(pixels)
    strongest = float(cv2.erode(texture, _PRINT).max())
    least = min(max(MIN_TEXTURE * strongest, BLANK_TEXTURE), SURE_TEXTURE)
    corners = cv2.erode(texture, _SPECK, anchor=(0, 0)) >= least
    if not corners.any():
        raise UnusablePrint("the image is blank; capture the finger again")
    (top, bottom), (left, right) = _span(corners.any(axis=1)), _span(corners.any(axis=0))
    return top, left, pixels[top:bottom, left:right]


def _texture(pixels: Pixels) -> NDArray[np.float32]:
    below, right = (-side % CELL for side in pixels.shape)
    whole = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    half = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    differences = cv2.absdiff(half, cv2.blur(half, _SURROUNDINGS)).astype(np.float32)
    texture = cv2.resize(differences, None, fx=2 / CELL, fy=2 / CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(texture, np.float32)


def _span(corners: NDArray[np.bool_]) -> tuple[int, int]:
    """In pixels, from the first of these squares to the end of the last."""
    first, last = np.flatnonzero(corners)[[0, -1]].tolist()
    return first * CELL, (last + len(_SPECK)) * CELL
