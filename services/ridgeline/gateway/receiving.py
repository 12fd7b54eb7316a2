"""Reading a request's body: in memory, so that no print is written to a disk."""

import asyncio
import gc
from contextlib import ExitStack, suppress

from starlette.requests import ClientDisconnect, Request

from ridgeline.gateway import failures
from ridgeline.runtime.admission import LARGE
from ridgeline.runtime.budget import MIB, Budget, Share, return_freed_memory_soon
from ridgeline_client.errors import BadInput
from ridgeline_client.limits import MAX_MESSAGE

COPIES = 6  # as it came, twice as a form's part, and three times to pass it on
UNCHECKED_BYTES, UNCHECKED_SECONDS = MIB, 1  # what anyone gets, before their key proves good
STALL_SECONDS = 30
FREEING_SECONDS = 0.05  # for the error to be sent


async def receive_body(request: Request, memory: Budget, shares: ExitStack) -> bytes:
    """It is charged to `memory` until `shares` is closed."""
    if (declared := int(request.headers.get("content-length", 0))) > MAX_MESSAGE:
        raise failures.too_large(MAX_MESSAGE)
    body = _Arriving(request)
    share = shares.enter_context(memory.share())
    with suppress(TimeoutError):
        async with asyncio.timeout(UNCHECKED_SECONDS):
            while body.more and body.size <= UNCHECKED_BYTES:
                await body.take_chunk(share)
    if body.more:
        caller = await request.state.client.caller()
        share = shares.enter_context(memory.share(caller.name))
        shares.callback(_free_if_large, share)
        body.reserve(share, declared)
    while body.more:
        try:
            await asyncio.wait_for(body.take_chunk(share), STALL_SECONDS)
        except TimeoutError:
            raise failures.Refusal(408, BadInput("the rest of the request did not come")) from None
    return b"".join(body.chunks)


def _free_if_large(share: Share) -> None:
    """A request that failed is kept, with its body, by the cycles of its traceback."""
    if share.held >= LARGE:
        asyncio.get_running_loop().call_later(FREEING_SECONDS, gc.collect)
        return_freed_memory_soon()


class _Arriving:
    def __init__(self, request: Request) -> None:
        self._receive = request.receive
        self.chunks: list[bytes] = []
        self.size, self.more = 0, True
        self._charged = 0

    def reserve(self, share: Share, size: int) -> None:
        """Charged chunk by chunk, many large uploads would all be refused part-way."""
        if size > self._charged:
            share.take(COPIES * (size - self._charged))
            self._charged = size

    async def take_chunk(self, share: Share) -> None:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self.size += len(chunk := message["body"])
        if self.size > MAX_MESSAGE:
            raise failures.too_large(MAX_MESSAGE)
        self.reserve(share, self.size)
        self.chunks.append(chunk)
        self.more = message["more_body"]
