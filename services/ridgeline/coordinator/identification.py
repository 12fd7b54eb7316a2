"""Identification and verification: from a probe to a decision, and what the caller is told."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from ridgeline.coordinator import arguments
from ridgeline.coordinator.analysis import Analysis, Summary, templates_of
from ridgeline.coordinator.findings import Findings
from ridgeline.coordinator.query import Query
from ridgeline.coordinator.requests import Identify, Scan, Stop, Verify
from ridgeline.coordinator.search import Search
from ridgeline.coordinator.session import Session, only_meaning
from ridgeline.matching import Positions
from ridgeline.matching.hits import Work
from ridgeline.matching.thresholds import (
    DEFAULT_FMR,
    DEFAULT_FPIR,
    identify_threshold,
    verify_threshold,
)
from ridgeline.runtime import metrics
from ridgeline.store import Subject
from ridgeline_client.errors import BadInput, LimitExceeded, NotFound
from ridgeline_client.limits import MAX_WITHIN
from ridgeline_client.v1 import search_pb2
from ridgeline_client.v1.search_pb2 import Decision, Round
from ridgeline_client.v1.shard_pb2 import Comparison
from ridgeline_client.v1.types_pb2 import Candidate

NOTHING_COMPARED = "no enrolled print has the position of any of these, so none was compared"
SCORE_WITHHELD = "the score of a non-match is given only to a key with the scope 'review'"


@dataclass(frozen=True)
class Identification:
    decision: Decision
    findings: Findings
    candidates: Sequence[Candidate]  # those that the caller may see
    work: Work | None  # it follows the scores of non-matches, so not everyone may see it
    prints: tuple[Summary, ...]
    notes: tuple[str, ...]
    timing_ms: Mapping[str, float]


@dataclass(frozen=True)
class Verification:
    decision: Decision
    candidate: Candidate
    threshold: float
    prints: tuple[Summary, ...]
    notes: tuple[str, ...]
    timing_ms: Mapping[str, float]


class Stopwatch:
    def __init__(self) -> None:
        self._started = self._last = time.perf_counter()
        self._stages: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        start, self._last = self._last, time.perf_counter()
        self._stages[stage] = 1000 * (self._last - start)
        metrics.STAGE_SECONDS.labels(stage).observe(self._last - start)

    def timing(self) -> dict[str, float]:
        seconds = time.perf_counter() - self._started
        metrics.STAGE_SECONDS.labels("total").observe(seconds)
        return {"total": 1000 * seconds, **self._stages}


async def identify(
    session: Session, request: Identify
) -> AsyncGenerator[Round | Identification, None]:
    """The rounds, if they are wanted, and then the identification."""
    watch = Stopwatch()
    scans, own = await _probe(session, request)
    positions = request.reach.positions
    analysis = await session.analyze(scans, ordering=request.ordering, positions=positions)
    search = _search(session, request, analysis, own)
    watch.lap("extract")

    told = dict.fromkeys(own)
    findings, shown, outcome = None, None, "abandoned"
    try:
        async with aclosing(_rounds(session, search)) as rounds:
            async for findings in rounds:
                if request.rounds and findings.rounds and findings.rounds[-1] is not shown:
                    step = Round(candidates=_visible(session, findings))
                    step.MergeFrom(shown := findings.rounds[-1])
                    told |= dict.fromkeys(each.subject for each in step.candidates)
                    yield step
        assert findings
        watch.lap("search")
        candidates = _visible(session, findings)
        await _describe(session, candidates, search.query, request.explain)
        told |= dict.fromkeys(each.subject for each in candidates)
        outcome = _word(findings.decision)
    finally:  # a caller who leaves after a round has been told of its candidates all the same
        if findings:
            _audit(session, findings, outcome, own, told)

    _count(findings)
    notes = [*analysis.notes, *findings.notes]
    if findings.searched and not (findings.work.compared or findings.remaining):
        notes.append(NOTHING_COMPARED)
    yield Identification(
        findings.decision,
        findings,
        candidates,
        findings.work if session.sees_non_matches else None,
        analysis.summaries,
        tuple(notes),
        watch.timing(),
    )


async def verify(session: Session, request: Verify) -> Verification:
    watch = Stopwatch()
    fmr = arguments.rate("fmr", request.fmr, min(DEFAULT_FMR, session.policy.max_fmr))
    threshold = verify_threshold(fmr)
    known, subject = await session.find(request.subject)
    enrolled = _templates(subject)
    analysis = await session.analyze(request.scans)
    watch.lap("extract")
    comparison = Comparison(probe=templates_of(analysis.prints), enrolled=enrolled)
    positions = request.positions or Positions.PREFER_OWN
    [compared] = await session.slices.compare([comparison], positions, request.explain)
    watch.lap("search")

    notes, matched = list(analysis.notes), compared.score >= threshold
    decision = search_pb2.DECISION_MATCH if matched else search_pb2.DECISION_NO_MATCH
    if matched:
        notes += compared.fused.notes
    if not compared.prints:
        decision = search_pb2.DECISION_INCONCLUSIVE
        notes.append(NOTHING_COMPARED)
    candidate = Candidate(subject=known.name)
    if visible := matched or session.sees_non_matches:
        candidate = Candidate(subject=subject.name, score=compared.score, metadata=subject.metadata)
        candidate.prints.extend(compared.prints if request.explain else ())
        if known.name != subject.name:
            notes.append(f"{known.name} was merged into {subject.name}")
    else:
        notes.append(SCORE_WITHHELD)
    session.audit(
        "verify",
        known.name,
        _word(decision),
        score=compared.score,
        threshold=threshold,
        model=session.model,
        disclosed=(subject.name,) if visible else (),
    )
    found = analysis.summaries, tuple(notes), watch.timing()
    return Verification(decision, candidate, threshold, *found)


def _visible(session: Session, findings: Findings) -> list[Candidate]:
    hits = findings.hits if session.sees_non_matches else findings.matches
    return [Candidate(subject=hit.subject, score=hit.score) for hit in hits[: findings.top]]


async def _probe(session: Session, request: Identify) -> tuple[Sequence[Scan], list[str]]:
    """The scans, and the subject whose prints they are, if any."""
    if not request.subject:
        return request.scans, []
    if request.scans:
        raise BadInput("a probe is either scans or an enrolled subject, not both")
    _, subject = await session.find(request.subject)
    return list(map(Scan, _templates(subject))), [subject.name]


def _templates(subject: Subject) -> list[bytes]:
    if not subject.prints:
        raise BadInput(f"subject {subject.name!r} was registered without fingers")
    return templates_of(subject.prints)


def _search(session: Session, request: Identify, analysis: Analysis, own: list[str]) -> Search:
    fpir = arguments.rate("fpir", request.fpir, min(DEFAULT_FPIR, session.policy.max_fpir))
    if request.within is not None:
        if len(request.within) > MAX_WITHIN:
            raise LimitExceeded(f"a search can be limited to at most {MAX_WITHIN:,} subjects")
        if not request.within:
            raise BadInput("the list of subjects to search within is empty")
    query = replace(
        arguments.query(request.reach),
        templates=templates_of(analysis.prints),
        plan=analysis.plan,
        top=arguments.top(request.top),
        since=request.since,
        within=set(map(arguments.sought, request.within or ())),
        excluded=own,
        exhaustive=request.stop is not Stop.FIRST_MATCH,
    )
    return Search(
        session.gallery,
        session.slices,
        query,
        threshold=lambda subjects: identify_threshold(fpir, len(query.within) or subjects),
        labels=analysis.rounds,
        stop=_stop_rule(request, session.sees_non_matches),
        allow_partial=request.allow_partial,
    )


def _stop_rule(request: Identify, sees_non_matches: bool) -> Callable[[Findings], bool]:
    match request.stop:
        case Stop.EXHAUSTIVE:
            return lambda _: False
        case Stop.FIRST_BIN:
            return lambda findings: bool(findings.rounds)
        case Stop.SCORE:
            if not (score := request.stop_score) >= 0:
                raise BadInput(f"the score to stop at cannot be {score:g}")
            if sees_non_matches:
                return lambda findings: bool(findings.hits) and findings.best >= score
            # Where a search stopped would otherwise tell whether a non-match had that score.
            return lambda findings: findings.best >= max(score, findings.threshold)
    return lambda findings: findings.settled


async def _rounds(session: Session, search: Search) -> AsyncGenerator[Findings, None]:
    """Shards know subjects only by their own names, so if they miss one, look the names up."""
    names = search.query.within
    async with aclosing(search.rounds(session.state.head)) as rounds:
        first = await anext(rounds)
        subjects = set(names)
        if first.searched + first.remaining < len(names):
            subjects = await _subjects(session, names)
        if subjects == set(names):
            yield first
            async for findings in rounds:
                yield findings
            return
    search = replace(search, query=replace(search.query, within=subjects))
    async with aclosing(search.rounds()) as rounds:
        async for findings in rounds:
            yield findings


async def _subjects(session: Session, typed: Collection[str]) -> set[str]:
    """A mistyped name must not pass for a person who was searched and did not match."""
    meanings = await asyncio.to_thread(session.gallery.resolve, typed)
    if unknown := sorted(name for name, found in meanings.items() if not found):
        more = f" (nor are {len(unknown) - 1} more)" if unknown[1:] else ""
        raise NotFound(f"subject {unknown[0]!r} is not enrolled{more}")
    return {only_meaning(name, found).subject for name, found in meanings.items()}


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


def _audit(
    session: Session, findings: Findings, outcome: str, own: list[str], told: Collection[str]
) -> None:
    session.audit(
        "identify",
        next((match.subject for match in findings.matches), ""),
        outcome + "".join(f", with the prints of {name}" for name in own),
        score=findings.best if findings.hits else None,
        threshold=findings.threshold,
        model=session.model,
        disclosed=tuple(told),
    )


def _count(findings: Findings) -> None:
    metrics.DECISIONS.labels(_word(findings.decision)).inc()
    metrics.PENETRATION.observe(findings.penetration)
    metrics.BINS_EXPLORED.observe(len(findings.rounds))


def _word(decision: int) -> str:
    return Decision.Name(decision).removeprefix("DECISION_").lower()
