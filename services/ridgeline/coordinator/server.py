"""The coordinator as a process."""

from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from ridgeline.coordinator.peers import Remote
from ridgeline.coordinator.service import Coordinator
from ridgeline.coordinator.slices import Slices
from ridgeline.matching import scoring_version
from ridgeline.model import load_model
from ridgeline.runtime.channels import connection
from ridgeline.runtime.jobs import alongside
from ridgeline.runtime.server import serve
from ridgeline.runtime.settings import Role, Settings
from ridgeline.store import Store
from ridgeline_client.v1.classifier_pb2_grpc import ClassifierServiceStub
from ridgeline_client.v1.coordinator_pb2 import DESCRIPTOR
from ridgeline_client.v1.coordinator_pb2_grpc import add_CoordinatorServiceServicer_to_server
from ridgeline_client.v1.shard_pb2_grpc import ShardServiceStub


async def run(settings: Settings) -> None:
    model = load_model(settings.model)
    scoring, extractor = scoring_version(model, settings.scoring), model.digest("extraction")
    async with AsyncExitStack() as stack:

        def peer(stub: type, role: Role, address: str) -> Any:
            remote = Remote(connection(settings, role, address, stub), f"the {role} at {address}")
            stack.push_async_callback(remote.connection.aclose)
            return remote

        store = stack.enter_context(Store.open(settings))
        classifier = peer(ClassifierServiceStub, Role.CLASSIFIER, settings.classifier)
        shards = [
            {address: peer(ShardServiceStub, Role.SHARD, address) for address in replicas}
            for replicas in settings.slices
        ]
        coordinator = Coordinator(store, classifier, Slices(shards, scoring), extractor)
        service = DESCRIPTOR.services_by_name["CoordinatorService"]
        register = partial(add_CoordinatorServiceServicer_to_server, coordinator)
        role = Role.COORDINATOR
        serving = serve(settings, role, service, register, lambda: True, store.keys)
        await alongside(serving, coordinator.tidy())
