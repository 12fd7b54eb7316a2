"""A service's time of serving: from its first call until it is told to stop."""

import asyncio
import gc
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from ridgeline.runtime import metrics
from ridgeline.runtime.monitor import monitoring
from ridgeline.runtime.settings import Settings

LINGER_SECONDS = 1.5  # after the last call, for its answer to be sent
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Lifetime:
    ready: Callable[[], bool]
    stop: asyncio.Event  # set by SIGTERM or SIGINT

    def serving(self) -> bool:
        return self.ready() and not self.stop.is_set()

    async def drain(self, ending: Awaitable[None]) -> None:
        """Wait for a server's end, or until it has been told to stop and has no call in flight.

        A server by itself also waits for each idle connection's caller to say goodbye.
        """
        tasks = [asyncio.ensure_future(job) for job in (ending, self._idle())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _idle(self) -> None:
        await self.stop.wait()
        last_busy = time.monotonic()
        while time.monotonic() < last_busy + LINGER_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
            if any(s.value for gauge in metrics.OPEN_CALLS.collect() for s in gauge.samples):
                last_busy = time.monotonic()


@contextmanager
def lifetime(settings: Settings, ready: Callable[[], bool]) -> Iterator[Lifetime]:
    """The metrics and probes are served meanwhile."""
    gc.freeze()  # what is loaded by now stays, so no collection need pause a call to examine it
    life = Lifetime(ready, asyncio.Event())
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, life.stop.set)
    metrics.READY.set_function(life.serving)
    with monitoring(settings.monitor, life.serving) if settings.monitor else nullcontext():
        yield life
