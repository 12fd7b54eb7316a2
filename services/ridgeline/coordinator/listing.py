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
from ridgeline.store.case import pair_names
from ridgeline.store.chain import Entry, Verification
from ridgeline_client.errors import BadInput
from ridgeline_client.results import Pair

T = TypeVar("T")

PAGE_BYTES = 16 << 20  # of templates and metadata, at which a page of subjects ends early
MAX_DISCLOSED = 50_000  # names on a page of the audit trail, so that it fits in a message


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
    read = session.gallery.bounded_page
    found, more = await asyncio.to_thread(read, request.page, size, False, part, PAGE_BYTES)
    session.audit("list", disclosed=_names(found))
    return Page(found, found[-1].name if more else "")


async def reviews(session: Session, request: requests.Page) -> Page[Pair]:
    size, cases = arguments.page_size(request.limit), session.gallery.cases
    first, _, second = request.page.partition("\n")
    found = await asyncio.to_thread(cases.unsettled_pairs, (first, second), size + 1)
    listed = found[:size]
    holders = await asyncio.to_thread(
        cases.holders, [n for r in listed for n in (r.first, r.second)]
    )
    pairs = {}
    for row in listed:
        names = pair_names(holders[row.first], holders[row.second])
        pairs[names] = Pair(*names, row.score, case=row.case_number)
    session.audit("list reviews", disclosed=tuple(sorted(set(holders.values()))))
    last = f"{listed[-1].first}\n{listed[-1].second}" if found[size:] else ""
    return Page(list(pairs.values()), last)


def audit_entries(store: Store, call: Call, request: requests.AuditPage) -> Page[Entry]:
    """This blocks."""
    size, after = arguments.page_size(request.limit), arguments.numbered_page(request.page)
    if not math.isfinite(request.since):
        raise BadInput("since must be a time")
    store.audit.flush()
    equal = {"gallery": call.caller.gallery or request.gallery, "actor": request.actor}
    entries: list[Entry] = []
    disclosed, next_page = 0, ""
    for entry in store.audit.entries(request.since, after, request.subject, **equal):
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
