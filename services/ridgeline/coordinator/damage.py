"""Counting, finding and repairing damage."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Iterable

from ridgeline.coordinator.requests import Checkup
from ridgeline.coordinator.session import Session, actor_of
from ridgeline.runtime import metrics
from ridgeline.runtime.calls import Call
from ridgeline.store import Damage, Evidence, Store
from ridgeline_client.errors import Unavailable
from ridgeline_client.results import CheckProgress

READ_THROUGH = 2000  # prints; `status` reads a gallery of no more, as that takes only a moment
REPORT_SECONDS = 0.5
MAX_PROBLEMS = 10_000


def count(session: Session, on_shards: Iterable[int]) -> int:
    """The subjects that are known to be damaged. This blocks."""
    head, found = session.state.head, list[Damage]()
    if max(head.prints, head.subjects) <= READ_THROUGH:
        for _ in session.gallery.added(0, head.revision, found.extend):
            pass
    return len(session.gallery.damaged().union(on_shards, (each.id for each in found)))


def measure(store: Store) -> None:
    """Bring the metric up to date. This blocks."""
    counts = {name: len(store.gallery(name).damaged()) for name in store.galleries()}
    metrics.DAMAGED.clear()
    for name, subjects in counts.items():
        metrics.DAMAGED.labels(name).set(subjects)


async def check(store: Store, call: Call, request: Checkup) -> AsyncGenerator[CheckProgress, None]:
    """One gallery, or all that the caller may use. Only the last report has the problems."""
    only, actor = request.gallery or call.caller.gallery, actor_of(call)
    if only:
        heads = {only: await asyncio.to_thread(store.gallery(only).head)}
    else:
        heads = await asyncio.to_thread(store.galleries)
    reading = _Reading(sum(head.subjects for head in heads.values()))

    def work() -> CheckProgress:
        shared = not call.caller.gallery
        problems = store.checkup.examine(heads, shared, reading.advance)
        named = tuple(sorted({each.subject for each in problems if each.subject}))
        found = f"{len(problems)} problems", Evidence(disclosed=named)
        store.audit.note(actor, "check", only or "", "", *found)
        repaired = []
        if request.repair and any(each.repairable for each in problems):
            store.checkup.repair(problems, actor, reading.advance)
            left = store.checkup.examine(heads, shared, reading.advance)
            repaired, problems = [each for each in problems if each not in left], left
        measure(store)
        told = tuple(problems[:MAX_PROBLEMS]), tuple(repaired[:MAX_PROBLEMS])
        return CheckProgress(reading.total, reading.total, *told)

    job = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        while not job.done():
            yield reading.progress()
            await asyncio.wait([job], timeout=REPORT_SECONDS)
        yield job.result()
    finally:
        reading.abandoned.set()
        job.cancel()


class _Reading:
    """How far a check has got. It stops at its next batch if its caller leaves."""

    def __init__(self, total: int) -> None:
        self.total, self._done, self.abandoned = total, 0, threading.Event()

    def advance(self, subjects: int) -> None:
        if self.abandoned.is_set():
            raise Unavailable("the check was abandoned")
        self._done += subjects

    def progress(self) -> CheckProgress:
        return CheckProgress(min(self._done, self.total), self.total, (), ())
