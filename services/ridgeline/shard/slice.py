"""One gallery's slice in memory: the matcher's index, and the roster that goes with it."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import Index, Matcher
from ridgeline.patterns.bins import prints_by_class
from ridgeline.shard.roster import ERASED, Roster
from ridgeline.store import Head, Version
from ridgeline.template import Template

SNAPSHOT_VERSION = 1  # a snapshot of another version is rebuilt from the database
MAX_ERASED_SHARE = 0.25  # of the rows, before they are squeezed out

Arrays = Mapping[str, NDArray[Any]]


@dataclass
class Slice:
    index: Index
    roster: Roster
    head: Head  # every write up to here has been applied
    oldest: int  # the earliest revision whose versions are all still here

    @classmethod
    def empty(cls, matcher: Matcher, head: Head) -> Self:
        return cls(Index(matcher), Roster(), head, head.revision)

    @classmethod
    def from_snapshot(cls, matcher: Matcher, arrays: Arrays) -> Self | None:
        """The slice, unless another release or model wrote the snapshot."""
        version, scoring, head = json.loads(arrays["header"].item())
        if (version, scoring) != (SNAPSHOT_VERSION, matcher.version):
            return None
        # A saved record type loses its alignment flag, and numba would compile everything again.
        types = {name: empty.dtype for name, empty in Index(matcher).arrays().items()}
        columns = {name: arrays[f"index/{name}"].view(kind) for name, kind in types.items()}
        roster = Roster({name: arrays[f"roster/{name}"] for name in Roster().arrays})
        return cls(Index.from_arrays(matcher, columns), roster, Head(**head), head["revision"])

    def snapshot(self, scoring: int) -> Arrays:
        """Arrays that later additions and deaths leave as they are. Erasure does not."""
        roster = self.roster.arrays | {"died": self.roster.arrays["died"].copy()}
        return {
            "header": np.array(json.dumps([SNAPSHOT_VERSION, scoring, asdict(self.head)])),
            **{f"roster/{name}": array for name, array in roster.items()},
            **{f"index/{name}": array for name, array in self.index.arrays().items()},
        }

    def add(self, versions: Sequence[Version], pool: Executor) -> None:
        if versions := sorted(versions, key=lambda version: version.bin):  # neighbours scan faster
            self.index.add([list(map(Template.from_bytes, v.templates)) for v in versions], pool)
            self.roster.add(versions)

    def erase(self, horizon: int) -> int:
        """Wipe the rows that no revision from `horizon` on shows, and count them."""
        rows = self.roster.erase(horizon)
        if len(rows):
            self.oldest = max(self.oldest, horizon)
            self.index.erase(rows)
        return len(rows)

    def compacted(self) -> "Slice":
        """This slice, or a copy in order of bin if much of it is erased rows."""
        rows = np.flatnonzero(self.roster.arrays["died"] != ERASED)
        if len(rows) >= (1 - MAX_ERASED_SHARE) * len(self.roster):
            return self
        rows = rows[np.argsort(self.roster.arrays["bin"][rows], kind="stable")]
        return Slice(self.index.select(rows), self.roster.select(rows), self.head, self.oldest)

    def census(self, revision: int, since: int = 0) -> tuple[int, dict[str, int]]:
        """The number of subjects, and of their fingers in each class."""
        visible = self.roster.visible(revision, since)
        keys, bins = self.roster.bins(len(visible))
        subjects = np.bincount(bins[visible], minlength=len(keys))
        return int(subjects.sum()), prints_by_class(keys, subjects)
