"""What lies beside a print that has been read, and is worth a second reading."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction.margins import PRINT, Window, filled
from ridgeline.extraction.paper import without_pattern
from ridgeline.template import CELL

# As shares of the print's median texture:
PATTERN_TEXTURE = 0.3  # from this there may be a pattern,
OVERLOOKED_TEXTURE = 1.1  # and from this a stronger print
MIN_BESIDE = 30  # cells that must have so much
PATTERN_AREA = 0.25  # of the print's; less is mostly writing or a neighbour
PATTERN_LEFT = 0.88  # of their texture, once the peaks are cut; of ridges, over 0.9 is left
MIN_INK = 0.03  # of the pattern's light, that a finger takes; the faintest takes 0.06
HIDDEN_EDGE = 5  # cells of a print that a pattern may have hidden


def on_plain_paper(window: Window, mask: NDArray[np.bool_]) -> Window | None:
    """The print in `mask` without the pattern that lies around it, if there is one.

    What is left of a pattern can pass for ridges, so a finger's ink must show through it first.
    """
    inside = _fitted(mask, window)
    beside = _beside(window, inside, PATTERN_TEXTURE)
    if not inside.any() or beside.sum() < max(MIN_BESIDE, PATTERN_AREA * inside.sum()):
        return None
    greys = cv2.resize(window.pixels, inside.shape[::-1], interpolation=cv2.INTER_AREA)
    if abs(greys[inside].mean() - greys[beside].mean()) < MIN_INK * greys[beside].mean():
        return None
    plain = Window.of(without_pattern(window.pixels), window.top, window.left)
    left = plain.texture[beside].mean() / window.texture[beside].mean()
    return plain.around(inside, HIDDEN_EDGE) if left <= PATTERN_LEFT else None


def overlooked(window: Window, mask: NDArray[np.bool_]) -> Window | None:
    """The part beside the print in `mask`, if any, that has more texture, with the print erased."""
    inside = _fitted(mask, window)
    beside = _beside(window, inside, OVERLOOKED_TEXTURE)
    if beside.sum() < MIN_BESIDE:
        return None
    height, width = window.pixels.shape
    erased = inside.repeat(CELL, 0).repeat(CELL, 1)[:height, :width]
    paper = np.median(window.pixels[~erased]).astype(np.uint8)
    return replace(window, pixels=np.where(erased, paper, window.pixels)).around(beside, 2)


def _beside(window: Window, inside: NDArray[np.bool_], share: float) -> NDArray[np.bool_]:
    """The areas outside the print that have over this share of the texture `inside` it."""
    usual = np.median(window.texture[inside]) if inside.any() else 0
    return filled((window.texture > share * usual) & ~inside, PRINT)


def _fitted(mask: NDArray[np.bool_], window: Window) -> NDArray[np.bool_]:
    """The network's cells also cover its padding, and resizing can round their last away."""
    rows, columns = window.texture.shape
    return np.pad(mask, ((0, 1), (0, 1)))[:rows, :columns]
