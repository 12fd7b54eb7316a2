"""Enrolment in two steps, so that one batch is analysed while another is written."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ridgeline.coordinator import arguments
from ridgeline.coordinator.amendments import ATTEMPTS
from ridgeline.coordinator.checking import CheckedWrite
from ridgeline.coordinator.records import take_biometrics, templates_of
from ridgeline.coordinator.session import Session
from ridgeline.store import Print, Put, Stale, Subject
from ridgeline_client.errors import BadInput, Duplicate, LimitExceeded, RidgelineError
from ridgeline_client.limits import MAX_BATCH
from ridgeline_client.status import from_message
from ridgeline_client.v1.subjects_pb2 import (
    IF_EXISTS_REPLACE,
    IF_EXISTS_RESUME,
    Enrollment,
    Receipt,
)


@dataclass
class Entry:
    """One person on the way from a request to the database."""

    request: Enrollment
    exists: bool | None  # whether the subject must be enrolled already; None for either
    receipt: Receipt = field(default_factory=Receipt)
    error: RidgelineError | None = None
    check: CheckedWrite | None = None
    prints: tuple[Print, ...] = ()
    bin: int = 0


async def analyze(
    session: Session, requests: Sequence[Enrollment], replacing: bool = False
) -> list[Entry]:
    if len(requests) > MAX_BATCH:
        raise LimitExceeded(f"a batch holds at most {MAX_BATCH} enrolments, not {len(requests)}")
    images = (await session.policy()).keep_images
    entries = [_entry(session, request, replacing) for request in requests]
    sound = [entry for entry in entries if not entry.error]
    analyses = await session.analyze_all([e.request.scans for e in sound], images=images)
    for entry, analysis in zip(sound, analyses, strict=True):
        if analysis.HasField("error"):
            entry.error = from_message(analysis.error)
        entry.prints, entry.bin = take_biometrics(analysis.prints), analysis.bin
        entry.receipt = Receipt(
            subject=entry.request.subject, prints=analysis.prints, notes=analysis.notes
        )
    return entries


async def write(session: Session, entries: Sequence[Entry]) -> None:
    """Write in order: checked entries one by one, and each run of the others as one revision."""
    sound = [entry for entry in entries if not entry.error]
    for _, run in groupby(sound, key=lambda entry: entry.check):
        left = list(run)
        for _ in range(ATTEMPTS):
            await _attempt(session, left)
            if not (left := [entry for entry in left if isinstance(entry.error, Stale)]):
                break


def _entry(session: Session, request: Enrollment, replacing: bool) -> Entry:
    either = request.if_exists == IF_EXISTS_REPLACE
    entry = Entry(request, exists=True if replacing else None if either else False)
    try:
        arguments.subject(request.subject)
        arguments.token(request)
        arguments.metadata(request.metadata)
        arguments.choice(request, "if_exists")
        if not request.no_fingers:
            arguments.scans(request.scans)
        elif request.scans:
            raise BadInput("a person registered as having no fingers cannot have prints")
        if request.HasField("check"):
            entry.check = CheckedWrite(session, request.check)
    except BadInput as error:
        entry.error = error
    return entry


async def _attempt(session: Session, entries: Sequence[Entry]) -> None:
    """Write one checked entry, or any number of others."""
    wanted = [entry.request.subject for entry in entries if entry.exists is not False]
    wanted += [e.request.subject for e in entries if e.request.if_exists == IF_EXISTS_RESUME]
    enrolled = await asyncio.to_thread(session.gallery.get, wanted) if wanted else {}
    entries = [entry for entry in entries if not _resumed(entry, enrolled)]
    if not entries:
        return
    puts = [_put(entry, enrolled.get(entry.request.subject)) for entry in entries]
    if check := entries[0].check:
        try:
            outcomes = [await check.commit(puts[0], entries[0].prints)]
            entries[0].receipt.review.extend(check.review)
        except (BadInput, Duplicate) as refusal:
            outcomes = [refusal]
    else:
        async with session.turn:
            outcomes = await asyncio.to_thread(session.gallery.write, puts, session.actor)
    for entry, outcome in zip(entries, outcomes, strict=True):
        if isinstance(outcome, RidgelineError):
            entry.error = outcome
        else:
            entry.error, entry.receipt.revision = None, outcome


def _resumed(entry: Entry, enrolled: Mapping[str, Subject]) -> bool:
    """Complete the entry if an earlier run already wrote it."""
    old = enrolled.get(entry.request.subject)
    if old and entry.exists is False and entry.request.if_exists == IF_EXISTS_RESUME:
        entry.receipt.unchanged = set(templates_of(old.prints)) == set(templates_of(entry.prints))
        entry.receipt.revision = old.revision
    return entry.receipt.unchanged


def _put(entry: Entry, old: Subject | None) -> Put:
    request = entry.request
    metadata, expect = dict(request.metadata), None
    if entry.exists is False or not old:
        old = None
    elif not metadata:
        metadata, expect = dict(old.metadata), old.revision
    return Put(
        Subject(request.subject, entry.bin, entry.prints, metadata, old.merged if old else {}),
        entry.exists,
        expect,
        arguments.token(request),
        action="replace" if old else "enrol",
        detail="no fingers" if request.no_fingers else "",
    )
