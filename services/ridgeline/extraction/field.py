"""Orientation, period, clarity and contrast, from the network's blocks to the template's cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.kernels import kernel
from ridgeline.template import CELL, USUAL_PERIOD, Pixels, RidgeField

CLEAR_ENERGY = 0.45  # mean square of the enhanced image where every ridge is certain
_ORIENTATION, _RIDGES = maps.ORIENTATION.start, maps.RIDGES.start  # kernels take no slices


class Cells(NamedTuple):
    """What the network says of each cell, before the finger is told from the rest."""

    cover: NDArray[np.float32]  # the share that is print
    certainty: NDArray[np.float32]  # the log-odds that this share is
    orientation: NDArray[np.float32]
    period: NDArray[np.float32]  # in the template's pixels
    clarity: NDArray[np.float32]
    contrast: NDArray[np.float32]  # grey levels from a ridge to a valley

    def field(self, mask: NDArray[np.bool_]) -> RidgeField:
        cells = RidgeField.of(self.orientation, self.period, self.clarity * mask).cells
        rows, columns = (np.flatnonzero(mask.any(axis)).max(initial=0) + 1 for axis in (1, 0))
        return RidgeField(cells[:rows, :columns])

    def mean_period(self, mask: NDArray[np.bool_]) -> float:
        return math.exp(np.average(np.log(self.period[mask]), weights=self.clarity[mask]))


def read_cells(said: NDArray[np.float32], pixels: Pixels, zoom: float = 1.0) -> Cells:
    """`pixels` are those that the network read, `zoom` times the template's size."""
    sums = _sums(said, pixels, CELL * zoom / maps.STRIDE)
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
        2 * slope,
    )


@kernel(fastmath=True)
def _sums(said: NDArray[np.float32], pixels: Pixels, blocks: float) -> NDArray[np.float32]:
    """For cells of `blocks` to a side: how many blocks each has, and sums over the print's."""
    _, rows, columns = said.shape
    sums = np.zeros((10, math.ceil(rows / blocks), math.ceil(columns / blocks)), np.float32)
    line = np.empty((4, columns), np.float32)  # grey, ridges, their square, and grey times ridges
    for row in range(rows):
        line[:] = 0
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
    return sums
