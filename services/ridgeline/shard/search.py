"""One probe's search of one slice, a round at a time: Algorithm 2 of Peralta et al."""

import threading
import time
from collections.abc import Iterable

import numpy as np

from ridgeline.matching import Effort, Matcher, Positions, Stopped, Terms
from ridgeline.matching.hits import Hit, Work
from ridgeline.matching.search import Mask, Search
from ridgeline.matching.threads import Threads
from ridgeline.matching.whole import search_whole
from ridgeline.patterns.ordering import Plan
from ridgeline.shard.slice import Slice
from ridgeline.template import Template
from ridgeline_client.v1 import shard_pb2, types_pb2

# Asking for a round costs as much as exploring a small one, so a shard may go on unasked. The only
# slice of a gallery knows that no other has a match, so it goes on to rounds of any size.
SMALL_ROUND = 50_000  # pairs of a probe print and a gallery print
UNASKED_SECONDS = 0.002
LONE_UNASKED_SECONDS = 0.02  # which is as long as the best so far may wait to be streamed
HIDDEN = 255  # the round of a row that is not to be searched

EFFORTS = {
    types_pb2.EFFORT_FAST: Effort.FAST,
    types_pb2.EFFORT_THOROUGH: Effort.THOROUGH,
    types_pb2.EFFORT_EXACT: Effort.EXACT,
}
POSITIONS = {
    types_pb2.POSITIONS_OWN: Positions.OWN,
    types_pb2.POSITIONS_SWAPPED_HANDS: Positions.SWAPPED_HANDS,
    types_pb2.POSITIONS_ANY: Positions.ANY,
}


class SliceSearch:
    def __init__(
        self,
        query: shard_pb2.Query,
        slice: Slice,
        matcher: Matcher,
        threads: Threads,
        stop: threading.Event,
    ) -> None:
        self._slice, self._matcher, self._threads, self._stop = slice, matcher, threads, stop
        self._visible = _visible(slice, query)
        self._damaged = len(slice.unreadable(query.view.revision, query.excluded))
        probe = list(map(Template.from_bytes, query.templates))
        self._subjects = int(np.count_nonzero(self._visible))
        self._prints = slice.index.prints_of_so_many(self._subjects)
        self._query = matcher.query(probe, _terms(query), self._prints)
        self._search = Search(matcher, slice.index, self._query, self._visible, threads, stop)

        self._next, self._rounds = query.first_round, 1
        self._round_of = ~self._visible * np.uint8(HIDDEN)
        if query.plan:
            plan, (keys, sizes) = Plan.from_bytes(query.plan), slice.bins
            self._round_of |= plan.rounds(keys).astype(np.uint8).repeat(sizes)
            self._rounds = len(plan)
        self._remaining = self._subjects - int(np.count_nonzero(self._round_of < self._next))

    def advance(self) -> list[shard_pb2.RoundHits]:
        """Explore the next round, and for a moment those after it, while no match turns up."""
        terms, index = self._query.terms, self._slice.index
        lone = terms.slices == 1 and not terms.exhaustive
        deadline = time.perf_counter() + (LONE_UNASKED_SECONDS if lone else UNASKED_SECONDS)
        rounds: list[shard_pb2.RoundHits] = []
        while self._next < self._rounds:
            chosen = self._round_of == self._next
            subjects = int(np.count_nonzero(chosen))
            pairs = index.prints_of_so_many(subjects) * len(self._query.visits)
            if rounds and pairs > SMALL_ROUND and not lone:
                break
            hits, work = self._search.explore(chosen, self._subjects - self._remaining)
            self._next, self._remaining = self._next + 1, self._remaining - subjects
            rounds.append(found := _message(self._slice, hits, work))
            found.subjects, found.remaining = subjects, self._remaining
            found.damaged = self._damaged
            if (hits and hits[0].score >= terms.threshold) or time.perf_counter() > deadline:
                break
        return rounds

    def mirror(self) -> list[shard_pb2.RoundHits]:
        """Search every bin for the probe's mirror image."""
        index, visible = self._slice.index, self._visible
        query = self._matcher.mirrored(self._query, self._prints)
        search = Search(self._matcher, index, query, visible, self._threads, self._stop)
        return [_message(self._slice, *search.explore(visible))]


def search_each(
    request: shard_pb2.SearchEachRequest,
    slice: Slice,
    matcher: Matcher,
    threads: Threads,
    stop: threading.Event,
) -> list[shard_pb2.RoundHits]:
    """Each probe among the versions written before it, on a thread of its own."""
    terms, visible, ids = _terms(request.query), _visible(slice, request.query), slice.version_ids()

    def one(probe: shard_pb2.StoredProbe) -> shard_pb2.RoundHits:
        if stop.is_set():
            raise Stopped
        templates = list(map(Template.from_bytes, probe.templates))
        among = visible & (ids != probe.version if probe.later_too else ids < probe.version)
        hits = search_whole(matcher, slice.index, templates, terms, among, stop)
        return _message(slice, hits, Work())

    return list(threads.map(one, list(request.probes)))


def _message(slice: Slice, hits: Iterable[Hit[int]], work: Work) -> shard_pb2.RoundHits:
    named = [
        shard_pb2.Hit(subject=name, fused=vars(hit.fused), settles=hit.settles)
        for hit in hits
        if (name := slice.name(hit.subject))
    ]
    return shard_pb2.RoundHits(hits=named, work=types_pb2.Work(**vars(work)))


def _terms(query: shard_pb2.Query) -> Terms:
    return Terms(
        threshold=query.threshold,
        top=query.top,
        rotation=query.rotation,
        effort=EFFORTS.get(query.effort, Effort.DEFAULT),
        positions=POSITIONS.get(query.positions, Positions.PREFER_OWN),
        exhaustive=query.exhaustive,
        matches_only=query.matches_only,
        slices=query.slice.count,
    )


def _visible(slice: Slice, query: shard_pb2.Query) -> Mask:
    visible = slice.visible(query.view.revision, query.since)
    if not query.held_too:
        visible &= slice.not_held
    if query.within:
        visible &= slice.named(query.within)
    if query.excluded:
        visible &= ~slice.named(query.excluded)
    return visible
