"""The parts of an image that may show ridges. The network's time goes by the area that it reads."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.template import CELL, Pixels
from ridgeline_client.errors import UnusablePrint

# Texture is the mean difference, in grey levels, between a cell's pixels and their surroundings.
BLANK_TEXTURE = 0.5
MIN_TEXTURE = 0.1  # of the strongest that fills a `PRINT`
SURE_TEXTURE = 2.5  # from this a cell is read, however dark some writing or pattern is
_SURROUNDINGS = (5, 5)  # at half the size, about one ridge period
PRINT = np.ones((4, 4), np.uint8)  # cells
_SPECK = np.ones((2, 2), np.uint8)  # what is thinner is dust, a rule or the edge of a sensor


@dataclass(frozen=True, eq=False, repr=False)
class Window:
    """A part of an image that starts on its grid of cells."""

    top: int  # pixels
    left: int
    pixels: Pixels
    texture: NDArray[np.float32]  # by cell

    @classmethod
    def of(cls, pixels: Pixels, top: int = 0, left: int = 0) -> Self:
        return cls(top, left, pixels, _texture(pixels))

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


def without_margins(window: Window) -> Window:
    strongest = float(cv2.erode(window.texture, PRINT).max())
    least = min(max(MIN_TEXTURE * strongest, BLANK_TEXTURE), SURE_TEXTURE)
    textured = filled(window.texture >= least, _SPECK)
    if not textured.any():
        raise UnusablePrint("the image is blank; capture the finger again")
    return window.around(textured)


def _texture(pixels: Pixels) -> NDArray[np.float32]:
    below, right = (-side % CELL for side in pixels.shape)
    whole = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    half = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    differences = cv2.absdiff(half, cv2.blur(half, _SURROUNDINGS)).astype(np.float32)
    texture = cv2.resize(differences, None, fx=2 / CELL, fy=2 / CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(texture, np.float32)


def filled(cells: NDArray[np.bool_], square: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The cells of every such square that they fill."""
    corners = cv2.erode(cells.astype(np.uint8), square, anchor=(0, 0), borderValue=[0])
    return cv2.dilate(corners, square, anchor=(len(square) - 1,) * 2) > 0
