"""Identification and verification: from a probe to a decision, and what the caller is told."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from ridgeline.coordinator import arguments
from ridgeline.coordinator.analysis import Analysis, Summary, shortfall, templates_of
from ridgeline.coordinator.findings import Decision, Findings
from ridgeline.coordinator.query import Query
from ridgeline.coordinator.requests import Identify, Scan, Stop, Verify
from ridgeline.coordinator.search import ONE_ROUND, Search
from ridgeline.coordinator.session import Session, only_meaning
from ridgeline.coordinator.slices import Compared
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
from ridgeline_client.results import Candidate, PrintScore, Round

NOTHING_COMPARED = "no enrolled print has the position of any of these, so none was compared"
HELD = "the subject is held for a decision, and cannot be verified until then"
NO_METADATA = "the metadata of {} is damaged; `ridgeline check` says what to do"
SCORE_WITHHELD = "the score of a non-match is given only to a key with the scope 'review'"


@dataclass(frozen=True)
class Identification:
    """It holds only what this caller may know."""

    decision: Decision
    candidates: Sequence[Candidate]
    threshold: float
    penetration: float
    rounds: Sequence[Round]
    revision: int
    missing_slices: Sequence[int]
    work: Work | None  # it follows the scores of non-matches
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
    # The round in which a named subject is searched would tell the classes of their fingers.
    ordering = request.ordering if session.sees_non_matches or not request.within else None
    analysis = await session.analyze(scans, ordering=ordering, positions=request.reach.positions)
    search = _search(session, request, analysis, own)
    watch.lap("extract")

    told = dict.fromkeys(own)
    findings, shown, outcome = None, None, "abandoned"
    try:
        async with aclosing(_rounds(session, search)) as rounds:
            async for findings in rounds:
                if request.rounds and findings.rounds and findings.rounds[-1] is not shown:
                    shown, visible = findings.rounds[-1], _visible(session, findings)
                    told |= dict.fromkeys(visible)
                    best = tuple(Candidate(name, score, {}, ()) for name, score in visible.items())
                    yield replace(shown, candidates=best)
        assert findings
        if not findings.matches:
            findings.shortfall = shortfall(analysis.prints, analysis.summaries, findings.threshold)
        watch.lap("search")
        visible = _visible(session, findings)
        candidates, unread = await _candidates(session, visible, search.query, request.explain)
        told |= dict.fromkeys(visible)
        outcome = findings.decision
    finally:  # a caller who leaves after a round has been told of its candidates all the same
        if findings:
            _audit(session, findings, outcome, own, told)

    _count(findings)
    notes = [*analysis.notes, *findings.notes, *map(NO_METADATA.format, unread)]
    if findings.searched and not (findings.work.compared or findings.remaining):
        notes.append(NOTHING_COMPARED)
    yield Identification(
        findings.decision,
        candidates,
        findings.threshold,
        findings.penetration,
        findings.rounds,
        findings.revision,
        sorted(findings.missing),
        findings.work if session.sees_non_matches else None,
        analysis.summaries,
        tuple(notes),
        watch.timing(),
    )


async def verify(session: Session, request: Verify) -> Verification:
    watch = Stopwatch()
    fmr = arguments.rate("fmr", request.fmr, min(DEFAULT_FMR, session.policy.max_fmr))
    threshold = verify_threshold(fmr)
    known, subject = await session.find(request.subject, prints_only=True)
    enrolled = [] if subject.held else _templates(subject)
    analysis = await session.analyze(request.scans)
    watch.lap("extract")
    pair = templates_of(analysis.prints), enrolled
    positions = request.positions or Positions.PREFER_OWN
    [compared] = await session.slices.compare([pair], positions, request.explain)
    watch.lap("search")

    notes, matched = list(analysis.notes), compared.score >= threshold
    decision = Decision.MATCH if matched else Decision.NO_MATCH
    if matched:
        notes += compared.fused.notes
    elif doubt := _doubt(analysis, subject, compared, threshold):
        decision = Decision.INCONCLUSIVE
        notes.append(doubt)
    candidate = Candidate(known.name, 0.0, {}, ())
    if visible := matched or session.sees_non_matches:
        evidence = compared.prints if request.explain else ()
        candidate = Candidate(subject.name, compared.score, dict(subject.metadata), evidence)
        if subject.damaged:
            notes.append(NO_METADATA.format(subject.name))
        if known.name != subject.name:
            notes.append(f"{known.name} was merged into {subject.name}")
    else:
        notes.append(SCORE_WITHHELD)
    session.audit(
        "verify",
        known.name,
        decision,
        score=compared.score,
        threshold=threshold,
        model=session.model,
        disclosed=(subject.name,) if visible else (),
    )
    found = analysis.summaries, tuple(notes), watch.timing()
    return Verification(decision, candidate, threshold, *found)


def _doubt(analysis: Analysis, subject: Subject, compared: Compared, threshold: float) -> str:
    """Why a non-match with this subject would prove nothing, if it would."""
    if subject.held:
        return HELD
    if not compared.prints:
        return NOTHING_COMPARED
    if why := shortfall(analysis.prints, analysis.summaries, threshold):
        return f"the probe is {why}"
    if why := shortfall(subject.prints, (), threshold):
        return f"the enrolled prints are {why}"
    return ""


def _visible(session: Session, findings: Findings) -> dict[str, float]:
    """The subjects whom the caller may be told of, best first, with their scores."""
    hits = findings.hits if session.sees_non_matches else findings.matches
    return {hit.subject: hit.score for hit in hits[: findings.top]}


async def _probe(session: Session, request: Identify) -> tuple[Sequence[Scan], list[str]]:
    """The scans, and the subject whose prints they are, if any."""
    if not request.subject:
        return request.scans, []
    if request.scans:
        raise BadInput("a probe is either scans or an enrolled subject, not both")
    _, subject = await session.find(request.subject, prints_only=True)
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
        labels=analysis.rounds or ONE_ROUND,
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
        if first.subjects < len(names):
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


async def _candidates(
    session: Session, scores: Mapping[str, float], query: Query, explain: bool
) -> tuple[list[Candidate], list[str]]:
    """With the metadata and evidence of those still enrolled, and whose metadata is damaged."""
    if not scores:
        return [], []
    metadata = await asyncio.to_thread(session.gallery.metadata, scores)
    evidence: dict[str, tuple[PrintScore, ...]] = {}
    if explain:
        for subject in (await asyncio.to_thread(session.gallery.get, scores)).values():
            pair = query.templates, templates_of(subject.prints)
            [compared] = await session.slices.compare([pair], query.positions, explain=True)
            evidence[subject.name] = compared.prints
    candidates = [
        Candidate(name, score, metadata.get(name) or {}, evidence.get(name, ()))
        for name, score in scores.items()
    ]
    return candidates, [name for name, found in metadata.items() if found is None]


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
    metrics.DECISIONS.labels(findings.decision).inc()
    metrics.PENETRATION.observe(findings.penetration)
    metrics.BINS_EXPLORED.observe(len(findings.rounds))
