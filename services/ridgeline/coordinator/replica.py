"""One shard, and the coordinator's search streams to it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ridgeline.coordinator.peers import Remote, ShardPeer
from ridgeline_client.errors import RidgelineError, Unavailable
from ridgeline_client.v1 import shard_pb2
from ridgeline_client.v1.shard_pb2 import SearchRequest, SearchResponse

# Opening a stream costs as much as several rounds, so later searches use it too. It must end
# soon all the same, since a shard that is shutting down waits for it.
STREAM_SECONDS = 1.0

_closing: set[asyncio.Task[None]] = set()  # the event loop holds its tasks only weakly


@dataclass
class Replica:
    address: str
    slice: shard_pb2.Slice  # what it should hold
    peer: ShardPeer
    idle: list["Stream"] = field(default_factory=list)

    def connect(self) -> bool:
        """Start to connect if need be, and tell whether the shard can be asked at once."""
        return not isinstance(self.peer, Remote) or self.peer.connection.connect()

    def stream(self) -> "Stream":
        return self.idle.pop() if self.idle else Stream(self)

    async def compare(self, request: shard_pb2.CompareRequest) -> Sequence[shard_pb2.Compared]:
        request.slice.CopyFrom(self.slice)
        return (await self.peer.Compare(request)).outcomes

    async def search_each(
        self, query: shard_pb2.Query, probes: Sequence[shard_pb2.StoredProbe]
    ) -> Sequence[shard_pb2.RoundHits]:
        request = shard_pb2.SearchEachRequest(query=query, probes=probes)
        request.query.slice.CopyFrom(self.slice)
        return (await self.peer.SearchEach(request)).found

    async def describe(self, view: shard_pb2.View, since: int = 0) -> shard_pb2.DescribeResponse:
        request = shard_pb2.DescribeRequest(slice=self.slice, view=view, since=since)
        return await self.peer.Describe(request)


class Stream:
    """Carries one search at a time. After a failure it is closed, and needs no release."""

    def __init__(self, replica: Replica) -> None:
        self._idle = replica.idle
        self._signals: asyncio.Queue[SearchRequest | None] = asyncio.Queue()
        self._responses = replica.peer.Search(self._requests())
        self._expired = False
        asyncio.get_running_loop().call_later(STREAM_SECONDS, self._expire)

    async def ask(self, signal: SearchRequest) -> SearchResponse:
        self._signals.put_nowait(signal)
        try:
            response = await anext(self._responses, None)
            if not (response and response.rounds):
                raise Unavailable("the shard ended its search early")
        except BaseException:
            self._signals.put_nowait(None)
            raise
        return response

    def release(self) -> None:
        if not self._expired:
            self._idle.append(self)
            return
        self._signals.put_nowait(None)
        _closing.add(task := asyncio.create_task(self._drain()))
        task.add_done_callback(_closing.discard)

    def _expire(self) -> None:
        self._expired = True
        if self in self._idle:
            self._idle.remove(self)
            self.release()

    async def _requests(self) -> AsyncIterator[SearchRequest]:
        while (signal := await self._signals.get()) is not None:
            yield signal

    async def _drain(self) -> None:
        with suppress(RidgelineError):
            await anext(self._responses, None)
