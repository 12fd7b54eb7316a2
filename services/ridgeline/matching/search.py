"""The cascade: screen everyone, check the best few percent, compare the few that remain."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching.fusion import fuse
from ridgeline.matching.leads import CLEAR, Leads, Rows, couples, shortlist_of, sift
from ridgeline.matching.options import Stopped
from ridgeline.matching.pose import check
from ridgeline.matching.prints import Prints
from ridgeline.matching.query import Query

if TYPE_CHECKING:
    from ridgeline.matching.matcher import Matcher

T = TypeVar("T")

SIFTED_AT_ONCE = 16_384  # subjects in one thread's turn: a few milliseconds
SECOND_LOOKS = 16  # prints screened in full for each that is checked, if that is under half
COMPARED_AT_ONCE = 12
HEEDING = 256  # full comparisons between looks at the stop signal
SMALL = 512  # subjects in an index, up to which a search with no match compares them all
FIRST_LOOK = 16  # subjects compared before deciding whether to go deeper
FURTHER_SIFTING = 4  # times shorter that a shortlist is, once all its fingers are checked
FEWEST_FUSED = 2  # subjects in a round that have all their prints compared
PROMISING = 0.5  # of the threshold: with this much from one print, any other subject has too


class Hits(NamedTuple):
    rows: Rows  # best first
    scores: NDArray[np.float64]
    screened: int  # pairs of prints,
    checked: int
    compared: int  # and subjects


@dataclass
class Search:
    matcher: "Matcher"
    starts: NDArray[np.int64]  # each row's first print
    gallery: Prints
    query: Query
    pool: Executor | None
    stop: threading.Event | None

    def run(self, rows: Rows, share: float) -> Hits:
        query, subjects = self.query, len(self.starts) - 1
        if len(rows) and not 0 <= rows.min() <= rows.max() < subjects:
            raise IndexError("no such row")
        if not query.budget.cylinders or not len(rows):
            return self._best(rows, self._compare_all(rows), 0, 0)
        depth = certain = len(rows)
        if subjects > SMALL:
            allowed = query.budget.compared * len(rows) // subjects
            depth = min(len(rows), max(allowed, FIRST_LOOK, 2 * query.top))
            certain = max(math.ceil(share * query.top), FEWEST_FUSED)
        sifted = self._spread(
            lambda part: self._sift(rows[part], depth / len(rows)), len(rows), SIFTED_AT_ONCE
        )
        leads, screened, checked = zip(*sifted, strict=True)
        shortlist = shortlist_of(Leads(*map(np.concatenate, zip(*leads, strict=True))), depth)
        if len(query.fingers) > 1:
            kept = max(depth // FURTHER_SIFTING, FIRST_LOOK // 2, query.top)
            shortlist = self._by_all_fingers(shortlist).at(slice(kept))
        scores = self._deepen(shortlist, certain)
        return self._best(shortlist.rows[: len(scores)], scores, sum(screened), sum(checked))

    def _sift(self, rows: Rows, wanted: float) -> tuple[Leads, int, int]:
        """Screen and check some rows, of which a share of `wanted` will be compared."""
        query, probe = self.query, self.query.prints
        pairs = self._couples(rows, query.budget.fingers)
        screened = len(pairs[0])
        weakness = CLEAR / max(probe.headers["quality"].max(initial=0), CLEAR / 3)
        kept = max(round(screened * max(query.budget.checked * max(weakness, 1), 8 * wanted)), 64)
        both = [(query.budget.glance, SECOND_LOOKS * kept), (query.budget.cylinders, kept)]
        looks = np.array(both[2 * SECOND_LOOKS * kept > screened :])
        leads = sift(query.tables, query.turns, query.turn, probe, self.gallery, rows, pairs, looks)
        return leads, screened, len(leads.rows)

    def _by_all_fingers(self, leads: Leads) -> Leads:
        """Reordered by their fingers' squared supports, in which one clear finger still tells."""
        query = self.query
        owners, probes, prints = self._couples(leads.rows)
        supports = np.zeros((len(leads.rows), len(query.fingers)), np.float32)
        found = check(query.prints, self.gallery, probes, prints, query.turn)
        np.maximum.at(supports, (owners, query.fingers[probes]), found)
        return leads.at(np.argsort(-(supports**2).sum(axis=1), kind="stable"))

    def _deepen(self, shortlist: Leads, certain: int) -> NDArray[np.float64]:
        """Score the shortlist from the top. After a match, go on only while there are more."""
        scores, step = np.empty(0), max(FIRST_LOOK, self.query.top)
        while len(scores) < len(shortlist.rows):
            batch = shortlist.at(slice(len(scores), len(scores) + step))
            fresh = self._compare(batch, certain - len(scores))
            matched = max(fresh.max(), scores.max(initial=-1)) >= self.query.threshold
            if matched:  # so that duplicates and runners-up are not passed over
                fresh[fresh < 0] = self._compare_all(batch.rows[fresh < 0])
            scores = np.append(scores, fresh)
            if matched and fresh[len(fresh) // 4 :].max() < self.query.threshold:
                break
            step *= 4
        return scores

    def _compare(self, leads: Leads, certain: int) -> NDArray[np.float64]:
        """After the first `certain`, a subject of several prints gets -1 if its lead is weak."""
        several = self.starts[leads.rows + 1] - self.starts[leads.rows] > 1
        several |= len(self.query.fingers) > 1
        owed = several & (np.arange(len(several)) < certain)

        def some(part: slice) -> NDArray[np.float64]:
            _, rows, probes, prints = leads.at(part)
            scores, tried = np.full(len(rows), -1.0), ~owed[part]
            scores[tried] = self._scores(probes[tried], prints[tried])
            promising = several[part] & (scores >= PROMISING * self.query.threshold)
            fused = owed[part] | promising
            scores[several[part]] = -1
            scores[fused] = self._fused(rows[fused])
            return scores

        return np.concatenate(self._spread(some, len(leads.rows), COMPARED_AT_ONCE))

    def _compare_all(self, rows: Rows) -> NDArray[np.float64]:
        scores = self._spread(lambda part: self._fused(rows[part]), len(rows), HEEDING)
        return np.concatenate(scores)

    def _fused(self, rows: Rows) -> NDArray[np.float64]:
        """Each subject's score from all its prints, or -1 if none can be compared."""
        fingers, fused = self.query.fingers, np.full(len(rows), -1.0)
        if not len(rows):
            return fused
        owners, probes, prints = self._couples(rows)
        scores = self._scores(probes, prints)
        fused[owners] = scores
        ends = np.searchsorted(owners, np.arange(len(rows) + 1))
        for owner in np.flatnonzero(np.diff(ends) > 1):
            own, (first, end) = slice(*ends[owner:][:2]), self.starts[rows[owner] :][:2]
            table = np.full((len(fingers), end - first), np.nan)
            table[probes[own], prints[own] - first] = scores[own]
            fused[owner] = fuse(table, fingers)
        return fused

    def _couples(
        self, rows: Rows, budget: float = math.inf
    ) -> tuple[Rows, NDArray[np.uint8], NDArray[np.int64]]:
        query, headers = self.query, self.gallery.headers
        probe = query.prints.headers, query.fingers, query.comparable
        return couples(rows, self.starts, headers, *probe, budget)

    def _scores(self, probes: NDArray[np.uint8], prints: NDArray[np.int64]) -> NDArray[np.float64]:
        scores, probe = np.empty(len(prints)), self.query.prints
        for a in set(probes.tolist()):
            own = np.flatnonzero(probes == a)
            for start in range(0, len(own), HEEDING):
                self._heed_stop()
                some = own[start : start + HEEDING]
                scores[some] = self.matcher.scores(probe, a, self.gallery, prints[some])
        return scores

    def _spread(self, work: Callable[[slice], T], count: int, most: int) -> list[T]:
        """In equal parts, and an even number of them, so that threads finish together."""

        def part(start: int, end: int) -> T:
            self._heed_stop()
            return work(slice(start, end))

        if count <= most:
            return [part(0, count)]
        parts = 2 * math.ceil(count / most / 2)
        ends = [count * k // parts for k in range(parts + 1)]
        return list((self.pool.map if self.pool else map)(part, ends, ends[1:]))

    def _heed_stop(self) -> None:
        if self.stop and self.stop.is_set():
            raise Stopped

    def _best(self, rows: Rows, scores: NDArray[np.float64], screened: int, checked: int) -> Hits:
        order = np.argsort(-scores, kind="stable")[: self.query.top]
        order = order[scores[order] >= 0]
        return Hits(rows[order], scores[order], screened, checked, len(rows))
