"""Deciding a case, and undoing that. The store refuses either if the case has changed meanwhile."""

import asyncio
from collections.abc import Mapping

from ridgeline.coordinator import amendments, arguments, requests
from ridgeline.coordinator.cases import Parties
from ridgeline.coordinator.requests import TwoSubjects
from ridgeline.coordinator.session import Session, own_name
from ridgeline.store import Ruling
from ridgeline.store.case import UNSETTLED, Case, Names, Verdict
from ridgeline_client.errors import BadInput, Conflict


async def decide(session: Session, request: requests.Decide) -> None:
    if not request.verdict:
        raise BadInput("give a verdict: same, different or capture_again")
    case, ruling = await _begin(session, request)
    if case.has_token(ruling.token):
        return
    holders = await asyncio.to_thread(session.gallery.cases.holders, case.names)
    subjects = [own_name(await session.known(each)) for each in request.subjects]
    decided = _pairs_to_decide(case, holders, subjects, request)
    if request.verdict is not Verdict.SAME:
        store = session.gallery.cases
        await asyncio.to_thread(store.decide, request.verdict, decided, ruling, session.actor)
        return
    if not subjects:
        concerned = sorted({holders[name] for names in decided for name in names})
        parties = await asyncio.to_thread(Parties.read, session.gallery, concerned, holders)
        subjects = parties.earliest_first(concerned)
    if len(subjects) != 2:
        raise BadInput(f"case {case.number} has several people; name the two who are the same")
    stays, goes = subjects
    await amendments.merge(session, TwoSubjects(request.gallery, stays, goes), ruling)


async def undo(session: Session, request: requests.Undo) -> None:
    case, ruling = await _begin(session, request)
    if case.has_token(ruling.token):
        return
    if not case.standing:
        raise Conflict(f"case {case.number} has no decision to undo")
    if merged := case.standing[-1].merged:
        stays = (await session.known(merged)).subject
        await amendments.unmerge(session, TwoSubjects(request.gallery, stays, merged), ruling)
    else:
        await asyncio.to_thread(session.gallery.cases.undo, ruling, session.actor)


async def _begin(session: Session, request: requests.Undo) -> tuple[Case, Ruling]:
    if not (reason := arguments.reason(request.reason)):
        raise BadInput("give a reason, which is kept with the case")
    token = arguments.token(request.token)
    case = await asyncio.to_thread(session.gallery.cases.get, arguments.case_number(request.id))
    ruling = Ruling(
        reason, case.number, case.version, f"{token.checksum} {token.text}" if token else ""
    )
    if request.version not in (0, case.version) and not case.has_token(ruling.token):
        raise Conflict(f"case {case.number} has changed since you read it; look at it again")
    return case, ruling


def _pairs_to_decide(
    case: Case, holders: Mapping[str, str], subjects: list[str], request: requests.Decide
) -> list[Names]:
    """One who has not seen that new prints were asked for must not overrule that."""
    if strangers := set(subjects).difference(holders.values()):
        raise BadInput(f"{min(strangers)!r} is not in case {case.number}")
    among = [
        names
        for names in case.pairs
        if not subjects or (holders[names[0]] in subjects and holders[names[1]] in subjects)
    ]
    if not among:
        raise BadInput(f"no two of these subjects are a pair of case {case.number}")
    waiting = UNSETTLED if request.version else (None,)
    if not (decided := [names for names in among if case.pairs[names].verdict in waiting]):
        raise Conflict(f"that has been decided in case {case.number}; undo the decision first")
    return decided
