"""Minutia Cylinder-Code (Cappelli et al., 2010): each minutia's neighbours, by cell."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.lanes import LANES, aligned, at_least, load, splat, store
from ridgeline.matching.prints import UNIT
from ridgeline.template import ANGLE_STEPS

LAYERS = 6
CUT_OFF = math.exp(-4.5)  # of the spatial Gaussian's peak: three standard deviations


class Shape(NamedTuple):
    """A cylinder's geometry, as tables of what one neighbour contributes."""

    reach: float  # pixels within which a neighbour can touch a cell
    steps: int  # rows of these tables to a pixel
    along: NDArray[np.float32]  # by offset in the minutia's direction, to each cell; peak 1
    across: NDArray[np.float32]  # by offset to its right, to each of 16 cells, which repeat
    layers: NDArray[np.float32]  # by difference of direction, to each layer


def cell_offsets(radius: float, side: int) -> NDArray[np.float64]:
    return (np.arange(side) - (side - 1) / 2) * 2 * radius / side


def shape_of(radius: float, side: int, spatial: float, directional: float, steps: int) -> Shape:
    """`spatial` and `directional` are the two Gaussians' standard deviations."""
    reach = math.ceil(radius + 3 * spatial)
    offsets = np.arange(-reach * steps, reach * steps + 1)[:, None] / steps
    bell = np.exp(-0.5 * ((offsets - cell_offsets(radius, side)) / spatial) ** 2)
    turns = np.arange(ANGLE_STEPS)[:, None] * 2 * np.pi / ANGLE_STEPS
    gaps = np.angle(np.exp(1j * (cell_offsets(np.pi, LAYERS) - turns)))
    erf, half, scale = np.vectorize(math.erf), np.pi / LAYERS, directional * math.sqrt(2)
    layers = (erf((gaps + half) / scale) - erf((gaps - half) / scale)) / 2
    tables = bell.repeat(side, 1), np.tile(bell, LANES // side), layers
    return Shape(float(reach), steps, *(aligned(table.astype(np.float32)) for table in tables))


@kernel(fastmath=True)
def fill_cylinders(
    shape: Shape,
    points: NDArray[np.void],
    angles: NDArray[np.uint8],
    weights: NDArray[np.float32],
    cells: NDArray[np.float32],
) -> NDArray[np.intp]:
    """Fill the start of each row of `cells`, in the order layer, i, j. Counts the neighbours."""
    reach, steps, along, across, layers = shape
    size, neighbours = along.shape[1], np.empty(len(points), np.intp)
    near, shares = np.empty(len(points) + 1, np.uintp), np.empty((len(points), LAYERS), np.float32)
    ahead, aside = np.empty(len(points), np.intp), np.empty(len(points), np.intp)
    for centre in range(len(points)):
        x, y, unit, count = points[centre]["x"], points[centre]["y"], UNIT[angles[centre]], 0
        for k in range(len(points)):
            near[count] = k
            count += ((points[k]["x"] - x) ** 2 + (points[k]["y"] - y) ** 2 <= reach**2) & (
                k != centre
            )
        neighbours[centre] = count
        for k in range(count):
            other = near[k]
            right, up = points[other]["x"] - x, y - points[other]["y"]
            u = int((reach + right * unit.real + up * unit.imag) * steps + 0.5)
            v = int((reach - up * unit.real + right * unit.imag) * steps + 0.5)
            ahead[k], aside[k] = u * size, v * LANES
            turn = np.uint8(angles[centre] - angles[other])
            for layer in range(LAYERS):
                shares[k, layer] = weights[other] * layers[turn, layer]
        for cell in range(0, size, LANES):
            a = b = c = d = e = f = zero = splat(0.0)  # one for each layer
            for k in range(np.uintp(count)):
                bell = load(along, ahead[k] + cell) * load(across, aside[k])
                bell = at_least(bell, splat(CUT_OFF), zero)
                a, b = a + bell * splat(shares[k, 0]), b + bell * splat(shares[k, 1])
                c, d = c + bell * splat(shares[k, 2]), d + bell * splat(shares[k, 3])
                e, f = e + bell * splat(shares[k, 4]), f + bell * splat(shares[k, 5])
            for layer, sums in enumerate((a, b, c, d, e, f)):
                store(cells, centre * cells.shape[1] + layer * size + cell, sums)
    return neighbours
