"""The full comparison: find the best alignment of two prints, and weigh its evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import anchors, parameters, pose
from ridgeline.matching.alignment import Alignment, align, new_alignment, reverse_pose
from ridgeline.matching.calibration import Kind, kind_of
from ridgeline.matching.evidence import TERM_COUNT, Side, add_up
from ridgeline.matching.pose import ROOM
from ridgeline.matching.prints import Prints, comes_first


class Scratch(NamedTuple):
    likeness: NDArray[np.float32]
    pairs: NDArray[np.float32]  # `pose`'s table,
    proposed: NDArray[np.int32]  # its columns' minutiae,
    supports: NDArray[np.float32]  # and their support, until they have been grown
    partner_of: NDArray[np.int32]
    first: Alignment
    second: Alignment
    terms: NDArray[np.float64]


@kernel()
def _new_scratch(count: int, others: int) -> Scratch:
    return Scratch(
        np.empty(anchors.padded(count) * anchors.padded(others), np.float32),
        pose.new_pairs(),
        np.empty((3, ROOM), np.int32),
        np.empty(ROOM, np.float32),
        np.empty(ROOM, np.int32),
        new_alignment(),
        new_alignment(),
        np.empty(TERM_COUNT),
    )


@kernel()
def weigh(
    weights: NDArray[np.float64], probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.uint8], NDArray[np.float64]]:
    """The evidence in the best alignment of probe print `a` with each of `prints`, at any angle.

    Also each probe minutia's partner in it, plus one, and its terms. `weights` has a row for each
    Kind. The result is the same whichever of two prints is the probe.
    """
    count, most = np.intp(probe.headers[a]["count"]), 0
    for b in prints:
        most = max(most, gallery.headers[b]["count"])
    totals = np.full(len(prints), parameters.NO_EVIDENCE)
    partners, terms = np.zeros((len(prints), count), np.uint8), np.zeros((len(prints), TERM_COUNT))
    scratch, room = _new_scratch(count, most), anchors.new_minutiae()
    own = Side(probe.headers[a], anchors.new_minutiae(), probe.cells)
    anchors.unpack(probe, a, own.minutiae)
    for k, b in enumerate(prints):
        other = Side(gallery.headers[b], room, gallery.cells)
        if count and other.header["count"]:
            anchors.unpack(gallery, b, room)
            kind = kind_of(own.header, other.header, len(weights))
            forwards = comes_first(own.header, other.header)
            first, second = (own, other) if forwards else (other, own)
            total, pairs = _weigh_pair(
                weights[kind], first, second, kind == Kind.DESCRIPTORS, scratch, terms[k]
            )
            totals[k] = max(total, parameters.NO_EVIDENCE)
            for i, j in pairs:
                partners[k, i if forwards else j] = (j if forwards else i) + 1
    return totals, partners, terms


@kernel()
def _weigh_pair(
    weights: NDArray[np.float64],
    first: Side,
    second: Side,
    described: bool,
    scratch: Scratch,
    terms: NDArray[np.float64],
) -> tuple[float, NDArray[np.intp]]:
    """The evidence and its pairs.

    A promising alignment is grown again from the second print, as if the skin were looser.
    """
    state, spare, paired, odds, rotation = _best_alignment(first, second, described, scratch)
    if odds < parameters.HOPELESS:
        return parameters.NO_EVIDENCE, state.pairs[:0]
    add_up(first, second, described, rotation, state, paired, terms)
    total = (weights * terms).sum()
    if odds < parameters.REGROWN:
        return total, state.pairs[:paired]

    central, back = reverse_pose(state, paired, rotation)
    partner, anchor = state.pairs[central]
    count, others = second.header["count"], first.header["count"]
    own, other = second.minutiae, first.minutiae
    likeness = anchors.fill_likeness(own, count, other, others, described, scratch.likeness)
    slack = parameters.SLACK
    again, _ = align(own.rows, other.rows, others, likeness, anchor, partner, back, slack, spare)
    add_up(second, first, described, back, spare, again, scratch.terms)
    other_total = (weights * scratch.terms).sum()
    if other_total <= total:
        return total, state.pairs[:paired]
    for term in range(TERM_COUNT):
        terms[term] = scratch.terms[term]
    return other_total, spare.pairs[:again, ::-1]


@kernel(fastmath=True, error_model="numpy")
def _best_alignment(
    own: Side, other: Side, described: bool, scratch: Scratch
) -> tuple[Alignment, Alignment, int, float, complex]:
    """The best and the spare alignment; then the best one's pairs, odds and rotation."""
    pairs, proposed, supports = scratch.pairs, scratch.proposed, scratch.supports
    count, others = own.header["count"], other.header["count"]
    mine, theirs = own.minutiae.rows, other.minutiae.rows
    zoom = anchors.zoom_between(own.header, other.header)
    likeness = anchors.fill_likeness(
        own.minutiae, count, other.minutiae, others, described, scratch.likeness
    )
    columns = anchors.propose(mine, theirs, others, likeness, zoom, pairs, proposed)
    supports[:] = 0
    for _ in range(parameters.ANCHORS):
        anchor = pose.next_anchor(pairs, columns)
        if anchor < 0:
            break
        supports[anchor] = pose.support(pairs, columns, anchor)

    best, spare, most, best_odds, best_rotation = scratch.first, scratch.second, 0, -1.0, 1 + 0j
    floor = parameters.CONTENDER * supports.max()
    for _ in range(parameters.POSES):
        anchor = supports[: max(columns, 1)].argmax()
        if supports[anchor] <= floor or best_odds > parameters.DECISIVE:
            break
        rotation = zoom * anchors.rotation_at(pairs, columns, anchor)
        i, j = np.intp(proposed[0, anchor]), np.intp(proposed[1, anchor])
        paired, odds = align(mine, theirs, others, likeness, i, j, rotation, 1.0, spare)
        # An anchor that this alignment has paired would only grow it again.
        scratch.partner_of[:count] = -1
        for k in range(paired):
            scratch.partner_of[spare.pairs[k, 0]] = spare.pairs[k, 1]
        for k in range(columns):
            if supports[k] and scratch.partner_of[proposed[0, k]] == proposed[1, k]:
                supports[k] = 0
        if odds > best_odds:
            best, spare, most, best_odds, best_rotation = spare, best, paired, odds, rotation
    return best, spare, most, best_odds, best_rotation
