"""Changes to enrolled subjects. Each reads them, and writes only if they are still the same."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any

from ridgeline.coordinator import arguments
from ridgeline.coordinator.checking import CheckedWrite
from ridgeline.coordinator.records import bin_of, take_biometrics
from ridgeline.coordinator.session import Session
from ridgeline.store import Delete, Print, Put, Stale, Subject, Token
from ridgeline.store.merging import merged, separated
from ridgeline_client.errors import BadInput, Conflict, NotFound, RidgelineError
from ridgeline_client.v1.classifier_pb2 import Analysis
from ridgeline_client.v1.subjects_pb2 import MergeRequest, Receipt, UnmergeRequest, UpdateRequest

ATTEMPTS = 20  # to change a subject that others keep changing


async def update(session: Session, request: UpdateRequest) -> Receipt:
    check = CheckedWrite(session, request.check) if request.HasField("check") else None
    analysis = Analysis()
    if request.add:
        analysis = await session.analyze(request.add, images=(await session.policy()).keep_images)
    added = take_biometrics(analysis.prints)

    async def attempt() -> int:
        old = await session.subject(request.subject, images=True)
        if request.revision not in (0, old.revision):
            raise Conflict(f"subject {old.name!r} has changed since revision {request.revision}")
        put = _updated(old, added, request)
        if not check:
            return await commit(session, put)
        outcome = await check.commit(put, added)
        if isinstance(outcome, RidgelineError):
            raise outcome
        return outcome

    return Receipt(
        subject=request.subject,
        revision=await _once(session, arguments.token(request), attempt),
        prints=analysis.prints,
        notes=analysis.notes,
        review=check.review if check else (),
    )


async def merge(session: Session, request: MergeRequest) -> int:
    if request.subject == request.other:
        raise BadInput("a subject cannot be merged with itself")

    async def attempt() -> int:
        stays = await session.subject(request.subject, images=True)
        goes = await session.subject(request.other, images=True)
        both = merged(stays, goes)
        put = rewritten(both, both.prints, action="absorb", detail=goes.name)
        gone = Delete(goes.name, arguments.token(request), goes.revision, into=stays.name)
        return await commit(session, put, gone)

    return await _once(session, arguments.token(request), attempt)


async def unmerge(session: Session, request: UnmergeRequest) -> int:
    name = arguments.subject(request.other)

    async def attempt() -> int:
        both = await session.subject(request.subject, images=True)
        if name not in both.merged:
            raise NotFound(f"no subject {name!r} was merged into {both.name!r}")
        stays, returns = separated(both, name)
        return await commit(
            session,
            rewritten(stays, stays.prints, action="unmerge", detail=name),
            Put(
                returns,
                returning=True,
                token=arguments.token(request),
                action="unmerge",
                detail=f"from {both.name}",
            ),
        )

    return await _once(session, arguments.token(request), attempt)


def rewritten(subject: Subject, prints: Iterable[Print], **how: Any) -> Put:
    """The write that gives a subject these prints, unless it has changed since it was read."""
    prints = tuple(prints)
    arguments.prints_of_subject(len(prints))
    new = replace(subject, prints=prints, bin=bin_of(prints))
    return Put(new, exists=True, expect=subject.revision, **how)


async def commit(session: Session, *changes: Put | Delete) -> int:
    """Make all of the changes or none, and give their revision."""
    async with session.turn:
        write = session.gallery.write
        revision, *_ = await asyncio.to_thread(write, changes, session.actor, atomic=True)
    assert isinstance(revision, int)
    return revision


def _updated(old: Subject, added: Iterable[Print], request: UpdateRequest) -> Put:
    removed = set(request.remove)
    if any(index >= len(old.prints) for index in removed):
        raise BadInput(f"subject {old.name!r} has {len(old.prints)} prints, numbered from 0")
    prints = [*(each for index, each in enumerate(old.prints) if index not in removed), *added]
    if removed and not prints:
        raise BadInput(f"that would leave {old.name!r} with no print; delete the subject instead")
    metadata = {**old.metadata, **request.metadata}
    for key in (key for key, value in request.metadata.items() if not value):
        del metadata[key]
    return rewritten(
        replace(old, metadata=arguments.metadata(metadata)),
        prints,
        token=arguments.token(request),
        action="update",
        detail=f"from {len(old.prints)} prints to {len(prints)}, {len(removed)} removed",
    )


async def _once(
    session: Session, token: Token | None, attempt: Callable[[], Awaitable[int]]
) -> int:
    """The revision of the write with this token, which is attempted only if there is none."""
    for _ in range(ATTEMPTS):
        if applied := await asyncio.to_thread(session.gallery.applied, [token]):
            return applied.popitem()[1]
        try:
            return await attempt()
        except Stale:
            continue
    raise Conflict("other writes kept changing the subject first; try again")
