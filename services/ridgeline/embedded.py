"""The coordinator, the classifier and one shard in the caller's process, with no network."""

import asyncio
import inspect
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from concurrent.futures import Future
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ridgeline.coordinator.service import Coordinator
from ridgeline.coordinator.slices import Slices
from ridgeline.matching import scoring_version
from ridgeline.model import Model
from ridgeline.runtime.settings import Settings
from ridgeline.store import Store
from ridgeline_client.client import BlockingGallery, off_the_loop
from ridgeline_client.errors import DeadlineExceeded, Unavailable
from ridgeline_client.exchange import Exchange

if TYPE_CHECKING:
    from ridgeline.classifier.service import Classifier
    from ridgeline.shard.service import Shard

R = TypeVar("R")

ERASING = ("Delete", "DeleteGallery")


class EmbeddedGallery(BlockingGallery):
    """A gallery in a directory. Close it, so that its snapshot is brought up to date."""

    def __init__(self, settings: Settings, model: Model, gallery: str | None) -> None:
        super().__init__(gallery, timeout=None, retries=0)
        self._components = _Components(settings, model)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._submit(self._components.coordinator.tidy())

    def close(self) -> None:
        if self._thread.is_alive():
            try:
                self._submit(self._components.close()).result()
            finally:
                self._loop.call_soon_threadsafe(self._loop.stop)
                self._thread.join()
                self._loop.close()

    def _replies(self, exchange: Exchange) -> Generator[Any, None, None]:
        if not self._thread.is_alive():
            raise Unavailable("the gallery has been closed")
        replies: asyncio.Queue[Any] = asyncio.Queue(1)
        call = self._submit(self._relay(exchange, replies))
        try:
            while (reply := self._submit(replies.get()).result()) is not None:
                if isinstance(reply, Exception):
                    raise reply
                yield reply
        finally:
            call.cancel()

    async def _relay(self, exchange: Exchange, replies: asyncio.Queue[Any]) -> None:
        """Queue a call's replies, and last its failure or None."""
        ending: Exception | None = None
        try:
            async with asyncio.timeout(exchange.time_left()):
                async with aclosing(self._components.call(exchange)) as call:
                    async for reply in call:
                        await replies.put(reply)
        except TimeoutError:
            ending = DeadlineExceeded("the call's time ran out")
        except Exception as error:
            ending = error
        await replies.put(ending)

    def _submit(self, job: Coroutine[Any, Any, R]) -> Future[R]:
        return asyncio.run_coroutine_threadsafe(job, self._loop)


class _Components:
    """The classifier and the shard load when first called, so that `delete` waits for neither."""

    def __init__(self, settings: Settings, model: Model) -> None:
        self._settings, self._model = settings, model
        scoring = scoring_version(model, settings.scoring)
        self._store = Store.open(settings)
        classifier, shard = _OnFirstUse(lambda: self.classifier), _OnFirstUse(lambda: self.shard)
        slices = Slices([{"embedded": shard}], scoring)
        self.coordinator = Coordinator(self._store, classifier, slices, model.digest("extraction"))

    @cached_property
    def classifier(self) -> "Classifier":
        from ridgeline.classifier.service import Classifier

        return Classifier(self._model, self._settings.threads)

    @cached_property
    def shard(self) -> "Shard":
        from ridgeline.shard.service import Shard

        shard = Shard(self._store, self._model, self._settings, eager=False)
        self._following = asyncio.create_task(shard.follow())
        return shard

    async def call(self, exchange: Exchange) -> AsyncGenerator[Any, None]:
        method, requests = exchange.method, exchange.requests()
        request = off_the_loop(requests) if method.client_streaming else next(requests)
        outcome = getattr(self.coordinator, method.name)(request, None)
        if inspect.isasyncgen(outcome):
            async with aclosing(outcome):
                async for reply in outcome:
                    yield reply
            return
        yield await outcome
        folder = self._settings.snapshots
        if method.name in ERASING and folder and any(folder.glob("*")):
            await asyncio.to_thread(self.shard.follow_saved)

    async def close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await asyncio.get_running_loop().shutdown_asyncgens()
        if "shard" in vars(self):
            await self.shard.close()
        if "classifier" in vars(self):
            self.classifier.close()
        await asyncio.get_running_loop().shutdown_default_executor()
        self._store.close()


class _OnFirstUse:
    def __init__(self, component: Callable[[], Any]) -> None:
        self._component = component

    def __getattr__(self, name: str) -> Any:
        return getattr(self._component(), name)
