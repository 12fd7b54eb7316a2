"""Services whose DNS names go missing for a while, as a replaced pod's does."""

import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from ridgeline_client import AsyncClient, Client
from ridgeline_client.connection import OPTIONS, Connection
from ridgeline_client.errors import Unavailable

# gRPC by itself asks again after about 1, 2.6, 5.2, 9.3 and 15.8 s. This falls in a long gap.
MISSING_SECONDS = 5.8
COORDINATOR = "coordinator.test"


def test_everything_is_reached_as_soon_as_its_name_is_back(cluster, images):
    probe, coordinator = images / "first.png", cluster.coordinators[0]
    target = cluster.resolver.publish(COORDINATOR, coordinator.settings.listen)
    cluster.resolver.withdraw(COORDINATOR)
    options = {"api_key": cluster.admin_key, "ca": cluster.ca, "retries": 0, "gallery": "default"}

    async def scenario():
        async with AsyncClient(target, **options) as waiting:
            with Client(target, **options) as blocking:
                with cluster.replaced(cluster.classifier, *cluster.shards[:2]):
                    for call in (
                        blocking.status,
                        lambda: cluster.clients[0].gallery("default").identify(probe),
                    ):
                        with pytest.raises(Unavailable):
                            call()
                    with pytest.raises(Unavailable):
                        await waiting.status()
                    await asyncio.sleep(MISSING_SECONDS)
                cluster.resolver.publish(COORDINATOR, coordinator.settings.listen)

                assert [shard.problem for shard in blocking.status().shards] == [""] * 4
                assert (await waiting.extract(probe)).prints

    asyncio.run(scenario())


def test_a_call_in_flight_outlives_the_channel_that_is_replaced(eventually):
    def echo(requests, _):
        yield from requests

    server = grpc.server(ThreadPoolExecutor(1))
    handlers = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test", handlers)])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    options = [*OPTIONS.items(), ("grpc.enable_http_proxy", 0)]
    connection = Connection(
        lambda: grpc.insecure_channel(address, options),
        lambda channel: channel.stream_stream("/test/Echo"),
    )
    requests = queue.Queue()
    with connection.stub() as first:
        replies = first(iter(requests.get, None))
        requests.put(b"before")
        assert next(replies) == b"before"
        stopped = server.stop(60)

        def replaced():
            with connection.stub() as stub:
                return stub is not first

        eventually(replaced)
        requests.put(b"after")
        requests.put(None)
        assert list(replies) == [b"after"]
    with pytest.raises(ValueError, match="closed"):
        first(iter(()))
    connection.close()
    stopped.wait()
