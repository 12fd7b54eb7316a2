"""Adding another gallery's subjects. Nothing is overwritten, and nobody is added twice."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ridgeline.coordinator import admission, arguments
from ridgeline.coordinator.admission import Receipt
from ridgeline.coordinator.analysis import Analysis, summary_of, templates_of
from ridgeline.coordinator.checking import CheckedWrite
from ridgeline.coordinator.consistency import same_person
from ridgeline.coordinator.enrollment import Outcome
from ridgeline.coordinator.requests import Check, Import, Scan
from ridgeline.coordinator.session import Session
from ridgeline.names import normal
from ridgeline.store import Alias, Print, Put, Subject
from ridgeline.store.case import Origin
from ridgeline.store.merging import separated
from ridgeline.template import Template
from ridgeline_client.errors import AlreadyExists, BadInput, DataDamaged, NotFound, RidgelineError

PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
IMAGES_LEFT_OUT = "the images were left out, since this gallery keeps none"
LATEST_TIME = 1e11  # Unix time; a later one could not be shown as a date


async def add(session: Session, request: Import) -> list[Outcome]:
    arguments.batch(len(request.subjects))
    outcomes: list[Outcome] = []
    for subject in request.subjects:
        try:
            outcomes.append(await _add(session, _checked(subject), request))
        except (BadInput, AlreadyExists, DataDamaged) as refusal:
            outcomes.append(refusal)
    return outcomes


async def _add(session: Session, subject: Subject, request: Import) -> Outcome:
    erased = set() if request.revive else await _erased(session, subject)
    for alias in erased:
        if alias in subject.merged:
            subject, _ = separated(subject, alias)
    if present := await _present(session, subject):
        return present
    if subject.name in erased:
        return Receipt(subject.name, 0, (), (), unchanged=True, erased=True)
    analysis = await _classified(session, subject)
    check = CheckedWrite(session, Check(override=request.override, hold=True), Origin.IMPORT)
    admission.require_quality(session, analysis, check)
    new = replace(subject, prints=analysis.prints, bin=analysis.bin)
    outcome = await check.commit(Put(new, expect=0, action="import"), analysis, ())
    if isinstance(outcome, RidgelineError):  # another import of this file may have come first
        return await _present(session, subject) or outcome
    if any(each.image for each in subject.prints) and not session.policy.keep_images:
        analysis = replace(analysis, notes=(*analysis.notes, IMAGES_LEFT_OUT))
    return await admission.receipt(session, new, outcome, analysis, check)


async def _erased(session: Session, subject: Subject) -> set[str]:
    """Its names that this gallery has erased since they were registered, whatever the clocks."""
    times = {name: alias.enrolled_at for name, alias in subject.merged.items()}
    times[subject.name] = subject.enrolled_at
    return {
        erasure.subject
        for erasure in await asyncio.to_thread(session.gallery.erasures, list(times))
        if erasure.erased_at > times[erasure.subject]
        or erasure.enrolled_at == times[erasure.subject]
    }


async def _present(session: Session, subject: Subject) -> Receipt | None:
    """The receipt if the gallery has these prints under this name. Other prints are an error."""
    try:
        known, found = await session.find(subject.name)
    except NotFound:
        return None
    has_them = _minutiae(subject.prints) <= _minutiae(found.prints)
    own = found.merged.get(known.name, found)
    if not has_them or (not subject.prints and own.enrolled_at != subject.enrolled_at):
        whose = "which seem to be another person's"
        if await same_person(session.slices, subject.prints, found.prints):
            whose = "of the same person"
        raise AlreadyExists(
            f"the name {subject.name!r} is taken by other prints, {whose}; nothing was overwritten"
        )
    notes = []
    if not subject.metadata.items() <= own.metadata.items():
        notes.append(f"{subject.name} has other metadata here, which was kept")
    standing = await asyncio.to_thread(session.gallery.cases.standing, found.name)
    summaries = tuple(map(summary_of, subject.prints))
    return Receipt(known.name, found.revision, summaries, tuple(notes), {}, True, *standing)


async def _classified(session: Session, subject: Subject) -> Analysis:
    """The prints as this gallery's classifier would file them."""
    if not subject.prints:
        return Analysis()
    analysis = await session.analyze(list(map(Scan, templates_of(subject.prints))))
    renewed = zip(subject.prints, analysis.prints, strict=True)
    prints = tuple(replace(old, template=new.template) for old, new in renewed)
    return replace(analysis, prints=prints)


def _minutiae(prints: Iterable[Print]) -> set[bytes]:
    """They tell one capture from another, and stay the same when it is classified again."""
    return {Template.from_bytes(each.template).minutiae.tobytes() for each in prints}


def _checked(subject: Subject) -> Subject:
    """The subject as it would be stored, provided that a gallery could have held it."""
    arguments.prints_of_subject(max(len(subject.prints), len(subject.merged)))
    name = arguments.subject(subject.name)
    aliases = {
        arguments.subject(alias): Alias(
            arguments.metadata(old.metadata), _time(old.enrolled_at), normal(old.via)
        )
        for alias, old in subject.merged.items()
    }
    prints = tuple(replace(each, origin=normal(each.origin)) for each in subject.prints)
    origins = {each.origin for each in prints if each.origin}
    if name in aliases or not origins <= aliases.keys() or not _lead_to_subject(aliases):
        raise BadInput(f"the aliases of {name!r} contradict each other or its prints")
    for each in prints:
        Template.from_bytes(each.template)
        if each.image and not each.image.startswith(PNG_MAGIC):
            raise BadInput(f"an image of {name!r} is not a PNG")
    metadata = arguments.metadata(subject.metadata)
    return Subject(name, 0, prints, metadata, aliases, enrolled_at=_time(subject.enrolled_at))


def _lead_to_subject(aliases: Mapping[str, Alias]) -> bool:
    reached = {""}
    for _ in aliases:
        reached |= {name for name, alias in aliases.items() if alias.via in reached}
    return aliases.keys() <= reached


def _time(enrolled_at: float) -> float:
    if not 0 <= enrolled_at < LATEST_TIME:
        raise BadInput("a time of enrolment must be in seconds since 1970")
    return enrolled_at
