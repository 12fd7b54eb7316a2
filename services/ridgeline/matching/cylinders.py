"""Minutia Cylinder-Code (Cappelli, Ferrara and Maltoni, 2010): each minutia's neighbours, by cell."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ridgeline.matching.prints import UNIT, place
from ridgeline.template import ANGLE_STEPS

LAYERS = 6
CUT_OFF = math.exp(-4.5)  # of the spatial Gaussian's peak: three standard deviations


class Shape(NamedTuple):
    """A cylinder's geometry, as tables of what one neighbour contributes."""

    reach: float  # pixels within which a neighbour can touch a cell
    steps: int  # rows of `across` to a pixel
    across: NDArray[np.float32]  # by offset along one axis, to each cell on that axis; peak 1
    layers: NDArray[np.float32]  # by difference of direction, to each layer


def cell_offsets(radius: float, side: int) -> NDArray[np.float64]:
    return (np.arange(side) - (side - 1) / 2) * 2 * radius / side


def shape_of(radius: float, side: int, spatial: float, directional: float, steps: int) -> Shape:
    """`spatial` and `directional` are the two Gaussians' standard deviations."""
    reach = math.ceil(radius + 3 * spatial)
    offsets = np.arange(-reach * steps, reach * steps + 1)[:, None] / steps
    across = np.exp(-0.5 * ((offsets - cell_offsets(radius, side)) / spatial) ** 2)
    turns = np.arange(ANGLE_STEPS)[:, None] * 2 * np.pi / ANGLE_STEPS
    gaps = np.angle(np.exp(1j * (cell_offsets(np.pi, LAYERS) - turns)))
    erf, half, scale = np.vectorize(math.erf), np.pi / LAYERS, directional * math.sqrt(2)
    layers = (erf((gaps + half) / scale) - erf((gaps - half) / scale)) / 2
    return Shape(float(reach), steps, across.astype(np.float32), layers.astype(np.float32))


@njit(cache=True, nogil=True, fastmath=True)
def add_cylinder(
    shape: Shape,
    points: NDArray[np.void],
    angles: NDArray[np.uint8],
    weights: NDArray[np.float32],
    centre: int,
    cells: NDArray[np.float32],
    plane: NDArray[np.float32],
) -> int:
    """Add to `cells`, flat in the order layer, i, j; `plane` is scratch. Counts the neighbours."""
    side, neighbours = shape.across.shape[1], 0
    origin, back = place(points[centre]), UNIT[angles[centre]].conjugate()
    for other in range(len(points)):
        local = (place(points[other]) - origin) * back
        if other == centre or local.real**2 + local.imag**2 > shape.reach**2:
            continue
        neighbours += 1
        u = np.uintp((shape.reach + local.real) * shape.steps + 0.5)
        v = np.uintp((shape.reach - local.imag) * shape.steps + 0.5)
        for i in range(np.uintp(side)):
            along = shape.across[u, i]
            for j in range(np.uintp(side)):
                value = along * shape.across[v, j]
                plane[i * np.uintp(side) + j] = value if value >= np.float32(CUT_OFF) else 0
        turn = np.uint8(angles[centre] - angles[other])
        size = np.uintp(len(plane))
        for layer in range(np.uintp(LAYERS)):
            weight = weights[other] * shape.layers[turn, layer]
            if weight > 0:
                for cell in range(size):
                    cells[layer * size + cell] += weight * plane[cell]
    return neighbours
