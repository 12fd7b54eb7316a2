"""Orientation, period, clarity and strength, from the network's blocks to the template's cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.extraction.network import padded
from ridgeline.kernels import kernel
from ridgeline.template import CELL, USUAL_PERIOD, Pixels, RidgeField

CLEAR_ENERGY = 0.45  # mean square of the enhanced image where every ridge is certain
MIN_COVER = 0.4  # of a cell, for it to be part of a print
MIN_CLARITY = 0.02  # under this the network has only guessed at the ridges
_MIN_PAPER = 128  # blocks beside the print, for them to show the paper's grey
_ORIENTATION, _RIDGES = maps.ORIENTATION.start, maps.RIDGES.start  # kernels take no slices


class Cells(NamedTuple):
    """What the network says of each cell, before the finger is told from the rest."""

    cover: NDArray[np.float32]  # the share that is print
    certainty: NDArray[np.float32]  # the log-odds that this share is
    orientation: NDArray[np.float32]
    period: NDArray[np.float32]  # in the template's pixels
    clarity: NDArray[np.float32]
    # The geometric mean of the grey levels from a ridge to a valley, and from the paper to the
    # deepest ink. A flooded or a dry finger lacks the first alone; a residue lacks both.
    strength: NDArray[np.float32]

    @property
    def is_print(self) -> NDArray[np.bool_]:
        return (self.cover >= MIN_COVER) & (self.clarity >= MIN_CLARITY)

    def field(self, mask: NDArray[np.bool_]) -> RidgeField:
        cells = RidgeField.of(self.orientation, self.period, self.clarity * mask).cells
        rows, columns = (np.flatnonzero(mask.any(axis)).max(initial=0) + 1 for axis in (1, 0))
        return RidgeField(cells[:rows, :columns])

    def mean_period(self, mask: NDArray[np.bool_]) -> float:
        return math.exp(np.average(np.log(self.period[mask]), weights=self.clarity[mask]))


def read_cells(said: NDArray[np.float32], pixels: Pixels, zoom: float = 1.0) -> Cells:
    """`pixels` are those that the network read, before padding, at `zoom` times their size."""
    picture = padded(pixels, paper := _paper(said, pixels))
    sums, deepest = _sums(said, picture, paper, CELL * zoom / maps.STRIDE)
    blocks, inside = np.maximum(sums[:2], 1)
    cosine, sine, log_period, certainty, grey, ridges, energy, product = sums[2:] / inside
    cover = sums[1] / blocks
    # The slope of the grey level against the enhanced ridges, which noise and writing leave alone.
    slope = abs(product - grey * ridges) / (energy - ridges**2 + 0.02)
    return Cells(
        cover,
        certainty,
        np.arctan2(sine, cosine) / 2,
        USUAL_PERIOD / zoom * np.exp(log_period),
        cover * energy / CLEAR_ENERGY,
        np.sqrt(2 * slope * deepest),
    )


def _paper(said: NDArray[np.float32], pixels: Pixels) -> int:
    """A light grey from beside the print, or from its valleys if it fills the image.

    Most of what lies beside it may be a pattern, a residue or the sensor's dark rim.
    """
    greys = pixels[:: maps.STRIDE, :: maps.STRIDE]
    beside = greys[said[maps.MASK, : len(greys), : greys.shape[1]] < 0]
    rising = np.sort(beside if len(beside) >= _MIN_PAPER else greys, axis=None, kind="stable")
    return int(rising[len(rising) * 9 // 10])


@kernel(fastmath=True)
def _sums(
    said: NDArray[np.float32], pixels: Pixels, paper: int, blocks: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For cells of `blocks` to a side: how many blocks each has, and sums over the print's.

    Also the most by which the print's grey differs from the paper's.
    """
    _, rows, columns = said.shape
    sums = np.zeros((10, math.ceil(rows / blocks), math.ceil(columns / blocks)), np.float32)
    line = np.empty((4, columns), np.float32)  # grey, ridges, their square, and grey times ridges
    deepest, inks = np.zeros_like(sums[0]), np.empty(columns, np.float32)
    for row in range(rows):
        line[:], inks[:] = 0, 0
        for down in range(maps.STRIDE):
            greys = pixels[maps.STRIDE * row + down]
            for right in range(maps.STRIDE):
                ridges = said[_RIDGES + maps.STRIDE * down + right, row]
                for column in range(columns):
                    grey, ridge = np.float32(greys[maps.STRIDE * column + right]), ridges[column]
                    line[0, column] += grey
                    line[1, column] += ridge
                    line[2, column] += ridge * ridge
                    line[3, column] += grey * ridge
                    inks[column] = max(inks[column], abs(grey - np.float32(paper)))
        y = min(int((row + 0.5) / blocks), sums.shape[1] - 1)
        for column in range(columns):
            x = min(int((column + 0.5) / blocks), sums.shape[2] - 1)
            sums[0, y, x] += 1
            if said[maps.MASK, row, column] > 0:
                sums[1, y, x] += 1
                sums[2, y, x] += said[_ORIENTATION, row, column]
                sums[3, y, x] += said[_ORIENTATION + 1, row, column]
                sums[4, y, x] += said[maps.PERIOD, row, column]
                sums[5, y, x] += said[maps.MASK, row, column]
                for k in range(4):
                    sums[6 + k, y, x] += line[k, column] / maps.STRIDE**2
                deepest[y, x] = max(deepest[y, x], inks[column])
    return sums, deepest
