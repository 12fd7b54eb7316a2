"""The cascade: screen everyone, check the best few percent, compare the few that remain."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ridgeline.matching.fusion import fuse
from ridgeline.matching.options import Stopped
from ridgeline.matching.pose import check
from ridgeline.matching.prints import Prints
from ridgeline.matching.query import Query
from ridgeline.matching.screen import screen

if TYPE_CHECKING:
    from ridgeline.matching.matcher import Matcher

T = TypeVar("T")
Rows = NDArray[np.int64]

SIFTED_AT_ONCE = 16_384  # subjects in one thread's turn: about a millisecond
COMPARED_AT_ONCE = 16
HEEDING = 256  # full comparisons between looks at the stop signal
SMALL = 512  # subjects in an index, up to which a search with no match compares them all
FIRST_LOOK = 16  # subjects compared before deciding whether to go deeper
CLEAR = 70  # the quality from which a print counts as a whole finger of the budget
MOST_LEADS = 16  # that one subject is expected to have among the best
PROMISING = 12.0  # a print's score under which a subject's other fingers are not compared


class Hits(NamedTuple):
    rows: Rows  # best first
    scores: NDArray[np.float64]
    screened: int  # pairs of prints,
    checked: int
    compared: int  # and subjects


class Leads(NamedTuple):
    """Pairs of prints that are worth a full comparison."""

    supports: NDArray[np.float32]
    rows: Rows
    probes: NDArray[np.uint8]
    prints: NDArray[np.int64]

    def at(self, chosen: NDArray[np.intp] | slice) -> "Leads":
        supports, rows, probes, prints = self
        return Leads(supports[chosen], rows[chosen], probes[chosen], prints[chosen])


@dataclass
class Search:
    matcher: "Matcher"
    starts: NDArray[np.int64]  # each row's first print
    gallery: Prints
    query: Query
    pool: Executor | None
    stop: threading.Event | None

    def run(self, rows: Rows) -> Hits:
        query, subjects = self.query, len(self.starts) - 1
        if len(rows) and not 0 <= rows.min() <= rows.max() < subjects:
            raise IndexError("no such row")
        share = len(rows) if subjects <= SMALL else query.budget.compared * len(rows) // subjects
        depth = min(len(rows), max(share, 2 * FIRST_LOOK, 2 * query.top))
        if not query.budget.cylinders or not len(rows):
            return self._best(rows, self._compare_all(rows), 0, 0)
        sifted = self._spread(
            lambda part: self._sift(rows[part], depth / len(rows)), len(rows), SIFTED_AT_ONCE
        )
        leads, screened, checked = zip(*sifted, strict=True)
        shortlist = _shortlist(Leads(*map(np.concatenate, zip(*leads, strict=True))), depth)
        scores = self._deepen(shortlist, thrifty=depth < len(rows))
        return self._best(shortlist.rows[: len(scores)], scores, sum(screened), sum(checked))

    def _sift(self, rows: Rows, wanted: float) -> tuple[Leads, int, int]:
        """Screen and check some rows, of which a share of `wanted` will be compared."""
        query, probe = self.query, self.query.prints
        owners, probes, prints = _couples(
            rows,
            self.starts,
            self.gallery.headers,
            probe.headers,
            query.fingers,
            query.comparable,
            query.budget.fingers,
        )
        screened = len(prints)
        weakness = CLEAR / max(probe.headers["quality"].max(initial=0), CLEAR / 3)
        kept = max(round(screened * max(query.budget.checked * max(weakness, 1), 8 * wanted)), 64)
        if kept < screened:
            rough = screen(
                query.tables, query.turns, self.gallery, probes, prints, query.budget.cylinders
            )
            best = _leading(rough, kept)
            owners, probes, prints = owners[best], probes[best], prints[best]
        supports = check(probe, self.gallery, probes, prints, query.turn)
        return Leads(supports, owners, probes, prints), screened, len(prints)

    def _deepen(self, shortlist: Leads, thrifty: bool) -> NDArray[np.float64]:
        """Score the shortlist from the top. After a match, go on only while there are more."""
        scores, step = np.empty(0), max(FIRST_LOOK, self.query.top)
        while len(scores) < len(shortlist.rows):
            batch = shortlist.at(slice(len(scores), len(scores) + step))
            fresh = self._compare(batch, thrifty)
            scores = np.append(scores, fresh)
            if scores.max() >= self.query.threshold > fresh[len(fresh) // 4 :].max():
                break
            step *= 4
        return scores

    def _compare(self, leads: Leads, thrifty: bool) -> NDArray[np.float64]:
        def some(part: slice) -> NDArray[np.float64]:
            _, rows, probes, prints = leads.at(part)
            scores = self._scores(probes, prints)
            several = (self.starts[rows + 1] - self.starts[rows] > 1) | (
                len(self.query.fingers) > 1
            )
            if thrifty:
                ruled_out = several & (scores < PROMISING)
                scores[ruled_out], several[ruled_out] = np.nan, False
            scores[several] = self._fused(rows[several])
            return scores

        scores = np.concatenate(self._spread(some, len(leads.rows), COMPARED_AT_ONCE))
        return np.where(np.isnan(scores), -1, scores)

    def _compare_all(self, rows: Rows) -> NDArray[np.float64]:
        return np.concatenate(
            [[], *self._spread(lambda part: self._fused(rows[part]), len(rows), HEEDING)]
        )

    def _fused(self, rows: Rows) -> NDArray[np.float64]:
        """Each subject's score from all its prints, or -1 if none can be compared."""
        query, fused = self.query, np.full(len(rows), -1.0)
        if not len(rows):
            return fused
        owners, probes, prints = _couples(
            rows,
            self.starts,
            self.gallery.headers,
            query.prints.headers,
            query.fingers,
            query.comparable,
            np.inf,
        )
        scores = self._scores(probes, prints)
        ends = np.append(np.flatnonzero(np.diff(owners)) + 1, len(owners))[: len(owners)]
        place = {row: k for k, row in enumerate(rows.tolist())}
        for start, end in zip(np.append(0, ends), ends, strict=False):
            row, own = owners[start], slice(start, end)
            if end - start == 1:
                fused[place[row]] = scores[start]
                continue
            table = np.full((len(query.fingers), self.starts[row + 1] - self.starts[row]), np.nan)
            table[probes[own], prints[own] - self.starts[row]] = scores[own]
            fused[place[row]] = fuse(table, query.fingers)
        return fused

    def _scores(self, probes: NDArray[np.uint8], prints: NDArray[np.int64]) -> NDArray[np.float64]:
        scores = np.empty(len(prints))
        for a in set(probes.tolist()):
            own = np.flatnonzero(probes == a)
            for start in range(0, len(own), HEEDING):
                self._heed_stop()
                some = own[start : start + HEEDING]
                scores[some] = self.matcher.scores(self.query.prints, a, self.gallery, prints[some])
        return scores

    def _spread(self, work: Callable[[slice], T], count: int, most: int) -> list[T]:
        def part(start: int) -> T:
            self._heed_stop()
            return work(slice(start, start + most))

        run = self.pool.map if self.pool and count > most else map
        return list(run(part, range(0, count, most)))

    def _heed_stop(self) -> None:
        if self.stop and self.stop.is_set():
            raise Stopped

    def _best(self, rows: Rows, scores: NDArray[np.float64], screened: int, checked: int) -> Hits:
        order = np.argsort(-scores, kind="stable")[: self.query.top]
        order = order[scores[order] >= 0]
        return Hits(rows[order], scores[order], screened, checked, len(rows))


def _shortlist(leads: Leads, depth: int) -> Leads:
    """The best lead of each of the best `depth` subjects, best first."""
    best = _leading(leads.supports, MOST_LEADS * depth)
    best = best[np.argsort(-leads.supports[best], kind="stable")]
    _, firsts = np.unique(leads.rows[best], return_index=True)
    return leads.at(best[np.sort(firsts)[:depth]])


def _leading(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Where the `count` highest values are, and any that tie with them, in the order given."""
    if count >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values >= np.partition(values, -count)[-count])


@njit(cache=True, nogil=True)
def _couples(
    rows: Rows,
    starts: NDArray[np.int64],
    headers: NDArray[np.void],
    probe: NDArray[np.void],
    fingers: NDArray[np.intp],
    comparable: NDArray[np.bool_],
    budget: float,
) -> tuple[Rows, NDArray[np.uint8], NDArray[np.int64]]:
    """Row, probe print and gallery print of each comparison, until `budget` clear fingers a row."""
    most = 0
    for row in rows:
        most += (starts[row + 1] - starts[row]) * len(probe)
    owners, probes, prints = (
        np.empty(most, np.int64),
        np.empty(most, np.uint8),
        np.empty(most, np.int64),
    )
    count = 0
    for row in rows:
        spent, seen = 0.0, 0
        for a in range(len(probe)):
            worst, unknown = 100, False
            before = count
            for b in range(starts[row], starts[row + 1]):
                if comparable[a, headers[b]["position"]]:
                    owners[count], probes[count], prints[count] = row, a, b
                    count += 1
                    worst = min(worst, headers[b]["quality"])
                    unknown |= (
                        headers[b]["position"] != probe[a]["position"] or probe[a]["position"] == 0
                    )
            # Unless both positions are known, this finger's mate may not be enrolled at all.
            if count > before and not unknown and not seen >> fingers[a] & 1:
                seen |= 1 << fingers[a]
                spent += min(min(worst, probe[a]["quality"]) / CLEAR, 1) ** 2
                if spent >= budget:
                    break
    return owners[:count], probes[:count], prints[:count]
