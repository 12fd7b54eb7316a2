"""Whose prints each row of a slice's index holds, in which bin, and from which revision to which.

It is all flat arrays, 44 bytes a row and the name, so a search selects its rows without a loop.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.store import Death, Version

ALIVE = np.iinfo(np.int64).max  # `died` of a current version
DELETED = 0  # `died` of a row that no revision shows any more, and that awaits erasure
ERASED = -1  # `died` once it has been erased
TAG_MASK = (1 << 20) - 1  # so few values that np.isin uses a table, not a sort

_COLUMNS = {
    "id": np.int64,
    "born": np.int64,
    "died": np.int64,
    "bin": np.intp,  # an index into "keys"
    "tag": np.uint32,  # a hash of the name
    "name_end": np.int64,  # an index into "names"
}
_TABLES = {"keys": np.int64, "names": np.uint8}

Rows = NDArray[np.intp]


class Roster:
    """One thread may write while any number read."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]] | None = None) -> None:
        empty = {name: np.empty(0, kind) for name, kind in (_COLUMNS | _TABLES).items()}
        self.arrays = dict(arrays or empty)  # replaced whole, so readers see equal lengths
        self._buffers = dict(self.arrays)
        self._bins = {key: bin for bin, key in enumerate(self.arrays["keys"].tolist())}

    def __len__(self) -> int:
        return len(self.arrays["id"])

    @property
    def nbytes(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers.values())

    def add(self, versions: Sequence[Version]) -> None:
        names = [version.subject.encode() for version in versions]
        keys = list({version.bin for version in versions} - self._bins.keys())
        self._bins.update((key, bin) for bin, key in enumerate(keys, len(self._bins)))
        new: dict[str, Any] = {
            "id": [version.id for version in versions],
            "born": [version.born for version in versions],
            "died": np.full(len(versions), ALIVE),
            "bin": [self._bins[version.bin] for version in versions],
            "tag": _tags(names),
            "name_end": len(self.arrays["names"]) + np.cumsum([len(name) for name in names]),
            "keys": keys,
            "names": np.frombuffer(b"".join(names), np.uint8),
        }
        self.arrays = {name: self._extended(name, values) for name, values in new.items()}

    def bury(self, deaths: Sequence[Death]) -> None:
        """Record the deaths of this slice's versions among a gallery's."""
        ends = {death.id: DELETED if death.erased else death.revision for death in deaths}
        ids, died = self.arrays["id"], self.arrays["died"]
        rows = np.flatnonzero(np.isin(ids, list(ends)))
        died[rows] = np.minimum(died[rows], [ends[id] for id in ids[rows].tolist()])

    def erase(self, horizon: int) -> Rows:
        """Forget the names of the rows that no revision from `horizon` on shows, and give those."""
        died = self.arrays["died"]
        rows = np.flatnonzero((died <= horizon) & (died != ERASED))
        died[rows], self.arrays["tag"][rows] = ERASED, 0
        for row in rows.tolist():
            self._name_bytes(row)[:] = 0
        return rows

    def select(self, rows: Rows) -> "Roster":
        """A roster of only these rows, in this order."""
        arrays = self.arrays | {name: self.arrays[name][rows] for name in _COLUMNS}
        sizes = np.diff(self.arrays["name_end"], prepend=0)[rows]
        ends = np.cumsum(sizes)
        letters = np.repeat(arrays["name_end"] - ends, sizes) + np.arange(sizes.sum())
        return Roster(arrays | {"name_end": ends, "names": arrays["names"][letters]})

    def name(self, row: int) -> str | None:
        """A row's subject, unless it has been deleted since the row was chosen."""
        name = self._name_bytes(row).tobytes()
        return name.decode() if self.arrays["died"][row] > DELETED else None

    def visible(self, revision: int, since: int = 0, until: int = 0) -> NDArray[np.bool_]:
        """Which rows hold the subjects as they were at a revision, of those written in a span."""
        arrays = self.arrays
        shown = (arrays["born"] <= min(revision, until or revision)) & (arrays["died"] > revision)
        return shown & (arrays["born"] > since) if since else shown

    def named(self, names: Iterable[str], rows: int) -> NDArray[np.bool_]:
        """Which of the first so many rows are these subjects'."""
        wanted = set(names)
        tags = _tags(name.encode() for name in wanted)
        found = np.isin(self.arrays["tag"][:rows], tags)
        likely = np.flatnonzero(found)
        found[likely] = [self.name(row) in wanted for row in likely.tolist()]
        return found

    def bins(self, rows: int) -> tuple[NDArray[np.int64], Rows]:
        """The bins' keys, and for each of the first so many rows an index into them."""
        arrays = self.arrays
        return arrays["keys"], arrays["bin"][:rows]

    def _name_bytes(self, row: int) -> NDArray[np.uint8]:
        ends = self.arrays["name_end"]
        return self.arrays["names"][ends[row - 1] if row else 0 : ends[row]]

    def _extended(self, name: str, values: NDArray[Any] | list[int]) -> NDArray[Any]:
        start = len(self.arrays[name])
        end = start + len(values)
        if end > len(self._buffers[name]):
            self._buffers[name] = np.pad(self.arrays[name], (0, len(values) + end // 4))
        self._buffers[name][start:end] = values
        return self._buffers[name][:end]


def _tags(names: Iterable[bytes]) -> ArrayLike:
    return [zlib.crc32(name) & TAG_MASK for name in names]
