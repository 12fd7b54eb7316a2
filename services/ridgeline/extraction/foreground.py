"""Which cells show the finger that is present, and not dirt or an earlier finger's residue.

The network leaves out residue that lies near the finger. What lies farther off than it sees is
then a piece apart, and fainter.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction.field import Cells
from ridgeline.template import CELL, Pixels

MIN_COVER = 0.4  # of a cell, for it to be part of the print
MIN_CLARITY = 0.02  # under this the network has only guessed at the ridges
MIN_ISLAND = 0.15  # of the largest piece; smaller ones are dirt, or a neighbouring finger's edge
RESIDUE_CONTRAST = 0.65  # of the strongest piece's
MIN_RANGE = 0.18  # of the print's brightest grey; the faintest real prints have 0.26
_SAMPLES = 4  # pixels to a side of a cell that show its grey levels


def foreground(cells: Cells) -> NDArray[np.bool_]:
    mask = (cells.cover >= MIN_COVER) & (cells.clarity >= MIN_CLARITY)
    count, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    areas = np.bincount(pieces[mask], minlength=count)
    large = [pieces == k for k in range(1, count) if areas[k] >= MIN_ISLAND * areas.max()]
    if len(large) < 2:
        return large[0] if large else mask
    contrasts = np.array([_strong(cells.contrast[piece]) for piece in large])
    return np.any(np.array(large)[contrasts >= RESIDUE_CONTRAST * contrasts.max()], axis=0)


def is_residue(pixels: Pixels, mask: NDArray[np.bool_]) -> bool:
    """Whether the print's grey levels are too close together for skin that touches."""
    sampled = pixels[:: CELL // _SAMPLES, :: CELL // _SAMPLES]
    inside = mask.repeat(_SAMPLES, 0).repeat(_SAMPLES, 1)[: len(sampled), : sampled.shape[1]]
    greys = np.sort(sampled[: len(inside), : inside.shape[1]][inside], kind="stable")
    outliers = len(greys) // 100
    return not len(greys) or bool(greys[outliers] > (1 - MIN_RANGE) * greys[-1 - outliers])


def _strong(values: NDArray[np.float32]) -> float:
    return float(np.sort(values)[len(values) * 4 // 5])
