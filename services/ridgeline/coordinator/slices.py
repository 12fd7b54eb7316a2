"""The slices of the gallery, each served by whichever of its replicas works."""

import asyncio
import logging
import random
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from ridgeline.coordinator.peers import ShardPeer
from ridgeline.runtime import metrics
from ridgeline.runtime.jobs import together
from ridgeline_client.errors import BadInput, Conflict, Overloaded, RidgelineError, Unavailable
from ridgeline_client.v1 import shard_pb2
from ridgeline_client.v1.coordinator_pb2 import ShardStatus
from ridgeline_client.v1.types_pb2 import Candidate, Positions

R = TypeVar("R")
Replica = tuple[str, shard_pb2.Slice, ShardPeer]  # its address, what it should be, and itself

log = logging.getLogger(__name__)
_closing: set[asyncio.Task[None]] = set()  # the event loop holds its tasks only weakly


class Slices:
    def __init__(self, shards: Sequence[Mapping[str, ShardPeer]], scoring: int) -> None:
        """`shards` has each slice's replicas by address; `scoring` is the version they need."""
        self._replicas: list[list[Replica]] = [
            [
                (address, shard_pb2.Slice(index=index, count=len(shards), scoring=scoring), peer)
                for address, peer in replicas.items()
            ]
            for index, replicas in enumerate(shards)
        ]
        self._all = [replica for replicas in self._replicas for replica in replicas]

    def __len__(self) -> int:
        return len(self._replicas)

    def open(self, query: shard_pb2.Query) -> list["SliceStream"]:
        return [SliceStream(self._failover(index), query) for index in range(len(self))]

    async def compare(
        self,
        comparisons: Sequence[shard_pb2.Comparison],
        positions: Positions,
        explain: bool = False,
    ) -> Sequence[Candidate]:
        request = shard_pb2.CompareRequest(
            comparisons=comparisons, positions=positions, explain=explain
        )

        def ask(slice: shard_pb2.Slice, peer: ShardPeer) -> Awaitable[shard_pb2.CompareResponse]:
            request.slice.CopyFrom(slice)
            return peer.Compare(request)

        return (await Failover("a comparison", self._all).call(ask)).candidates

    async def count(self, view: shard_pb2.View, since: int) -> int:
        """How many subjects were written after a revision."""

        def ask(slice: shard_pb2.Slice, peer: ShardPeer) -> Awaitable[shard_pb2.DescribeResponse]:
            return peer.Describe(shard_pb2.DescribeRequest(slice=slice, view=view, since=since))

        parts = await together(self._failover(index).call(ask) for index in range(len(self)))
        return sum(part.subjects for part in parts)

    async def describe(self, view: shard_pb2.View) -> list[ShardStatus]:
        async def status(address: str, slice: shard_pb2.Slice, peer: ShardPeer) -> ShardStatus:
            try:
                held = await peer.Describe(shard_pb2.DescribeRequest(slice=slice, view=view))
            except RidgelineError as error:
                return ShardStatus(slice=slice.index, address=address, problem=str(error))
            return ShardStatus(
                slice=slice.index,
                address=address,
                subjects=held.subjects,
                classes=held.classes,
                memory=held.memory,
            )

        return await together(status(*replica) for replica in self._all)

    def _failover(self, index: int) -> "Failover":
        return Failover(f"slice {index} of {len(self)}", self._replicas[index])


class Failover:
    """Stays with one replica, picked at random, until it fails, and then takes the next."""

    def __init__(self, purpose: str, replicas: Sequence[Replica]) -> None:
        self._purpose = purpose
        self._left = random.sample(replicas, len(replicas))
        self._failures: list[RidgelineError] = []

    async def call(self, ask: Callable[[shard_pb2.Slice, ShardPeer], Awaitable[R]]) -> R:
        while self._left:
            address, slice, peer = self._left[-1]
            try:
                return await ask(slice, peer)
            except BadInput:
                raise
            except RidgelineError as error:
                log.warning("%s failed to serve %s: %s", address, self._purpose, error)
                self._failures.append(error)
                self._left.pop()
                metrics.FAILOVERS.inc(bool(self._left))
        kinds = {type(error) for error in self._failures}
        kind = next((kind for kind in (Conflict, Overloaded) if kind in kinds), Unavailable)
        raise kind(f"no shard can serve {self._purpose}: {'; '.join(map(str, self._failures))}")


class SliceStream:
    """One search's rounds in one slice. Another replica goes on from where one fails."""

    def __init__(self, failover: Failover, query: shard_pb2.Query) -> None:
        self._failover, self._query = failover, query
        self._responses: AsyncGenerator[shard_pb2.SearchResponse, None] | None = None
        self._received = 0
        self._ahead: deque[shard_pb2.RoundHits] = deque()
        self.subjects = 0  # that all its rounds cover
        self.searched = 0  # of those, in the rounds taken

    @property
    def waiting(self) -> bool:
        """Whether the next round has yet to be asked for."""
        return not self._ahead

    async def explore(self) -> None:
        response = await self._failover.call(self._ask)
        self._ahead += response.rounds
        self._received += len(response.rounds)
        self.subjects = response.subjects

    def take(self) -> shard_pb2.RoundHits:
        self.searched += self._ahead[0].subjects
        return self._ahead.popleft()

    def stop(self) -> None:
        """Signal the shard to stop, without waiting for it."""
        if self._responses:
            self._signals.put_nowait(None)
            _closing.add(task := asyncio.create_task(_drain(self._responses)))
            task.add_done_callback(_closing.discard)

    async def _ask(self, slice: shard_pb2.Slice, peer: ShardPeer) -> shard_pb2.SearchResponse:
        responses, self._responses = self._responses, None
        signal = shard_pb2.SearchRequest()
        if not responses:
            self._signals: asyncio.Queue[shard_pb2.SearchRequest | None] = asyncio.Queue()
            responses = peer.Search(_until_none(self._signals))
            signal.query.CopyFrom(self._query)
            signal.query.MergeFrom(shard_pb2.Query(slice=slice, first_round=self._received))
        self._signals.put_nowait(signal)
        try:
            response = await anext(responses, None)
        except BaseException:
            self._signals.put_nowait(None)
            raise
        if not (response and response.rounds):
            raise Unavailable("the shard ended its stream early")
        self._responses = responses
        return response


async def _until_none(queue: asyncio.Queue[R | None]) -> AsyncIterator[R]:
    while (item := await queue.get()) is not None:
        yield item


async def _drain(responses: AsyncIterator[object]) -> None:
    with suppress(RidgelineError):
        async for _ in responses:
            pass
