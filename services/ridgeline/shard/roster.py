"""Whose prints each row of a segment holds, in which bin, and from which revision to which.

It is all flat arrays, 33 bytes a row and the name, so a search selects its rows without a loop.
"""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching.batch import Rows, gathered
from ridgeline.store import Version

ALIVE = np.iinfo(np.int64).max  # `died` of a current version
DELETED = 0  # `died` of a row that no revision shows any more, and that awaits erasure
ERASED = -1  # `died` once it has been erased
TAG_MASK = (1 << 20) - 1  # so few values that np.isin uses a table, not a sort


@dataclass(frozen=True, eq=False, repr=False)
class Roster:
    """Nothing but erasure changes it."""

    ids: NDArray[np.int64]  # of the versions, which rise in the order of writing
    born: NDArray[np.int64]
    died: NDArray[np.int64]
    held: NDArray[np.bool_]  # for a decision
    tags: NDArray[np.uint32]  # a hash of the name
    name_ends: NDArray[np.uint32]  # indices into `names`
    names: NDArray[np.uint8]
    keys: NDArray[np.int64]  # the bin of each run of rows,
    sizes: NDArray[np.int64]  # and its length

    @classmethod
    def of(cls, versions: Sequence[Version]) -> Self:
        names = [version.subject.encode() for version in versions]
        return cls(
            np.array([version.id for version in versions], np.int64),
            np.array([version.born for version in versions], np.int64),
            np.full(len(versions), ALIVE),
            np.array([version.held for version in versions], np.bool_),
            _tags(names),
            np.cumsum([len(name) for name in names], dtype=np.uint32),
            np.frombuffer(bytearray().join(names), np.uint8),
            *_runs_of(np.array([version.bin for version in versions], np.int64)),
        )

    @classmethod
    def joined(cls, rosters: Sequence[Self]) -> Self:
        columns = {
            name: np.concatenate([roster.arrays[name] for roster in rosters])
            for name in rosters[0].arrays
        }
        lengths = np.concatenate([roster._name_lengths() for roster in rosters])
        return cls(**columns | {"name_ends": lengths.cumsum(dtype=np.uint32)})

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def bins(self) -> NDArray[np.int64]:
        """Each row's."""
        return self.keys.repeat(self.sizes)

    @cached_property
    def unerased(self) -> int:
        """The number of rows that a merge would keep."""
        return int(np.count_nonzero(self.died != ERASED))

    def selected(self, rows: Rows) -> "Roster":
        """Only these rows, in this order."""
        lengths = self._name_lengths()[rows]
        return Roster(
            self.ids[rows],
            self.born[rows],
            self.died[rows],
            self.held[rows],
            self.tags[rows],
            lengths.cumsum(dtype=np.uint32),
            gathered(self.names, self.name_ends[rows] - lengths, lengths),
            *_runs_of(self.bins[rows]),
        )

    def with_deaths(self, ends: Mapping[int, int]) -> Self:
        """`ends` has the revision at which each version died, or DELETED, by its id."""
        rows = np.flatnonzero(np.isin(self.ids, list(ends)))
        if not len(rows):
            return self
        died = self.died.copy()
        died[rows] = np.minimum(died[rows], [ends[id] for id in self.ids[rows].tolist()])
        return replace(self, died=died)

    def expired(self, horizon: int) -> Rows:
        """The rows that no revision from `horizon` on shows, and that await erasure."""
        return np.flatnonzero((self.died <= horizon) & (self.died != ERASED))

    def erased(self, rows: Rows) -> Self:
        """Overwrites these rows' names, also for whoever still holds this roster."""
        died = self.died.copy()
        died[rows], self.tags[rows] = ERASED, 0
        for row in rows.tolist():
            self._name_bytes(row)[:] = 0
        return replace(self, died=died)

    def name(self, row: int) -> str | None:
        """A row's subject, unless it has been erased since the row was chosen."""
        name = self._name_bytes(row).tobytes()
        return None if 0 in name else name.decode()

    def visible(self, revision: int, since: int = 0) -> NDArray[np.bool_]:
        """Which rows hold the subjects as they were at a revision, of those written since one."""
        if revision >= self._last_change and not since:
            return self._alive
        return (since < self.born) & (self.born <= revision) & (revision < self.died)

    def named(self, names: Collection[str], tags: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Which rows are these subjects', given their `tags_of`."""
        found = np.isin(self.tags, tags)
        likely = np.flatnonzero(found)
        found[likely] = [self.name(row) in names for row in likely.tolist()]
        return found

    @cached_property
    def _alive(self) -> NDArray[np.bool_]:
        return self.died == ALIVE

    @cached_property
    def _last_change(self) -> int:
        return int(max(self.born.max(initial=0), self.died[~self._alive].max(initial=0)))

    def _name_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.name_ends, prepend=0).astype(np.int64)

    def _name_bytes(self, row: int) -> NDArray[np.uint8]:
        return self.names[self.name_ends[row - 1] if row else 0 : self.name_ends[row]]


def tags_of(names: Iterable[str]) -> NDArray[np.uint32]:
    return _tags(name.encode() for name in names)


def _tags(names: Iterable[bytes]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(name) & TAG_MASK for name in names], np.uint32)


def _runs_of(bins: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    return bins[starts], np.diff(starts, append=len(bins))
