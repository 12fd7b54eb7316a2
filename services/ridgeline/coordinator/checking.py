"""Checked enrolment: write a person's prints only if nobody else has them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from ridgeline.coordinator import arguments
from ridgeline.coordinator.records import templates_of
from ridgeline.coordinator.search import Search
from ridgeline.coordinator.session import Session
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold, verify_threshold
from ridgeline.store import Print, Put, Stale
from ridgeline.template import Template
from ridgeline_client.errors import (
    Conflict,
    Duplicate,
    LimitExceeded,
    RepeatedFinger,
    RidgelineError,
)
from ridgeline_client.limits import MAX_NAME
from ridgeline_client.v1.search_pb2 import DuplicateCheck
from ridgeline_client.v1.shard_pb2 import Comparison, Query
from ridgeline_client.v1.types_pb2 import POSITIONS_ANY, POSITIONS_SWAPPED_HANDS, Candidate

ATTEMPTS = 50  # to commit before another coordinator enrols someone again
REVIEWED = 5  # the most weak matches that one enrolment lists


class CheckedWrite:
    def __init__(self, session: Session, check: DuplicateCheck) -> None:
        self._session, self._override = session, check.override.strip()
        self._fpir = arguments.rate(check, "fpir", arguments.REFUSAL_FPIR)
        self._review_fpir = max(arguments.rate(check, "review_fpir", DEFAULT_FPIR), self._fpir)
        self._how = arguments.query(check, POSITIONS_SWAPPED_HANDS)
        if len(self._override) > MAX_NAME:
            raise LimitExceeded(f"the reason for an override may have {MAX_NAME} characters")
        self.review: list[Candidate] = []

    async def commit(self, put: Put, new: Sequence[Print]) -> int | RidgelineError:
        """Search for the new prints, then among those enrolled meanwhile until there are none."""
        gallery, actor = self._session.gallery, self._session.actor
        repeated = await asyncio.to_thread(gallery.applied, [put.token])
        if repeated or not new:
            return (await asyncio.to_thread(gallery.write, [put], actor))[0]
        if self._override:
            put = replace(put, action=f"{put.action} by override", detail=self._override)
        else:
            await self._refuse_repeated_finger(put)
        search, self.review = await self._search(put.name, new), []
        await self._look(search, put.name)
        async with self._session.turn:
            for _ in range(ATTEMPTS):
                put = replace(put, review={weak.subject: weak.score for weak in self.review})
                try:
                    searched = search.query.since
                    return (await asyncio.to_thread(gallery.write, [put], actor, searched))[0]
                except Stale:
                    await self._look(search, put.name)
        raise Conflict("other enrolments kept coming before this one could be checked; try again")

    async def _search(self, name: str, prints: Sequence[Print]) -> Search:
        session = self._session
        verdicts = await asyncio.to_thread(session.gallery.different, [name])
        query = Query(
            templates=templates_of(prints), top=REVIEWED, excluded={name}.union(*verdicts)
        )
        query.MergeFrom(self._how)
        threshold = partial(identify_threshold, self._review_fpir)
        return Search(session.gallery, session.slices, query, threshold)

    async def _look(self, search: Search, name: str) -> None:
        """Search the subjects that have not been searched yet."""
        head = await self._session.head()
        findings = await search.run(head)
        search.query.since = findings.revision
        self.review += findings.matches
        if findings.best >= identify_threshold(self._fpir, head.subjects) and not self._override:
            other, score = findings.candidates[0].subject, findings.best
            self._session.audit("refuse", name, f"already enrolled as {other}")
            message = f"{name!r} is already enrolled as {other!r} (score {score:.0f})"
            raise Duplicate(message, other, score)

    async def _refuse_repeated_finger(self, put: Put) -> None:
        templates = templates_of(put.subject.prints)
        positions = {template: Template.from_bytes(template).position for template in templates}
        known = [template for template in templates if positions[template]]
        pairs = [(a, b) for a, b in combinations(known, 2) if positions[a] != positions[b]]
        if not pairs:
            return
        comparisons = [Comparison(probe=[a], enrolled=[b]) for a, b in pairs]
        scores = [c.score for c in await self._session.slices.compare(comparisons, POSITIONS_ANY)]
        if max(scores) >= verify_threshold(self._fpir / len(pairs)):
            one, other = sorted(positions[each] for each in pairs[scores.index(max(scores))])
            self._session.audit("refuse", put.name, f"one finger at positions {one} and {other}")
            raise RepeatedFinger(
                f"positions {one} and {other} of {put.name!r} show the same finger; "
                "capture them again"
            )
