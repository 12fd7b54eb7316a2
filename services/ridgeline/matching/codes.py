"""A cylinder's code: its cells and the ridge field around it, projected to 128 bits.

The projection is a two-layer perceptron, fitted so that one minutia keeps its code from one
impression to the next while different minutiae differ in half their bits.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ridgeline.matching.cylinders import LAYERS, Shape, add_cylinder, shape_of
from ridgeline.matching.prints import UNIT, WORDS, Prints, place
from ridgeline.matching.ridges import ridges_at

SIDE = 8
_SHAPE = shape_of(radius=88, side=SIDE, spatial=11.0, directional=0.5, steps=2)
SHAPE = _SHAPE._replace(layers=_SHAPE.layers * (_SHAPE.layers > 0.04))  # zeros cost nothing
CELLS = LAYERS * SIDE * SIDE
# Where the field is read, in the minutia's own frame.
RINGS = np.concatenate(
    [radius * np.exp(2j * np.pi * np.arange(n) / n) for radius, n in ((20, 6), (48, 10), (84, 14))]
)
FEATURES = CELLS + 4 * len(RINGS) + 4
HIDDEN = 256
BITS = 32 * WORDS


class Projection(NamedTuple):
    first: NDArray[np.float32]  # (FEATURES, HIDDEN)
    second: NDArray[np.float32]  # (HIDDEN, BITS)


@njit(cache=True, nogil=True, fastmath=True)
def describe(shape: Shape, prints: Prints, which: int) -> NDArray[np.float32]:
    """The projection's input for each minutia of one print."""
    header = prints.headers[which]
    own = slice(header["first"], header["first"] + header["count"])
    points, angles = prints.points[own], prints.angles[own]
    features = np.zeros((len(points), FEATURES), np.float32)
    weights, plane = np.empty(len(points), np.float32), np.empty(SIDE * SIDE, np.float32)
    for k in range(len(points)):
        weights[k] = points[k]["reliability"] / 50
    for k in range(len(points)):
        row, unit = features[k], UNIT[angles[k]]
        add_cylinder(shape, points, angles, weights, k, row, plane)
        for ring in range(len(RINGS)):
            spot = place(points[k]) + RINGS[ring] * unit
            doubled, period, clarity = ridges_at(prints.cells, header, spot)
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
def _project(
    values: NDArray[np.float32],
    weights: NDArray[np.float32],
    result: NDArray[np.float32],
    used: NDArray[np.uintp],
) -> None:
    """values @ weights, skipping zeros. Unlike BLAS it rounds alike in batches of any size."""
    count = 0
    for k in range(len(values)):
        used[count] = k
        count += values[k] != 0
    result[:] = 0
    for k in range(0, count - 3, 4):
        a, b, c, d = used[k], used[k + 1], used[k + 2], used[k + 3]
        p, q, r, s = values[a], values[b], values[c], values[d]
        for j in range(len(result)):
            result[j] += (
                p * weights[a, j] + q * weights[b, j] + r * weights[c, j] + s * weights[d, j]
            )
    for k in range(count - count % 4, count):
        a = used[k]
        p = values[a]
        for j in range(len(result)):
            result[j] += p * weights[a, j]


@njit(cache=True, nogil=True, fastmath=True)
def encode(shape: Shape, projection: Projection, prints: Prints) -> None:
    """Fill in the prints' codes."""
    hidden, signs = np.empty(HIDDEN, np.float32), np.empty(BITS, np.float32)
    used = np.empty(FEATURES + 1, np.uintp)
    for which in range(len(prints.headers)):
        first = prints.headers[which]["first"]
        for k, row in enumerate(describe(shape, prints, which)):
            _project(row, projection.first, hidden, used)
            for j in range(HIDDEN):
                hidden[j] = max(hidden[j], np.float32(0))
            _project(hidden, projection.second, signs, used)
            for word in range(WORDS):
                bits = 0
                for bit in range(32):
                    bits |= int(signs[32 * word + bit] > 0) << bit
                prints.codes[first + k, word] = bits
