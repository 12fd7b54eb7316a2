"""What a gallery's policy asks of new prints, and the receipt for those that get in."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from ridgeline.coordinator.analysis import Analysis, Summary
from ridgeline.coordinator.checking import CheckedWrite
from ridgeline.coordinator.requests import Check
from ridgeline.coordinator.session import Session
from ridgeline.store import Evidence, Subject
from ridgeline.store.cases import Standing
from ridgeline_client.errors import UnusablePrint

UNCHECKED = Evidence(checked=False)
LISTED = "the prints resemble another subject's, so the pair is listed for review"


@dataclass(frozen=True, slots=True)
class Receipt:
    subject: str
    revision: int
    prints: tuple[Summary, ...]
    notes: tuple[str, ...]
    review: Mapping[str, float] = field(default_factory=dict)  # matches, with their scores
    unchanged: bool = False
    held: bool = False
    case: int = 0
    erased: bool = False


def check_for(session: Session, asked: Check | None) -> CheckedWrite | None:
    if asked or session.policy.checks_everyone:
        return CheckedWrite(session, asked or Check())
    return None


def require_quality(session: Session, analysis: Analysis, check: CheckedWrite | None) -> None:
    least = session.policy.min_quality
    if not least or (check and check.override):
        return
    for number, found in enumerate(analysis.summaries):
        if found.quality < least:
            where = f" (position {found.position})" if found.position else ""
            raise UnusablePrint(
                f"print {number}{where} has quality {found.quality}, and the gallery needs "
                f"{least}; capture it again, or override with a reason"
            )


async def receipt(
    session: Session,
    subject: Subject,
    revision: int,
    analysis: Analysis,
    check: CheckedWrite | None,
) -> Receipt:
    standing = Standing()
    if check or subject.held:
        standing = await asyncio.to_thread(session.gallery.cases.standing, subject.name)
    review, notes = check.review if check else {}, analysis.notes
    if review and not session.sees_non_matches:
        review, notes = {}, (*notes, LISTED)
    elif check:
        notes = (*notes, *check.notes)
    return Receipt(subject.name, revision, analysis.summaries, notes, review, False, *standing)
