"""Which parts of a print are so much fainter than the rest that they may be a residue.

Such a part stays in the template, since it is mostly skin that was pressed lightly. The matcher
only asks that a match does not rest on it alone.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction.field import Cells

FAINT = 0.73  # of the strongest region's strength
REGION = 3.0  # cells over which the strength is averaged
STRONGEST_AREA, STRONGEST_SHARE = 25, 0.2  # that region's clear cells; the lesser holds


def faint_cells(cells: Cells) -> NDArray[np.bool_]:
    """The network's own doubt counts too, which it learnt from prints beside residue."""
    weights = cells.is_print * cells.clarity
    regional = smoothed(cells.strength * np.sqrt(cells.certainty), weights, REGION)
    return np.asarray(regional < FAINT * _strongest(regional, weights))


def strength_of(cells: Cells, mask: NDArray[np.bool_]) -> float:
    """That of the strongest region of the print in `mask`."""
    weights = mask * cells.clarity
    return _strongest(smoothed(cells.strength, weights, REGION), weights)


def smoothed(
    values: NDArray[np.float32], weights: NDArray[np.float32], reach: float
) -> NDArray[np.float32]:
    """The weighted mean over about `reach` cells each way."""
    total, weight = (cv2.GaussianBlur(x, (0, 0), reach) for x in (values * weights, weights))
    return np.asarray(total / (weight + 1e-6), np.float32)


def _strongest(regional: NDArray[np.float32], weights: NDArray[np.float32]) -> float:
    order = np.argsort(-regional, axis=None)
    area = np.cumsum(weights.ravel()[order])
    last = np.searchsorted(area, min(STRONGEST_AREA, STRONGEST_SHARE * area[-1]))
    return float(regional.ravel()[order[last]])
