"""Mask, orientation, period and clarity, from the network's blocks to the template's cells."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.template import CELL, USUAL_PERIOD, RidgeField

MIN_COVER = 0.4  # of a cell, for it to be part of the print
MIN_CLARITY = 0.02  # under this the network has only guessed at the ridges
MIN_ISLAND = 0.15  # of the largest piece; smaller ones are dirt, or a neighbouring finger's edge
GHOST_CONTRAST = 0.22  # of the print's own
CLEAR_ENERGY = 0.45  # mean square of the enhanced image where every ridge is certain


def read_field(
    said: NDArray[np.float32], pixels: NDArray[np.uint8], top: int, left: int
) -> RidgeField:
    """`top` and `left` are the cells of margin that the network did not see."""
    blocks = CELL // maps.STRIDE

    def per_cell(plane: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.asarray(
            cv2.resize(plane, None, fx=1 / blocks, fy=1 / blocks, interpolation=cv2.INTER_AREA)
        )

    inside = (said[maps.MASK] > 0).astype(np.float32)
    cover = per_cell(inside)
    cosine, sine = (per_cell(inside * plane) for plane in said[maps.ORIENTATION])
    period = USUAL_PERIOD * np.exp(per_cell(inside * said[maps.PERIOD]) / (cover + 1e-6))
    ridges = said[maps.RIDGES]
    energy = np.einsum("chw,chw->hw", ridges, ridges) / len(ridges)
    clarity = per_cell(inside * energy) / CLEAR_ENERGY
    mask = (cover >= MIN_COVER) & (clarity >= MIN_CLARITY)
    mask = _without_islands(_without_ghosts(mask, pixels))
    cells = RidgeField.of(np.arctan2(sine, cosine) / 2, period, clarity * mask).cells
    rows, columns = (np.flatnonzero(mask.any(axis)).max(initial=0) + 1 for axis in (1, 0))
    return RidgeField(np.pad(cells[:rows, :columns], ((top, 0), (left, 0))))


def _without_ghosts(mask: NDArray[np.bool_], pixels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Drop ridges that barely stand out from the background: an earlier finger left them."""
    rows, columns = (side // CELL for side in pixels.shape)
    own = mask[:rows, :columns]
    if not own.any() or own.all():
        return mask
    grey = pixels[: rows * CELL, : columns * CELL].astype(np.float32)
    tone, power = (
        cv2.resize(g, (columns, rows), interpolation=cv2.INTER_AREA) for g in (grey, grey**2)
    )
    contrast = np.sqrt(np.maximum(power - tone**2, 0))
    strong = np.sort(contrast[own])[np.count_nonzero(own) * 3 // 4]
    faint = (contrast < GHOST_CONTRAST * strong) & (abs(tone - np.median(tone[~own])) < strong / 2)
    return mask & ~np.pad(faint, ((0, len(mask) - rows), (0, mask.shape[1] - columns)))


def _without_islands(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    pieces = cv2.connectedComponents(mask.astype(np.uint8))[1].astype(np.intp)
    areas = np.bincount(pieces.ravel(), mask.ravel())
    return np.asarray(mask & (areas[pieces] >= MIN_ISLAND * areas.max()))
