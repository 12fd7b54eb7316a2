"""A shard as a process."""

import asyncio
from functools import partial

from ridgeline.model import load_model
from ridgeline.runtime.jobs import alongside
from ridgeline.runtime.server import serve
from ridgeline.runtime.settings import Role, Settings
from ridgeline.shard.service import Shard
from ridgeline.store import Store
from ridgeline_client.v1.shard_pb2 import DESCRIPTOR
from ridgeline_client.v1.shard_pb2_grpc import add_ShardServiceServicer_to_server

CLOSE_SECONDS = 2.5


async def run(settings: Settings) -> None:
    with Store.open(settings) as store:
        shard = Shard(store, load_model(settings.model), settings, eager=True)
        service = DESCRIPTOR.services_by_name["ShardService"]
        register = partial(add_ShardServiceServicer_to_server, shard)
        serving = serve(settings, Role.SHARD, service, register, lambda: shard.ready)
        try:
            await alongside(serving, shard.follow())
        finally:
            await _close(shard)


async def _close(shard: Shard) -> None:
    """A newer snapshot only speeds the next start, so it is not waited for unless it erases."""
    closing = asyncio.create_task(shard.close())
    await asyncio.wait([closing], timeout=CLOSE_SECONDS)
    if closing.done() or shard.erasing:
        await closing
