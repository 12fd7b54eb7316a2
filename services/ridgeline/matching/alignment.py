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
from ridgeline.matching import anchors, parameters
from ridgeline.matching.anchors import padded
from ridgeline.matching.lanes import LANES, at_least, load, splat, store
from ridgeline.matching.pose import ROOM
from ridgeline.template import ANGLE_STEPS

MAX_PAIRS = 96
_F = np.float32
FULL_TURN, HALF_TURN = _F(ANGLE_STEPS), _F(ANGLE_STEPS / 2)
STEP = math.tau / ANGLE_STEPS  # radians
BARRED = 2**22  # in DONE and TAKEN

# Rows of scratch space, with a column for each of the first print's minutiae,
X, Y, SHIFT_X, SHIFT_Y, TURN, VARIANCE, DONE = range(7)
# for each of the other print's,
OTHER_X, OTHER_Y, TAKEN, COST = range(7, 11)
# and for each pair: the weights that give its share of the displacement anywhere,
PAIR_X, PAIR_Y, WEIGHT_X, WEIGHT_Y, WEIGHT_TURN, PIVOT = range(11, 17)
# its log likelihood ratio, the variance of its predicted place, and the squared miss of that.
RATIO, DOUBT, MISS = range(17, 20)
SLACK = 20  # its first column is a factor on the variance of the stretch and bend


class Alignment(NamedTuple):
    """Scratch space for an alignment. Places are the other print's, less the anchor's partner's."""

    rows: NDArray[np.float32]
    factor: NDArray[np.float32]  # the covariance's Cholesky factor, a row for each pair
    pairs: NDArray[np.intp]  # (MAX_PAIRS, 2): the first print's minutia and the other's


@kernel()
def new_alignment() -> Alignment:
    return Alignment(
        np.zeros((SLACK + 1, ROOM), np.float32),
        np.empty((MAX_PAIRS, ROOM), np.float32),
        np.empty((MAX_PAIRS, 2), np.intp),
    )


@kernel(fastmath=True, error_model="numpy", inline="always")
def covariance(x: float, y: float, other_x: float, other_y: float, slack: float) -> np.float32:
    spread = _F(1) + ((x - other_x) ** 2 + (y - other_y) ** 2) * _F(parameters.BEND_REACH**-2)
    stretch = _F(parameters.STRETCH**2) * (x * other_x + y * other_y)
    return _F(parameters.SHIFT**2) + slack * (stretch + _F(parameters.BEND**2) / spread)


@kernel(fastmath=True, inline="always")
def _lowest(rows: NDArray[np.float32], row: int, barred: int, count: int) -> int:
    """The column with the least value in a row, of those that are not barred; or -1."""
    best = np.int32(2**30)
    for k in range(count):
        value = np.int32(min(rows[row, k] * _F(16) + rows[barred, k], _F(BARRED)))
        best = min(best, np.int32(value * np.int32(ROOM) + np.int32(k)))
    return int(best & ROOM - 1) if best < 2**30 else -1


@kernel(fastmath=True, error_model="numpy")
def align(
    own: NDArray[np.float32],
    other: NDArray[np.float32],
    others: int,
    likeness: NDArray[np.float32],
    anchor: int,
    partner: int,
    rotation: complex,
    slack: float,
    state: Alignment,
) -> tuple[int, float]:
    """Grow pairs from `anchor` and `partner`, with `own` turned and resized by `rotation`.

    Returns their number, and the best odds reached on the way.
    """
    rows, factor, pairs = state
    count, other_wide = likeness.shape
    wide, turn = padded(count), _F(math.atan2(rotation.imag, rotation.real) / STEP)
    rows[SLACK, 0] = slack
    _start(own, count, anchor, rotation, other, others, partner, rows)

    paired, odds, best, i = 0, 0.0, 0.0, anchor
    while i >= 0 and paired < MAX_PAIRS:
        rows[DONE, i] = BARRED
        variance = rows[VARIANCE, i] + _F(parameters.PLACE_ERROR**2)
        turn_variance = _F(parameters.ANGLE_ERROR**2) + _F(parameters.TURN_ERROR**2) * variance
        x, y = rows[X, i] + rows[SHIFT_X, i], rows[Y, i] + rows[SHIFT_Y, i]
        angle = _wrapped(own[anchors.ANGLE, i] + turn + rows[TURN, i] - HALF_TURN) + HALF_TURN
        near, alike = _F(1) / variance, _F(STEP**2) / turn_variance
        for j in range(other_wide):
            gap = abs(other[anchors.ANGLE, j] - angle)
            gap = min(gap, FULL_TURN - gap)
            miss = (rows[OTHER_X, j] - x) ** 2 + (rows[OTHER_Y, j] - y) ** 2
            rows[COST, j] = miss * near + gap * gap * alike
        j = partner if paired == 0 else _lowest(rows, COST, TAKEN, other_wide)
        ratio = gain = -1.0
        if j >= 0 and rows[COST, j] < parameters.GATE:
            chance = _F(math.tau**1.5 * parameters.CHANCE_DENSITY) * variance
            # Student's t, since some minutiae move far between impressions.
            tail = _F(1) + rows[COST, j] / _F(6)
            ratio = -np.log(chance * tail**4 * np.sqrt(turn_variance * tail))
            gain = ratio + likeness[i, j]
        if gain > 0 or paired == 0:
            pairs[paired, 0], pairs[paired, 1] = i, j
            rows[TAKEN, j], rows[RATIO, paired], rows[DOUBT, paired] = BARRED, ratio, variance
            turned = _wrapped(other[anchors.ANGLE, j] - angle)
            right, up = rows[OTHER_X, j] - x, rows[OTHER_Y, j] - y
            rows[MISS, paired] = right**2 + up**2
            _condition(rows, factor, wide, paired, i, right, up, turned)
            paired += 1
            odds += max(gain, 0)
            best = max(best, odds)
        else:
            odds -= parameters.MISS
            if odds < best - parameters.PATIENCE - parameters.PATIENCE_GROWTH * best:
                break
        i = _lowest(rows, VARIANCE, DONE, wide)
    return paired, best


@kernel(fastmath=True, inline="always")
def _wrapped(steps: float) -> np.float32:
    """An angle within half a turn of zero."""
    return _F(steps - FULL_TURN * np.rint(steps * _F(1 / ANGLE_STEPS)))


@kernel(fastmath=True, error_model="numpy", inline="always")
def _start(
    own: NDArray[np.float32],
    count: int,
    anchor: int,
    rotation: complex,
    other: NDArray[np.float32],
    others: int,
    partner: int,
    rows: NDArray[np.float32],
) -> None:
    """Lay the anchor on its partner, with no pair made yet."""
    cosine, sine, slack = _F(rotation.real), _F(rotation.imag), rows[SLACK, 0]
    left, bottom = own[anchors.X, anchor], own[anchors.Y, anchor]
    for i in range(padded(count)):
        right, up = own[anchors.X, i] - left, own[anchors.Y, i] - bottom
        x, y = right * cosine - up * sine, right * sine + up * cosine
        rows[X, i], rows[Y, i], rows[VARIANCE, i] = x, y, covariance(x, y, x, y, slack)
        rows[SHIFT_X, i] = rows[SHIFT_Y, i] = rows[TURN, i] = 0
        rows[DONE, i] = 0 if i < count else BARRED
    left, bottom = other[anchors.X, partner], other[anchors.Y, partner]
    for j in range(padded(others)):
        rows[OTHER_X, j], rows[OTHER_Y, j] = (
            other[anchors.X, j] - left,
            other[anchors.Y, j] - bottom,
        )
        rows[TAKEN, j] = 0 if j < others else BARRED


@kernel(fastmath=True, error_model="numpy", inline="always")
def _condition(
    rows: NDArray[np.float32],
    factor: NDArray[np.float32],
    wide: int,
    pair: int,
    i: int,
    right: float,
    up: float,
    turned: float,
) -> None:
    """Minutia `i` was found this far from its prediction: correct the predictions for all."""
    scale, slack = _F(1) / np.sqrt(rows[DOUBT, pair]), rows[SLACK, 0]
    step_x, step_y = right * scale, up * scale
    step_turn = turned * scale * _F(parameters.TURN_SHARE)
    rows[PAIR_X, pair], rows[PAIR_Y, pair] = x, y = rows[X, i], rows[Y, i]
    rows[WEIGHT_X, pair], rows[WEIGHT_Y, pair] = step_x, step_y
    rows[WEIGHT_TURN, pair], rows[PIVOT, pair] = step_turn, scale
    for k in range(wide):
        factor[pair, k] = covariance(rows[X, k], rows[Y, k], x, y, slack)
    for start in range(0, wide, LANES):
        column = load(factor, pair * ROOM + start)
        for earlier in range(np.uintp(pair)):
            column = column - splat(factor[earlier, i]) * load(
                factor, np.intp(earlier) * ROOM + start
            )
        column = column * splat(scale)
        store(factor, pair * ROOM + start, column)
        for row, step in ((SHIFT_X, step_x), (SHIFT_Y, step_y), (TURN, step_turn)):
            at = row * ROOM + start
            store(rows, at, load(rows, at) + splat(step) * column)
        at = VARIANCE * ROOM + start
        store(rows, at, at_least(load(rows, at) - column * column, splat(0.0), splat(0.0)))


@kernel(fastmath=True)
def solve(state: Alignment, paired: int) -> None:
    """Back-substitute, after which `displacement` can be asked about any place."""
    rows, factor, pairs = state
    for k in range(paired - 1, -1, -1):
        for row in (WEIGHT_X, WEIGHT_Y, WEIGHT_TURN):
            rows[row, k] *= rows[PIVOT, k]
            for earlier in range(k):
                rows[row, earlier] -= factor[earlier, pairs[k, 0]] * rows[row, k]


@kernel(fastmath=True, error_model="numpy", inline="always")
def displacement(
    rows: NDArray[np.float32], paired: int, point: complex
) -> tuple[complex, float, float]:
    """Where the skin moved a point, the radians it turned, and the squared gap to a pair."""
    x, y, slack = _F(point.real), _F(point.imag), rows[SLACK, 0]
    right = up = turn = _F(0)
    nearest = np.int32(2**30)
    for k in range(paired):
        weight = covariance(x, y, rows[PAIR_X, k], rows[PAIR_Y, k], slack)
        right += weight * rows[WEIGHT_X, k]
        up += weight * rows[WEIGHT_Y, k]
        turn += weight * rows[WEIGHT_TURN, k]
        nearest = min(nearest, np.int32((x - rows[PAIR_X, k]) ** 2 + (y - rows[PAIR_Y, k]) ** 2))
    return complex(right, up), float(turn) * STEP, float(nearest)


@kernel(fastmath=True, error_model="numpy")
def reverse_pose(state: Alignment, paired: int, rotation: complex) -> tuple[int, complex]:
    """The most central pair, and the rotation about it that takes the other print to the first."""
    rows, _, pairs = state
    here = there = 0j
    for k in range(paired):
        here += complex(rows[PAIR_X, k], rows[PAIR_Y, k]) / paired
        there += complex(rows[OTHER_X, pairs[k, 1]], rows[OTHER_Y, pairs[k, 1]]) / paired
    fit, total = complex(parameters.POSE_TRUST**2), parameters.POSE_TRUST**2
    central, least = 0, np.inf
    for k in range(paired):
        arm = complex(rows[PAIR_X, k], rows[PAIR_Y, k]) - here
        other_arm = complex(rows[OTHER_X, pairs[k, 1]], rows[OTHER_Y, pairs[k, 1]]) - there
        length = arm.real**2 + arm.imag**2
        fit, total = fit + other_arm * arm.conjugate(), total + length
        if length < least:
            central, least = k, length
    return central, total / (fit * rotation)
