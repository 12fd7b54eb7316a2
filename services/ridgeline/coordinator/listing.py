"""Reading subjects, the pairs under review and the audit trail."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ridgeline.coordinator import arguments, requests
from ridgeline.coordinator.session import Session
from ridgeline.runtime.calls import Call
from ridgeline.store import Store, Subject
from ridgeline.store.chain import Entry, Verification
from ridgeline_client.errors import BadInput

T = TypeVar("T")

MAX_DISCLOSED = 50_000  # names on a page of the audit trail, so that it fits in a message
MAX_ID_DIGITS = 18


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_page: str


async def get(session: Session, request: requests.OneSubject, biometrics: bool) -> Subject:
    _, subject = await session.find(request.subject, images=biometrics)
    action = "get biometrics" if biometrics else "get"
    session.audit(action, subject.name, disclosed=_names([subject]))
    return subject


async def subjects(session: Session, request: requests.SubjectPage) -> Page[Subject]:
    size = arguments.page_size(request.limit)
    part = arguments.subject(request.containing) if request.containing.strip() else ""
    found = await asyncio.to_thread(session.gallery.page, request.page, size + 1, containing=part)
    session.audit("list", disclosed=_names(found[:size]))
    return Page(found[:size], found[size - 1].name if found[size:] else "")


async def reviews(session: Session, request: requests.Page) -> Page[tuple[str, str, float]]:
    size = arguments.page_size(request.limit)
    first, _, second = request.page.partition("\n")
    found = await asyncio.to_thread(session.gallery.reviews, (first, second), size + 1)
    names = {name for one, other, _ in found[:size] for name in (one, other)}
    session.audit("list reviews", disclosed=tuple(sorted(names)))
    return Page(found[:size], "\n".join(found[size - 1][:2]) if found[size:] else "")


def audit_entries(store: Store, call: Call, request: requests.AuditPage) -> Page[Entry]:
    """This blocks."""
    size, after = arguments.page_size(request.limit), request.page or "0"
    if not (after.isascii() and after.isdecimal() and len(after) <= MAX_ID_DIGITS):
        raise BadInput("the page is not one that an earlier reply gave")
    if not math.isfinite(request.since):
        raise BadInput("since must be a time")
    store.audit.flush()
    equal = {"gallery": call.caller.gallery or request.gallery, "actor": request.actor}
    entries: list[Entry] = []
    disclosed, next_page = 0, ""
    for entry in store.audit.entries(request.since, int(after), request.subject, **equal):
        if len(entries) == size or disclosed > MAX_DISCLOSED:
            next_page = str(entries[-1]["id"])
            break
        entries.append(entry)
        disclosed += len(entry["disclosed"])
    return Page(entries, next_page)


def verify_audit(store: Store, request: requests.VerifyAudit) -> Verification:
    """This blocks."""
    store.audit.flush()
    return store.audit.verify(request.anchor)


def _names(found: Iterable[Subject]) -> tuple[str, ...]:
    return tuple(name for subject in found for name in (subject.name, *subject.merged))
