"""The coordinator's calls. Each decodes its request, has it authorised, and delegates."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from weakref import WeakValueDictionary

from ridgeline.coordinator import (
    amendments,
    cases,
    damage,
    deciding,
    decoding,
    enrollment,
    importing,
    listing,
    replies,
)
from ridgeline.coordinator.analysis import analyze_one
from ridgeline.coordinator.authorization import authorize
from ridgeline.coordinator.dedupe import dedupe
from ridgeline.coordinator.identification import Identification, identify, verify
from ridgeline.coordinator.peers import ClassifierPeer
from ridgeline.coordinator.query import view_of
from ridgeline.coordinator.reextraction import count_outdated, reextract
from ridgeline.coordinator.requests import Request
from ridgeline.coordinator.session import Session, actor_of
from ridgeline.coordinator.slices import Slices
from ridgeline.patterns.bins import prints_by_class
from ridgeline.runtime import calls, metrics
from ridgeline.runtime.jobs import in_order, look_up
from ridgeline.runtime.keys import Scope
from ridgeline.store import Policy, Store
from ridgeline_client.errors import BadInput, DataDamaged, NotFound, RidgelineError
from ridgeline_client.limits import DEFAULT_GALLERY
from ridgeline_client.status import to_message
from ridgeline_client.v1 import audit_pb2 as audit
from ridgeline_client.v1 import cases_pb2 as queue
from ridgeline_client.v1 import coordinator_pb2 as galleries
from ridgeline_client.v1 import search_pb2 as searches
from ridgeline_client.v1 import subjects_pb2 as subjects

MESSAGES_AT_ONCE = 4  # of one stream
TIDY_SECONDS = 60

log = logging.getLogger(__name__)


class Coordinator:
    def __init__(
        self, store: Store, classifier: ClassifierPeer, slices: Slices, extractor: int
    ) -> None:
        """`extractor` is the version of the classifier's extraction network."""
        self._store, self._classifier, self._slices = store, classifier, slices
        self._extractor = extractor
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def tidy(self) -> None:
        """Have the store erase what has expired, now and then, until cancelled."""
        while True:
            try:
                await asyncio.to_thread(damage.measure, self._store)
                await asyncio.to_thread(self._store.tidy)
            except RidgelineError as error:
                log.warning("cannot tidy the database: %s", error)
            await asyncio.sleep(TIDY_SECONDS)

    async def Enroll(self, message: subjects.EnrollRequest, _: object) -> subjects.EnrollResponse:
        return subjects.EnrollResponse(receipt=await self._enroll("Enroll", message))

    async def Replace(
        self, message: subjects.ReplaceRequest, _: object
    ) -> subjects.ReplaceResponse:
        return subjects.ReplaceResponse(receipt=await self._enroll("Replace", message))

    async def EnrollStream(
        self, messages: AsyncIterator[subjects.EnrollStreamRequest], _: object
    ) -> AsyncGenerator[subjects.EnrollStreamResponse, None]:
        async def read(
            message: subjects.EnrollStreamRequest,
        ) -> tuple[Session, list[enrollment.Entry]]:
            request = decoding.enroll(message.gallery, message.enrollments)
            session = await self._session("EnrollStream", request)
            return session, await enrollment.read(session, request)

        async with aclosing(in_order(messages, read, MESSAGES_AT_ONCE)) as batches:
            async for session, entries in batches:
                outcomes = await enrollment.write(session, entries)
                yield replies.outcomes(outcomes, subjects.EnrollStreamResponse)

    async def Import(
        self, messages: AsyncIterator[subjects.ImportRequest], _: object
    ) -> AsyncGenerator[subjects.ImportResponse, None]:
        async for message in messages:
            request = decoding.import_subjects(message)
            outcomes = await importing.add(await self._session("Import", request), request)
            yield replies.outcomes(outcomes, subjects.ImportResponse)

    async def Update(self, message: subjects.UpdateRequest, _: object) -> subjects.UpdateResponse:
        request = decoding.update(message)
        receipt = await amendments.update(await self._session("Update", request), request)
        return subjects.UpdateResponse(receipt=replies.receipt(receipt))

    async def Get(self, message: subjects.GetRequest, _: object) -> subjects.GetResponse:
        request = decoding.one_subject(message)
        found = await listing.get(await self._session("Get", request), request, biometrics=False)
        return subjects.GetResponse(subject=replies.subject(found))

    async def GetBiometrics(
        self, message: subjects.GetBiometricsRequest, _: object
    ) -> subjects.GetBiometricsResponse:
        request = decoding.one_subject(message)
        session = await self._session("GetBiometrics", request)
        found = await listing.get(session, request, biometrics=True)
        return subjects.GetBiometricsResponse(subject=replies.subject_with_biometrics(found))

    async def List(self, message: subjects.ListRequest, _: object) -> subjects.ListResponse:
        request = decoding.subject_page(message)
        page = await listing.subjects(await self._session("List", request), request)
        found = map(replies.subject, page.items)
        return await asyncio.to_thread(
            subjects.ListResponse, subjects=found, next_page=page.next_page
        )

    async def Delete(self, message: subjects.DeleteRequest, _: object) -> subjects.DeleteResponse:
        request = decoding.one_subject(message)
        revision = await amendments.delete(await self._session("Delete", request), request)
        return subjects.DeleteResponse(revision=revision)

    async def Verify(self, message: searches.VerifyRequest, _: object) -> searches.VerifyResponse:
        request = decoding.verify(message)
        return replies.verification(await verify(await self._session("Verify", request), request))

    async def Identify(
        self, message: searches.IdentifyRequest, _: object
    ) -> AsyncGenerator[searches.IdentifyResponse, None]:
        request = decoding.identify(message, rounds=not message.decision_only)
        async with aclosing(identify(await self._session("Identify", request), request)) as steps:
            async for step in steps:
                if isinstance(step, Identification):
                    yield searches.IdentifyResponse(identification=replies.identification(step))
                else:
                    yield searches.IdentifyResponse(round=replies.explored(step))

    async def IdentifyBatch(
        self, messages: AsyncIterator[searches.IdentifyBatchRequest], _: object
    ) -> AsyncGenerator[searches.IdentifyBatchResponse, None]:
        async def answer(message: searches.IdentifyBatchRequest) -> searches.IdentifyBatchResponse:
            try:
                request = decoding.identify(message, rounds=False)
                session = await self._session("IdentifyBatch", request)
                [found] = [step async for step in identify(session, request)]
            except (BadInput, DataDamaged, NotFound) as error:
                return searches.IdentifyBatchResponse(error=to_message(error))
            assert isinstance(found, Identification)
            return searches.IdentifyBatchResponse(identification=replies.identification(found))

        async with aclosing(in_order(messages, answer, MESSAGES_AT_ONCE)) as answers:
            async for response in answers:
                yield response

    async def Extract(
        self, message: galleries.ExtractRequest, _: object
    ) -> galleries.ExtractResponse:
        request = decoding.extract(message)
        self._admit("Extract", request)
        analysis = await analyze_one(self._classifier, request.scans, images=request.images)
        return replies.extraction_with_biometrics(analysis)

    async def Status(self, message: galleries.StatusRequest, _: object) -> galleries.StatusResponse:
        request = decoding.status(message)
        session = await self._session("Status", request)
        bins = await asyncio.to_thread(session.gallery.bins)
        view = view_of(session.gallery, session.state.head)
        shards, set_aside = await self._slices.describe(view) if request.shards else ([], set())
        damaged = await asyncio.to_thread(damage.count, session, set_aside)
        metrics.DAMAGED.labels(session.gallery.name).set(damaged)
        return galleries.StatusResponse(
            gallery=replies.gallery(session.state),
            classes=await asyncio.to_thread(prints_by_class, list(bins), list(bins.values())),
            bins=bins if request.bins else None,
            shards=shards,
            outdated=await asyncio.to_thread(count_outdated, session, self._extractor),
            damaged=damaged,
        )

    async def Check(
        self, message: galleries.CheckRequest, _: object
    ) -> AsyncGenerator[galleries.CheckResponse, None]:
        request = decoding.checkup(message)
        call = self._admit("Check", request)
        async with aclosing(damage.check(self._store, call, request)) as reports:
            async for report in reports:
                yield galleries.CheckResponse(**asdict(report))

    async def GetCaller(
        self, message: galleries.GetCallerRequest, _: object
    ) -> galleries.GetCallerResponse:
        caller = self._admit("GetCaller", decoding.plain(message)).caller
        names = (
            [caller.gallery] if caller.gallery else await asyncio.to_thread(self._store.galleries)
        )
        scopes = filter(caller.allows, Scope)
        return galleries.GetCallerResponse(name=caller.name, scopes=scopes, galleries=list(names))

    async def Dedupe(
        self, message: searches.DedupeRequest, _: object
    ) -> AsyncGenerator[searches.DedupeResponse, None]:
        request = decoding.dedupe(message)
        async with aclosing(dedupe(await self._session("Dedupe", request), request)) as reports:
            async for report in reports:
                yield searches.DedupeResponse(**asdict(report))

    async def ListCases(
        self, message: queue.ListCasesRequest, _: object
    ) -> queue.ListCasesResponse:
        request = decoding.case_page(message)
        session = await self._session("ListCases", request)
        page = await cases.page(session, request)
        counts = await asyncio.to_thread(session.gallery.cases.counts)
        return queue.ListCasesResponse(
            cases=map(replies.case, page.items),
            next_page=page.next_page,
            counts={state.value: count for state, count in counts.items()},
        )

    async def GetCase(self, message: queue.GetCaseRequest, _: object) -> queue.GetCaseResponse:
        request = decoding.one_case(message)
        found = await cases.get(await self._session("GetCase", request), request.id, fingers=True)
        return queue.GetCaseResponse(case=replies.case(found))

    async def GetEvidence(
        self, message: queue.GetEvidenceRequest, _: object
    ) -> queue.GetEvidenceResponse:
        request = decoding.case_pair(message)
        found = await cases.evidence(await self._session("GetEvidence", request), request)
        return replies.evidence_with_biometrics(found)

    async def Decide(self, message: queue.DecideRequest, _: object) -> queue.DecideResponse:
        request = decoding.decide(message)
        await deciding.decide(session := await self._session("Decide", request), request)
        decided = await cases.get(session, request.id, fingers=False)
        return queue.DecideResponse(case=replies.case(decided))

    async def Undo(self, message: queue.UndoRequest, _: object) -> queue.UndoResponse:
        request = decoding.undo(message)
        await deciding.undo(session := await self._session("Undo", request), request)
        reopened = await cases.get(session, request.id, fingers=False)
        return queue.UndoResponse(case=replies.case(reopened))

    async def ListReviews(
        self, message: subjects.ListReviewsRequest, _: object
    ) -> subjects.ListReviewsResponse:
        request = decoding.page(message)
        page = await listing.reviews(await self._session("ListReviews", request), request)
        pairs = map(asdict, page.items)
        return subjects.ListReviewsResponse(pairs=pairs, next_page=page.next_page)

    async def MarkDifferent(
        self, message: subjects.MarkDifferentRequest, _: object
    ) -> subjects.MarkDifferentResponse:
        request = decoding.two_subjects(message)
        await amendments.mark_different(await self._session("MarkDifferent", request), request)
        return subjects.MarkDifferentResponse()

    async def Merge(self, message: subjects.MergeRequest, _: object) -> subjects.MergeResponse:
        request = decoding.two_subjects(message)
        revision = await amendments.merge(await self._session("Merge", request), request)
        return subjects.MergeResponse(revision=revision)

    async def Unmerge(
        self, message: subjects.UnmergeRequest, _: object
    ) -> subjects.UnmergeResponse:
        request = decoding.two_subjects(message)
        revision = await amendments.unmerge(await self._session("Unmerge", request), request)
        return subjects.UnmergeResponse(revision=revision)

    async def Reextract(
        self, message: subjects.ReextractRequest, _: object
    ) -> AsyncGenerator[subjects.ReextractResponse, None]:
        session = await self._session("Reextract", decoding.plain(message))
        async with aclosing(reextract(session)) as reports:
            async for report in reports:
                yield subjects.ReextractResponse(**asdict(report))

    async def ListAudit(
        self, message: audit.ListAuditRequest, _: object
    ) -> audit.ListAuditResponse:
        request = decoding.audit_page(message)
        call = self._admit("ListAudit", request)
        page = await asyncio.to_thread(listing.audit_entries, self._store, call, request)
        return audit.ListAuditResponse(entries=page.items, next_page=page.next_page)

    async def VerifyAudit(
        self, message: audit.VerifyAuditRequest, _: object
    ) -> audit.VerifyAuditResponse:
        request = decoding.verify_audit(message)
        self._admit("VerifyAudit", request)
        found = await asyncio.to_thread(listing.verify_audit, self._store, request)
        return audit.VerifyAuditResponse(**asdict(found))

    async def CreateGallery(
        self, message: galleries.CreateGalleryRequest, _: object
    ) -> galleries.CreateGalleryResponse:
        request = decoding.set_policy(message)
        actor = actor_of(self._admit("CreateGallery", request))
        create = self._store.create_gallery
        await asyncio.to_thread(create, request.gallery, actor, **request.changes)
        return galleries.CreateGalleryResponse()

    async def SetPolicy(
        self, message: galleries.SetPolicyRequest, _: object
    ) -> galleries.SetPolicyResponse:
        request = decoding.set_policy(message)
        session = await self._session("SetPolicy", request)
        policy = await asyncio.to_thread(session.gallery.set_policy, request.changes, session.actor)
        return galleries.SetPolicyResponse(policy=replies.policy(policy))

    async def ListGalleries(
        self, message: galleries.ListGalleriesRequest, _: object
    ) -> galleries.ListGalleriesResponse:
        only = self._admit("ListGalleries", decoding.plain(message)).caller.gallery
        states = await asyncio.to_thread(self._store.states)
        return galleries.ListGalleriesResponse(
            galleries=[replies.gallery(state) for state in states if only in (None, state.name)]
        )

    async def DeleteGallery(
        self, message: galleries.DeleteGalleryRequest, _: object
    ) -> galleries.DeleteGalleryResponse:
        request = decoding.plain(message)
        actor = actor_of(self._admit("DeleteGallery", request))
        if not request.gallery:
            raise BadInput("give the name of the gallery to delete")
        await asyncio.to_thread(self._store.drop_gallery, request.gallery, actor)
        return galleries.DeleteGalleryResponse()

    async def _enroll(
        self, method: str, message: subjects.EnrollRequest | subjects.ReplaceRequest
    ) -> subjects.Receipt:
        request = decoding.enroll(message.gallery, [message.enrollment])
        session = await self._session(method, request)
        entries = await enrollment.read(session, request, must_exist=method == "Replace")
        [outcome] = await enrollment.write(session, entries)
        if isinstance(outcome, RidgelineError):
            raise outcome
        return replies.receipt(outcome)

    def _admit(self, method: str, request: Request, policy: Policy | None = None) -> calls.Call:
        """Every request passes here. One that needs no gallery has the default policy."""
        call = calls.current()
        authorize(call.caller, method, request, policy or Policy())
        return call

    async def _session(self, method: str, request: Request) -> Session:
        # A key that is limited to the default gallery names it, and must not learn of others.
        name = request.gallery or (DEFAULT_GALLERY if calls.current().caller.gallery else "")
        try:
            state = await look_up(self._store.local, self._store.find, name)
        except (NotFound, BadInput):
            self._admit(method, request)  # or anyone could learn which galleries there are
            raise
        call = self._admit(method, request, state.policy)
        if method != "Status":  # which tells of no subject, and is not audited
            self._store.audit.require_room()
        gallery = self._store.gallery(state.name)
        turn = self._turns.setdefault(state.name, asyncio.Lock())
        return Session(call, self._store, gallery, state, self._classifier, self._slices, turn)
