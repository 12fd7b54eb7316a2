"""The parts of an image that may show ridges. The network's time goes by the area that it reads."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.template import CELL, Pixels
from ridgeline_client.errors import UnusablePrint

# Texture is the mean difference, in grey levels, between a cell's pixels and their surroundings.
BLANK_TEXTURE = 0.5
MIN_TEXTURE = 0.1  # of the strongest that fills a `_PRINT`
SURE_TEXTURE = 2.5  # from this a cell is read, however dark some writing or pattern is
OVERLOOKED_TEXTURE = 1.1  # of a print's median; what has more may be a stronger print
MIN_OVERLOOKED = 30  # cells
_SURROUNDINGS = (5, 5)  # at half the size, about one ridge period
_PRINT = np.ones((4, 4), np.uint8)  # cells
_SPECK = np.ones((2, 2), np.uint8)  # what is thinner is dust, a rule or the edge of a sensor


@dataclass(frozen=True, eq=False, repr=False)
class Window:
    """A part of an image that starts on its grid of cells."""

    top: int  # pixels
    left: int
    pixels: Pixels
    texture: NDArray[np.float32]  # by cell

    def around(self, cells: NDArray[np.bool_], margin: int = 0) -> Self:
        """The part that holds these of its cells, and so many more on each side."""
        left, top, width, height = cv2.boundingRect(cells.astype(np.uint8))
        bottom, right = top + height + margin, left + width + margin
        top, left = max(top - margin, 0), max(left - margin, 0)
        return type(self)(
            self.top + CELL * top,
            self.left + CELL * left,
            self.pixels[CELL * top : CELL * bottom, CELL * left : CELL * right],
            self.texture[top:bottom, left:right],
        )


def without_margins(pixels: Pixels) -> Window:
    texture = _texture(pixels)
    strongest = float(cv2.erode(texture, _PRINT).max())
    least = min(max(MIN_TEXTURE * strongest, BLANK_TEXTURE), SURE_TEXTURE)
    textured = _filled(texture >= least, _SPECK)
    if not textured.any():
        raise UnusablePrint("the image is blank; capture the finger again")
    return Window(0, 0, pixels, texture).around(textured)


def overlooked(window: Window, mask: NDArray[np.bool_]) -> Window | None:
    """The part beside the print in `mask`, if any, that has more texture, with the print erased."""
    rows, columns = window.texture.shape
    taken = np.pad(mask, ((0, 1), (0, 1)))[:rows, :columns]
    if not taken.any():
        return None
    stronger = window.texture > OVERLOOKED_TEXTURE * np.median(window.texture[taken])
    beside = _filled(stronger & ~taken, _PRINT)
    if beside.sum() < MIN_OVERLOOKED:
        return None
    height, width = window.pixels.shape
    hidden = taken.repeat(CELL, 0).repeat(CELL, 1)[:height, :width]
    paper = np.median(window.pixels[~hidden]).astype(np.uint8)
    return replace(window, pixels=np.where(hidden, paper, window.pixels)).around(beside, 2)


def _texture(pixels: Pixels) -> NDArray[np.float32]:
    below, right = (-side % CELL for side in pixels.shape)
    whole = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    half = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    differences = cv2.absdiff(half, cv2.blur(half, _SURROUNDINGS)).astype(np.float32)
    texture = cv2.resize(differences, None, fx=2 / CELL, fy=2 / CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(texture, np.float32)


def _filled(cells: NDArray[np.bool_], square: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The cells of every such square that they fill."""
    corners = cv2.erode(cells.astype(np.uint8), square, anchor=(0, 0), borderValue=[0])
    return cv2.dilate(corners, square, anchor=(len(square) - 1,) * 2) > 0
