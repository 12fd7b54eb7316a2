"""De-duplication: each subject is searched for among those written before it.

A finger that a crowd of subjects share, such as a clerk's, would give pairs by the square of their
number. So each of them is only linked to a few earlier ones, and the links make a group.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial

from ridgeline.coordinator import arguments
from ridgeline.coordinator.query import Query, view_of
from ridgeline.coordinator.requests import Dedupe
from ridgeline.coordinator.search import attempts
from ridgeline.coordinator.session import Session
from ridgeline.matching import Effort
from ridgeline.matching.hits import Hit
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold
from ridgeline.runtime.jobs import in_order
from ridgeline.store import Head, Version
from ridgeline.store.case import Origin, pair_names
from ridgeline_client.errors import BadInput
from ridgeline_client.groups import merged_groups
from ridgeline_client.results import DedupeProgress, Group, Pair

CROWD = 10  # a subject who matches more than so many is in a group with them
BATCHES_AT_ONCE = 3
LARGEST_BATCH = 64  # subjects
BATCH_PAIRS = 50_000_000  # of prints, which take a shard a fraction of a second to vote on
REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Duplicates:
    """One subject's, among those written before it."""

    subject: str
    revision: int
    scores: dict[str, float] = field(default_factory=dict)  # of them all, for its case
    pairs: list[Pair] = field(default_factory=list)
    group: list[str] = field(default_factory=list)  # with the subject itself, or else empty


async def dedupe(session: Session, request: Dedupe) -> AsyncGenerator[DedupeProgress, None]:
    fpir = arguments.rate("fpir", request.fpir, min(DEFAULT_FPIR, session.policy.max_fpir))
    query = arguments.query(request.reach, Effort.FAST)
    query = replace(query, top=CROWD, exhaustive=True, matches_only=True, held_too=True)
    head = session.state.head
    if request.since > head.revision:
        raise BadInput(f"the gallery has no revision {request.since}; is it another one's?")
    total, damaged = await session.slices.count(view_of(session.gallery, head), request.since)
    threshold = identify_threshold(fpir, head.subjects)
    compared = total * (head.subjects - total) + total * (total - 1) / 2
    expected_false_pairs = compared * 10 ** (-threshold / 10)
    done, resume = 0, request.since
    audit = partial(session.audit, "dedupe", threshold=threshold, model=session.model)
    audit(detail=f"{total} subjects")

    def report(pairs: Sequence[Pair] = (), groups: Sequence[Sequence[str]] = ()) -> DedupeProgress:
        crowds = tuple(Group(tuple(each)) for each in groups)
        progress = done, total, resume, threshold, expected_false_pairs
        return DedupeProgress(tuple(pairs), *progress, crowds, len(damaged))

    yield report()
    reported, groups = time.monotonic(), []
    added = session.gallery.added(
        request.since, head.revision, lambda found: damaged.update(each.id for each in found)
    )
    batches = _in_batches(added, _batch_size(head, query))
    search = partial(_duplicates, session, query, threshold)
    async with aclosing(in_order(batches, search, BATCHES_AT_ONCE)) as searches:
        async for batch in searches:
            for found in await _queued(session, batch):
                done, resume = done + 1, max(resume, found.revision - 1)
                for pair in found.pairs:
                    audit(detail="pair", score=pair.score, disclosed=(pair.first, pair.second))
                if found.group:
                    audit(detail="group", disclosed=tuple(found.group))
                    groups.append(found.group)
                if found.pairs or found.group or time.monotonic() > reported + REPORT_SECONDS:
                    yield report(found.pairs, [found.group] if found.group else [])
                    reported = time.monotonic()
    total, resume = done, head.revision
    yield report(groups=merged_groups(groups))


async def _queued(session: Session, batch: list[Duplicates]) -> list[Duplicates]:
    """With the cases that they are now in."""
    if not (findings := [(each.subject, each.scores) for each in batch if each.scores]):
        return batch
    report = session.gallery.cases.report
    numbers = await asyncio.to_thread(report, findings, Origin.DEDUPE, session.actor)
    case_of = {subject: number for (subject, _), number in zip(findings, numbers, strict=True)}
    return [
        replace(each, pairs=[replace(pair, case=case_of[each.subject]) for pair in each.pairs])
        for each in batch
    ]


def _batch_size(head: Head, query: Query) -> int:
    if query.effort in (Effort.THOROUGH, Effort.EXACT):
        return 2
    pairs = head.prints**2 // max(head.subjects, 1)
    return min(max(BATCH_PAIRS // max(pairs, 1), 2), LARGEST_BATCH)


async def _in_batches(batches: Iterator[list[Version]], size: int) -> AsyncIterator[list[Version]]:
    while batch := await asyncio.to_thread(lambda: next(batches, None)):
        for start in range(0, len(batch), size):
            yield batch[start : start + size]


async def _duplicates(
    session: Session, query: Query, threshold: float, versions: list[Version]
) -> list[Duplicates]:
    search = partial(_search_each, session, query, threshold)
    earlier = await search([each for each in versions if each.templates], later_too=False)
    # A crowd's first members have few earlier matches, so the later ones must tell.
    few = [each for each in versions if 0 < len(earlier.get(each.id, ())) <= CROWD]
    everyone = earlier | await search(few, later_too=True)
    names = [each.subject for each in versions if earlier.get(each.id)]
    verdicts = await asyncio.to_thread(session.gallery.cases.different, names) if names else set()
    return [
        _sorted_out(each, earlier.get(each.id, []), everyone.get(each.id, []), verdicts)
        for each in versions
    ]


def _sorted_out(
    version: Version,
    earlier: Sequence[Hit[str]],
    everyone: Sequence[Hit[str]],
    verdicts: set[tuple[str, str]],
) -> Duplicates:
    """Within a crowd, a match on more fingers than the crowd shares is still a pair."""
    found = Duplicates(version.subject, version.born)
    shared = max(everyone[-1].fused.matched, 1) if len(everyone) > CROWD else -1
    for hit in earlier:
        first, second = pair_names(version.subject, hit.subject)
        if (first, second) in verdicts or first == second:
            continue
        found.scores[hit.subject] = hit.score
        if hit.fused.matched > shared:
            found.pairs.append(Pair(first, second, hit.score, tuple(hit.fused.notes)))
        else:
            found.group.append(hit.subject)
    if found.group:
        found.group.append(version.subject)
    return found


async def _search_each(
    session: Session, query: Query, threshold: float, versions: Sequence[Version], later_too: bool
) -> dict[int, list[Hit[str]]]:
    """Each version's matches at the latest revision, by its id."""
    for attempt in attempts() if versions else ():
        with attempt:
            message = query.message(view_of(session.gallery, await session.head()), threshold)
            return await session.slices.search_each(message, versions, later_too)
    return {}
