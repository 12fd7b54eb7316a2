"""Identification and verification: from a probe to a decision."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing

from ridgeline.coordinator import arguments
from ridgeline.coordinator.records import take_biometrics, templates_of
from ridgeline.coordinator.search import Findings, Search
from ridgeline.coordinator.session import Session
from ridgeline.matching.thresholds import (
    DEFAULT_FMR,
    DEFAULT_FPIR,
    identify_threshold,
    verify_threshold,
)
from ridgeline.runtime import metrics
from ridgeline.runtime.jobs import both
from ridgeline.store import Subject
from ridgeline_client.errors import BadInput, LimitExceeded, NotFound
from ridgeline_client.limits import MAX_WITHIN
from ridgeline_client.v1 import search_pb2
from ridgeline_client.v1.search_pb2 import IdentifyResponse, Probe, SearchOptions
from ridgeline_client.v1.shard_pb2 import Comparison, Query
from ridgeline_client.v1.types_pb2 import Candidate, Scan

NOTHING_COMPARED = "no enrolled print has the position of any of these, so none was compared"


class Stopwatch:
    def __init__(self) -> None:
        self._started = self._last = time.perf_counter()
        self._stages: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        start, self._last = self._last, time.perf_counter()
        self._stages[stage] = 1000 * (self._last - start)
        metrics.STAGE_SECONDS.labels(stage).observe(self._last - start)

    def timing(self) -> search_pb2.Timing:
        seconds = time.perf_counter() - self._started
        metrics.STAGE_SECONDS.labels("total").observe(seconds)
        return search_pb2.Timing(total=1000 * seconds, **self._stages)


async def identify(
    session: Session, probe: Probe, options: SearchOptions, progress: bool
) -> AsyncGenerator[IdentifyResponse, None]:
    """The rounds, if `progress` is wanted, and then the identification."""
    watch = Stopwatch()
    search = _search(session, options, probe.subject)
    ordering = arguments.choice(options, "ordering")
    scans = await _scans(session, probe)
    analyzing = session.analyze(scans, ordering=ordering, positions=search.query.positions)
    head, analysis = await both(session.head(), analyzing)
    search.query.templates.extend(templates_of(take_biometrics(analysis.prints)))
    search.query.plan, search.labels = analysis.plan, analysis.rounds
    watch.lap("extract")

    shown = None
    async with aclosing(search.rounds(head)) as rounds:
        async for findings in rounds:
            if progress and findings.rounds and findings.rounds[-1] is not shown:
                step = IdentifyResponse(round=(shown := findings.rounds[-1]))
                step.round.candidates.extend(findings.candidates)
                yield step
    watch.lap("search")

    await _require_enrolled(session, search.query, findings)
    await _describe(session, findings.candidates, search.query, options.explain)
    _record(session, findings)
    if findings.searched and not (findings.work.compared or findings.remaining):
        analysis.notes.append(NOTHING_COMPARED)
    yield IdentifyResponse(
        identification=search_pb2.Identification(
            decision=findings.decision,
            candidates=findings.candidates,
            threshold=findings.threshold,
            penetration=findings.penetration,
            rounds=findings.rounds,
            revision=findings.revision,
            missing_slices=sorted(findings.missing),
            prints=analysis.prints,
            notes=analysis.notes,
            work=findings.work,
            timing_ms=watch.timing(),
        )
    )


async def verify(session: Session, request: search_pb2.VerifyRequest) -> search_pb2.VerifyResponse:
    watch = Stopwatch()
    threshold = verify_threshold(arguments.rate(request, "fmr", DEFAULT_FMR))
    positions = arguments.choice(request, "positions")
    subject = _with_prints(await session.subject(request.subject))
    analysis = await session.analyze(request.scans)
    watch.lap("extract")
    probe = templates_of(take_biometrics(analysis.prints))
    comparison = Comparison(probe=probe, enrolled=templates_of(subject.prints))
    [candidate] = await session.slices.compare([comparison], positions, request.explain)
    candidate.MergeFrom(Candidate(subject=subject.name, metadata=subject.metadata))
    watch.lap("search")
    matched = candidate.score >= threshold
    decision = search_pb2.DECISION_MATCH if matched else search_pb2.DECISION_NO_MATCH
    if not candidate.prints:
        decision = search_pb2.DECISION_INCONCLUSIVE
        analysis.notes.append(NOTHING_COMPARED)
    if not request.explain:
        candidate.ClearField("prints")
    session.audit("verify", subject.name, _word(decision))
    return search_pb2.VerifyResponse(
        decision=decision,
        candidate=candidate,
        threshold=threshold,
        prints=analysis.prints,
        notes=analysis.notes,
        timing_ms=watch.timing(),
    )


def _search(session: Session, options: SearchOptions, probe_subject: str) -> Search:
    fpir = arguments.rate(options, "fpir", DEFAULT_FPIR)
    query = arguments.query(options)
    query.top, query.since = arguments.top(options), options.since
    if probe_subject:
        query.excluded.append(probe_subject)
    if options.HasField("within"):
        if len(options.within.subjects) > MAX_WITHIN:
            raise LimitExceeded(f"a search can be limited to at most {MAX_WITHIN:,} subjects")
        if not options.within.subjects:
            raise BadInput("the list of subjects to search within is empty")
        query.within.subjects.extend(map(arguments.subject, set(options.within.subjects)))
    return Search(
        session.gallery,
        session.slices,
        query,
        threshold=lambda subjects: identify_threshold(fpir, len(query.within.subjects) or subjects),
        stop=_stop_rule(options),
        allow_partial=options.allow_partial,
    )


def _stop_rule(options: SearchOptions) -> Callable[[Findings], bool]:
    match arguments.choice(options, "stop"):
        case search_pb2.STOP_EXHAUSTIVE:
            return lambda _: False
        case search_pb2.STOP_FIRST_BIN:
            return lambda findings: bool(findings.rounds)
        case search_pb2.STOP_SCORE:
            if not options.stop_score >= 0:
                raise BadInput(f"the score to stop at cannot be {options.stop_score:g}")
            return lambda findings: findings.best >= options.stop_score
    return lambda findings: findings.best >= findings.threshold


async def _scans(session: Session, probe: Probe) -> Sequence[Scan]:
    if not probe.subject:
        return probe.scans
    if probe.scans:
        raise BadInput("a probe is either scans or an enrolled subject, not both")
    subject = _with_prints(await session.subject(probe.subject))
    return [Scan(data=template) for template in templates_of(subject.prints)]


def _with_prints(subject: Subject) -> Subject:
    if not subject.prints:
        raise BadInput(f"subject {subject.name!r} was registered without fingers")
    return subject


async def _require_enrolled(session: Session, query: Query, findings: Findings) -> None:
    """A mistyped name must not pass for a person who was searched and did not match."""
    names = query.within.subjects
    if findings.searched + findings.remaining < len(names):
        enrolled = await asyncio.to_thread(session.gallery.metadata, names)
        if unknown := sorted(set(names) - enrolled.keys()):
            more = f" (nor are {len(unknown) - 1} more)" if unknown[1:] else ""
            raise NotFound(f"subject {unknown[0]!r} is not enrolled{more}")


async def _describe(
    session: Session, candidates: Sequence[Candidate], query: Query, explain: bool
) -> None:
    """Add the metadata and evidence of those candidates that are still enrolled."""
    named = {candidate.subject: candidate for candidate in candidates}
    if not named:
        return
    for name, metadata in (await asyncio.to_thread(session.gallery.metadata, named)).items():
        named[name].metadata.update(metadata)
    if not explain:
        return
    for subject in (await asyncio.to_thread(session.gallery.get, named)).values():
        comparison = Comparison(probe=query.templates, enrolled=templates_of(subject.prints))
        [evidence] = await session.slices.compare([comparison], query.positions, explain=True)
        named[subject.name].prints.extend(evidence.prints)


def _record(session: Session, findings: Findings) -> None:
    decision = _word(findings.decision)
    metrics.DECISIONS.labels(decision).inc()
    metrics.PENETRATION.observe(findings.penetration)
    metrics.BINS_EXPLORED.observe(len(findings.rounds))
    session.audit("identify", next((match.subject for match in findings.matches), ""), decision)


def _word(decision: int) -> str:
    return search_pb2.Decision.Name(decision).removeprefix("DECISION_").lower()
