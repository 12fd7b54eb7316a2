"""A bound on the requests that are still arriving.

gRPC collects a whole message before it tells its size, and has no limit on them all together.
They show only in the size of the process, so that is watched while any is awaited.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil

from ridgeline.runtime.budget import MIB, Budget, return_freed_memory
from ridgeline_client.limits import MAX_MESSAGE

ROOM = MAX_MESSAGE + 62 * MIB  # for what no call has been charged for
WATCH_SECONDS = 0.01
SETTLE_SECONDS = 0.25
PATIENCE_SECONDS = 2.0  # for the memory of refused calls to come back

Refuse = Callable[[], None]


class Arrivals:
    def __init__(self, memory: Budget) -> None:
        self._memory, self._process = memory, psutil.Process()
        self._awaited: dict[Refuse, tuple[bool, float]] = {}  # whether it may be idle; since when
        self._watching = False
        self._own = self._size()  # without calls; learnt again whenever nothing is arriving
        self._settled = 0.0  # when the calls that were last refused will have gone

    @contextmanager
    def awaiting(self, refuse: Refuse, may_be_idle: bool) -> Iterator[None]:
        """Around the reading of a message. `refuse` must end its call."""
        self._awaited[refuse] = may_be_idle, time.monotonic()
        if not self._watching:
            self._watch()
        try:
            yield
        finally:
            self._awaited.pop(refuse, None)

    def make_way(self, size: int, charged: int) -> None:
        """Before work on a large request, whose copying keeps the watch from running."""
        return_freed_memory()
        others = self._memory.used - charged
        if self._size() > self._own + others + 2 * size + ROOM // 4:
            self._refuse(self._slow())

    def _watch(self) -> None:
        slow, size = self._slow(), self._size()
        self._own = min(self._own, size)
        if not slow and time.monotonic() > self._settled:
            self._own = max(self._own, size - self._memory.used)
        elif slow and size > self._most():
            return_freed_memory()
            self._shed(slow, self._size() - self._most())
        self._watching = bool(self._awaited)
        if self._watching:
            asyncio.get_running_loop().call_later(WATCH_SECONDS, self._watch)

    def _shed(self, slow: list[Refuse], excess: int) -> None:
        """The later half. The earliest upload may finish, unless it is itself the cause."""
        if excess > 0 and slow[1:]:
            self._refuse(slow[len(slow) // 2 :])
        elif excess > ROOM or (excess > 0 and time.monotonic() > self._settled + PATIENCE_SECONDS):
            self._refuse(slow)

    def _size(self) -> int:
        return self._process.memory_info().rss

    def _most(self) -> int:
        return self._own + self._memory.used + ROOM

    def _slow(self) -> list[Refuse]:
        """Uploads in order of age, and then the streams. A small request is here too briefly."""
        before = time.monotonic() - WATCH_SECONDS
        slow = (each for each, (_, since) in self._awaited.items() if since < before)
        return sorted(slow, key=self._awaited.__getitem__)

    def _refuse(self, calls: list[Refuse]) -> None:
        self._settled = time.monotonic() + SETTLE_SECONDS
        for refuse in calls:
            del self._awaited[refuse]
            refuse()
