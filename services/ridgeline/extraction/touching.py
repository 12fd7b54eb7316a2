"""Parts fingers that touch along their sides, where the skin has no neck between them.

Each fingertip is a dome, in its outline and in its ridges. So where two meet, the outline has a
notch, and the ridges that fell towards it rise again.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ridgeline.extraction.patches import GRID, Patch

# In pixels at 500 ppi:
_NARROWEST = 130  # finger
NARROWEST_PAIR, WIDEST = 330, 480  # of two fingers, and of one that lies flat
_DOME = 260  # from the tip, where the ridges arch
_SIDE = 80  # of a seam, over which the ridges' slope is taken
_NOTCH = 100  # the depth that is as telling as ridges that turn by 45 degrees
_SURE, _LIKELY = 1.0, 0.5  # evidence of a seam


def parted(patch: Patch, lean: float, *, wide: bool = False) -> list[Patch]:
    """The patch's fingers, from left to right. Unless one finger may be `wide`, as a thumb
    or a rolled print is, a wider patch takes less evidence to part."""
    width = patch.size(lean)[0]
    if width < NARROWEST_PAIR:
        return [patch]
    evidence, *halves = halved(patch, lean)
    needed = _SURE if wide else np.interp(width, [NARROWEST_PAIR, WIDEST], [_SURE, _LIKELY])
    if evidence < needed:
        return [patch]
    return [finger for half in halves for finger in parted(half, lean, wide=wide)]


def halved(patch: Patch, lean: float) -> tuple[float, Patch, Patch]:
    """The evidence for a wide patch's likeliest seam, and the parts on its two sides."""
    across, along = patch.upright(lean).T
    column = ((across - across.min()) // GRID).astype(int)
    evidence = _seams(column, along, (patch.flow * np.exp(2j * lean)).imag)
    edge = _NARROWEST // GRID
    seam = edge + int(evidence[edge:-edge].argmax())
    return float(evidence[seam]), patch.keeping(column < seam), patch.keeping(column >= seam)


def _seams(
    column: NDArray[np.int64], along: NDArray[np.float64], slope: NDArray[np.floating]
) -> NDArray[np.float64]:
    """For each column, the evidence that it lies between two fingers."""
    top = np.full(column.max() + 1, along.max())
    np.minimum.at(top, column, along)
    dome = along < top[column] + _DOME
    rise = np.bincount(column, slope * dome) / (np.bincount(column, dome) + 1)
    side = _SIDE // GRID
    turn = ndimage.correlate1d(rise, np.sign(np.arange(-side, side + 1)) / side, mode="constant")
    return np.minimum(_notches(top) / _NOTCH, 1) + turn


def _notches(top: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far each column's top lies behind the line between those a half finger to each side."""
    reach = _NARROWEST // GRID * 3 // 4
    padded = np.pad(ndimage.median_filter(top, 3), reach, "edge")
    return padded[reach:-reach] - (padded[: -2 * reach] + padded[2 * reach :]) / 2
