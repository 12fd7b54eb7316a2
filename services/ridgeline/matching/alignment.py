"""Pairing minutiae under an alignment that bends with the skin.

The skin's displacement is a Gaussian process. Pairing grows outwards from one anchor, always
taking next the minutia whose place is best predicted; each new pair tightens the prediction for
the rest. A pair's likelihood ratio uses only the pairs before it, so a bend that is needed to
explain the minutiae is paid for.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.lanes import LANES, popcount
from ridgeline.matching.parameters import (
    CHANCE_DENSITY,
    CLUTTER,
    GATE,
    LIKENESS,
    MISS,
    MOST_CROWDED,
    PATIENCE,
    USUAL_DISTANCE,
)
from ridgeline.matching.pose import ROOM
from ridgeline.matching.prints import UNIT, WORDS, Prints
from ridgeline.template import ANGLE_STEPS

MAX_PAIRS = 96
_F = np.float32
FULL_TURN, HALF_TURN = _F(ANGLE_STEPS), _F(ANGLE_STEPS / 2)
STEP = math.tau / ANGLE_STEPS  # radians
# The parameters as variances, in single precision.
SHIFT, STRETCH, BEND = (_F(s**2) for s in (parameters.SHIFT, parameters.STRETCH, parameters.BEND))
BEND_SCALE = _F(parameters.BEND_REACH**-2)
PLACE_ERROR, ANGLE_ERROR = _F(parameters.PLACE_ERROR**2), _F(parameters.ANGLE_ERROR**2)
TURN_ERROR = _F(parameters.TURN_ERROR**2)

# Rows of scratch space, with a column for each of the probe's minutiae,
X, Y, SHIFT_X, SHIFT_Y, TURN, VARIANCE, DONE, COLUMN = range(8)
# for each of the other print's,
OTHER_X, OTHER_Y, OTHER_ANGLE, TAKEN, COST = range(8, 13)
# and for each pair: the weights that give its share of the displacement anywhere.
PAIR_X, PAIR_Y, WEIGHT_X, WEIGHT_Y, WEIGHT_TURN, PIVOT = range(13, 19)


class Alignment(NamedTuple):
    """Scratch space that holds the latest alignment. Places are in the anchor's frame."""

    rows: NDArray[np.float32]
    factor: NDArray[np.float32]  # the covariance's Cholesky factor, a row for each pair
    pairs: NDArray[np.intp]  # (MAX_PAIRS, 2): the probe's minutia and the other's
    ratios: NDArray[np.float32]  # each pair's log likelihood ratio for place and direction


@kernel()
def new_alignment() -> Alignment:
    return Alignment(
        np.zeros((PIVOT + 1, ROOM), np.float32),
        np.empty((MAX_PAIRS, ROOM), np.float32),
        np.empty((MAX_PAIRS, 2), np.intp),
        np.empty(MAX_PAIRS, np.float32),
    )


@kernel(fastmath=True, error_model="numpy", inline="always")
def covariance(x: float, y: float, other_x: float, other_y: float) -> np.float32:
    spread = _F(1) + ((x - other_x) ** 2 + (y - other_y) ** 2) * BEND_SCALE
    return SHIFT + STRETCH * (x * other_x + y * other_y) + BEND / spread


@kernel(inline="always")
def code_distance(codes: NDArray[np.uint32], i: int, others: NDArray[np.uint32], j: int) -> int:
    distance = 0
    for word in range(WORDS):
        distance += popcount(codes[i, word] ^ others[j, word])
    return distance


@kernel(fastmath=True, inline="always")
def _lowest(rows: NDArray[np.float32], row: int, barred: int, count: int) -> int:
    """The column with the least value in a row, of those that are not barred; or -1."""
    best = np.int32(2**30)
    for k in range(count):
        value = np.int32(min(rows[row, k] * _F(16) + rows[barred, k], _F(2**22)))
        best = min(best, np.int32(value * np.int32(ROOM) + np.int32(k)))
    return int(best & ROOM - 1) if best < 2**30 else -1


@kernel(fastmath=True, error_model="numpy")
def align(
    probe: Prints, a: int, gallery: Prints, b: int, anchor: int, partner: int, state: Alignment
) -> tuple[int, float]:
    """Grow pairs from the probe's minutia `anchor` and the other print's `partner`.

    Returns their number, and the best log-odds reached on the way.
    """
    rows, factor = state.rows, state.factor
    first, count = probe.headers[a]["first"], np.intp(probe.headers[a]["count"])
    other_first, others = gallery.headers[b]["first"], np.intp(gallery.headers[b]["count"])
    wide, other_wide = -(-count // LANES) * LANES, -(-others // LANES) * LANES
    _into_frame(probe, first, count, anchor, rows, X)
    _into_frame(gallery, other_first, others, partner, rows, OTHER_X)
    for i in range(wide):
        rows[SHIFT_X, i] = rows[SHIFT_Y, i] = rows[TURN, i] = 0
        rows[VARIANCE, i] = covariance(rows[X, i], rows[Y, i], rows[X, i], rows[Y, i])
        rows[DONE, i] = 0 if i < count else 2**22
    for j in range(other_wide):
        turn = np.int8(
            gallery.angles[other_first + min(j, others - 1)] - gallery.angles[other_first + partner]
        )
        rows[OTHER_ANGLE, j], rows[TAKEN, j] = turn, 0 if j < others else 2**22

    paired, odds, best, i = 0, 0.0, 0.0, anchor
    while i >= 0 and paired < MAX_PAIRS and odds > best - PATIENCE - paired:
        rows[DONE, i] = 2**22
        variance = rows[VARIANCE, i] + PLACE_ERROR
        turn_variance = ANGLE_ERROR + TURN_ERROR * variance
        x, y = rows[X, i] + rows[SHIFT_X, i], rows[Y, i] + rows[SHIFT_Y, i]
        angle = _F(np.int8(probe.angles[first + i] - probe.angles[first + anchor])) + rows[TURN, i]
        near, alike = _F(1) / variance, _F(STEP**2) / turn_variance
        for j in range(other_wide):
            gap = abs(rows[OTHER_ANGLE, j] - angle)
            gap = min(gap, FULL_TURN - gap)
            miss = (rows[OTHER_X, j] - x) ** 2 + (rows[OTHER_Y, j] - y) ** 2
            rows[COST, j] = miss * near + gap * gap * alike
        j = partner if paired == 0 else _lowest(rows, COST, TAKEN, other_wide)
        ratio = gain = -1.0
        if j >= 0 and rows[COST, j] < GATE:
            # Student's t, since some minutiae move far between impressions.
            ratio = -math.log(
                (2 * math.pi) ** 1.5 * CHANCE_DENSITY * variance * math.sqrt(turn_variance)
            )
            ratio -= 4.5 * math.log1p(rows[COST, j] / 6)
            distance = code_distance(probe.codes, first + i, gallery.codes, other_first + j)
            mine, theirs = probe.points[first + i], gallery.points[other_first + j]
            reliability = mine["reliability"] / 100 * theirs["reliability"] / 100
            ratio -= CLUTTER * max(max(mine["crowding"], theirs["crowding"]) / 10 - MOST_CROWDED, 0)
            gain = ratio + LIKENESS * (USUAL_DISTANCE - distance) + reliability - 1
        if gain > 0 or paired == 0:
            state.pairs[paired, 0], state.pairs[paired, 1], state.ratios[paired] = i, j, ratio
            rows[TAKEN, j] = 2**22
            scale = _F(1) / np.sqrt(variance)
            step_x, step_y = (rows[OTHER_X, j] - x) * scale, (rows[OTHER_Y, j] - y) * scale
            turned = (rows[OTHER_ANGLE, j] - angle + FULL_TURN + HALF_TURN) % FULL_TURN - HALF_TURN
            step_turn = turned * scale * _F(0.5)  # directions are noisier than places
            rows[PAIR_X, paired], rows[PAIR_Y, paired] = own_x, own_y = rows[X, i], rows[Y, i]
            rows[WEIGHT_X, paired], rows[WEIGHT_Y, paired] = step_x, step_y
            rows[WEIGHT_TURN, paired], rows[PIVOT, paired] = step_turn, scale
            column = factor[paired]
            for k in range(wide):
                column[k] = covariance(rows[X, k], rows[Y, k], own_x, own_y) * scale
            for earlier in range(paired):
                share, known = factor[earlier, i] * scale, factor[earlier]
                for k in range(wide):
                    column[k] -= share * known[k]
            _add(rows[SHIFT_X], step_x, column, wide)
            _add(rows[SHIFT_Y], step_y, column, wide)
            _add(rows[TURN], step_turn, column, wide)
            variances = rows[VARIANCE]
            for k in range(wide):
                variances[k] = max(variances[k] - column[k] ** 2, _F(0))
            paired += 1
            odds += max(gain, 0)
            best = max(best, odds)
        else:
            odds -= MISS
        i = _lowest(rows, VARIANCE, DONE, wide)
    return paired, best


@kernel(fastmath=True, inline="always")
def _add(
    target: NDArray[np.float32], times: float, values: NDArray[np.float32], count: int
) -> None:
    for k in range(count):
        target[k] += times * values[k]


@kernel(fastmath=True, inline="always")
def _into_frame(
    prints: Prints, first: int, count: int, anchor: int, rows: NDArray[np.float32], row: int
) -> None:
    origin, unit = prints.points[first + anchor], UNIT[prints.angles[first + anchor]]
    for k in range(count):
        point = prints.points[np.uintp(first + k)]
        right, up = _F(point["x"] - origin["x"]), _F(origin["y"] - point["y"])
        rows[row, k] = right * unit.real + up * unit.imag
        rows[row + 1, k] = up * unit.real - right * unit.imag


@kernel(fastmath=True)
def solve(state: Alignment, paired: int) -> None:
    """Back-substitute, after which `displacement` can be asked about any place."""
    rows = state.rows
    for k in range(paired - 1, -1, -1):
        for row in (WEIGHT_X, WEIGHT_Y, WEIGHT_TURN):
            rows[row, k] *= rows[PIVOT, k]
            for earlier in range(k):
                rows[row, earlier] -= state.factor[earlier, state.pairs[k, 0]] * rows[row, k]


@kernel(fastmath=True, error_model="numpy", inline="always")
def displacement(
    rows: NDArray[np.float32], paired: int, point: complex
) -> tuple[complex, float, float]:
    """Where the skin moved a point, the radians it turned, and the squared gap to a pair."""
    x, y = _F(point.real), _F(point.imag)
    right = up = turn = _F(0)
    nearest = np.int32(2**30)
    for k in range(paired):
        weight = covariance(x, y, rows[PAIR_X, k], rows[PAIR_Y, k])
        right += weight * rows[WEIGHT_X, k]
        up += weight * rows[WEIGHT_Y, k]
        turn += weight * rows[WEIGHT_TURN, k]
        nearest = min(nearest, np.int32((x - rows[PAIR_X, k]) ** 2 + (y - rows[PAIR_Y, k]) ** 2))
    return complex(right, up), float(turn) * STEP, float(nearest)
