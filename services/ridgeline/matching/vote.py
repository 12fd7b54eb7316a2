"""The first stage: each probe minutia visits its nearest lists, and similar entries vote.

Codes do not turn with the finger, so the vote is the same at any angle.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.batch import Rows
from ridgeline.matching.codes import BITS
from ridgeline.matching.index import SEGMENT_SHIFT, Numbers, Segments
from ridgeline.matching.lanes import (
    LANES,
    load,
    lowest_bit,
    popcount64,
    prefetch,
    row_distances,
    splat,
    which_at_least,
)
from ridgeline.matching.parameters import DESCRIBED_OFFSET, NEAR, VOTE_OFFSET, VOTE_POWER
from ridgeline.matching.segment import CAPACITY, OWNER_SHIFT, Segment

_DISTANCES = np.arange(BITS + 1)
VOTE_AT = ((_DISTANCES <= NEAR) * (NEAR + VOTE_OFFSET - _DISTANCES) ** VOTE_POWER).astype("f4")
DESCRIBED_VOTE_AT = VOTE_AT[np.maximum(_DISTANCES - DESCRIBED_OFFSET, 0)]
NO_FLOOR = np.float32(-1)  # a print with no votes is above it
BLOCK, ALL = 64, np.uint64(2**64 - 1)  # entries that one word has a bit for
OWNER_PLACE = np.uint64(32 + OWNER_SHIFT)  # in an entry's second 64-bit word
CODE_MASKS = ALL, (np.uint64(1) << OWNER_PLACE) - np.uint64(1)
AHEAD = 20  # blocks between fetching one and reading it


class Visits(NamedTuple):
    """How one probe print votes."""

    codes: NDArray[np.uint32]  # (minutiae, WORDS)
    descriptors: NDArray[np.uint64]
    weights: NDArray[np.float32]  # by minutia
    lists: NDArray[np.uint16]  # (minutiae, lists that each visits)
    worth: NDArray[np.float32]  # of a vote, by the gallery print's position; 0 if it is barred
    extractor: int  # that made the descriptors; 0 if there are none


class Voted(NamedTuple):
    votes: NDArray[np.float32]
    prints: Numbers
    rows: Rows

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.float32), np.empty(0, np.int64), np.empty(0, np.int64))

    def joined(self, other: "Voted", count: int) -> "Voted":
        """The `count` leaders of both."""
        if not len(self.votes):
            return other
        votes = np.append(self.votes, other.votes)
        prints, rows = np.append(self.prints, other.prints), np.append(self.rows, other.rows)
        kept = leading(votes, count)
        return Voted(votes[kept], prints[kept], rows[kept])


@kernel(fastmath=True)
def vote(
    segments: Segments,
    first_rows: Rows,
    chosen: NDArray[np.int64],
    visits: Visits,
    visible: NDArray[np.bool_],
    floor: np.float32,
    count: int,
) -> Voted:
    """The `count` visible prints of the chosen segments that get most votes, if above `floor`."""
    tallies, room = np.empty((2, CAPACITY + 1), np.float32), 2 * count
    votes, prints, rows = np.empty(room, "f4"), np.empty(room, "i8"), np.empty(room, "i8")
    found = 0
    for number in chosen:
        segment = segments[number]
        labels = segment.labels
        _count_votes(segment, visits, tallies)
        for first in range(0, len(labels), LANES):
            damped = load(tallies, first) * load(segment.damping, first)
            hopeful = which_at_least(damped, splat(floor))
            hopeful &= ALL >> np.uint64(BLOCK - min(len(labels) - first, LANES))
            while hopeful:
                which = first + np.intp(lowest_bit(hopeful))
                hopeful &= hopeful - np.uint64(1)
                label = labels[np.uintp(which)]
                row, worth = first_rows[number] + label["row"], visits.worth[label["position"]]
                value = tallies[0, np.uintp(which)] * segment.damping[which] * worth
                if value > floor and worth and visible[row]:
                    votes[found], rows[found] = value, row
                    prints[found] = number << SEGMENT_SHIFT | which
                    found += 1
                    if found == room:
                        found, floor = _keep_leaders(votes, prints, rows, found, count)
    found, _ = _keep_leaders(votes, prints, rows, found, count)
    return Voted(votes[:found], prints[:found], rows[:found])


@kernel(fastmath=True)
def _count_votes(segment: Segment, visits: Visits, tallies: NDArray[np.float32]) -> None:
    """Into the first of two tallies. Descriptors count where one extractor made both."""
    headers = segment.packed.headers
    described = visits.extractor != 0 and visits.extractor in segment.extractors
    tallies[0, : len(headers)] = 0
    _add_votes(segment, visits, described, tallies[0])
    if described and len(segment.extractors) > 1:
        tallies[1, : len(headers)] = 0
        _add_votes(segment, visits, False, tallies[1])
        for which, header in enumerate(headers):
            if header["extractor"] != visits.extractor:
                tallies[0, which] = tallies[1, which]


@kernel()
def _blocks(offsets: NDArray[np.int32], lists: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The visited lists cut into blocks: each one's first entry, size and visiting minutia."""
    count = 0
    for visited in lists.ravel():
        count += (offsets[visited + 1] - offsets[visited] + BLOCK - 1) // BLOCK
    blocks, count = np.zeros((count + AHEAD, 3), np.intp), 0
    for minutia in range(len(lists)):
        for visited in lists[minutia]:
            for first in range(offsets[visited], offsets[visited + 1], BLOCK):
                blocks[count, 0], blocks[count, 2] = first, minutia
                blocks[count, 1] = min(offsets[visited + 1] - first, BLOCK)
                count += 1
    return blocks


@kernel(fastmath=True)
def _add_votes(
    segment: Segment, visits: Visits, described: bool, tally: NDArray[np.float32]
) -> None:
    entries, codes = segment.entries.view(np.uint64), visits.codes.view(np.uint64)
    descriptors, blocks = segment.descriptors, _blocks(segment.offsets, visits.lists)
    for block in range(-AHEAD, len(blocks) - AHEAD):
        coming, coming_count = blocks[block + AHEAD, 0], blocks[block + AHEAD, 1]
        for entry in range(coming, coming + coming_count, 4):
            prefetch(entries, 2 * entry)
        for entry in range(coming, coming + coming_count * described, 8):
            prefetch(descriptors, entry)
        if block < 0:
            continue
        first, count, minutia = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        code, descriptor = (codes[minutia, 0], codes[minutia, 1]), visits.descriptors[minutia]
        # Few entries are near, so lanes find those, and only those are looked at one by one.
        near = np.uint64(0)
        for at in range(first, first + count, LANES):
            apart, limit = row_distances(entries, 2 * at, code, CODE_MASKS), NEAR
            if described:
                other = row_distances(descriptors, at, (descriptor,), CODE_MASKS[:1])
                apart, limit = apart + other + other, 2 * (NEAR + DESCRIBED_OFFSET) + 1
            near |= which_at_least(splat(limit), apart) << np.uint64(at - first)
        near &= ALL >> np.uint64(BLOCK - count)
        while near:
            entry = np.uintp(first) + lowest_bit(near)
            near &= near - np.uint64(1)
            low, high = entries[entry, 0], entries[entry, 1]
            distance = popcount64(low ^ code[0]) + popcount64((high ^ code[1]) & CODE_MASKS[1])
            worth = VOTE_AT[distance]
            if described:
                distance = distance // np.uint64(2) + popcount64(descriptors[entry] ^ descriptor)
                worth = DESCRIBED_VOTE_AT[distance]
            tally[high >> OWNER_PLACE] += visits.weights[minutia] * worth


@kernel()
def _keep_leaders(
    votes: NDArray[np.float32], prints: Numbers, rows: Rows, found: int, count: int
) -> tuple[int, np.float32]:
    """Move the leaders to the front. Gives their number, and the least vote among them."""
    kept, least = leading(votes[:found], count), np.float32(np.inf)
    for to, place in enumerate(kept):
        votes[to], prints[to], rows[to] = votes[place], prints[place], rows[place]
        least = min(least, votes[to])
    return len(kept), least


@kernel()
def leading(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Where the `count` highest values are, in the order given.

    The values are not negative, so their top bits rank them, in steps of about 3%.
    """
    if count >= len(values):
        return np.arange(len(values))
    levels = values.view(np.uint32) >> np.uint32(18)
    tally = np.zeros(levels.max() + 1, np.int32)
    for level in levels:
        tally[level] += 1
    least, above = len(tally) - 1, 0
    while above + tally[least] < count:
        above += tally[least]
        least -= 1
    places, found, ties = np.empty(count + 1, np.intp), 0, count - above
    for place, level in enumerate(levels):
        places[found] = place
        tied = (level == least) & (ties > 0)
        ties -= tied
        found += (level > least) | tied
    return places[:count]
