"""All the evidence in two aligned prints' overlap, as sums that the model weighs."""

import cmath
import math
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import anchors, parameters
from ridgeline.matching.alignment import (
    FULL_TURN,
    MISS,
    OTHER_X,
    OTHER_Y,
    RATIO,
    SHIFT_X,
    SHIFT_Y,
    STEP,
    TAKEN,
    Alignment,
    X,
    Y,
    displacement,
    solve,
)
from ridgeline.matching.anchors import (
    ANGLE,
    CROWDING,
    FAINT,
    KIND,
    RELIABILITY,
    Minutiae,
    distances,
)
from ridgeline.matching.prints import UNIT
from ridgeline.matching.residue import residue_doubt
from ridgeline.matching.ridges import CLARITY, DOUBLED, LOG_PERIOD, MIDDLE, ridges_at
from ridgeline.template import CELL

_F = np.float32


class Term(IntEnum):
    """The sums that the model weighs. Model files hold the weights in this order, so append."""

    PAIRS = 0
    RELIABLE_PAIRS = auto()
    GEOMETRY = auto()  # the pairs' odds from place and direction
    RELIABLE_GEOMETRY = auto()
    CODES = auto()  # their likeness, in tens of bits
    RELIABLE_CODES = auto()
    CROWDING = auto()
    SAME_KIND = auto()  # both endings, or both bifurcations
    UNPAIRED_ALONE = auto()  # with no minutia of the other print nearby
    UNPAIRED_ALONE_SURE = auto()
    UNPAIRED_SURE = auto()
    OVERLAP = auto()  # samples of the ridge field, as are the next five
    FLOW_DIFFERS = auto()
    FLOW_CONTRADICTS = auto()
    CURVES_AGREE = auto()
    PERIOD_DIFFERS = auto()
    UNUSUAL_PERIOD_AGREES = auto()
    ROOT_OF_PAIRS = auto()
    LOG_OF_MINUTIAE = auto()
    CONSTANT = auto()
    DESCRIPTORS = auto()
    RELIABLE_DESCRIPTORS = auto()
    NEAR_DESCRIPTORS = auto()
    FAR_DESCRIPTORS = auto()
    SAME_RIDGE = auto()  # pairs that are level, across the ridges
    GROUPED = auto()  # pairs among others of their direction
    CURVATURE = auto()  # pairs where the flow bends


TERM_COUNT = len(Term)
# These speak against the prints being mates. The others, but for the constant, speak for it.
AGAINST = {
    Term.CROWDING,
    Term.UNPAIRED_ALONE,
    Term.UNPAIRED_ALONE_SURE,
    Term.UNPAIRED_SURE,
    Term.FLOW_DIFFERS,
    Term.FLOW_CONTRADICTS,
    Term.PERIOD_DIFFERS,
    Term.ROOT_OF_PAIRS,
    Term.LOG_OF_MINUTIAE,
    Term.FAR_DESCRIPTORS,
    Term.GROUPED,
    Term.CURVATURE,
}
_FIELD = (Term.OVERLAP.value, Term.UNUSUAL_PERIOD_AGREES.value + 1)  # the run of the field's terms
_FOR = np.array([term not in AGAINST and term != Term.CONSTANT for term in Term])


class Side(NamedTuple):
    """One of the two prints."""

    header: np.void
    minutiae: Minutiae
    cells: NDArray[np.uint16]


@kernel(fastmath=True, error_model="numpy")
def add_up(
    own: Side,
    other: Side,
    described: bool,
    rotation: complex,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> None:
    """Fill in the terms of an alignment that was grown with this rotation."""
    terms[:] = 0
    solve(state, paired)
    _weigh_pairs(own, other, described, state, paired, terms)
    alone, unpaired = _weigh_unpaired(own, other, rotation, state, paired, terms)
    crossing = _weigh_ridges(own, other, rotation, state, paired, terms)
    _discount_conflict(crossing, alone, _tolerated_conflict(state, paired), terms)
    pairs, areas = state.pairs[:paired], (own.header["area"], other.header["area"])
    _take_back(residue_doubt(own.minutiae, other.minutiae, pairs, unpaired, areas), terms)
    terms[Term.ROOT_OF_PAIRS] = math.sqrt(paired)
    terms[Term.LOG_OF_MINUTIAE] = math.log(float(own.header["count"]) * other.header["count"])
    terms[Term.CONSTANT] = 1


@kernel(fastmath=True, error_model="numpy", inline="always")
def _discount_conflict(
    crossing: float, alone: float, tolerated: float, terms: NDArray[np.float64]
) -> None:
    """Take back the evidence of prints that agree only in their flow, or only in one region.

    However skin bends, its clear ridges do not cross their mate's. Where they do, one image holds
    a second finger, such as a residue.
    """
    sure, overlap = terms[Term.RELIABLE_PAIRS], terms[Term.OVERLAP]
    # Printed waves agree for as far as the paper goes.
    counted = parameters.FREE_OVERLAP + parameters.OVERLAP_PER_PAIR * sure
    terms[_FIELD[0] : _FIELD[1]] *= counted / max(overlap, counted)

    unpaired = parameters.UNPAIRED_CONFLICT * max(alone - parameters.UNPAIRED_ALLOWED * sure, 0)
    conflict = crossing / parameters.CROSSING + unpaired / tolerated
    _take_back((conflict / (overlap + parameters.LITTLE_OVERLAP)) ** 4, terms)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _take_back(doubt: float, terms: NDArray[np.float64]) -> None:
    """A doubt of 1 halves what speaks for the prints being mates."""
    for term in range(TERM_COUNT):
        if _FOR[term] and terms[term] > 0:
            terms[term] /= 1 + doubt


@kernel(fastmath=True, error_model="numpy", inline="always")
def _tolerated_conflict(state: Alignment, paired: int) -> float:
    """Skin that bends can lead an alignment astray, which excuses unpaired minutiae.

    What lies on a sensor does not bend, so its minutiae fall exactly where they are predicted.
    """
    exact = 0.0
    for k in range(1, paired):
        exact += 1 / (1 + state.rows[MISS, k] / parameters.EXACT_MISS**2) / paired
    rigid = min(max((exact - parameters.SKIN_EXACTNESS) / parameters.EXACTNESS_SPAN, 0), 1)
    return parameters.CONFLICT + rigid * (parameters.RIGID_CONFLICT - parameters.CONFLICT)


@kernel(fastmath=True, inline="always")
def _place(rows: NDArray[np.float32], k: int) -> complex:
    return complex(rows[anchors.X, k], rows[anchors.Y, k])


@kernel(fastmath=True, error_model="numpy", inline="always")
def _group(rows: NDArray[np.float32], count: int, i: int) -> float:
    """The minutiae near this one that point its way, itself included."""
    total = _F(0)
    for k in range(count):
        right, up = rows[anchors.X, k] - rows[anchors.X, i], rows[anchors.Y, k] - rows[anchors.Y, i]
        near = _F(1) - (right**2 + up**2) * _F(parameters.GROUP_REACH**-2)
        turn = abs(rows[ANGLE, k] - rows[ANGLE, i])
        alike = _F(1) - min(turn, FULL_TURN - turn) * _F(STEP / parameters.GROUP_ANGLE)
        total += max(near, _F(0)) * max(alike, _F(0))
    return float(total)


@kernel(fastmath=True, error_model="numpy")
def _weigh_pairs(
    own: Side,
    other: Side,
    described: bool,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> None:
    (mine, words), (theirs, other_words), rows = own.minutiae, other.minutiae, state.rows
    for k in range(paired):
        i, j = state.pairs[k, 0], state.pairs[k, 1]
        reliability = mine[RELIABILITY, i] * theirs[RELIABILITY, j]
        code, descriptor = distances(words, i, other_words, j)
        likeness = (parameters.USUAL_DISTANCE - code) / 10
        terms[Term.PAIRS] += 1
        terms[Term.RELIABLE_PAIRS] += reliability
        terms[Term.GEOMETRY] += rows[RATIO, k]
        terms[Term.RELIABLE_GEOMETRY] += rows[RATIO, k] * reliability
        terms[Term.CODES] += likeness
        terms[Term.RELIABLE_CODES] += likeness * reliability
        terms[Term.CROWDING] += math.log((mine[CROWDING, i] + theirs[CROWDING, j] + 0.1) / 2)
        if mine[KIND, i] and theirs[KIND, j]:
            terms[Term.SAME_KIND] += reliability * ((mine[KIND, i] == theirs[KIND, j]) - 0.5)
        if described:
            likeness = (parameters.USUAL_DESCRIPTOR_DISTANCE - descriptor) / 10
            terms[Term.DESCRIPTORS] += likeness
            terms[Term.RELIABLE_DESCRIPTORS] += likeness * reliability
            terms[Term.NEAR_DESCRIPTORS] += max(parameters.CLOSE_DESCRIPTOR - descriptor, 0) / 10
            terms[Term.FAR_DESCRIPTORS] += max(-likeness, 0)

        predicted = complex(rows[X, i] + rows[SHIFT_X, i], rows[Y, i] + rows[SHIFT_Y, i])
        miss = complex(rows[OTHER_X, j], rows[OTHER_Y, j]) - predicted
        across = (miss * UNIT[np.uint8(theirs[ANGLE, j])].conjugate()).imag
        terms[Term.SAME_RIDGE] += reliability / (1 + (across / parameters.SAME_RIDGE) ** 2)

        # Strangers share the minutiae that the flow forces: in groups, and at cores and deltas.
        groups = _group(mine, own.header["count"], i) * _group(theirs, other.header["count"], j)
        terms[Term.GROUPED] += math.log(groups) / 2
        flow, _, clarity = ridges_at(own.cells, own.header, _place(mine, i))
        other_flow, _, other_clarity = ridges_at(other.cells, other.header, _place(theirs, j))
        bent = 1 - (_length(flow) + _length(other_flow) + 1e-3) / (clarity + other_clarity + 1e-3)
        terms[Term.CURVATURE] += _share(bent, parameters.BENT)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _share(value: float, half: float) -> float:
    """Rises from 0 towards 1, and is a half at `half`."""
    return value / (value + half)


@kernel(fastmath=True, inline="always")
def _length(vector: complex) -> float:
    """Quicker than `abs`, which guards against overflow."""
    return math.sqrt(vector.real**2 + vector.imag**2)


@kernel(fastmath=True, error_model="numpy")
def _weigh_unpaired(
    own: Side,
    other: Side,
    rotation: complex,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> tuple[float, tuple[float, float]]:
    """Returns the sure minutiae that the overlap leaves alone, however far from the pairs.

    They count only as far as both prints have them, since a reader may just have missed some.
    Also returns each print's unpaired ones there that are not faint.
    """
    mine, theirs, rows = own.minutiae.rows, other.minutiae.rows, state.rows
    origin, other_origin = _place(mine, state.pairs[0, 0]), _place(theirs, state.pairs[0, 1])
    count, others, back = own.header["count"], other.header["count"], 1 / rotation
    used, alone, other_alone = np.zeros(count, np.bool_), 0.0, 0.0
    strong = other_strong = 0.0
    for k in range(paired):
        used[state.pairs[k, 0]] = True
    for i in range(count):
        if not used[i]:
            there = complex(rows[X, i] + rows[SHIFT_X, i], rows[Y, i] + rows[SHIFT_Y, i])
            clarity = ridges_at(other.cells, other.header, other_origin + there)[2]
            if clarity > 0:
                gap = displacement(rows, paired, complex(rows[X, i], rows[Y, i]))[2]
                near = _nearest(rows, OTHER_X, others, there)
                weight = mine[RELIABILITY, i] * clarity
                alone += _miss(weight, gap, near, terms)
                strong += weight**2 * (1 - mine[FAINT, i])
    for j in range(others):
        if not rows[TAKEN, j]:
            there = complex(rows[OTHER_X, j], rows[OTHER_Y, j])
            here = there - displacement(rows, paired, there)[0]
            moved, _, gap = displacement(rows, paired, here)
            clarity = ridges_at(own.cells, own.header, origin + (there - moved) * back)[2]
            if clarity > 0:
                near = _nearest(rows, X, count, there - moved)
                weight = theirs[RELIABILITY, j] * clarity
                other_alone += _miss(weight, gap, near, terms)
                other_strong += weight**2 * (1 - theirs[FAINT, j])
    return 2 * min(alone, other_alone), (strong, other_strong)


@kernel(fastmath=True, inline="always")
def _nearest(rows: NDArray[np.float32], row: int, count: int, point: complex) -> int:
    x, y, nearest = np.float32(point.real), np.float32(point.imag), np.int32(2**30)
    for k in range(count):
        nearest = min(nearest, np.int32((rows[row, k] - x) ** 2 + (rows[row + 1, k] - y) ** 2))
    return int(nearest)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _miss(weight: float, gap: float, near: float, terms: NDArray[np.float64]) -> float:
    """A minutia with no partner. `weight` is its reliability by the other print's clarity there."""
    trust = 1 / (1 + gap / parameters.SURE_REACH**2)
    alone = 1 - 1 / (1 + (near / parameters.ALONE**2) ** 2)
    terms[Term.UNPAIRED_ALONE] += weight * trust * alone
    terms[Term.UNPAIRED_ALONE_SURE] += weight**3 * trust * alone
    terms[Term.UNPAIRED_SURE] += weight**3 * trust
    return weight**3 * alone


@kernel(fastmath=True, error_model="numpy")
def _weigh_ridges(
    own: Side,
    other: Side,
    rotation: complex,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> float:
    """Compare the flow and period at every second cell of the first print, each way.

    Returns the samples at which both prints are clear and their ridges cross.
    """
    header, cells, rows = own.header, own.cells, state.rows
    origin = _place(own.minutiae.rows, state.pairs[0, 0])
    other_origin = _place(other.minutiae.rows, state.pairs[0, 1])
    zoom, columns = abs(rotation), np.intp(header["columns"])
    doubled_turn, side = (rotation / zoom) ** 2, CELL * header["scale"]
    resized, area = math.log(header["scale"] * zoom), (header["scale"] * zoom) ** 2
    crossing = 0.0
    for row in range(0, np.intp(header["rows"]) - 1, 2):
        for column in range(0, columns - 1, 2):
            at = header["first_cell"] + row * columns + column
            cell, beside = cells[at], cells[at + columns + 1]
            if not (cell & 7 and beside & 7):
                continue
            here = (complex(column + MIDDLE, -row - MIDDLE) * side - origin) * rotation
            moved, turn, gap = displacement(rows, paired, here)
            doubled, period, clarity = ridges_at(
                other.cells, other.header, other_origin + here + moved
            )
            if clarity < parameters.LEAST_CLARITY:
                continue
            both = clarity * CLARITY[cell & 7]
            weight = area * both / (1 + gap / parameters.FIELD_REACH**2)
            expected = DOUBLED[cell >> 9] * doubled_turn * cmath.rect(1.0, 2 * turn)
            differs = 1 - (doubled * expected.conjugate()).real / (_length(doubled) + 1e-6)
            curves = 1 - (DOUBLED[cell >> 9] * DOUBLED[beside >> 9].conjugate()).real
            own_period, period = LOG_PERIOD[cell >> 3 & 63] + resized, period / clarity
            slight = parameters.FLOW_NOISE + parameters.CURVE_NOISE * curves
            agrees = 1 - _share(differs, parameters.FLOW_AGREES)
            terms[Term.OVERLAP] += weight
            terms[Term.FLOW_DIFFERS] += weight * _share(differs, slight)
            terms[Term.FLOW_CONTRADICTS] += weight * _share(differs, parameters.FLOW_GAP + curves)
            terms[Term.CURVES_AGREE] += weight * _share(curves, parameters.CURVED) * agrees
            if header["bare"] or other.header["bare"]:  # an imputed field is only a guess
                continue
            crossing += area * both**2 * _share(differs**4, (parameters.FLOW_CROSSES + curves) ** 4)
            apart, unusual = abs(own_period - period), abs(own_period + period) / 2
            terms[Term.PERIOD_DIFFERS] += weight * min(apart, parameters.PERIOD_GAP) * 10
            terms[Term.UNUSUAL_PERIOD_AGREES] += weight * min(unusual, parameters.PERIOD_GAP) * 10
    return crossing
