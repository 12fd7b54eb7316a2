"""One probe's search of an index: vote, check, compare, fuse."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import parameters
from ridgeline.matching.batch import Rows
from ridgeline.matching.candidates import Candidates, Shortlist, leading_rows
from ridgeline.matching.check import check
from ridgeline.matching.fusion import COMPARABLE, Pair, fuse, pairs_of
from ridgeline.matching.hits import Hit, Work, ranked, settled, settles
from ridgeline.matching.index import Index
from ridgeline.matching.matcher import Matcher
from ridgeline.matching.options import Effort, Stopped
from ridgeline.matching.query import Query
from ridgeline.matching.threads import CALLER, Threads
from ridgeline.matching.vote import NO_FLOOR, Voted, leading, vote

T = TypeVar("T")
R = TypeVar("R")
Mask = NDArray[np.bool_]  # over an index's rows

# The fewest and the most that one thread takes at a time: from about 0.3 ms to a few.
VOTED_AT_ONCE = 100_000, 2_000_000  # gallery prints
CHECKED_AT_ONCE = 400, 4000  # pairs
COMPARED_AT_ONCE = 12, 32  # pairs


class Search:
    """It may be explored in rounds. Raises `Stopped` soon after `stop` is set."""

    def __init__(
        self,
        matcher: Matcher,
        index: Index,
        query: Query,
        visible: Mask,
        threads: Threads = CALLER,
        stop: threading.Event | None = None,
    ) -> None:
        if len(visible) != len(index):
            raise IndexError("the mask is of another index")
        self._matcher, self._index, self._query, self._visible = matcher, index, query, visible
        self._threads, self._stop, self._terms = threads, stop, query.terms
        self._voted = np.zeros(len(index.sizes), bool)  # by segment
        self._leaders = [Voted.none()] * len(query.visits)  # by probe print
        self._compared: set[int] = set()  # rows
        self._strongest = [0.0] * parameters.ALWAYS_FUSED  # of the subjects so far
        self._highest: list[float] = []  # the `top` first scores so far, rising
        self._work: Counter[str] = Counter()  # of the present round

    def explore(self, chosen: Mask, earlier: int = 0) -> tuple[list[Hit[int]], Work]:
        """The best of these visible rows. The rounds before had so many `earlier` subjects."""
        self._work.clear()
        if self._terms.effort is Effort.EXACT:
            return self._compare_everyone(np.flatnonzero(chosen)), Work(**self._work)
        hits: list[Hit[int]] = []
        for candidates in self._by_votes(self._vote(chosen)):
            wanted = 0 if self._terms.matches_only else self._terms.top - earlier - len(hits)
            hits += self._compare_best(self._check(candidates), max(wanted, 0))
            if not self._terms.exhaustive and settled(hits, self._terms.threshold):
                break
        return self._best(hits), Work(**self._work)

    def _vote(self, chosen: Mask) -> Candidates:
        """The chosen rows' prints that lead, among all the segments that have voted so far."""
        segments = np.flatnonzero(self._index.holding(chosen) & ~self._voted)
        if len(segments):
            self._voted[segments] = True
            self._hold_vote(segments)
        everyone = Candidates.of(self._leaders)
        return everyone.at(chosen[everyone.rows])

    def _hold_vote(self, segments: NDArray[np.int64]) -> None:
        index, count = self._index, self._query.budget.checked
        ends = index.sizes[segments].cumsum()

        def one(task: tuple[int, slice]) -> Voted:
            a, prints = task
            own = segments[(ends > prints.start) & (ends <= prints.stop)]
            votes = self._leaders[a].votes
            floor = votes.min() if len(votes) == count else NO_FLOOR
            visits = self._query.visits[a]
            return vote(index.segments, index.first_rows, own, visits, self._visible, floor, count)

        probes = range(len(self._leaders))
        threads = self._threads if ends[-1] * len(probes) >= 2 * VOTED_AT_ONCE[0] else CALLER
        parts = (threads if len(probes) == 1 else CALLER).split(int(ends[-1]), *VOTED_AT_ONCE)
        tasks = [(a, part) for a in probes for part in parts]
        for (a, _), voted in zip(tasks, self._each(one, tasks, threads), strict=True):
            self._leaders[a] = self._leaders[a].joined(voted, count)
        self._work["screened"] += 0 if self._query.mirrored else int(ends[-1])

    def _by_votes(self, candidates: Candidates) -> list[Candidates]:
        """The few with most votes, among which a mate nearly always is, and then the rest."""
        first = parameters.FIRST_CHECKED * len(self._leaders)
        if self._terms.exhaustive or self._query.mirrored or len(candidates.rows) < 4 * first:
            return [candidates] if len(candidates.rows) else []
        leads = np.zeros(len(candidates.rows), bool)
        leads[leading(candidates.values, first)] = True
        return [candidates.at(leads), candidates.at(~leads)]

    def _check(self, candidates: Candidates) -> Candidates:
        """With their supports as their values, in which their votes keep a say."""
        query, rotation = self._query, self._terms.rotation_steps

        def some(part: slice) -> NDArray[np.float32]:
            probes, prints = candidates.probes[part], candidates.prints[part]
            return check(self._index.segments, query.prints, probes, prints, rotation)

        parts = self._threads.split(len(candidates.rows), *CHECKED_AT_ONCE)
        self._work["checked"] += len(candidates.rows)
        supports = np.concatenate(list(self._each(some, parts)))
        return candidates._replace(values=supports + parameters.VOTE_SUPPORT * candidates.values)

    def _compare_best(self, checked: Candidates, wanted: int) -> list[Hit[int]]:
        """These candidates' share of the comparisons, and more while most of them match.

        So many subjects are `wanted` even if they are hopeless.
        """
        terms, budget, probes = self._terms, self._query.budget, len(self._leaders)
        share = len(checked.rows) / (budget.checked * probes)
        fewest = min(budget.compared, parameters.FEWEST_COMPARED)
        quota = max(math.ceil(budget.compared * share), fewest)
        hits: list[Hit[int]] = []
        while True:
            each = quota if probes == 1 else math.ceil(2 * quota / probes)
            least = budget.hopeless / math.sqrt(probes)  # since several weak fingers add up
            rows = leading_rows(checked, each, least, wanted, self._compared)
            if not len(rows):
                return hits
            shortlist = Shortlist(self._check(self._pairs_of(rows)), self._query.fingers)
            hits += (fresh := self._compare(shortlist, max(quota, wanted), wanted))
            crowded = 2 * sum(map(self._matches, fresh)) > quota
            if not crowded or sum(map(self._matches, hits)) > terms.top:
                return hits
            quota, wanted = 2 * quota, 0

    def _compare(self, shortlist: Shortlist, most: int, wanted: int) -> list[Hit[int]]:
        """Each subject's best pair, and then the other pairs of those that may yet match."""
        terms, hopeless, pairs = self._terms, self._query.budget.hopeless, shortlist.pairs
        subjects = shortlist.strongest(most, hopeless, wanted)
        self._compared.update(shortlist.rows[subjects].tolist())
        self._work["compared"] += len(subjects)
        scores, firsts = np.zeros(len(pairs.rows)), shortlist.best_pairs[subjects]
        scores[firsts] = self._scores(pairs.at(firsts))

        fused = scores[firsts] >= parameters.PROMISING * terms.threshold
        if len(pairs.rows) > len(shortlist.rows):
            strengths = shortlist.strengths[subjects]
            self._strongest = sorted([*self._strongest, *strengths])[-parameters.ALWAYS_FUSED :]
            fused |= strengths >= self._strongest[0]
            own = self._query.prints.headers["position"][pairs.probes]
            other = self._index.headers(pairs.prints)["position"]
            others = shortlist.other_pairs(subjects[fused], own, other, hopeless)
            scores[others] = self._scores(pairs.at(others))
            fused[np.argsort(-scores[firsts])[:wanted]] = True
        elif len(subjects) and not terms.matches_only:
            self._highest = sorted([*self._highest, *scores[firsts].tolist()])[-terms.top :]
            fused |= scores[firsts] >= self._highest[0]
        kept = shortlist.pairs_of(subjects[fused])
        return self._fuse(pairs.at(kept), scores[kept]) if fused.any() else []

    def _compare_everyone(self, rows: Rows) -> list[Hit[int]]:
        hits: list[Hit[int]] = []
        step = max(8 * COMPARED_AT_ONCE[1] // len(self._leaders), 1)
        for start in range(0, len(rows), step):
            pairs = self._pairs_of(rows[start : start + step])
            fresh = self._fuse(pairs, self._scores(pairs))
            self._work["compared"] += len(fresh)
            hits = self._best(hits + fresh)
        return hits

    def _pairs_of(self, rows: Rows) -> Candidates:
        """Every print of these rows with every probe print that it may be compared with."""
        prints, owners, positions = self._index.prints_of(rows)
        stated = self._query.prints.headers["position"]
        probes, columns = np.nonzero(COMPARABLE[self._terms.positions][stated][:, positions])
        values = np.zeros(len(probes), np.float32)
        return Candidates(probes.copy(), prints[columns], rows[owners[columns]], values)

    def _scores(self, pairs: Candidates) -> NDArray[np.float64]:
        matcher, probe = self._matcher, self._query.prints
        order = np.argsort(pairs.prints, kind="stable")  # so that a print is unpacked once

        def some(part: slice) -> NDArray[np.float64]:
            prints, columns = np.unique(pairs.prints[order[part]], return_inverse=True)
            gallery, probes = self._index.unpacked(prints), pairs.probes[order[part]]
            matcher.encode(gallery)
            scores = np.empty(len(probes))
            for a in set(probes.tolist()):
                own = probes == a
                scores[own] = matcher.scores(probe, a, gallery, columns[own], self._terms.rotation)
            return scores

        scores = np.empty(len(order))
        if len(order):
            parts = self._threads.split(len(order), *COMPARED_AT_ONCE)
            scores[order] = np.concatenate(list(self._each(some, parts)))
        return scores

    def _fuse(self, pairs: Candidates, scores: NDArray[np.float64]) -> list[Hit[int]]:
        query = self._query
        by_row: dict[int, list[Pair]] = {}
        own, other = query.prints.headers[pairs.probes], self._index.headers(pairs.prints)
        compared = pairs_of(scores, query.fingers[pairs.probes], own, other, pairs.prints)
        for row, pair in zip(pairs.rows.tolist(), compared, strict=True):
            by_row.setdefault(row, []).append(pair)
        fingers, hits = len(set(query.fingers.tolist())), []
        for row, own_pairs in by_row.items():
            fused = fuse(own_pairs, self._terms.positions, query.mirrored)
            hits.append(Hit(row, fused, settles(fused, fingers)))
        return hits

    def _matches(self, hit: Hit[int]) -> bool:
        return hit.score >= self._terms.threshold

    def _best(self, hits: list[Hit[int]]) -> list[Hit[int]]:
        """One more than `top`, so that a caller can tell whether there are more matches."""
        if self._terms.matches_only:
            hits = list(filter(self._matches, hits))
        return ranked(hits, self._terms.threshold)[: self._terms.top + 1]

    def _each(
        self, work: Callable[[T], R], parts: list[T], threads: Threads | None = None
    ) -> Iterable[R]:
        def unless_stopped(part: T) -> R:
            if self._stop and self._stop.is_set():
                raise Stopped
            return work(part)

        return (threads or self._threads).map(unless_stopped, parts)
