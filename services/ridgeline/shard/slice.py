"""One gallery's slice in memory, at one head: a few segments, the last of which may be a tail.

Each change makes a new slice, so one that fails half-way leaves the old one whole.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching.batch import starts_of
from ridgeline.matching.index import Index
from ridgeline.matching.search import Mask
from ridgeline.matching.segment import arrays_of, erase, from_arrays
from ridgeline.patterns.bins import prints_by_class
from ridgeline.shard.roster import ALIVE, DELETED, ERASED, Roster, tags_of
from ridgeline.shard.segments import TAIL, NamedSegment, Piece, opened, segments_of
from ridgeline.store import Damage, Death, Head

SNAPSHOT_VERSION = 5  # a snapshot of another version is rebuilt from the database

Arrays = Mapping[str, NDArray[Any]]


class SetAside(NamedTuple):
    """A version that could not be read, and so is in no segment."""

    id: int
    subject: str  # as the damaged row has it
    died: int = ALIVE


@dataclass(frozen=True, eq=False)
class Slice:
    segments: tuple[NamedSegment, ...]
    head: Head  # every write up to here has been applied
    oldest: int  # the earliest revision whose versions are all still here
    set_aside: tuple[SetAside, ...] = ()

    @classmethod
    def from_snapshot(cls, scoring: int, arrays: Arrays) -> Self | None:
        """The slice, unless another release or model wrote the snapshot."""
        version, *header = json.loads(arrays["header"].item())
        if version != SNAPSHOT_VERSION or header[0]["scoring"] != scoring:
            return None
        head, set_aside = Head(**header[0]["head"]), header[0]["set_aside"]
        parts: dict[str, dict[str, dict[str, NDArray[Any]]]] = {}
        for path in arrays.keys() - {"header"}:
            number, kind, name = path.split("/")
            parts.setdefault(number, {}).setdefault(kind, {})[name] = arrays[path]
        segments = (
            NamedSegment(Roster(**parts[number]["roster"]), from_arrays(parts[number]["prints"]))
            for number in sorted(parts, key=int)
        )
        return cls(tuple(segments), head, head.revision, tuple(SetAside(*x) for x in set_aside))

    @staticmethod
    def erased_to(arrays: Arrays | None) -> int:
        """The revision by which nothing in a snapshot had died. It needs only the first array."""
        if not arrays:
            return 0
        version, *header = json.loads(arrays["header"].item())
        return int(header[0]["erased_to"]) if version == SNAPSHOT_VERSION else 0

    def snapshot(self, scoring: int) -> Arrays:
        waiting = any(len(each.roster.expired(ALIVE - 1)) for each in self.segments)
        header = {
            "scoring": scoring,
            "head": asdict(self.head),
            "set_aside": self.set_aside,
            "erased_to": self.oldest if waiting else self.head.revision,
        }
        return {"header": np.array(json.dumps([SNAPSHOT_VERSION, header])), **self._arrays()}

    @property
    def rows(self) -> int:
        return sum(len(segment.roster) for segment in self.segments)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    @cached_property
    def index(self) -> Index:
        return Index([segment.prints for segment in self.segments])

    @cached_property
    def bins(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The bin of each run of rows, and its length."""
        rosters = [segment.roster for segment in self.segments]
        keys, sizes = [roster.keys for roster in rosters], [roster.sizes for roster in rosters]
        return _joined(keys, np.int64), _joined(sizes, np.int64)

    @property
    def sealed(self) -> tuple[NamedSegment, ...]:
        """All but the tail, which any write may replace."""
        has_tail = self.segments and self.segments[-1].size < TAIL
        return self.segments[:-1] if has_tail else self.segments

    def followed(
        self,
        head: Head,
        births: Iterable[Piece],
        deaths: Sequence[Death],
        damage: Iterable[Damage] = (),
    ) -> Self:
        """The slice at a later head. `damage` is read only once the births have been."""
        segments, births = self.segments, iter(births)
        if first := next(births, None):
            tail = map(opened, segments[len(self.sealed) :])
            segments = (*self.sealed, *segments_of(chain(tail, [first], births)))
        ends = {death.id: DELETED if death.erased else death.revision for death in deaths}
        set_aside = tuple(
            each._replace(died=min(each.died, ends.get(each.id, ALIVE)))
            for each in (*self.set_aside, *set_aside_of(damage))
        )
        return replace(self, segments=_with_deaths(segments, ends), head=head, set_aside=set_aside)

    def unreadable(self, revision: int, excluded: Collection[str] = ()) -> list[int]:
        """The versions that a search at this revision should cover, and cannot."""
        return [x.id for x in self.set_aside if revision < x.died and x.subject not in excluded]

    def erased(self, horizon: int) -> Self:
        """With the rows overwritten that no revision from `horizon` on shows; itself if none."""
        expired = [segment.roster.expired(horizon) for segment in self.segments]
        set_aside = tuple(each for each in self.set_aside if each.died > horizon)
        if not any(map(len, expired)) and len(set_aside) == len(self.set_aside):
            return self
        segments = []
        for segment, rows in zip(self.segments, expired, strict=True):
            if len(rows):
                erase(segment.prints, rows)
                segment = segment._replace(roster=segment.roster.erased(rows))
            segments.append(segment)
        oldest = max(self.oldest, horizon)
        return replace(self, segments=tuple(segments), oldest=oldest, set_aside=set_aside)

    def merged(self, old: Sequence[NamedSegment], new: Sequence[NamedSegment]) -> Self:
        """With `new` in place of the segments that they were made from, if those are still here.

        Rows that have died in the meantime die in the new segments too.
        """
        sources = {id(segment.prints) for segment in old}
        kept = [segment for segment in self.segments if id(segment.prints) not in sources]
        if len(kept) + len(old) != len(self.segments):
            return self
        ends: dict[int, int] = {}
        for roster in (each.roster for each in self.segments if id(each.prints) in sources):
            dead = (roster.died != ALIVE) & (roster.died != ERASED)
            ends.update(zip(roster.ids[dead].tolist(), roster.died[dead].tolist(), strict=True))
        segments = sorted([*_with_deaths(new, ends), *kept], key=lambda each: -each.size)
        return replace(self, segments=tuple(segments))

    def visible(self, revision: int, since: int = 0) -> Mask:
        """The rows of the subjects as they were at a revision, of those written since one."""
        return _joined([each.roster.visible(revision, since) for each in self.segments], np.bool_)

    @cached_property
    def not_held(self) -> Mask:
        return ~_joined([each.roster.held for each in self.segments], np.bool_)

    def named(self, names: Collection[str]) -> Mask:
        wanted, tags = set(names), tags_of(names)
        return _joined([each.roster.named(wanted, tags) for each in self.segments], np.bool_)

    def version_ids(self) -> NDArray[np.int64]:
        return _joined([segment.roster.ids for segment in self.segments], np.int64)

    def name(self, row: int) -> str | None:
        """A row's subject, unless it has been erased since the row was chosen."""
        first_rows = self.index.first_rows
        number = first_rows.searchsorted(row, "right") - 1
        return self.segments[number].roster.name(row - first_rows[number])

    def census(self, revision: int, since: int = 0) -> tuple[int, dict[str, int]]:
        """The number of subjects, and of their fingers in each class."""
        keys, sizes = self.bins
        subjects = np.add.reduceat(self.visible(revision, since), starts_of(sizes), dtype=np.int64)
        return int(subjects.sum()), prints_by_class(keys, subjects)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{number}/{kind}/{name}": array
            for number, (roster, prints) in enumerate(self.segments)
            for kind, arrays in (("roster", roster.arrays), ("prints", arrays_of(prints)))
            for name, array in arrays.items()
        }


def set_aside_of(damage: Iterable[Damage]) -> tuple[SetAside, ...]:
    return tuple(SetAside(each.id, each.subject) for each in damage)


def _with_deaths(
    segments: Sequence[NamedSegment], ends: Mapping[int, int]
) -> tuple[NamedSegment, ...]:
    if not ends:
        return tuple(segments)
    return tuple(each._replace(roster=each.roster.with_deaths(ends)) for each in segments)


def _joined(arrays: Sequence[NDArray[Any]], kind: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, kind), *arrays])
