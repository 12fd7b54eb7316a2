"""The shard's calls, and the upkeep that goes on between them."""

import asyncio
import logging
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from prometheus_client import Counter

from ridgeline.matching import Effort, Matcher, Positions, Stopped
from ridgeline.matching.threads import Threads
from ridgeline.matching.whole import warm_up
from ridgeline.model import Model
from ridgeline.runtime import calls, metrics
from ridgeline.runtime.jobs import Jobs
from ridgeline.runtime.settings import Settings
from ridgeline.shard.comparison import compare
from ridgeline.shard.follower import Follower
from ridgeline.shard.search import EFFORTS, POSITIONS, SliceSearch, search_each
from ridgeline.shard.snapshots import Snapshots
from ridgeline.store import Head, Store
from ridgeline_client.errors import (
    BadInput,
    DataDamaged,
    Misconfigured,
    NotFound,
    RidgelineError,
    Unavailable,
)
from ridgeline_client.v1 import shard_pb2

POLL_SECONDS = 1.0
LONG_EFFORTS = (Effort.THOROUGH, Effort.EXACT)
ABANDONED = Counter("ridgeline_abandoned_rounds", "Rounds cut short because their caller had gone")
ROUND_SECONDS = metrics.STAGE_SECONDS.labels("round")

log = logging.getLogger(__name__)


class Shard:
    """If `eager`, it loads every gallery before it is ready; if not, each when first asked."""

    def __init__(self, store: Store, model: Model, settings: Settings, eager: bool) -> None:
        self._store, self._eager = store, eager
        self._matcher = Matcher(model, settings.scoring)
        self._slice = shard_pb2.Slice(
            index=settings.shard, count=settings.shard_count, scoring=self._matcher.version
        )
        self._snapshots = Snapshots(store, settings.snapshots, settings.shard, settings.shard_count)
        self._threads = Threads(settings.threads)
        self._jobs = Jobs(settings.threads + 2, "search")
        self._long_jobs = Jobs(2, "long-search")  # apart, so that they hold up no other
        self._upkeep = Jobs(1, "upkeep")
        self._followers: dict[str, Follower] = {}
        self.ready = not eager

    async def Search(
        self, requests: AsyncIterator[shard_pb2.SearchRequest], context: object = None
    ) -> AsyncGenerator[shard_pb2.SearchResponse, None]:
        advance = None
        with ExitStack() as search:
            async for request in requests:
                if request.HasField("query") or not advance:
                    search.close()
                    advance = search.enter_context(self._searching(request.query))
                    effort = EFFORTS.get(request.query.effort)
                    jobs = self._long_jobs if effort in LONG_EFFORTS else self._jobs
                yield shard_pb2.SearchResponse(rounds=await jobs.run(advance, request.mirror))

    async def SearchEach(
        self, request: shard_pb2.SearchEachRequest, context: object = None
    ) -> shard_pb2.SearchEachResponse:
        with self._admitted(request.query) as (follower, stop):
            slice = await self._jobs.run(follower.at, request.query.view)
            how = self._matcher, self._threads, stop
            found = await self._long_jobs.run(search_each, request, slice, *how)
        return shard_pb2.SearchEachResponse(found=found)

    async def Compare(
        self, request: shard_pb2.CompareRequest, context: object = None
    ) -> shard_pb2.CompareResponse:
        self._check(request.slice)
        how = POSITIONS.get(request.positions, Positions.PREFER_OWN), request.explain
        outcomes = (compare(self._matcher, each, *how) for each in request.comparisons)
        return shard_pb2.CompareResponse(outcomes=await self._jobs.run(list, outcomes))

    async def Describe(
        self, request: shard_pb2.DescribeRequest, context: object = None
    ) -> shard_pb2.DescribeResponse:
        follower = self._admit(request.slice, request.view)
        with follower.pinned(request.view.revision):
            slice = await self._jobs.run(follower.at, request.view)
            census = await self._jobs.run(slice.census, request.view.revision, request.since)
        return shard_pb2.DescribeResponse(
            subjects=census[0],
            classes=census[1],
            memory=slice.nbytes,
            damaged=slice.unreadable(request.view.revision),
        )

    async def follow(self) -> None:
        """Get ready, then follow the database until cancelled."""
        warm = self._jobs.submit(warm_up, self._matcher) if self._eager else None  # while it loads
        while True:
            try:
                await self._upkeep.run(self._maintain, False)
                if warm:
                    await asyncio.wrap_future(warm)
                self.ready = True
            except RidgelineError as error:
                if not (self.ready or error.retryable):
                    raise
                log.warning("cannot follow the database: %s", error)
            except MemoryError:
                if not self.ready:
                    raise
                log.warning("cannot follow the database: out of memory")
            await asyncio.sleep(POLL_SECONDS)

    def follow_saved(self) -> None:
        """Follow each gallery that has a snapshot, so that its deletions reach the snapshot."""
        for name, head in self._store.galleries().items():
            if self._snapshots.left_behind(head.epoch):
                self._follower(name)

    @property
    def erasing(self) -> bool:
        """Whether a snapshot still holds prints that have been erased from memory."""
        return any(follower.erasing for follower in list(self._followers.values()))

    async def close(self) -> None:
        if self.ready:
            with suppress(RidgelineError):
                await self._upkeep.run(self._maintain, True)
        for jobs in self._upkeep, self._jobs, self._long_jobs:
            jobs.shutdown(wait=False, cancel_futures=True)
        self._threads.close()
        self._snapshots.close()

    @contextmanager
    def _searching(
        self, query: shard_pb2.Query
    ) -> Iterator[Callable[[bool], list[shard_pb2.RoundHits]]]:
        """The job that explores the query's next round, or else its mirror image."""
        search: SliceSearch | None = None

        def advance(mirror: bool) -> list[shard_pb2.RoundHits]:
            nonlocal search
            with ABANDONED.count_exceptions(Stopped), ROUND_SECONDS.time():
                if not search:
                    slice = follower.at(query.view)
                    search = SliceSearch(query, slice, self._matcher, self._threads, stop)
                return search.mirror() if mirror else search.advance()

        with self._admitted(query) as (follower, stop):
            yield advance

    @contextmanager
    def _admitted(self, query: shard_pb2.Query) -> Iterator[tuple[Follower, threading.Event]]:
        """The query's gallery, and a signal to stop that is set on leaving the block."""
        calls.serving.set(replace(calls.current(), request_id=query.request_id))
        log.info("searching revision %d", query.view.revision)
        follower, stop = self._admit(query.slice, query.view), threading.Event()
        with follower.pinned(query.view.revision):
            try:
                yield follower, stop
            finally:
                stop.set()

    def _maintain(self, closing: bool) -> None:
        followed = set(self._followers)
        heads = self._store.galleries()
        self._snapshots.prune({head.epoch: name for name, head in heads.items()})
        for name in followed - heads.keys():
            del self._followers[name]
            for gauge in metrics.PRINTS, metrics.SET_ASIDE, metrics.FOLLOWER_LAG:
                gauge.remove_by_labels({"gallery": name})
        with ExitStack() as each:  # so that a gallery's failure is raised after the others' upkeep
            for name, head in reversed(heads.items()):
                if self._eager or name in followed:
                    each.callback(self._maintain_gallery, name, head, closing)

    def _maintain_gallery(self, name: str, head: Head, closing: bool) -> None:
        try:
            with suppress(NotFound):  # deleted a moment ago
                self._follower(name).maintain(head, closing)
        except DataDamaged as error:  # its searches fail, and other galleries' must not
            log.warning("cannot follow gallery %s: %s", name, error)

    def _follower(self, name: str) -> Follower:
        if follower := self._followers.get(name):
            return follower
        follower = Follower(
            self._store.gallery(name), self._matcher, self._threads, self._snapshots
        )
        return self._followers.setdefault(name, follower)

    def _admit(self, slice: shard_pb2.Slice, view: shard_pb2.View) -> Follower:
        if not view.gallery:
            raise BadInput("the request names no gallery")
        self._check(slice)
        return self._follower(view.gallery)

    def _check(self, asked: shard_pb2.Slice) -> None:
        mine = self._slice
        if (asked.index, asked.count) != (mine.index, mine.count):
            raise Misconfigured(f"the shard holds slice {mine.index} of {mine.count}")
        if asked.scoring != mine.scoring:
            raise Misconfigured("the shard scores by another model or method than the coordinator")
        if not self.ready:
            raise Unavailable("the shard is still loading")
