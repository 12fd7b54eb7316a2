"""Enrolment in two steps, so that one batch is analysed while another is written."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from ridgeline.coordinator import admission, arguments
from ridgeline.coordinator.admission import Receipt
from ridgeline.coordinator.amendments import ATTEMPTS, rewritten
from ridgeline.coordinator.analysis import Analysis, analyze, templates_of
from ridgeline.coordinator.checking import CheckedWrite
from ridgeline.coordinator.consistency import same_person
from ridgeline.coordinator.requests import Enroll, Enrollment, IfExists
from ridgeline.coordinator.session import Session, only_meaning, own_name
from ridgeline.store import Part, Put, Stale, StoredGallery, Subject
from ridgeline.store.merging import with_prints
from ridgeline_client.errors import (
    AlreadyExists,
    BadInput,
    DataDamaged,
    Duplicate,
    NotFound,
    RidgelineError,
)

Outcome = Receipt | RidgelineError


@dataclass(slots=True)
class Entry:
    """One person on the way from a request to the database."""

    request: Enrollment
    must_exist: bool
    name: str = ""  # as a new subject would have it
    metadata: dict[str, str] | None = None
    check: CheckedWrite | None = None
    analysis: Analysis = Analysis()  # noqa: RUF009
    outcome: Outcome | None = None

    @property
    def typed(self) -> str:
        """The name to look up."""
        given = self.request.subject
        return given if given == self.name else arguments.sought(given)

    @property
    def replaces(self) -> bool:
        return self.must_exist or self.request.if_exists is IfExists.REPLACE

    @property
    def holds(self) -> bool:
        return self.check is not None and self.check.holds


async def read(session: Session, request: Enroll, must_exist: bool = False) -> list[Entry]:
    arguments.batch(len(request.enrollments))
    entries = [_entry(session, each, must_exist) for each in request.enrollments]
    sound = [entry for entry in entries if not entry.outcome]
    people = [entry.request.scans for entry in sound]
    analyses = await analyze(session.classifier, people, session.policy.keep_images)
    for entry, analysis in zip(sound, analyses, strict=True):
        if isinstance(analysis, RidgelineError):
            entry.outcome = analysis
        else:
            entry.analysis = analysis
    return entries


async def write(session: Session, entries: Sequence[Entry]) -> list[Outcome]:
    """Write in order: checked entries one by one, and each run of the others as one revision."""
    sound = [entry for entry in entries if not entry.outcome]
    for _, run in groupby(sound, key=lambda entry: entry.check):
        left, fruitless = list(run), 0
        while left and fruitless < ATTEMPTS:
            await _attempt(session, left)
            stale = [entry for entry in left if isinstance(entry.outcome, Stale)]
            left, fruitless = stale, fruitless + (len(stale) == len(left))
    return [entry.outcome for entry in entries if entry.outcome]


def _entry(session: Session, request: Enrollment, must_exist: bool) -> Entry:
    entry = Entry(request, must_exist)
    try:
        entry.name = arguments.subject(request.subject)
        entry.metadata = arguments.metadata(request.metadata) if request.metadata else None
        arguments.token(request.token)
        if not request.no_fingers:
            arguments.scans(request.scans)
        elif request.scans:
            raise BadInput("a person registered as having no fingers cannot have prints")
        entry.check = admission.check_for(session, request.check)
    except BadInput as error:
        entry.outcome = error
    return entry


async def _attempt(session: Session, entries: Sequence[Entry]) -> None:
    """Write one checked entry, or any number of others."""
    wanted = [
        entry.typed
        for entry in entries
        if entry.replaces or entry.holds or entry.request.if_exists is IfExists.RESUME
    ]
    enrolled = await asyncio.to_thread(_Enrolled, session.gallery, wanted) if wanted else None
    writes: list[tuple[Entry, Put, Subject | None]] = []
    for entry in entries:
        try:
            old = enrolled.find(entry) if enrolled else None
            if old and _is_repeat(entry, old):
                entry.outcome = await _unchanged(session, entry, old)
                continue
            admission.require_quality(session, entry.analysis, entry.check)
            if old and old.held and entry.holds and not entry.replaces:
                writes.append((entry, await _further_attempt(session, entry, old.name), old))
            else:
                writes.append((entry, _put(entry, old), old))
        except (AlreadyExists, BadInput, DataDamaged, NotFound) as refusal:
            entry.outcome = refusal
    if writes:
        for (entry, put, _), outcome in zip(writes, await _commit(session, writes), strict=True):
            if isinstance(outcome, RidgelineError):
                entry.outcome = outcome
            else:
                entry.outcome = await admission.receipt(
                    session, put.subject, outcome, entry.analysis, entry.check
                )


async def _commit(
    session: Session, writes: Sequence[tuple[Entry, Put, Subject | None]]
) -> list[int | RidgelineError]:
    entry, put, old = writes[0]
    if not entry.check:
        async with session.turn:
            puts = [put for _, put, _ in writes]
            return await asyncio.to_thread(session.gallery.write, puts, session.actor)
    try:
        own = old.prints if old and entry.replaces else ()
        return [await entry.check.commit(put, entry.analysis, own)]
    except (BadInput, DataDamaged, Duplicate) as refusal:
        return [refusal]


class _Enrolled:
    """The subjects that already have some of a batch's names."""

    def __init__(self, gallery: StoredGallery, typed: Sequence[str]) -> None:
        self._meanings = gallery.resolve(typed)
        found = {known.subject for each in self._meanings.values() for known in each}
        self._subjects = gallery.get(found) if found else {}

    def find(self, entry: Entry) -> Subject | None:
        """The subject to replace, or whose prints an earlier run may have enrolled."""
        if not (meanings := self._meanings.get(entry.typed)):
            return None
        known = only_meaning(entry.typed, meanings)
        return self._subjects.get(own_name(known) if entry.replaces else known.subject)


def _is_repeat(entry: Entry, old: Subject) -> bool:
    """Whether an earlier run already wrote the entry, even if it was merged since."""
    if entry.replaces or Part.PRINTS in old.damaged:
        return False
    given = set(templates_of(entry.analysis.prints))
    if old.held and entry.holds:  # it may have the prints of further attempts too
        return given <= set(templates_of(old.prints))
    origin = entry.name if entry.name in old.merged else ""
    own = [each for each in old.prints if each.origin == origin]
    return entry.request.if_exists is IfExists.RESUME and given == set(templates_of(own))


async def _unchanged(session: Session, entry: Entry, old: Subject) -> Receipt:
    name = entry.name if entry.name in old.merged else old.name
    receipt = await admission.receipt(session, old, old.revision, entry.analysis, None)
    return replace(receipt, subject=name, unchanged=True)


async def _further_attempt(session: Session, entry: Entry, name: str) -> Put:
    """A held subject who comes again under the same name gains the new prints."""
    old, new = await session.to_change(name), entry.analysis.prints
    if not await same_person(session.slices, new, old.prints):
        raise AlreadyExists(f"subject {name!r} is held for a decision, and has other prints")
    metadata = arguments.metadata_of_subject({**(entry.metadata or {}), **old.metadata})
    subject = with_prints(replace(old, metadata=metadata), [*old.prints, *new])
    return rewritten(subject, token=entry.request.token, captured=True, detail="a further attempt")


def _put(entry: Entry, old: Subject | None) -> Put:
    """A replacement keeps the aliases, and is made only if the subject is still as it was read."""
    bin, prints = entry.analysis.bin, entry.analysis.prints
    exists = (entry.must_exist or None) if entry.replaces else False
    if old and entry.replaces:
        subject = Subject(old.name, bin, prints, entry.metadata or old.metadata, old.merged)
        subject = replace(subject, held=old.held)
        # A damaged row's own revision may be unreadable.
        action, expect = "replace", old.revision or None
    else:
        subject = Subject(entry.name, bin, prints, entry.metadata or {})
        action, expect = "enrol", 0
    detail = "no fingers" if entry.request.no_fingers else ""
    token = entry.request.token
    audited: dict[str, Any] = {"action": action, "detail": detail, "evidence": admission.UNCHECKED}
    return Put(subject, exists, expect, token, captured=expect != 0, **audited)
