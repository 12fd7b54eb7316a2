"""The last stage: all the evidence in two prints' overlap, as sums that the model weighs."""

import cmath
import math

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
    USUAL_DISTANCE,
    Alignment,
    X,
    Y,
    align,
    code_distance,
    displacement,
    new_alignment,
    solve,
)
from ridgeline.matching.prints import UNIT, Prints, place
from ridgeline.matching.ridges import DOUBLED, LOG_PERIOD, ridges_at
from ridgeline.template import ANGLE_STEPS, CELL

ANCHORS = 40  # pairs whose support is measured
POSES = 10  # of them, with different poses, that are grown into alignments
CONTENDER = 0.8  # of the best log-odds so far, for an alignment to be weighed in full
DECISIVE = 45.0  # log-odds after which no other pose is tried
NO_EVIDENCE = -60.0  # log-odds, when nothing aligns or the alignment gives less
SURE_REACH = 60.0**2  # squared pixels from a pair at which the alignment is half trusted

# Each term, and whether it speaks for the prints being mates (1) or against (-1).
TERMS = {
    "pairs": 1,
    "pairs by reliability": 1,
    "pairs' geometry": 1,
    "pairs' geometry by reliability": 1,
    "pairs' codes": 1,
    "pairs' codes by reliability": 1,
    "pairs' crowding": -1,
    "pairs of one kind": 1,
    "unpaired and alone": -1,
    "unpaired, alone and sure": -1,
    "unpaired and sure": -1,
    "overlap": 1,
    "orientation, small differences": -1,
    "orientation, large differences": -1,
    "orientation agrees where it curves": 1,
    "period differs": -1,
    "period agrees where it is unusual": 1,
    "pairs, by the root": -1,
    "minutiae, by the logarithm": -1,
    "constant": 0,
}
TERM_COUNT = len(TERMS)
UNPAIRED, OVERLAP, TOTALS = 8, 11, 17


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
        terms[0] += 1
        terms[1] += reliability
        terms[2] += state.ratios[k]
        terms[3] += state.ratios[k] * reliability
        terms[4] += likeness
        terms[5] += likeness * reliability
        terms[6] += math.log((mine["crowding"] + theirs["crowding"] + 1) / 20)
        terms[7] += (
            reliability
            * ((mine["kind"] == theirs["kind"]) - 0.5)
            * (mine["kind"] * theirs["kind"] > 0)
        )
    terms[TOTALS], terms[TOTALS + 1], terms[TOTALS + 2] = (
        math.sqrt(paired),
        math.log(float(count) * others),
        1,
    )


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
            weight = clarity * (cell & 7) / 7 / (1 + gap / SURE_REACH / 4)
            expected = DOUBLED[cell >> 9] * rotation * cmath.rect(1.0, 2 * turn)
            length = math.sqrt(doubled.real**2 + doubled.imag**2) + 1e-6
            differs = 1 - (doubled * expected.conjugate()).real / length
            curves = 1 - (DOUBLED[cell >> 9] * DOUBLED[beside >> 9].conjugate()).real
            own_period, period = LOG_PERIOD[cell >> 3 & 63], period / clarity
            terms[OVERLAP] += weight
            terms[OVERLAP + 1] += weight * differs / (differs + 0.02 + 0.2 * curves)
            terms[OVERLAP + 2] += weight * differs / (differs + 0.3 + curves)
            terms[OVERLAP + 3] += weight * curves / (curves + 0.2) / (1 + differs / 0.1)
            if not (mine["bare"] or theirs["bare"]):
                terms[OVERLAP + 4] += weight * min(abs(own_period - period), 0.2) * 10
                terms[OVERLAP + 5] += weight * min(abs(own_period + period), 0.4) * 5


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
    trust = 1 / (1 + gap / SURE_REACH)
    alone = 1 - 1 / (1 + (near / 14**2) ** 2)
    terms[UNPAIRED] += weight * trust * alone
    terms[UNPAIRED + 1] += weight**3 * trust * alone
    terms[UNPAIRED + 2] += weight**3 * trust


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
