"""A service's time of serving: from its first call until it is told to stop."""

import asyncio
import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from ridgeline.runtime import metrics
from ridgeline.runtime.monitor import monitoring
from ridgeline.runtime.settings import Settings


@dataclass(frozen=True)
class Lifetime:
    ready: Callable[[], bool]
    stop: asyncio.Event  # set by SIGTERM or SIGINT

    def serving(self) -> bool:
        return self.ready() and not self.stop.is_set()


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
