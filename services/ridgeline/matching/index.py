"""Subjects in memory, ready to be searched."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.matching.prints import Prints, distinct, lay_out
from ridgeline.matching.query import Query
from ridgeline.matching.search import Hits, Search
from ridgeline.template import Template

if TYPE_CHECKING:
    from ridgeline.matching.matcher import Matcher

BATCH = 128  # prints that one thread encodes at a time


class Index:
    """Rows are only ever appended, one for each subject. One thread writes while others search."""

    def __init__(self, matcher: "Matcher") -> None:
        self.matcher = matcher
        self._adopt({"starts": np.zeros(1, np.int64), **lay_out([])._asdict()})

    @classmethod
    def from_arrays(cls, matcher: "Matcher", arrays: dict[str, NDArray[Any]]) -> Self:
        index = cls(matcher)
        index._adopt({name: arrays[name] for name in index._columns})
        return index

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Views, which later rows do not change."""
        starts, prints = self._visible
        return {"starts": starts, **prints._asdict()}

    def __len__(self) -> int:
        return len(self._visible[0]) - 1

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def add(self, subjects: Sequence[Sequence[Template]], pool: Executor | None = None) -> range:
        first, ends = len(self), self._visible[0][-1]
        kept = [s if len(s) < 2 else [s[k] for k in distinct(s)] for s in subjects]
        templates = [template for subject in kept for template in subject]
        batches = [templates[at : at + BATCH] for at in range(0, len(templates), BATCH)]
        for prints in (pool.map if pool else map)(self.matcher.prepare, batches):
            prints.headers["first"] += self._lengths["points"]
            prints.headers["first_cell"] += self._lengths["cells"]
            for name, column in prints._asdict().items():
                self._append(name, column)
        self._append("starts", ends + np.fromiter(accumulate(map(len, kept)), np.int64))
        self._publish()
        return range(first, len(self))

    def search(
        self,
        query: Query,
        rows: ArrayLike,
        pool: Executor | None = None,
        stop: threading.Event | None = None,
        share: float = 1.0,
    ) -> Hits:
        """The best of these rows, which are a `share` of all that the probe is searched among.

        Raises `Stopped` soon after `stop` is set.
        """
        search = Search(self.matcher, *self._visible, query, pool, stop)
        return search.run(np.asarray(rows, np.int64), share)

    def erase(self, rows: ArrayLike) -> None:
        """Overwrite these subjects' prints, after which they match nothing."""
        (starts, prints), rows = self._visible, np.asarray(rows, np.int64)
        for which in _runs(starts[rows], starts[rows + 1] - starts[rows]):
            header = prints.headers[which]
            cells = int(header["rows"]) * int(header["columns"])
            # The counts stay, since a search may be reading them.
            prints.cells[header["first_cell"] :][:cells] = 0
            for column in (prints.points, prints.angles, prints.codes, prints.descriptors):
                column[header["first"] :][: header["count"]] = 0

    def select(self, rows: ArrayLike) -> "Index":
        """A new index of these rows, in this order."""
        (starts, prints), rows = self._visible, np.asarray(rows, np.int64)
        sizes = starts[rows + 1] - starts[rows]
        headers = prints.headers[_runs(starts[rows], sizes)]
        counts = headers["count"].astype(np.int64)
        areas = headers["rows"].astype(np.int64) * headers["columns"]
        arrays = {
            name: _gathered(getattr(prints, name), headers["first"], counts)
            for name in ("points", "angles", "codes", "descriptors")
        }
        arrays["cells"] = _gathered(prints.cells, headers["first_cell"], areas)
        headers["first"], headers["first_cell"] = counts.cumsum() - counts, areas.cumsum() - areas
        arrays |= {"headers": headers, "starts": np.append(0, sizes.cumsum())}
        return Index.from_arrays(self.matcher, arrays)

    def _adopt(self, columns: dict[str, NDArray[Any]]) -> None:
        self._columns = columns
        self._lengths = {name: len(column) for name, column in columns.items()}
        self._publish()

    def _append(self, name: str, values: NDArray[Any]) -> None:
        column, start = self._columns[name], self._lengths[name]
        end = start + len(values)
        if end > len(column):
            # Pages take no memory until they are written, so spare room is free.
            self._columns[name] = np.empty((3 * end, *column.shape[1:]), column.dtype)
            self._columns[name][:start] = column[:start]
            self._publish()  # which frees the old column before the next one grows
        self._columns[name][start:end], self._lengths[name] = values, end

    def _publish(self) -> None:
        starts, *rest = (column[: self._lengths[name]] for name, column in self._columns.items())
        self._visible = starts, Prints(*rest)


def _runs(firsts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ranges from each first, end to end."""
    return np.repeat(firsts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def _gathered(
    column: NDArray[Any], firsts: NDArray[np.int64], lengths: NDArray[np.int64]
) -> NDArray[Any]:
    result, at = np.empty((lengths.sum(), *column.shape[1:]), column.dtype), 0
    for start in range(0, len(firsts), 4096):  # in steps, as the indices outweigh the values
        chosen = _runs(firsts[start : start + 4096], lengths[start : start + 4096])
        result[at : at + len(chosen)] = column.take(chosen, 0)
        at += len(chosen)
    return result
