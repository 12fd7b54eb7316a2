"""Pairs of prints on their way through a search, and which of them go on to be compared."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.batch import Rows
from ridgeline.matching.index import Numbers
from ridgeline.matching.vote import Voted

Places = NDArray[np.intp]


class Candidates(NamedTuple):
    probes: NDArray[np.int64]  # the probe's print,
    prints: Numbers  # the gallery's,
    rows: Rows  # and its subject
    values: NDArray[np.float32]  # votes, or once checked, supports

    @classmethod
    def of(cls, leaders: Sequence[Voted]) -> Self:
        """From each probe print's leaders."""
        votes, prints, rows = map(np.concatenate, zip(*leaders, strict=True))
        probes = np.arange(len(leaders)).repeat([len(each.votes) for each in leaders])
        return cls(probes, prints, rows, votes)

    def at(self, chosen: NDArray[np.bool_] | Places) -> "Candidates":
        probes, prints, rows, values = self
        return Candidates(probes[chosen], prints[chosen], rows[chosen], values[chosen])


def leading_rows(
    checked: Candidates, each: int, least: float, wanted: int, passed_over: Collection[int]
) -> Rows:
    """The best `each` subjects of every probe print, so that one finger cannot crowd out another.

    Those with less than the `least` support are left out, unless `wanted` subjects take them.
    """
    order = np.arange(len(checked.rows)) if wanted else np.flatnonzero(checked.values >= least)
    if not len(order):
        return order
    probes, _, rows, supports = checked.at(order[np.argsort(-checked.values[order])])
    seen = np.fromiter(passed_over, np.int64, len(passed_over))
    return np.sort(_take_rows(probes, rows, supports, each, least, wanted, seen))


@kernel()
def _take_rows(
    probes: NDArray[np.int64],
    rows: Rows,
    supports: NDArray[np.float32],
    each: int,
    least: float,
    wanted: int,
    passed_over: Rows,
) -> Rows:
    taken, seen = np.zeros(probes.max() + 1, np.int64), np.zeros(rows.max() + 1, np.bool_)
    for row in passed_over:
        if row < len(seen):
            seen[row] = True
    found, count = np.empty(len(rows), np.int64), 0
    for k, row in enumerate(rows):
        enough = count >= wanted
        if enough and (supports[k] < least or count >= each * len(taken)):
            break
        if not seen[row] and (taken[probes[k]] < each or not enough):
            found[count], seen[row] = row, True
            taken[probes[k]] += 1
            count += 1
    return found[:count]


class Shortlist:
    """Some subjects with all their pairs checked. A subject is named by its place in `rows`."""

    def __init__(self, pairs: Candidates, fingers: NDArray[np.intp]) -> None:
        self.pairs = pairs
        order = np.argsort(-pairs.values, kind="stable")
        self.rows, firsts = np.unique(pairs.rows[order], return_index=True)
        self.best_pairs = order[firsts]
        self._cells = self.rows.searchsorted(pairs.rows), fingers[pairs.probes]
        self._by_finger = np.zeros((len(self.rows), len(fingers)), np.float32)
        np.maximum.at(self._by_finger, self._cells, pairs.values)
        # In squares one clear finger still tells. Capped, it cannot outweigh a second one.
        capped = np.minimum(self._by_finger, parameters.SURE_SUPPORT)
        self.strengths = np.sqrt((capped**2 + self._by_finger).sum(axis=1))

    def strongest(self, most: int, least: float, wanted: int) -> Places:
        """Up to `most` subjects with the `least` strength, or else the best `wanted`."""
        count = max(min(np.count_nonzero(self.strengths >= least), most), wanted)
        return np.argsort(-self.strengths, kind="stable")[:count]

    def pairs_of(self, subjects: Places) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self.rows), bool)
        chosen[subjects] = True
        return chosen[self._cells[0]]

    def other_pairs(
        self, subjects: Places, own: NDArray[np.int8], other: NDArray[np.int8], least: float
    ) -> Places:
        """Besides their best pairs: those of one stated position, and each finger's likeliest.

        `own` and `other` are the positions in each pair. Two different ones need `least` support.
        """
        supports, stated = self.pairs.values, (own > 0) & (other > 0)
        likeliest = supports >= parameters.RIVAL * self._by_finger[self._cells]
        chosen = np.where(stated, (own == other) | likeliest & (supports >= least), likeliest)
        chosen[self.best_pairs] = False
        return np.flatnonzero(chosen & self.pairs_of(subjects))
