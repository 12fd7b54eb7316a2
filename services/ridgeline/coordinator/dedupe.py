"""De-duplication: each subject is searched for among those written no later than itself."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from functools import partial

from ridgeline.coordinator import arguments
from ridgeline.coordinator.analysis import templates_of
from ridgeline.coordinator.requests import Dedupe
from ridgeline.coordinator.search import Search, view_of
from ridgeline.coordinator.session import Session
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold
from ridgeline.runtime.jobs import in_order
from ridgeline.store import Subject
from ridgeline_client.errors import BadInput
from ridgeline_client.limits import MAX_TOP
from ridgeline_client.v1.search_pb2 import DedupeResponse, Pair
from ridgeline_client.v1.shard_pb2 import Query
from ridgeline_client.v1.types_pb2 import EFFORT_FAST, POSITIONS_SWAPPED_HANDS

SEARCHES_AT_ONCE = 4
TOPS = (2, 30, MAX_TOP)  # a search is repeated with the next if all its candidates match
REPORT_SECONDS = 0.5


async def dedupe(session: Session, request: Dedupe) -> AsyncGenerator[DedupeResponse, None]:
    fpir = arguments.rate("fpir", request.fpir, min(DEFAULT_FPIR, session.policy.max_fpir))
    query = arguments.query(request.reach, POSITIONS_SWAPPED_HANDS)
    query.effort = query.effort or EFFORT_FAST
    head = session.state.head
    if request.since > head.revision:
        raise BadInput(f"the gallery has no revision {request.since}; is it another one's?")
    total = await session.slices.count(view_of(session.gallery, head), request.since)
    threshold = identify_threshold(fpir, head.subjects)
    compared = total * (head.subjects - total) + total * (total - 1) / 2
    run = DedupeResponse(
        total=total,
        resume=request.since,
        threshold=threshold,
        expected_false_pairs=compared * 10 ** (-threshold / 10),
    )
    audit = partial(session.audit, "dedupe", threshold=threshold, model=session.model)
    audit(detail=f"{total} subjects")

    def report(pairs: list[Pair]) -> DedupeResponse:
        response = DedupeResponse(pairs=pairs)
        response.MergeFrom(run)
        return response

    async def search(subject: Subject) -> tuple[int, list[Pair]]:
        return subject.revision, await _pairs(session, subject, query, threshold)

    yield report([])
    reported = time.monotonic()
    seen: set[tuple[str, str]] = set()  # two subjects of one revision each find the other
    subjects = _written(session, request.since, head.revision)
    async with aclosing(in_order(subjects, search, SEARCHES_AT_ONCE)) as searches:
        async for revision, pairs in searches:
            if revision - 1 > run.resume:
                run.resume, seen = revision - 1, set()
            pairs = [pair for pair in pairs if (pair.first, pair.second) not in seen]
            seen.update((pair.first, pair.second) for pair in pairs)
            for pair in pairs:
                told = pair.first, pair.second
                audit(detail="pair", score=pair.score, disclosed=told)
            run.done += 1
            if pairs or time.monotonic() > reported + REPORT_SECONDS:
                yield report(pairs)
                reported = time.monotonic()
    run.total, run.resume = run.done, head.revision
    yield report([])


async def _written(session: Session, after: int, upto: int) -> AsyncIterator[Subject]:
    batches = session.gallery.added(after, upto)
    while batch := await asyncio.to_thread(lambda: next(batches, None)):
        for subject in batch:
            yield subject


async def _pairs(session: Session, subject: Subject, how: Query, threshold: float) -> list[Pair]:
    if not subject.prints:
        return []
    templates = templates_of(subject.prints)
    query = Query(templates=templates, until=subject.revision, excluded=[subject.name])
    query.MergeFrom(how)
    search = Search(session.gallery, session.slices, query, lambda _: threshold)
    for query.top in TOPS:
        if len(matches := (await search.run()).matches) < query.top:
            break
    if not matches:
        return []
    verdicts = await asyncio.to_thread(session.gallery.different, [subject.name])
    found = {tuple(sorted((subject.name, match.subject))): match.score for match in matches}
    return [
        Pair(first=first, second=second, score=score)
        for (first, second), score in found.items()
        if (first, second) not in verdicts
    ]
