"""MCC as published in 2010, for researchers: masked cylinders and the four consolidations.

It sees the prints at their true size, as the paper does.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import ConvexHull
from scipy.special import expit

from ridgeline.matching.cylinders import LAYERS, Shape, cell_offsets, fill_cylinders, shape_of
from ridgeline.matching.prints import UNIT, Prints, comes_first

RADIUS, SPATIAL, DIRECTIONAL = 70.0, 28 / 3, 2 * math.pi / 9
CELL_SIGMOID = (0.01, 400.0)  # each sigmoid is (mu, tau)
HULL_MARGIN = 50.0
MIN_VALID, MIN_NEIGHBOURS, MIN_MATCHABLE = 0.75, 2, 0.6
MAX_TURN = math.pi / 2
PAIRS_SIGMOID, MIN_PAIRS, MAX_PAIRS = (20.0, 0.4), 4, 12
DISTANCE_SIGMOID, ANGLE_SIGMOID = (5.0, -1.6), (math.pi / 12, -30.0)
RELAXATIONS, INERTIA = 5, 0.5


class Cylinders(NamedTuple):
    """Those of one print that are valid."""

    minutiae: NDArray[np.intp]
    places: NDArray[np.complex128]
    units: NDArray[np.complex64]
    values: NDArray[np.float32]  # (cylinder, layer, cell); 0 where not valid
    valid: NDArray[np.float32]  # (cylinder, cell)


def variant(scoring: str) -> tuple[int, bool, str]:
    """From a scoring's name: the cylinder's side, whether its cells are bits, and the method."""
    cells, side, method = scoring.split("-", 2)
    return int(side), cells == "bit", method


def sigmoid(value: ArrayLike, shape: tuple[float, float]) -> NDArray[np.floating]:
    return np.asarray(expit(shape[1] * np.subtract(value, shape[0])))


@cache
def _shape(side: int) -> Shape:
    return shape_of(RADIUS, side, SPATIAL, DIRECTIONAL, steps=64)


def cell_sums(
    points: NDArray[np.void], angles: NDArray[np.uint8], side: int
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Each minutia's S by layer and cell, and its number of neighbours."""
    sums = np.zeros((len(points), LAYERS * side * side), np.float32)
    weights = np.full(len(points), 1 / (SPATIAL * math.sqrt(2 * math.pi)), np.float32)
    neighbours = fill_cylinders(_shape(side), points, angles, weights, sums)
    return sums.reshape(len(points), LAYERS, side * side), neighbours


def cylinders_of(prints: Prints, which: int, side: int, bits: bool) -> Cylinders:
    first, count = int(prints.headers[which]["first"]), int(prints.headers[which]["count"])
    points, angles = prints.points[first:][:count], prints.angles[first:][:count]
    points, scale = points.copy(), prints.headers[which]["scale"]
    points["x"], points["y"] = np.rint(points["x"] / scale), np.rint(points["y"] / scale)
    places, units = points["x"] - 1j * points["y"].astype(float), UNIT[angles]
    sums, neighbours = cell_sums(points, angles, side)
    offsets = cell_offsets(RADIUS, side)
    cells = (offsets[:, None] - 1j * offsets).ravel()
    in_circle = np.abs(cells) <= RADIUS
    valid = in_circle & _near_hull(places, places[:, None] + units[:, None] * cells)
    kept = np.flatnonzero(
        (valid.sum(1) >= MIN_VALID * in_circle.sum()) & (neighbours >= MIN_NEIGHBOURS)
    )
    values = sums >= CELL_SIGMOID[0] if bits else sigmoid(sums, CELL_SIGMOID)
    values = (values * valid[:, None])[kept].astype(np.float32)
    return Cylinders(kept, places[kept], units[kept], values, valid[kept].astype(np.float32))


def _near_hull(places: NDArray[np.complex128], points: NDArray[np.complex128]) -> NDArray[np.bool_]:
    if len(np.unique(places)) < 3:
        return np.zeros(points.shape, bool)
    # Joggling lets minutiae that lie in a line have a hull too.
    corners = places[
        ConvexHull(np.column_stack([places.real, places.imag]), qhull_options="QJ").vertices
    ]
    corners = corners[corners != np.roll(corners, -1)]
    edges = np.roll(corners, -1) - corners
    along = (points[..., None] - corners) / edges
    gaps = np.abs((along - along.real.clip(0, 1)) * edges)
    return np.asarray((along.imag > 0).all(-1) | (gaps.min(-1) <= HULL_MARGIN))


def similarities(a: Cylinders, b: Cylinders, max_turn: float = MAX_TURN) -> NDArray[np.float64]:
    """Gamma for every two cylinders. For bits, a squared norm is a popcount."""
    own, other = (a.values**2).sum(1) @ b.valid.T, a.valid @ (b.values**2).sum(1).T
    shared = np.tensordot(a.values, b.values, ([1, 2], [1, 2]))
    norms = np.sqrt(own, dtype=float) + np.sqrt(other, dtype=float)
    matchable = (a.valid @ b.valid.T >= MIN_MATCHABLE * a.valid.shape[1]) & (norms > 0)
    matchable &= np.abs(np.angle(a.units[:, None] * b.units.conj())) <= max_turn + 1e-6
    gap = np.sqrt(np.maximum(own + other - 2 * shared, 0), dtype=float)
    return np.where(matchable, 1 - gap / np.maximum(norms, 1e-12), 0)


def pair_count(cylinders: int) -> int:
    return MIN_PAIRS + round((MAX_PAIRS - MIN_PAIRS) * float(sigmoid(cylinders, PAIRS_SIGMOID)))


def consolidate(
    a: Cylinders, b: Cylinders, gamma: NDArray[np.float64], method: str
) -> tuple[float, NDArray[np.intp]]:
    """The global score by `lss`, `lsa`, `lss-r` or `lsa-r`, and the pairs of minutiae behind it."""
    fewer = min(gamma.shape)
    if fewer < 2:
        return 0.0, np.empty((0, 2), np.intp)
    wanted, relaxed = pair_count(fewer), method.endswith("-r")
    if method.startswith("lsa"):
        i, j = linear_sum_assignment(gamma, maximize=True)
    else:
        order = np.argsort(-gamma, None, kind="stable")[: fewer if relaxed else wanted]
        i, j = np.divmod(order, gamma.shape[1])
    merit = values = gamma[i, j]
    if relaxed:
        values = _relax(values, _relations(a, i), _relations(b, j))
        merit = values / np.maximum(merit, 1e-12) * (merit > 0)
    best = np.argsort(-merit, kind="stable")[:wanted]
    return float(values[best].sum() / wanted), np.column_stack([a.minutiae[i], b.minutiae[j]])[best]


def _relations(cylinders: Cylinders, chosen: NDArray[np.intp]) -> list[NDArray[np.floating]]:
    """Distance, difference of direction and radial angle, between every two minutiae."""
    places, angles = cylinders.places[chosen], np.angle(cylinders.units[chosen])
    lines = places - places[:, None]
    return [np.abs(lines), angles[:, None] - angles, angles[:, None] - np.angle(lines)]


def _relax(
    values: NDArray[np.float64], own: list[NDArray[np.floating]], other: list[NDArray[np.floating]]
) -> NDArray[np.float64]:
    distance, *turns = (mine - theirs for mine, theirs in zip(own, other, strict=True))
    compatibility = sigmoid(np.abs(distance), DISTANCE_SIGMOID)
    for turn in turns:
        compatibility *= sigmoid(np.abs((turn + np.pi) % (2 * np.pi) - np.pi), ANGLE_SIGMOID)
    np.fill_diagonal(compatibility, 0)
    for _ in range(RELAXATIONS):
        values = INERTIA * values + (1 - INERTIA) * compatibility @ values / (len(values) - 1)
    return values


def weigh(
    scoring: str, probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """The published score against each of `prints`, and partners as `weighing.weigh` has them."""
    side, bits, method = variant(scoring)
    own = cylinders_of(probe, a, side, bits)
    scores = np.zeros(len(prints))
    partners = np.zeros((len(prints), probe.headers[a]["count"]), np.uint8)
    for k, b in enumerate(prints):
        other = cylinders_of(gallery, b, side, bits)
        if comes_first(probe.headers[a], gallery.headers[b]):
            scores[k], pairs = consolidate(own, other, similarities(own, other), method)
        else:
            scores[k], pairs = consolidate(other, own, similarities(other, own), method)
            pairs = pairs[:, ::-1]
        partners[k, pairs[:, 0]] = pairs[:, 1] + 1
    return scores, partners
