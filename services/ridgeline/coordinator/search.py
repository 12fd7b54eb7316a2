"""One probe's search of the whole gallery, a round at a time: Algorithm 1 of Peralta et al."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext, suppress
from dataclasses import dataclass

from ridgeline.coordinator.findings import Findings
from ridgeline.coordinator.query import Query, view_of
from ridgeline.coordinator.slices import Explored, SliceRounds, Slices
from ridgeline.runtime.jobs import together
from ridgeline.store import Head, StoredGallery
from ridgeline_client.errors import BadInput, Conflict, Overloaded, Unavailable
from ridgeline_client.results import Round

ATTEMPTS = 3
ONE_ROUND = ("all",)  # the labels for a query that has no plan


def attempts() -> list[AbstractContextManager[None]]:
    """A shard that has just loaded holds no earlier revision, so a search may start again."""
    return [*[suppress(Conflict)] * (ATTEMPTS - 1), nullcontext()]


@dataclass(frozen=True)
class Search:
    gallery: StoredGallery
    slices: Slices
    query: Query
    threshold: Callable[[int], float]  # for a gallery of so many subjects
    labels: Sequence[str] = ONE_ROUND  # of the rounds in the query's plan
    stop: Callable[[Findings], bool] = lambda _: False
    allow_partial: bool = False

    async def run(self, head: Head | None = None) -> Findings:
        return [findings async for findings in self.rounds(head)][-1]

    async def rounds(self, head: Head | None = None) -> AsyncGenerator[Findings, None]:
        """The findings after each round, at the given head or else the latest."""
        for attempt in attempts():
            with attempt:
                given, head = head, None
                at = given or await asyncio.to_thread(self.gallery.head)
                async with aclosing(self._rounds_at(at)) as rounds:
                    async for findings in rounds:
                        yield findings
                return

    async def _rounds_at(self, head: Head) -> AsyncGenerator[Findings, None]:
        query = self.query
        if query.since > head.revision:
            raise BadInput(f"the gallery has no revision {query.since}; is it another one's?")
        findings = Findings(head.revision, self.threshold(head.subjects), query.top)
        message = query.message(view_of(self.gallery, head), findings.threshold)
        slices = dict(enumerate(self.slices.open(message)))
        try:
            for label in self.labels:
                parts = await self._explore(slices, findings)
                findings.searched = sum(slice.searched for slice in slices.values())
                findings.remaining = sum(part.remaining for part in parts)
                all_named = query.within and len(query.within) == findings.subjects
                findings.damaged = 0 if all_named else sum(part.damaged for part in parts)
                if subjects := sum(part.subjects for part in parts):
                    findings.rounds.append(Round(label, subjects, findings.penetration, ()))
                yield findings
                if not findings.remaining:
                    break
                if self.stop(findings):
                    return
            if findings.searched and (query.exhaustive or not findings.settled):
                for slice in slices.values():
                    slice.turn_to_mirror()
                await self._explore(slices, findings)
                yield findings
        finally:
            for slice in slices.values():
                slice.stop()

    async def _explore(self, slices: dict[int, SliceRounds], findings: Findings) -> list[Explored]:
        """Add each slice's next round to the findings."""
        waiting = [index for index, slice in slices.items() if slice.waiting]
        await together(self._ask(slices, index, findings) for index in waiting)
        parts = [slice.take() for slice in slices.values()]
        findings.add(hit for part in parts for hit in part.hits)
        findings.work = sum((part.work for part in parts), findings.work)
        return parts

    async def _ask(self, slices: dict[int, SliceRounds], index: int, findings: Findings) -> None:
        try:
            await slices[index].explore()
        except (Unavailable, Overloaded):
            if not self.allow_partial or len(slices) == 1:
                raise
            del slices[index]
            findings.missing.append(index)
            findings.coverage = len(slices) / len(self.slices)
