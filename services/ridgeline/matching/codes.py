"""A cylinder's code: its cells and the ridge field around it, projected to 128 bits.

The projection is a two-layer perceptron, fitted so that one minutia keeps its code from one
impression to the next while different minutiae differ in half their bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.cylinders import LAYERS, Shape, fill_cylinders, shape_of
from ridgeline.matching.lanes import (
    LANES,
    aligned,
    has_avx512,
    load,
    pair_products,
    splat,
    store,
)
from ridgeline.matching.parameters import SATURATION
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
VALUE_BITS, WEIGHT_BITS = 10, 11  # after the point: values reach 32, weights 16 and sums 1,024
LARGEST = 2**15 - 1
SOFT = 127  # the value of a bit that is beyond doubt


class Projection(NamedTuple):
    """Each layer as `panels` lays it out."""

    first: NDArray[np.int32]  # FEATURES to HIDDEN
    second: NDArray[np.int32]  # HIDDEN to BITS


def panels(weights: NDArray[np.floating]) -> NDArray[np.int32]:
    """In fixed point, which multiplies twice as fast: a word holds two neighbouring inputs'."""
    fixed = np.rint(weights.astype(float) * 2**WEIGHT_BITS).clip(-LARGEST, LARGEST).astype(np.int16)
    pairs = fixed.reshape(len(weights) // 2, 2, -1, PANEL).transpose(2, 0, 3, 1)
    return aligned(np.ascontiguousarray(pairs).view(np.int32)[..., 0])


@kernel(fastmath=True)
def describe(shape: Shape, prints: Prints, which: int) -> NDArray[np.float32]:
    """The projection's input for each minutia of one print, then zeros to fill a block."""
    header = prints.headers[which]
    own = slice(header["first"], header["first"] + header["count"])
    points, angles = prints.points[own], prints.angles[own]
    features = np.zeros((-(-len(points) // ROWS) * ROWS, FEATURES), np.float32)
    weights, cells = np.empty(len(points), np.float32), prints.cells
    for k in range(len(points)):
        weights[k] = points[k]["reliability"] / 50
    fill_cylinders(shape, points, angles, weights, features)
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


@kernel()
def product(values: NDArray[np.int16], weights: NDArray[np.int32]) -> NDArray[np.int32]:
    """values @ weights. Unlike BLAS it starts no threads, and it rounds nothing."""
    pairs = values.view(np.int32)
    depth, width = pairs.shape[1], len(weights) * PANEL
    result = np.empty((len(pairs), width), np.int32)
    step = PANEL if has_avx512() else LANES
    for column in range(0, width, step):
        start = column // PANEL * depth * PANEL + column % PANEL
        for row in range(0, len(pairs), ROWS):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for k in range(np.uintp(depth)):
                a, b = splat(pairs[row, k]), splat(pairs[row + 1, k])
                c, d = splat(pairs[row + 2, k]), splat(pairs[row + 3, k])
                left = load(weights, start + np.intp(k) * PANEL)
                a0, b0 = a0 + pair_products(a, left), b0 + pair_products(b, left)
                c0, d0 = c0 + pair_products(c, left), d0 + pair_products(d, left)
                if has_avx512():
                    right = load(weights, start + np.intp(k) * PANEL + LANES)
                    a1, b1 = a1 + pair_products(a, right), b1 + pair_products(b, right)
                    c1, d1 = c1 + pair_products(c, right), d1 + pair_products(d, right)
            for n, lanes in enumerate((a0, b0, c0, d0, a1, b1, c1, d1)):
                if n // ROWS * LANES < step:
                    store(result, (row + n % ROWS) * width + column + n // ROWS * LANES, lanes)
    return result


@kernel(fastmath=True)
def _fixed(values: NDArray[Any], scale: float, least: float) -> NDArray[np.int16]:
    """Scaled and rounded, and kept from `least` to the most that fits."""
    flat, fixed = values.ravel(), np.empty(values.size, np.int16)
    for k in range(len(flat)):
        value = np.rint(np.float32(flat[k]) * np.float32(scale))
        fixed[k] = np.int32(min(max(value, np.float32(least)), np.float32(LARGEST)))
    return fixed.reshape(values.shape)


@kernel(fastmath=True)
def encode(shape: Shape, projection: Projection, prints: Prints) -> NDArray[np.int16]:
    """Fill in the prints' codes, and give the values whose signs they are, up to `SOFT` each."""
    soft = np.empty((len(prints.codes), BITS), np.int16)
    scale = np.float32(SOFT / SATURATION * 0.5 ** (VALUE_BITS + WEIGHT_BITS))
    for which, header in enumerate(prints.headers):
        features = _fixed(describe(shape, prints, which), 2.0**VALUE_BITS, -LARGEST)
        hidden = _fixed(product(features, projection.first), 0.5**WEIGHT_BITS, 0)
        values = product(hidden, projection.second)
        for k in range(header["count"]):
            minutia = np.uintp(header["first"] + k)
            for word in range(WORDS):
                bits = np.uint32(0)
                for bit in range(32):
                    bits |= np.uint32(values[k, 32 * word + bit] > 0) << np.uint32(bit)
                prints.codes[minutia, word] = bits
            for bit in range(BITS):
                value = np.int32(np.float32(values[k, bit]) * scale)
                soft[minutia, bit] = min(max(value, np.int32(-SOFT)), np.int32(SOFT))
    return soft
