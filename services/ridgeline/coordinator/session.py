"""What one authorised request works with: its gallery, its caller, and the other services."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ridgeline.coordinator import arguments
from ridgeline.coordinator.analysis import Analysis, analyze_one
from ridgeline.coordinator.authorization import sees_non_matches
from ridgeline.coordinator.peers import ClassifierPeer
from ridgeline.coordinator.requests import Scan
from ridgeline.coordinator.slices import Slices
from ridgeline.runtime.calls import Call
from ridgeline.store import (
    Actor,
    Evidence,
    GalleryState,
    Head,
    Known,
    Part,
    Policy,
    Store,
    StoredGallery,
    Subject,
)
from ridgeline_client.errors import BadInput, DataDamaged, NotFound


def actor_of(call: Call) -> Actor:
    return Actor(call.caller.name, call.request_id)


def only_meaning(typed: str, meanings: Sequence[Known]) -> Known:
    if not meanings:
        raise NotFound(f"subject {typed!r} is not enrolled")
    if meanings[1:]:
        spellings = " and ".join(ascii(each.name) for each in meanings)
        raise BadInput(f"{spellings} look alike; give one of them exactly as it is spelt")
    return meanings[0]


def own_name(known: Known) -> str:
    """A change that was meant for an alias must not fall on another subject unawares."""
    if known.name != known.subject:
        raise NotFound(f"subject {known.name!r} was merged into {known.subject!r}; give that name")
    return known.subject


def damage_of(subject: Subject) -> DataDamaged:
    return DataDamaged(
        f"the record of {subject.name!r} is damaged ({', '.join(subject.damaged)});"
        " `ridgeline check` says what to do"
    )


@dataclass(frozen=True)
class Session:
    call: Call
    store: Store
    gallery: StoredGallery
    state: GalleryState  # when the request came
    classifier: ClassifierPeer
    slices: Slices
    turn: asyncio.Lock  # among this coordinator's writes to the gallery

    @property
    def actor(self) -> Actor:
        return actor_of(self.call)

    @property
    def policy(self) -> Policy:
        return self.state.policy

    @property
    def sees_non_matches(self) -> bool:
        return sees_non_matches(self.call.caller)

    @property
    def model(self) -> str:
        return f"{self.slices.scoring:08x}"

    def audit(self, action: str, subject: str = "", detail: str = "", **evidence: Any) -> None:
        """The keywords are the fields of `Evidence`."""
        what = action, self.gallery.name, subject, detail, Evidence(**evidence)
        self.store.audit.note(self.actor, *what)

    async def head(self) -> Head:
        """The gallery now."""
        return await asyncio.to_thread(self.gallery.head)

    async def known(self, typed: str) -> Known:
        """The stored name that the caller means."""
        typed = arguments.sought(typed)
        return only_meaning(typed, (await asyncio.to_thread(self.gallery.resolve, [typed]))[typed])

    async def find(
        self, typed: str, images: bool = False, prints_only: bool = False
    ) -> tuple[Known, Subject]:
        """The subject that has this name or alias, in any spelling.

        It must be whole. With `prints_only`, its metadata may be damaged.
        """
        known = Known(typed := arguments.sought(typed), typed)
        if not (subject := await asyncio.to_thread(self.gallery.subject, typed, images)):
            known = await self.known(typed)
            subject = await asyncio.to_thread(self.gallery.subject, known.subject, images)
        if subject and subject.damaged:
            own_prints = known.name == subject.name and Part.PRINTS not in subject.damaged
            if not (prints_only and own_prints):
                raise damage_of(subject)
        # Only the subject's own record of its aliases is encrypted, and so beyond forging.
        if not subject or known.name not in (subject.name, *subject.merged):
            raise NotFound(f"subject {typed!r} is not enrolled")
        return known, subject

    async def to_change(self, typed: str) -> Subject:
        """The subject whose own name this is, with its images."""
        known, subject = await self.find(typed, images=True)
        own_name(known)
        return subject

    async def analyze(self, scans: Sequence[Scan], **options: Any) -> Analysis:
        return await analyze_one(self.classifier, scans, **options)
