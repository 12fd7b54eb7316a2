"""Changes to enrolled subjects. Each reads them, and writes only if they are still the same."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ridgeline.coordinator import admission, arguments
from ridgeline.coordinator.admission import Receipt
from ridgeline.coordinator.analysis import Analysis
from ridgeline.coordinator.requests import OneSubject, TwoSubjects, Update
from ridgeline.coordinator.session import Session, own_name
from ridgeline.names import normal
from ridgeline.store import Delete, Evidence, Print, Put, Ruling, Stale, Subject, Token
from ridgeline.store.merging import merged, separated, with_prints
from ridgeline_client.errors import BadInput, Conflict, NotFound, RidgelineError

ATTEMPTS = 20  # to change a subject that others keep changing


async def update(session: Session, request: Update) -> Receipt:
    check = admission.check_for(session, request.check)
    metadata, analysis = arguments.metadata(request.metadata), Analysis()
    subject = Subject(normal(arguments.sought(request.subject)), 0, ())
    if request.add:
        analysis = await session.analyze(request.add, images=session.policy.keep_images)

    async def attempt() -> int:
        nonlocal subject
        old = await session.to_change(request.subject)
        if request.revision not in (0, old.revision):
            raise Conflict(f"subject {old.name!r} has changed since revision {request.revision}")
        admission.require_quality(session, analysis, check)
        subject, put = old, _updated(old, analysis.prints, metadata, request)
        if not check:
            return await _commit(session, put)
        outcome = await check.commit(put, analysis, old.prints)
        if isinstance(outcome, RidgelineError):
            raise outcome
        return outcome

    revision = await _once(session, request.token, attempt)
    return await admission.receipt(session, subject, revision, analysis, check)


async def delete(session: Session, request: OneSubject) -> int:
    """Erase a subject with its aliases, or else what one alias brought to it."""

    async def attempt() -> int:
        known = await session.known(request.subject)
        if known.name == known.subject:  # unread, so that even a damaged one can go
            try:
                return await _commit(session, Delete(known.name, request.token))
            except NotFound:  # it may live on, if it was merged a moment ago
                raise Stale from None
        known, both = await session.find(known.name, images=True)
        if known.name == known.subject:
            raise Stale
        stays, _ = separated(both, known.name)
        how = {"action": "update", "detail": f"without {known.name}"}
        return await _commit(session, rewritten(stays, token=request.token, **how))

    return await _once(session, request.token, attempt)


async def merge(session: Session, request: TwoSubjects, ruling: Ruling | None = None) -> int:
    ruling, token = ruling or Ruling(arguments.reason(request.reason)), request.token

    async def attempt() -> int:
        stays, goes = [await session.to_change(each) for each in (request.subject, request.other)]
        if stays.name == goes.name:
            raise BadInput("a subject cannot be merged with itself")
        put = rewritten(merged(stays, goes), action="absorb", detail=goes.name)
        held = [name for each in (stays, goes) if each.held for name in (each.name, *each.merged)]
        gone = Delete(goes.name, token, goes.revision, into=stays.name, held=frozenset(held))
        return await _commit(session, put, gone, ruling=ruling)

    return await _once(session, token, attempt)


async def unmerge(session: Session, request: TwoSubjects, ruling: Ruling | None = None) -> int:
    ruling, token = ruling or Ruling(arguments.reason(request.reason)), request.token

    async def attempt() -> int:
        both = await session.to_change(request.subject)
        stays, returns = separated(both, _alias_of(both, arguments.sought(request.other)))
        how: dict[str, Any] = {"action": "unmerge", "detail": f"from {both.name}"}
        return await _commit(
            session,
            rewritten(stays, action="unmerge", detail=returns.name),
            Put(returns, token=token, returning=True, parted_from=both.name, **how),
            ruling=ruling,
        )

    return await _once(session, token, attempt)


async def mark_different(session: Session, request: TwoSubjects) -> None:
    ruling = Ruling(arguments.reason(request.reason))
    one, other = [own_name(await session.known(each)) for each in (request.subject, request.other)]
    await asyncio.to_thread(session.gallery.cases.mark_different, one, other, ruling, session.actor)


def rewritten(subject: Subject, **how: Any) -> Put:
    """The write that changes a subject, unless another has since it was read."""
    arguments.prints_of_subject(len(subject.prints))
    return Put(subject, exists=True, expect=subject.revision, **how)


async def _commit(session: Session, *changes: Put | Delete, **how: Any) -> int:
    """Make all of the changes or none, and give their revision."""
    async with session.turn:
        write = session.gallery.write
        revision, *_ = await asyncio.to_thread(write, changes, session.actor, atomic=True, **how)
    assert isinstance(revision, int)
    return revision


def _alias_of(subject: Subject, typed: str) -> str:
    alike = [name for name in subject.merged if normal(name) == normal(typed)]
    if not alike:
        raise NotFound(f"no subject {typed!r} was merged into {subject.name!r}")
    return typed if typed in alike else alike[0]


def _updated(
    old: Subject, added: Sequence[Print], changes: Mapping[str, str], request: Update
) -> Put:
    removed = request.remove
    if any(index >= len(old.prints) for index in removed):
        raise BadInput(f"subject {old.name!r} has {len(old.prints)} prints, numbered from 0")
    prints = [*(each for index, each in enumerate(old.prints) if index not in removed), *added]
    if removed and not prints:
        raise BadInput(f"that would leave {old.name!r} with no print; delete the subject instead")
    metadata = {key: value for key, value in old.metadata.items() if normal(key) not in changes}
    metadata |= {key: value for key, value in changes.items() if value}
    return rewritten(
        with_prints(replace(old, metadata=arguments.metadata_of_subject(metadata)), prints),
        token=request.token,
        captured=bool(added),
        action="update",
        detail=f"from {len(old.prints)} prints to {len(prints)}, {len(removed)} removed",
        evidence=admission.UNCHECKED if added else Evidence(),
    )


async def _once(
    session: Session, token: Token | None, attempt: Callable[[], Awaitable[int]]
) -> int:
    """The revision of the write with this token, which is attempted only if there is none."""
    arguments.token(token)
    for _ in range(ATTEMPTS):
        if token and (applied := await asyncio.to_thread(session.gallery.applied, [token])):
            return applied[token]
        try:
            return await attempt()
        except Stale:
            continue
    raise Conflict("other writes kept changing the subject first; try again")
