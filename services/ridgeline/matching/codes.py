"""A cylinder's code: its cells and the ridge field around it, projected to 128 bits.

The projection is a two-layer perceptron, fitted so that one minutia keeps its code from one
impression to the next while different minutiae differ in half their bits.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ridgeline.matching.cylinders import LAYERS, Shape, add_cylinders, shape_of
from ridgeline.matching.lanes import LANES, aligned, at_least, load, roomy, splat, store
from ridgeline.matching.prints import UNIT, WORDS, Prints, place
from ridgeline.matching.ridges import ridges_at

SIDE = 8
SHAPE = shape_of(radius=88, side=SIDE, spatial=11.0, directional=0.5, steps=1)
CELLS = LAYERS * SIDE * SIDE
# Where the field is read, in the minutia's own frame.
RINGS = np.concatenate(
    [radius * np.exp(2j * np.pi * np.arange(n) / n) for radius, n in ((20, 6), (48, 10), (84, 14))]
)
FEATURES = CELLS + 4 * len(RINGS) + 8  # the last few describe the minutia, or fill a register
HIDDEN = 256
BITS = 32 * WORDS
ROWS, PANEL = 4, 2 * LANES  # the block of a matrix product that AVX-512's registers hold


class Projection(NamedTuple):
    """Each layer as `panels` lays it out."""

    first: NDArray[np.float32]  # (FEATURES, HIDDEN)
    second: NDArray[np.float32]  # (HIDDEN, BITS)


def panels(weights: NDArray[np.floating]) -> NDArray[np.float32]:
    return aligned(weights.astype(np.float32).reshape(len(weights), -1, PANEL).transpose(1, 0, 2))


@njit(cache=True, nogil=True, fastmath=True)
def describe(shape: Shape, prints: Prints, which: int) -> NDArray[np.float32]:
    """The projection's input for each minutia of one print, then zeros to fill a block."""
    header = prints.headers[which]
    own = slice(header["first"], header["first"] + header["count"])
    points, angles = prints.points[own], prints.angles[own]
    features = np.zeros((-(-len(points) // ROWS) * ROWS, FEATURES), np.float32)
    weights, cells = np.empty(len(points), np.float32), prints.cells
    for k in range(len(points)):
        weights[k] = points[k]["reliability"] / 50
    add_cylinders(shape, points, angles, weights, features)
    for k in range(len(points)):
        row, unit = features[k], UNIT[angles[k]]
        for ring in range(len(RINGS)):
            spot = place(points[k]) + RINGS[ring] * unit
            doubled, period, clarity = ridges_at(cells, header, spot)
            doubled *= (unit * unit).conjugate()
            at = CELLS + 4 * ring
            row[at], row[at + 1] = doubled.real - 0.7 * clarity, doubled.imag
            row[at + 2], row[at + 3] = 0 if header["bare"] else 3 * period, 1 - clarity
        row[-4], row[-3], row[-2], row[-1] = (
            points[k]["kind"] == 1,
            weights[k] - 1,
            header["bare"],
            1,
        )
    return features


@njit(cache=True, nogil=True, fastmath=True)
def _rectified(values: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """max(values @ weights, 0). Unlike BLAS it starts no threads, and rounds every row alike."""
    depth, width = values.shape[1], len(weights) * PANEL
    result, zero = np.empty((len(values), width), np.float32), splat(0.0)
    step = PANEL if roomy() else LANES
    for column in range(0, width, step):
        start = column // PANEL * depth * PANEL + column % PANEL
        for row in range(0, len(values), ROWS):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zero
            for k in range(np.uintp(depth)):
                a, b = splat(values[row, k]), splat(values[row + 1, k])
                c, d = splat(values[row + 2, k]), splat(values[row + 3, k])
                left = load(weights, start + np.intp(k) * PANEL)
                a0, b0, c0, d0 = a0 + a * left, b0 + b * left, c0 + c * left, d0 + d * left
                if roomy():
                    right = load(weights, start + np.intp(k) * PANEL + LANES)
                    a1, b1, c1, d1 = a1 + a * right, b1 + b * right, c1 + c * right, d1 + d * right
            for n, lanes in enumerate((a0, b0, c0, d0, a1, b1, c1, d1)):
                if n // ROWS * LANES < step:
                    at = (row + n % ROWS) * width + column + n // ROWS * LANES
                    store(result, at, at_least(lanes, zero, zero))
    return result


@njit(cache=True, nogil=True, fastmath=True)
def encode(shape: Shape, projection: Projection, prints: Prints) -> None:
    """Fill in the prints' codes."""
    for which, header in enumerate(prints.headers):
        hidden = _rectified(describe(shape, prints, which), projection.first)
        signs = _rectified(hidden, projection.second)
        for k in range(header["count"]):
            for word in range(WORDS):
                bits = np.uint32(0)
                for bit in range(32):
                    bits |= np.uint32(signs[k, 32 * word + bit] > 0) << np.uint32(bit)
                prints.codes[header["first"] + k, word] = bits
