"""A slice's segments: making them from versions, and merging them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import Matcher
from ridgeline.matching.batch import Batch, joined, selected
from ridgeline.matching.segment import CAPACITY, Segment, file, unfile
from ridgeline.matching.threads import Threads
from ridgeline.matching.whole import batch_of, in_groups
from ridgeline.shard.roster import ERASED, Roster
from ridgeline.store import Version
from ridgeline.template import Template

TAIL = 256  # prints, under which the last segment takes in new ones
LARGE_BIN = 16_384  # prints, from which a bin has segments of its own, which other rounds skip
GROWTH = 2  # a segment is merged with smaller ones once it is at most so many times their size


class NamedSegment(NamedTuple):
    """Rows in order of bin. Their names and prints are made together, and replaced together."""

    roster: Roster
    prints: Segment

    @property
    def size(self) -> int:
        """What it takes of a segment's capacity."""
        return max(len(self.roster), len(self.prints.labels))

    @property
    def has_erased_rows(self) -> bool:
        return self.roster.unerased < len(self.roster)


class Piece(NamedTuple):
    """Rows that are not yet in a segment."""

    roster: Roster
    batch: Batch

    @property
    def size(self) -> int:
        return int(np.maximum(self.batch.sizes, 1).sum())


def pieces_of(
    batches: Iterable[Sequence[Version]], matcher: Matcher, threads: Threads
) -> Iterator[Piece]:
    for batch in batches:
        for versions in in_groups(batch, lambda version: max(len(version.templates), 1), CAPACITY):
            subjects = [list(map(Template.from_bytes, each.templates)) for each in versions]
            yield Piece(Roster.of(versions), batch_of(matcher, subjects, threads))


def opened(segment: NamedSegment) -> Piece:
    """Its rows, less the erased ones."""
    rows = np.flatnonzero(segment.roster.died != ERASED)
    return Piece(segment.roster.selected(rows), unfile(segment.prints, rows))


def segments_of(pieces: Iterable[Piece]) -> Iterator[NamedSegment]:
    for group in in_groups(pieces, lambda piece: piece.size, CAPACITY):
        roster = Roster.joined([piece.roster for piece in group])
        batch = joined([piece.batch for piece in group])
        group.clear()  # for its memory
        order = np.argsort(roster.bins, kind="stable")
        sizes = np.maximum(batch.sizes, 1)[order]
        _, kinds = np.unique(2 * roster.bins[order] + _described(batch)[order], return_inverse=True)
        large = np.bincount(kinds, sizes) >= LARGE_BIN
        parts = [order[kinds == kind] for kind in np.flatnonzero(large)] + [order[~large[kinds]]]
        for rows in filter(len, parts):
            yield NamedSegment(roster.selected(rows), file(selected(batch, rows)))


def _described(batch: Batch) -> NDArray[np.bool_]:
    """Which rows have descriptors. In a segment of others, they would cost every print memory."""
    rows = np.arange(len(batch.sizes)).repeat(batch.sizes)
    return np.bincount(rows, batch.packed.headers["extractor"], len(batch.sizes)) > 0


def next_merge(segments: Sequence[NamedSegment]) -> list[NamedSegment]:
    """Segments that are worth making into one, if there are any.

    Each merge grows a print's segment by half at least, so a print is moved only a few times.
    """
    kinds = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.size):
        alone = len(segment.roster.keys) == 1 and segment.size >= LARGE_BIN
        described = len(segment.prints.descriptors) > 0
        kinds[(segment.roster.keys[0], described) if alone else None].append(segment)
    for alike in kinds.values():
        totals = np.cumsum([segment.size for segment in alike])
        for last in range(len(alike) - 1, 0, -1):
            if totals[last] <= CAPACITY and alike[last].size <= GROWTH * totals[last - 1]:
                return alike[: last + 1]
    return []
