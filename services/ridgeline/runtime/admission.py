"""Which calls a service takes on, and what each holds until it is answered."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext
from typing import Any

from ridgeline.runtime import budget, metrics
from ridgeline.runtime.arrivals import Arrivals
from ridgeline.runtime.budget import MIB, Budget
from ridgeline.runtime.calls import REQUEST_BYTES
from ridgeline.runtime.settings import Settings
from ridgeline_client.errors import Overloaded

COPIES = 5  # of a request: as it came, parsed, as Python's bytes, and twice to pass it on
REPLY_COPIES = 4  # with what it was made from
OPEN_PER_SLOT = 8  # calls that await a request, such as idle streams
READ_AHEAD = 64 * MIB  # a stream that holds more must be answered before it is read again
LARGE = 32 * MIB  # freeing so much is worth the time that it takes to give it back


class Admission:
    def __init__(self, settings: Settings, public: bool) -> None:
        """A service that is not `public` is called only by coordinators."""
        slots, waiting = settings.max_in_flight, OPEN_PER_SLOT * settings.max_in_flight
        self.slots = Budget(slots, f"the server already has {slots:,} calls in flight")
        self.waiting = Budget(waiting, f"the server already awaits {waiting:,} calls' requests")
        self.memory = budget.memory_budget(settings.call_memory)
        self.arrivals = Arrivals(self.memory) if public else None
        metrics.IN_FLIGHT.set_function(lambda: self.slots.used)
        metrics.CALL_MEMORY.set_function(lambda: self.memory.used)

    @asynccontextmanager
    async def call(self, key: str, headers: Mapping[str, Any]) -> AsyncIterator["AdmittedCall"]:
        """It ends with `Overloaded` if its request must make way for others."""
        try:
            async with asyncio.timeout(None) as cut:
                with ExitStack() as shares:
                    call = AdmittedCall(self, key, cut, shares)
                    call.expect(int(headers.get(REQUEST_BYTES, 0)) if not self.arrivals else 0)
                    yield call
        except TimeoutError:
            if not cut.expired():
                raise
            raise Overloaded("the server is receiving all the data that it has room for") from None


class AdmittedCall:
    """It holds a slot only while it has a request that is not yet answered."""

    def __init__(
        self, admission: Admission, key: str, cut: asyncio.Timeout, shares: ExitStack
    ) -> None:
        self._admission, self._cut = admission, cut
        shares.callback(self._return_memory)
        self._slot, self._waiting, self._memory = (
            shares.enter_context(each.share(key))
            for each in (admission.slots, admission.waiting, admission.memory)
        )
        shares.callback(self._note_size)
        budget.memory_of_call.set(self._memory)
        self._unanswered: deque[int] = deque()  # what each request was charged
        self._expected = self._most = 0
        self._may_read = asyncio.Event()
        self._may_read.set()

    def expect(self, size: int) -> None:
        """Make room for a request whose size its sender has told, before it is read."""
        self._expected = self._memory.take(COPIES * size)

    async def ready(self) -> None:
        await self._may_read.wait()

    @contextmanager
    def receiving(self, streaming: bool) -> Iterator[None]:
        if not (self._unanswered or self._waiting.held):
            self._waiting.take(1)
        arrivals = self._admission.arrivals
        with arrivals.awaiting(self._refuse, streaming) if arrivals else nullcontext():
            yield

    def received(self, size: int) -> None:
        self._most = max(self._most, size)
        self._waiting.give_back(1)
        if not self._slot.held:
            self._slot.take(1)
        self._memory.give_back(self._expected)
        self._expected = 0
        self._unanswered.append(self._memory.take(COPIES * size))
        if size >= LARGE and self._admission.arrivals:
            self._admission.arrivals.make_way(size, self._unanswered[-1])
        if sum(self._unanswered) > READ_AHEAD:
            self._may_read.clear()

    @contextmanager
    def replying(self, size: int, answers: bool) -> Iterator[None]:
        """Around the sending of a reply, which `answers` the earliest request or is one of many."""
        read = self._memory.held - sum(self._unanswered)
        self._memory.take(max(REPLY_COPIES * size - read, 0), force=True)
        yield
        self._note_size()
        if answers and self._unanswered:
            self._unanswered.popleft()
        self._memory.give_back(self._memory.held - sum(self._unanswered))
        if sum(self._unanswered) <= READ_AHEAD:
            self._may_read.set()
        if not self._unanswered:
            self._slot.give_back(1)
            self._waiting.take(1, force=True)
            self._return_memory()

    def _refuse(self) -> None:
        if not (self._memory.closed or self._cut.expired()):
            self._most = LARGE
            self._cut.reschedule(0)

    def _note_size(self) -> None:
        self._most = max(self._most, self._memory.held)

    def _return_memory(self) -> None:
        if self._most >= LARGE:
            self._most = 0
            budget.return_freed_memory_soon()
