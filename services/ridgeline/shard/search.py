"""One probe's search of one slice, a round at a time: Algorithm 2 of Peralta et al."""

import threading
import time
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import Effort, Matcher, Positions
from ridgeline.patterns.ordering import Plan
from ridgeline.shard.roster import Roster, Rows
from ridgeline.shard.slice import Slice
from ridgeline.template import Template
from ridgeline_client.v1 import shard_pb2, types_pb2

# A small round is explored without being asked for, since asking would cost as much.
SMALL_ROUND = 200  # subjects
UNASKED_SECONDS = 0.002
HIDDEN = 255  # the round of a row that is not to be searched

EFFORTS = {
    types_pb2.EFFORT_FAST: Effort.FAST,
    types_pb2.EFFORT_THOROUGH: Effort.THOROUGH,
    types_pb2.EFFORT_EXACT: Effort.EXACT,
}
POSITIONS = {
    types_pb2.POSITIONS_SWAPPED_HANDS: Positions.SWAPPED_HANDS,
    types_pb2.POSITIONS_ANY: Positions.ANY,
}


class SliceSearch:
    def __init__(
        self,
        query: shard_pb2.Query,
        slice: Slice,
        matcher: Matcher,
        pool: Executor,
        stop: threading.Event,
    ) -> None:
        self._slice, self._pool, self._stop = slice, pool, stop
        self._threshold = query.threshold
        self._query = matcher.query(
            list(map(Template.from_bytes, query.templates)),
            threshold=query.threshold,
            top=query.top,
            rotation=query.rotation,
            effort=EFFORTS.get(query.effort, Effort.DEFAULT),
            positions=POSITIONS.get(query.positions, Positions.OWN),
        ).among(query.slice.count)
        visible = _visible(slice.roster, query)
        self._round_of = ~visible * np.uint8(HIDDEN)
        self._next, self._rounds = query.first_round, 1
        if query.plan:
            plan = Plan.from_bytes(query.plan)
            keys, bins = slice.roster.bins(len(visible))
            self._round_of |= plan.rounds(keys).astype(np.uint8).take(bins)
            self._rounds = len(plan)
        self._remaining = int(np.count_nonzero(visible & (self._round_of >= self._next)))
        self._subjects = self._remaining

    def advance(self) -> shard_pb2.SearchResponse:
        """Explore the next round, and the small ones after it while no match turns up."""
        deadline = time.perf_counter() + UNASKED_SECONDS
        rounds: list[shard_pb2.RoundHits] = []
        while self._next < self._rounds:
            chosen = self._round_of == self._next
            if rounds and np.count_nonzero(chosen) > SMALL_ROUND:
                break
            rounds.append(hits := self._explore(np.flatnonzero(chosen)))
            self._next += 1
            matched = hits.candidates and hits.candidates[0].score >= self._threshold
            if matched or time.perf_counter() > deadline:
                break
        return shard_pb2.SearchResponse(rounds=rounds)

    def _explore(self, rows: Rows) -> shard_pb2.RoundHits:
        self._remaining -= len(rows)
        if not len(rows):
            return shard_pb2.RoundHits(remaining=self._remaining)
        share = len(rows) / self._subjects
        hits = self._slice.index.search(self._query, rows, self._pool, self._stop, share)
        return shard_pb2.RoundHits(
            candidates=[
                types_pb2.Candidate(subject=subject, score=score)
                for row, score in zip(hits.rows.tolist(), hits.scores.tolist(), strict=True)
                if (subject := self._slice.roster.name(row))
            ],
            subjects=len(rows),
            remaining=self._remaining,
            work=types_pb2.Work(
                screened=hits.screened, checked=hits.checked, compared=hits.compared
            ),
        )


def _visible(roster: Roster, query: shard_pb2.Query) -> NDArray[np.bool_]:
    visible = roster.visible(query.view.revision, query.since, query.until)
    if query.HasField("within"):
        visible &= roster.named(query.within.subjects, len(visible))
    if query.excluded:
        visible &= ~roster.named(query.excluded, len(visible))
    return visible
