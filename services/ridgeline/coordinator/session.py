"""What one call works with: its gallery, its caller, and the other services."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ridgeline.coordinator import arguments
from ridgeline.coordinator.peers import ClassifierPeer
from ridgeline.coordinator.slices import Slices
from ridgeline.runtime import calls
from ridgeline.store import Actor, Head, Policy, Store, StoredGallery, Subject
from ridgeline_client.errors import NotFound, Unavailable
from ridgeline_client.status import from_message
from ridgeline_client.v1.classifier_pb2 import Analysis, AnalyzeRequest, Capture
from ridgeline_client.v1.types_pb2 import Scan


@dataclass(frozen=True)
class Session:
    store: Store
    gallery: StoredGallery
    classifier: ClassifierPeer
    slices: Slices
    turn: asyncio.Lock  # among this coordinator's writes to the gallery

    @property
    def actor(self) -> Actor:
        call = calls.current()
        return Actor(call.caller, call.request_id)

    def audit(self, action: str, subject: str = "", detail: str = "") -> None:
        self.store.audit.note(self.actor, action, self.gallery.name, subject, detail)

    async def head(self) -> Head:
        return await asyncio.to_thread(self.gallery.head)

    async def policy(self) -> Policy:
        return (await asyncio.to_thread(self.gallery.state)).policy

    async def subject(self, name: str, images: bool = False) -> Subject:
        found = await asyncio.to_thread(self.gallery.get, [arguments.subject(name)], images)
        if name not in found:
            raise NotFound(f"subject {name!r} is not enrolled")
        return found[name]

    async def analyze_all(
        self, people: Sequence[Sequence[Scan]], **options: Any
    ) -> Sequence[Analysis]:
        request = AnalyzeRequest(captures=[Capture(scans=scans) for scans in people], **options)
        with suppress(Unavailable):  # if a classifier has just been lost, another takes the call
            return (await self.classifier.Analyze(request)).analyses
        return (await self.classifier.Analyze(request)).analyses

    async def analyze(self, scans: Sequence[Scan], **options: Any) -> Analysis:
        [analysis] = await self.analyze_all([arguments.scans(scans)], **options)
        if analysis.HasField("error"):
            raise from_message(analysis.error)
        return analysis
