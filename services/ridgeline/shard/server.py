"""A shard as a process."""

from functools import partial

from ridgeline.model import load_model
from ridgeline.runtime.jobs import alongside
from ridgeline.runtime.server import serve
from ridgeline.runtime.settings import Role, Settings
from ridgeline.shard.service import Shard
from ridgeline.store import Store
from ridgeline_client.v1.shard_pb2 import DESCRIPTOR
from ridgeline_client.v1.shard_pb2_grpc import add_ShardServiceServicer_to_server


async def run(settings: Settings) -> None:
    with Store.open(settings) as store:
        shard = Shard(store, load_model(settings.model), settings, eager=True)
        service = DESCRIPTOR.services_by_name["ShardService"]
        register = partial(add_ShardServiceServicer_to_server, shard)
        serving = serve(settings, Role.SHARD, service, register, lambda: shard.ready)
        try:
            await alongside(serving, shard.follow())
        finally:
            await shard.close()
