"""Checked enrolment: write a person's prints only if they are one person's, and nobody else's."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ridgeline.coordinator import arguments
from ridgeline.coordinator.analysis import Analysis, shortfall, templates_of
from ridgeline.coordinator.consistency import find_fault
from ridgeline.coordinator.requests import Check
from ridgeline.coordinator.search import Search
from ridgeline.coordinator.session import Session
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold
from ridgeline.store import Evidence, Print, Put, Stale
from ridgeline.store.case import Origin
from ridgeline_client.errors import (
    Conflict,
    DataDamaged,
    Duplicate,
    LimitExceeded,
    RidgelineError,
    UnusablePrint,
)
from ridgeline_client.limits import MAX_NAME, MAX_TOP

ATTEMPTS = 50  # to commit before another coordinator enrols someone again
REVIEWED = 5  # the most matches that one enrolment lists


class CheckedWrite:
    def __init__(self, session: Session, check: Check, origin: Origin | None = None) -> None:
        """`origin` is that of any case that it opens."""
        self._session, self.override = session, check.override
        self.holds = check.hold or (session.policy.hold_duplicates and not check.override)
        self._origin = origin or (Origin.OVERRIDE if check.override else Origin.CHECK)
        self._fpir = arguments.rate("fpir", check.fpir, arguments.REFUSAL_FPIR)
        review_fpir = arguments.rate("review_fpir", check.review_fpir, DEFAULT_FPIR)
        self._review_fpir = max(review_fpir, self._fpir)
        self._how = arguments.query(check.reach)
        if len(self.override) > MAX_NAME:
            raise LimitExceeded(f"the reason for an override may have {MAX_NAME} characters")
        self.review: dict[str, float] = {}  # the matches, with their scores
        self.notes: list[str] = []  # on how they matched
        self._evidence = Evidence()
        self._is_duplicate = False
        self._expected: set[str] = set()  # matches that the subject's case is about already
        self._unsearched = ""  # why some subjects were left out
        self._searched = 0  # the revision up to which the gallery has been searched

    async def commit(
        self, put: Put, analysis: Analysis, old: Sequence[Print]
    ) -> int | RidgelineError:
        """Search for the new prints, then among those enrolled meanwhile until there are none.

        `old` are the subject's prints until now.
        """
        gallery, actor, new = self._session.gallery, self._session.actor, analysis.prints
        repeated = await asyncio.to_thread(gallery.applied, [put.token])
        if repeated or not new:
            return (await asyncio.to_thread(gallery.write, [put], actor))[0]
        self.review, self.notes, self._searched, self._is_duplicate = {}, [], 0, False
        # Holding an enrolled subject would hide them from every search.
        may_hold = put.subject.held or (self.holds and put.expect == 0)
        if put.expect and not may_hold:
            self._expected = await asyncio.to_thread(gallery.cases.expected_matches, put.name)
        search = await self._search(put.name, new)
        self._evidence = Evidence(model=self._session.model, checked=True)
        listed_from = await self._look(search, put.name, may_hold)
        if self._unsearched and not self._is_duplicate:
            self._cannot_tell(put.name, DataDamaged, self._unsearched, listed_from)
        why = shortfall(new, analysis.summaries, listed_from)
        if why and not self._is_duplicate:
            self._cannot_tell(put.name, UnusablePrint, f"the prints are {why}", listed_from)
        if self.override:
            put = replace(put, action=f"{put.action} by override", detail=self.override)
        else:
            await self._refuse_inconsistent(put, new, old)
        async with self._session.turn:
            for _ in range(ATTEMPTS):
                put = self._with_findings(put, may_hold)
                try:
                    return (await asyncio.to_thread(gallery.write, [put], actor, self._searched))[0]
                except Stale:
                    await self._look(search, put.name, may_hold)
        raise Conflict("other enrolments kept coming before this one could be checked; try again")

    def _with_findings(self, put: Put, may_hold: bool) -> Put:
        told = tuple(self.review) if self._session.sees_non_matches else ()
        if may_hold and self._is_duplicate and not put.subject.held:
            detail = "; ".join(filter(None, ["held for a decision", put.detail]))
            put = replace(put, subject=replace(put.subject, held=True), detail=detail)
        evidence = replace(self._evidence, disclosed=told)
        return replace(put, review=self.review, origin=self._origin, evidence=evidence)

    async def _search(self, name: str, prints: Sequence[Print]) -> Search:
        session = self._session
        verdicts = await asyncio.to_thread(session.gallery.cases.different, [name])
        query = replace(
            self._how,
            templates=templates_of(prints),
            top=min(REVIEWED + len(self._expected), MAX_TOP),
            excluded={name}.union(*verdicts),
            exhaustive=True,
            matches_only=True,
            held_too=True,
        )
        threshold = partial(identify_threshold, self._review_fpir)
        return Search(session.gallery, session.slices, query, threshold)

    async def _look(self, search: Search, name: str, may_hold: bool) -> float:
        """Search the subjects that have not been searched yet. Returns the least score listed."""
        head = await self._session.head()
        newcomers = replace(search, query=replace(search.query, since=self._searched))
        findings = await newcomers.run(head)
        self._searched = findings.revision
        self.review |= {match.subject: match.score for match in findings.matches[:REVIEWED]}
        self.notes += findings.notes if findings.matches else ()
        self._unsearched = findings.unsearched if findings.damaged else ""
        listed_from = findings.threshold
        threshold = identify_threshold(self._fpir, head.subjects)
        best = max(self.review.values(), default=None)
        self._evidence = replace(self._evidence, score=best, threshold=threshold)
        unexpected = [hit for hit in findings.hits if hit.subject not in self._expected]
        findings = replace(findings, hits=unexpected, threshold=threshold)
        self._is_duplicate |= findings.best >= threshold
        if self._is_duplicate and not (self.override or may_hold):
            other, score = findings.matches[0].subject, findings.matches[0].score
            self._refused(name, f"already enrolled as {other}", score, threshold, other)
            message = f"{name!r} is already enrolled as {other!r} (score {score:.0f})"
            raise Duplicate("; ".join([message, *findings.notes]), other, score)
        return listed_from

    def _cannot_tell(
        self, name: str, kind: type[RidgelineError], why: str, threshold: float
    ) -> None:
        """Prints that might not even have been listed with their own mates have passed nothing."""
        message = f"the check cannot tell whether {name!r} is enrolled, as {why}"
        if not self.override:
            reason = "too poor to check" if kind is UnusablePrint else "damage kept it from a check"
            self._refused(name, reason, None, threshold)
            raise kind(f"{message}; or override with a reason")
        self._evidence = replace(self._evidence, checked=False)
        self.notes.append(message)

    async def _refuse_inconsistent(
        self, put: Put, new: Sequence[Print], old: Sequence[Print]
    ) -> None:
        slices, prints = self._session.slices, put.subject.prints
        if fault := await find_fault(slices, put.name, prints, new, old, self._fpir):
            self._refused(put.name, fault.reason, fault.score, fault.threshold)
            raise fault.error

    def _refused(
        self, name: str, reason: str, score: float | None, threshold: float, *told: str
    ) -> None:
        decision = {"score": score, "threshold": threshold, "model": self._session.model}
        self._session.audit("refuse", name, reason, checked=True, disclosed=told, **decision)
