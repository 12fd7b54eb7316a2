"""The coordinator's calls. Each finds its gallery, and delegates."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any
from weakref import WeakValueDictionary

from ridgeline.coordinator import amendments, arguments, enrollment
from ridgeline.coordinator.dedupe import dedupe
from ridgeline.coordinator.identification import identify, verify
from ridgeline.coordinator.peers import ClassifierPeer
from ridgeline.coordinator.records import gallery_message, subject_message
from ridgeline.coordinator.reextraction import reextract
from ridgeline.coordinator.search import view_of
from ridgeline.coordinator.session import Session
from ridgeline.coordinator.slices import Slices
from ridgeline.patterns.bins import prints_by_class
from ridgeline.runtime import calls
from ridgeline.runtime.jobs import in_order
from ridgeline.runtime.keys import DEFAULT_GALLERY, Scope
from ridgeline.store import Delete, Store
from ridgeline_client.errors import BadInput, NotFound, RidgelineError
from ridgeline_client.status import to_message
from ridgeline_client.v1 import coordinator_pb2 as galleries
from ridgeline_client.v1 import search_pb2 as searches
from ridgeline_client.v1 import subjects_pb2 as subjects

# Every other call needs Scope.ADMIN.
SCOPES = {
    **dict.fromkeys(["Verify", "Identify", "IdentifyBatch", "Extract", "Status"], Scope.SEARCH),
    **dict.fromkeys(["Enroll", "EnrollStream", "Replace", "Update"], Scope.ENROL),
    **dict.fromkeys(["Get", "List", "Delete"], Scope.ENROL),
}
MESSAGES_AT_ONCE = 4  # of one stream
TIDY_SECONDS = 60

log = logging.getLogger(__name__)


class Coordinator:
    def __init__(self, store: Store, classifier: ClassifierPeer, slices: Slices) -> None:
        self._store, self._classifier, self._slices = store, classifier, slices
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def tidy(self) -> None:
        """Have the store erase what has expired, now and then, until cancelled."""
        while True:
            try:
                await asyncio.to_thread(self._store.tidy)
            except RidgelineError as error:
                log.warning("cannot tidy the database: %s", error)
            await asyncio.sleep(TIDY_SECONDS)

    async def Enroll(self, request: subjects.EnrollRequest, _: object) -> subjects.EnrollResponse:
        return subjects.EnrollResponse(receipt=await self._enroll(request, replacing=False))

    async def Replace(
        self, request: subjects.ReplaceRequest, _: object
    ) -> subjects.ReplaceResponse:
        return subjects.ReplaceResponse(receipt=await self._enroll(request, replacing=True))

    async def EnrollStream(
        self, requests: AsyncIterator[subjects.EnrollStreamRequest], _: object
    ) -> AsyncGenerator[subjects.EnrollStreamResponse, None]:
        async def analyze(request: Any) -> tuple[Session, list[enrollment.Entry]]:
            session = self._session(request)
            return session, await enrollment.analyze(session, request.enrollments)

        async with aclosing(in_order(requests, analyze, MESSAGES_AT_ONCE)) as batches:
            async for session, entries in batches:
                await enrollment.write(session, entries)
                yield subjects.EnrollStreamResponse(
                    outcomes=[
                        subjects.Outcome(error=to_message(entry.error))
                        if entry.error
                        else subjects.Outcome(receipt=entry.receipt)
                        for entry in entries
                    ]
                )

    async def Update(self, request: subjects.UpdateRequest, _: object) -> subjects.UpdateResponse:
        receipt = await amendments.update(self._session(request), request)
        return subjects.UpdateResponse(receipt=receipt)

    async def Get(self, request: subjects.GetRequest, _: object) -> subjects.GetResponse:
        return subjects.GetResponse(subject=await self._get(request, biometrics=False))

    async def GetBiometrics(
        self, request: subjects.GetBiometricsRequest, _: object
    ) -> subjects.GetBiometricsResponse:
        return subjects.GetBiometricsResponse(subject=await self._get(request, biometrics=True))

    async def List(self, request: subjects.ListRequest, _: object) -> subjects.ListResponse:
        session, size = self._session(request), arguments.page_size(request.limit)
        found = await asyncio.to_thread(session.gallery.page, request.page, size + 1)
        session.audit("list")
        return subjects.ListResponse(
            subjects=map(subject_message, found[:size]),
            next_page=found[size - 1].name if found[size:] else "",
        )

    async def Delete(self, request: subjects.DeleteRequest, _: object) -> subjects.DeleteResponse:
        change = Delete(arguments.subject(request.subject), arguments.token(request))
        revision = await amendments.commit(self._session(request), change)
        return subjects.DeleteResponse(revision=revision)

    async def Verify(self, request: searches.VerifyRequest, _: object) -> searches.VerifyResponse:
        return await verify(self._session(request), request)

    async def Identify(
        self, request: searches.IdentifyRequest, _: object
    ) -> AsyncGenerator[searches.IdentifyResponse, None]:
        progress = not request.decision_only
        steps = identify(self._session(request), request.probe, request.options, progress)
        async with aclosing(steps):
            async for step in steps:
                yield step

    async def IdentifyBatch(
        self, requests: AsyncIterator[searches.IdentifyBatchRequest], _: object
    ) -> AsyncGenerator[searches.IdentifyBatchResponse, None]:
        async def answer(request: searches.IdentifyBatchRequest) -> searches.IdentifyBatchResponse:
            steps = identify(self._session(request), request.probe, request.options, progress=False)
            try:
                [step] = [step async for step in steps]
            except (BadInput, NotFound) as error:
                return searches.IdentifyBatchResponse(error=to_message(error))
            return searches.IdentifyBatchResponse(identification=step.identification)

        async with aclosing(in_order(requests, answer, MESSAGES_AT_ONCE)) as answers:
            async for response in answers:
                yield response

    async def Extract(
        self, request: galleries.ExtractRequest, _: object
    ) -> galleries.ExtractResponse:
        analysis = await self._session(request).analyze(request.scans)
        return galleries.ExtractResponse(prints=analysis.prints, notes=analysis.notes)

    async def Status(self, request: galleries.StatusRequest, _: object) -> galleries.StatusResponse:
        session = self._session(request)
        state = await asyncio.to_thread(session.gallery.state)
        bins = await asyncio.to_thread(session.gallery.bins)
        view = view_of(session.gallery, state.head)
        return galleries.StatusResponse(
            gallery=gallery_message(state),
            classes=await asyncio.to_thread(prints_by_class, list(bins), list(bins.values())),
            bins=bins if request.bins else None,
            shards=() if request.skip_shards else await self._slices.describe(view),
        )

    async def Dedupe(
        self, request: searches.DedupeRequest, _: object
    ) -> AsyncGenerator[searches.DedupeResponse, None]:
        async with aclosing(dedupe(self._session(request), request)) as reports:
            async for report in reports:
                yield report

    async def ListReviews(
        self, request: subjects.ListReviewsRequest, _: object
    ) -> subjects.ListReviewsResponse:
        gallery, size = self._session(request).gallery, arguments.page_size(request.limit)
        first, _, second = request.page.partition("\n")
        found = await asyncio.to_thread(gallery.reviews, (first, second), size + 1)
        return subjects.ListReviewsResponse(
            pairs=[searches.Pair(first=a, second=b, score=score) for a, b, score in found[:size]],
            next_page="\n".join(found[size - 1][:2]) if found[size:] else "",
        )

    async def MarkDifferent(
        self, request: subjects.MarkDifferentRequest, _: object
    ) -> subjects.MarkDifferentResponse:
        session = self._session(request)
        one, other = map(arguments.subject, (request.subject, request.other))
        await asyncio.to_thread(session.gallery.set_different, one, other, session.actor)
        return subjects.MarkDifferentResponse()

    async def Merge(self, request: subjects.MergeRequest, _: object) -> subjects.MergeResponse:
        revision = await amendments.merge(self._session(request), request)
        return subjects.MergeResponse(revision=revision)

    async def Unmerge(
        self, request: subjects.UnmergeRequest, _: object
    ) -> subjects.UnmergeResponse:
        revision = await amendments.unmerge(self._session(request), request)
        return subjects.UnmergeResponse(revision=revision)

    async def Reextract(
        self, request: subjects.ReextractRequest, _: object
    ) -> AsyncGenerator[subjects.ReextractResponse, None]:
        async with aclosing(reextract(self._session(request))) as reports:
            async for report in reports:
                yield report

    async def CreateGallery(
        self, request: galleries.CreateGalleryRequest, _: object
    ) -> galleries.CreateGalleryResponse:
        create, actor = self._store.create_gallery, self._session(request).actor
        await asyncio.to_thread(create, request.gallery, actor, keep_images=request.keep_images)
        return galleries.CreateGalleryResponse()

    async def ListGalleries(
        self, request: galleries.ListGalleriesRequest, _: object
    ) -> galleries.ListGalleriesResponse:
        states, only = await asyncio.to_thread(self._store.states), calls.current().gallery
        return galleries.ListGalleriesResponse(
            galleries=[gallery_message(state) for state in states if only in (None, state.name)]
        )

    async def DeleteGallery(
        self, request: galleries.DeleteGalleryRequest, _: object
    ) -> galleries.DeleteGalleryResponse:
        if not request.gallery:
            raise BadInput("give the name of the gallery to delete")
        actor = self._session(request).actor
        await asyncio.to_thread(self._store.drop_gallery, request.gallery, actor)
        return galleries.DeleteGalleryResponse()

    def _session(self, request: Any) -> Session:
        name = request.gallery or DEFAULT_GALLERY
        turn = self._turns.setdefault(name, asyncio.Lock())
        return Session(self._store, self._store.gallery(name), self._classifier, self._slices, turn)

    async def _enroll(self, request: Any, replacing: bool) -> subjects.Receipt:
        session = self._session(request)
        [entry] = await enrollment.analyze(session, [request.enrollment], replacing)
        await enrollment.write(session, [entry])
        if entry.error:
            raise entry.error
        return entry.receipt

    async def _get(self, request: Any, biometrics: bool) -> subjects.Subject:
        session = self._session(request)
        subject = await session.subject(request.subject, images=biometrics)
        session.audit("get biometrics" if biometrics else "get", subject.name)
        return subject_message(subject, biometrics)
