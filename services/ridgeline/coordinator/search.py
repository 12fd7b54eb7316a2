"""One probe's search of the whole gallery, a round at a time: Algorithm 1 of Peralta et al."""

import asyncio
import math
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from ridgeline.coordinator.slices import SliceRounds, Slices
from ridgeline.runtime import calls
from ridgeline.runtime.jobs import together
from ridgeline.store import Head, StoredGallery
from ridgeline_client.errors import BadInput, Conflict, Overloaded, Unavailable
from ridgeline_client.v1 import search_pb2
from ridgeline_client.v1.search_pb2 import Round
from ridgeline_client.v1.shard_pb2 import Query, View
from ridgeline_client.v1.types_pb2 import Candidate, Work

ATTEMPTS = 3  # a shard that has just loaded holds no earlier revision, so a search may start again


def view_of(gallery: StoredGallery, head: Head) -> View:
    return View(gallery=gallery.name, epoch=head.epoch, revision=head.revision, stamp=head.stamp)


@dataclass
class Findings:
    """What a search has found so far."""

    revision: int
    threshold: float
    candidates: list[Candidate] = field(default_factory=list)  # best first
    rounds: list[Round] = field(default_factory=list)
    searched: int = 0  # subjects
    remaining: int = 0  # in later rounds of the slices that answered
    missing: list[int] = field(default_factory=list)  # the slices that did not
    coverage: float = 1.0  # the share of slices that did
    work: Work = field(default_factory=Work)

    @property
    def best(self) -> float:
        return self.candidates[0].score if self.candidates else -math.inf

    @property
    def matches(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.score >= self.threshold]

    @property
    def penetration(self) -> float:
        return self.coverage * (1 - self.remaining / max(self.searched + self.remaining, 1))

    @property
    def decision(self) -> search_pb2.Decision:
        if self.best >= self.threshold:
            return search_pb2.DECISION_MATCH
        if self.missing or self.remaining:
            return search_pb2.DECISION_INCONCLUSIVE
        return search_pb2.DECISION_NO_MATCH


@dataclass
class Search:
    gallery: StoredGallery
    slices: Slices
    query: Query  # all but its view and threshold
    threshold: Callable[[int], float]  # for a gallery of so many subjects
    labels: Sequence[str] = ("all",)  # of the rounds in the query's plan
    stop: Callable[[Findings], bool] = lambda _: False
    allow_partial: bool = False

    async def run(self, head: Head | None = None) -> Findings:
        return [findings async for findings in self.rounds(head)][-1]

    async def rounds(self, head: Head | None = None) -> AsyncGenerator[Findings, None]:
        """The findings after each round, at the given head or else the latest."""
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                head = head or await asyncio.to_thread(self.gallery.head)
                async with aclosing(self._rounds_at(head)) as rounds:
                    async for findings in rounds:
                        yield findings
                return
            except Conflict:
                head = None
                if not attempts_left:
                    raise

    async def _rounds_at(self, head: Head) -> AsyncGenerator[Findings, None]:
        if self.query.since > head.revision:
            raise BadInput(f"the gallery has no revision {self.query.since}; is it another one's?")
        findings = Findings(head.revision, self.threshold(head.subjects))
        self.query.view.CopyFrom(view_of(self.gallery, head))
        self.query.threshold = findings.threshold
        self.query.request_id = calls.current().request_id
        slices = dict(enumerate(self.slices.open(self.query)))
        try:
            for label in self.labels:
                waiting = [index for index, slice in slices.items() if slice.waiting]
                await together(self._explore(slices, index, findings) for index in waiting)
                self._gather(label, slices.values(), findings)
                yield findings
                if self.stop(findings) or not findings.remaining:
                    return
        finally:
            for slice in slices.values():
                slice.stop()

    async def _explore(
        self, slices: dict[int, SliceRounds], index: int, findings: Findings
    ) -> None:
        try:
            await slices[index].explore()
        except (Unavailable, Overloaded):
            if not self.allow_partial or len(slices) == 1:
                raise
            del slices[index]
            findings.missing.append(index)
            findings.coverage = len(slices) / len(self.slices)

    def _gather(self, label: str, slices: Collection[SliceRounds], findings: Findings) -> None:
        parts = [slice.take() for slice in slices]
        subjects = sum(part.subjects for part in parts)
        findings.searched = sum(slice.searched for slice in slices)
        findings.remaining = sum(part.remaining for part in parts)
        if not subjects:
            return
        for part in parts:
            findings.candidates += part.candidates
            findings.work.screened += part.work.screened
            findings.work.checked += part.work.checked
            findings.work.compared += part.work.compared
        findings.candidates.sort(key=lambda candidate: (-candidate.score, candidate.subject))
        del findings.candidates[self.query.top :]
        findings.rounds.append(
            Round(bins=label, subjects=subjects, penetration=findings.penetration)
        )
