"""The slices of the gallery, each served by whichever of its replicas works."""

import logging
import random
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple, TypeVar

from ridgeline.coordinator.peers import ShardPeer
from ridgeline.coordinator.replica import Replica, Stream
from ridgeline.matching import Positions
from ridgeline.matching.fusion import Fused
from ridgeline.matching.hits import Hit, Work, ranked
from ridgeline.runtime import metrics
from ridgeline.runtime.jobs import together
from ridgeline.store import Version
from ridgeline_client.errors import (
    BadInput,
    Conflict,
    DataDamaged,
    Overloaded,
    RidgelineError,
    Unavailable,
)
from ridgeline_client.results import PrintScore, parse
from ridgeline_client.v1 import shard_pb2
from ridgeline_client.v1.coordinator_pb2 import ShardStatus

R = TypeVar("R")
Templates = Sequence[bytes]

_fused_values = attrgetter(*(field.name for field in fields(Fused)))

log = logging.getLogger(__name__)


class Explored(NamedTuple):
    """What one round found in one slice."""

    hits: list[Hit[str]]
    subjects: int  # in the round's bins,
    remaining: int  # and in later rounds
    work: Work
    damaged: int  # subjects that are in no round


class Compared(NamedTuple):
    fused: Fused
    prints: tuple[PrintScore, ...]

    @property
    def score(self) -> float:
        return self.fused.score


class Slices:
    def __init__(self, shards: Sequence[Mapping[str, ShardPeer]], scoring: int) -> None:
        """`shards` has each slice's replicas by address; `scoring` is the version they need."""
        self.scoring = scoring
        self._replicas = [
            [
                Replica(address, shard_pb2.Slice(index=n, count=len(shards), scoring=scoring), peer)
                for address, peer in replicas.items()
            ]
            for n, replicas in enumerate(shards)
        ]
        self._all = [replica for replicas in self._replicas for replica in replicas]

    def __len__(self) -> int:
        return len(self._replicas)

    def open(self, query: shard_pb2.Query) -> list["SliceRounds"]:
        return [SliceRounds(failover, query) for failover in self._failovers()]

    async def compare(
        self,
        pairs: Sequence[tuple[Templates, Templates]],
        positions: Positions,
        explain: bool = False,
    ) -> list[Compared]:
        """Each pair is a probe's templates and a subject's."""
        comparisons = [shard_pb2.Comparison(probe=one, enrolled=other) for one, other in pairs]
        request = shard_pb2.CompareRequest(
            comparisons=comparisons, positions=f"POSITIONS_{positions.name}", explain=explain
        )
        found = await Failover("a comparison", self._all).call(lambda shard: shard.compare(request))
        return [
            Compared(
                Fused(*_fused_values(each.fused)),
                tuple(parse(PrintScore, part) for part in each.prints),
            )
            for each in found
        ]

    async def search_each(
        self, query: shard_pb2.Query, versions: Sequence[Version], later_too: bool
    ) -> dict[int, list[Hit[str]]]:
        """Each version's best hits by its id, among those written before it or `later_too`."""
        probes = [
            shard_pb2.StoredProbe(templates=each.templates, version=each.id, later_too=later_too)
            for each in versions
        ]
        asked = (f.call(lambda shard: shard.search_each(query, probes)) for f in self._failovers())
        found = {}
        for version, *parts in zip(versions, *await together(asked), strict=True):
            hits = (hit for part in parts for hit in _hits(part))
            found[version.id] = ranked(hits, query.threshold)[: query.top + 1]
        return found

    async def count(self, view: shard_pb2.View, since: int) -> tuple[int, set[int]]:
        """How many subjects were written after a revision, and all the versions set aside."""
        asked = (each.call(lambda shard: shard.describe(view, since)) for each in self._failovers())
        parts = await together(asked)
        return sum(part.subjects for part in parts), {id for part in parts for id in part.damaged}

    async def describe(self, view: shard_pb2.View) -> tuple[list[ShardStatus], set[int]]:
        """Every replica's status, and the versions that any of them cannot read."""
        damaged: set[int] = set()

        async def status(replica: Replica) -> ShardStatus:
            status = ShardStatus(slice=replica.slice.index, address=replica.address)
            try:
                held = await replica.describe(view)
                status.subjects, status.memory = held.subjects, held.memory
                status.classes.update(held.classes)
                damaged.update(held.damaged)
            except RidgelineError as error:
                status.problem = str(error)
            return status

        return await together(map(status, self._all)), damaged

    def _failovers(self) -> list["Failover"]:
        return [Failover(f"slice {n} of {len(self)}", r) for n, r in enumerate(self._replicas)]


class Failover:
    """Stays with one replica, picked at random, until it fails, and then takes the next.

    Those that are not connected come last, so that no search waits for one that is gone.
    """

    def __init__(self, purpose: str, replicas: Sequence[Replica]) -> None:
        self._purpose = purpose
        shuffled = random.sample(replicas, len(replicas))
        self._left = deque(sorted(shuffled, key=Replica.connect, reverse=True))
        self._failures: list[RidgelineError] = []

    async def call(self, ask: Callable[[Replica], Awaitable[R]]) -> R:
        while self._left:
            try:
                return await ask(self._left[0])
            except BadInput:
                raise
            except RidgelineError as error:
                address = self._left.popleft().address
                log.warning("%s failed to serve %s: %s", address, self._purpose, error)
                self._failures.append(error)
                metrics.FAILOVERS.inc(bool(self._left))
        kinds = {type(error) for error in self._failures}
        kind: type[RidgelineError] = next(
            (kind for kind in (Conflict, Overloaded) if kind in kinds), Unavailable
        )
        if kinds == {DataDamaged}:
            kind = DataDamaged
        raise kind(f"no shard can serve {self._purpose}: {'; '.join(map(str, self._failures))}")


class SliceRounds:
    """One search's rounds in one slice. Another replica goes on from where one fails."""

    def __init__(self, failover: Failover, query: shard_pb2.Query) -> None:
        self._failover, self._query = failover, query
        self._stream: Stream | None = None
        self._received = 0
        self._ahead: deque[shard_pb2.RoundHits] = deque()
        self._mirror = False
        self.searched = 0  # subjects, in the rounds taken

    @property
    def waiting(self) -> bool:
        """Whether the next round has yet to be asked for."""
        return not self._ahead

    async def explore(self) -> None:
        response = await self._failover.call(self._ask)
        self._ahead += response.rounds
        self._received += len(response.rounds)

    def take(self) -> Explored:
        found = self._ahead.popleft()
        self.searched += found.subjects
        work = Work(found.work.screened, found.work.checked, found.work.compared)
        return Explored(_hits(found), found.subjects, found.remaining, work, found.damaged)

    def turn_to_mirror(self) -> None:
        """Make the next round the search for the mirror image."""
        self._mirror = True
        self._ahead.clear()

    def stop(self) -> None:
        if self._stream:
            self._stream.release()

    async def _ask(self, replica: Replica) -> shard_pb2.SearchResponse:
        stream, self._stream = self._stream, None
        signal = shard_pb2.SearchRequest(mirror=self._mirror)
        if not stream:
            stream = replica.stream()
            signal.query.CopyFrom(self._query)
            signal.query.MergeFrom(shard_pb2.Query(slice=replica.slice, first_round=self._received))
        response = await stream.ask(signal)
        self._stream = stream
        return response


def _hits(found: shard_pb2.RoundHits) -> list[Hit[str]]:
    return [Hit(hit.subject, Fused(*_fused_values(hit.fused)), hit.settles) for hit in found.hits]
