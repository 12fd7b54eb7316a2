"""The last stage: all the evidence in two prints' overlap, as sums that the model weighs."""

import cmath
import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import pose
from ridgeline.matching.alignment import (
    OTHER_X,
    OTHER_Y,
    SHIFT_X,
    SHIFT_Y,
    TAKEN,
    Alignment,
    X,
    Y,
    align,
    code_distance,
    displacement,
    new_alignment,
    solve,
)
from ridgeline.matching.parameters import (
    ANCHORS,
    CONTENDER,
    DECISIVE,
    NO_EVIDENCE,
    POSES,
    SURE_REACH,
    USUAL_DISTANCE,
)
from ridgeline.matching.prints import UNIT, Prints, place
from ridgeline.matching.ridges import DOUBLED, LOG_PERIOD, ridges_at
from ridgeline.template import ANGLE_STEPS, CELL


class Term(IntEnum):
    """The sums that the model weighs."""

    PAIRS = 0
    RELIABLE_PAIRS = 1
    GEOMETRY = 2
    RELIABLE_GEOMETRY = 3
    CODES = 4
    RELIABLE_CODES = 5
    CROWDING = 6
    SAME_KIND = 7
    UNPAIRED_ALONE = 8
    UNPAIRED_ALONE_SURE = 9
    UNPAIRED_SURE = 10
    OVERLAP = 11
    FLOW_DIFFERS = 12
    FLOW_CONTRADICTS = 13
    CURVES_AGREE = 14
    PERIOD_DIFFERS = 15
    UNUSUAL_PERIOD_AGREES = 16
    ROOT_OF_PAIRS = 17
    LOG_OF_MINUTIAE = 18
    CONSTANT = 19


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
}


@kernel(fastmath=True, error_model="numpy")
def _weigh_pairs(
    probe: Prints,
    a: int,
    gallery: Prints,
    b: int,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> None:
    first, other_first = probe.headers[a]["first"], gallery.headers[b]["first"]
    count, others = probe.headers[a]["count"], gallery.headers[b]["count"]
    for k in range(paired):
        i, j = state.pairs[k, 0], state.pairs[k, 1]
        mine, theirs = probe.points[first + i], gallery.points[other_first + j]
        reliability = mine["reliability"] / 100 * theirs["reliability"] / 100
        distance = code_distance(probe.codes, first + i, gallery.codes, other_first + j)
        likeness = (USUAL_DISTANCE - distance) / 10
        terms[Term.PAIRS] += 1
        terms[Term.RELIABLE_PAIRS] += reliability
        terms[Term.GEOMETRY] += state.ratios[k]
        terms[Term.RELIABLE_GEOMETRY] += state.ratios[k] * reliability
        terms[Term.CODES] += likeness
        terms[Term.RELIABLE_CODES] += likeness * reliability
        terms[Term.CROWDING] += math.log((mine["crowding"] + theirs["crowding"] + 1) / 20)
        terms[Term.SAME_KIND] += (
            reliability
            * ((mine["kind"] == theirs["kind"]) - 0.5)
            * (mine["kind"] * theirs["kind"] > 0)
        )
    terms[Term.ROOT_OF_PAIRS] = math.sqrt(paired)
    terms[Term.LOG_OF_MINUTIAE] = math.log(float(count) * others)
    terms[Term.CONSTANT] = 1


@kernel(fastmath=True, error_model="numpy")
def _weigh_overlap(
    probe: Prints,
    a: int,
    gallery: Prints,
    b: int,
    state: Alignment,
    paired: int,
    terms: NDArray[np.float64],
) -> None:
    mine, theirs, rows = probe.headers[a], gallery.headers[b], state.rows
    anchor, partner = mine["first"] + state.pairs[0, 0], theirs["first"] + state.pairs[0, 1]
    origin, unit = place(probe.points[anchor]), UNIT[probe.angles[anchor]]
    other_origin, other_unit = place(gallery.points[partner]), UNIT[gallery.angles[partner]]

    used = np.zeros(mine["count"], np.bool_)
    for k in range(paired):
        used[state.pairs[k, 0]] = True
    for i in range(mine["count"]):
        if not used[i]:
            there = complex(rows[X, i] + rows[SHIFT_X, i], rows[Y, i] + rows[SHIFT_Y, i])
            clarity = ridges_at(gallery.cells, theirs, other_origin + there * other_unit)[2]
            if clarity > 0:
                gap = displacement(rows, paired, complex(rows[X, i], rows[Y, i]))[2]
                near = _nearest(rows, OTHER_X, theirs["count"], there)
                _miss(probe.points[mine["first"] + i], clarity, gap, near, terms)
    for j in range(theirs["count"]):
        if not rows[TAKEN, j]:
            there = complex(rows[OTHER_X, j], rows[OTHER_Y, j])
            here = there - displacement(rows, paired, there)[0]
            moved, _, gap = displacement(rows, paired, here)
            clarity = ridges_at(probe.cells, mine, origin + (there - moved) * unit)[2]
            if clarity > 0:
                near = _nearest(rows, X, mine["count"], there - moved)
                _miss(gallery.points[theirs["first"] + j], clarity, gap, near, terms)

    rotation, columns = (other_unit * unit.conjugate()) ** 2, np.intp(mine["columns"])
    for row in range(0, mine["rows"] - 1, 2):
        for column in range(0, columns - 1, 2):
            at = mine["first_cell"] + row * columns + column
            cell, beside = probe.cells[at], probe.cells[at + columns + 1]
            if not (cell & 7 and beside & 7):
                continue
            here = (complex(column + 0.47, -row - 0.47) * CELL - origin) * unit.conjugate()
            moved, turn, gap = displacement(rows, paired, here)
            doubled, period, clarity = ridges_at(
                gallery.cells, theirs, other_origin + (here + moved) * other_unit
            )
            if clarity < 0.05:
                continue
            weight = clarity * (cell & 7) / 7 / (1 + gap / SURE_REACH**2 / 4)
            expected = DOUBLED[cell >> 9] * rotation * cmath.rect(1.0, 2 * turn)
            length = math.sqrt(doubled.real**2 + doubled.imag**2) + 1e-6
            differs = 1 - (doubled * expected.conjugate()).real / length
            curves = 1 - (DOUBLED[cell >> 9] * DOUBLED[beside >> 9].conjugate()).real
            own_period, period = LOG_PERIOD[cell >> 3 & 63], period / clarity
            terms[Term.OVERLAP] += weight
            terms[Term.FLOW_DIFFERS] += weight * differs / (differs + 0.02 + 0.2 * curves)
            terms[Term.FLOW_CONTRADICTS] += weight * differs / (differs + 0.3 + curves)
            terms[Term.CURVES_AGREE] += weight * curves / (curves + 0.2) / (1 + differs / 0.1)
            if not (mine["bare"] or theirs["bare"]):
                terms[Term.PERIOD_DIFFERS] += weight * min(abs(own_period - period), 0.2) * 10
                terms[Term.UNUSUAL_PERIOD_AGREES] += weight * min(abs(own_period + period), 0.4) * 5


@kernel(fastmath=True, inline="always")
def _nearest(rows: NDArray[np.float32], row: int, count: int, point: complex) -> int:
    x, y, nearest = np.float32(point.real), np.float32(point.imag), np.int32(2**30)
    for k in range(count):
        nearest = min(nearest, np.int32((rows[row, k] - x) ** 2 + (rows[row + 1, k] - y) ** 2))
    return int(nearest)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _miss(
    point: np.void, clarity: float, gap: float, near: float, terms: NDArray[np.float64]
) -> None:
    """A minutia with no partner, though the other print shows its place with this clarity."""
    weight = point["reliability"] / 100 * clarity
    trust = 1 / (1 + gap / SURE_REACH**2)
    alone = 1 - 1 / (1 + (near / 14**2) ** 2)
    terms[Term.UNPAIRED_ALONE] += weight * trust * alone
    terms[Term.UNPAIRED_ALONE_SURE] += weight**3 * trust * alone
    terms[Term.UNPAIRED_SURE] += weight**3 * trust


@kernel(fastmath=True, error_model="numpy")
def weigh(
    weights: NDArray[np.float64], probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]:
    """The evidence in the best alignment of probe print `a` with each of `prints`, at any angle.

    Also its terms, and each probe minutia's partner in it, plus one. `weights` has a row for
    prints with fields and one for minutiae alone.
    """
    count = probe.headers[a]["count"]
    found, partners = np.zeros((len(prints), TERM_COUNT)), np.zeros((len(prints), count), np.uint8)
    totals = np.full(len(prints), NO_EVIDENCE)
    blocks, pairs, state = pose.probe_blocks(probe, a), pose.new_pairs(), new_alignment()
    terms, supports = np.empty(TERM_COUNT), np.empty(pose.ROOM, np.float32)
    for k in range(len(prints) if count else 0):
        b, best_odds = prints[k], 0.0
        bare = probe.headers[a]["bare"] | gallery.headers[b]["bare"]
        columns = pose.pair_up(
            blocks, probe, probe.headers[a]["first"], gallery, b, ANGLE_STEPS, pairs
        )
        supports[:] = 0
        for _ in range(ANCHORS):
            j = pose.next_anchor(pairs, columns)
            if j >= 0:
                supports[j] = pose.support(pairs, columns, j)
        for _ in range(POSES):
            j = supports[: max(columns, 1)].argmax()
            if supports[j] == 0:
                break
            paired, odds = align(probe, a, gallery, b, int(pairs[pose.PARTNER, j]), j, state)
            for pair in range(paired):
                if pairs[pose.PARTNER, state.pairs[pair, 1]] == state.pairs[pair, 0]:
                    supports[state.pairs[pair, 1]] = 0
            best_odds = max(best_odds, odds)
            if odds < CONTENDER * best_odds:
                continue
            solve(state, paired)
            terms[:] = 0
            _weigh_pairs(probe, a, gallery, b, state, paired, terms)
            _weigh_overlap(probe, a, gallery, b, state, paired, terms)
            evidence = 0.0
            for term in range(TERM_COUNT):
                evidence += weights[bare, term] * terms[term]
            if evidence > totals[k]:
                totals[k] = evidence
                partners[k] = 0
                for term in range(TERM_COUNT):
                    found[k, term] = terms[term]
                for pair in range(paired):
                    partners[k, state.pairs[pair, 0]] = state.pairs[pair, 1] + 1
            if odds > DECISIVE:
                break
    return totals, found, partners
