"""Running one service until it is told to stop."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from ridgeline.runtime import access, tls
from ridgeline.runtime.admission import Admission
from ridgeline.runtime.channels import PING_MS
from ridgeline.runtime.interceptor import Interceptor
from ridgeline.runtime.keys import Keys
from ridgeline.runtime.lifetime import POLL_SECONDS, lifetime
from ridgeline.runtime.settings import Role, Settings
from ridgeline_client.errors import Misconfigured
from ridgeline_client.limits import MAX_MESSAGE

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE,
    # gRPC otherwise takes in many megabytes of each request that nobody has asked for yet.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 256 << 10,
    # A compressed request would be unpacked, at a thousand times its size, before any refusal.
    "grpc.compression_enabled_algorithms_bitset": 1,
    "grpc.server_max_unrequested_time_in_server": 600,  # seconds; then a waiting call is cancelled
    "grpc.so_reuseport": 0,  # a second server on the port must fail, not share its calls
    "grpc.http2.min_ping_interval_without_data_ms": PING_MS // 2,
    "grpc.http2.max_ping_strikes": 0,  # a process that was paused reads many pings at once
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 60_000,
    # Callers resolve our name again when they reconnect, and so find new pods. Calls go on.
    "grpc.max_connection_age_ms": 300_000,
}

log = logging.getLogger(__name__)


async def serve(
    settings: Settings,
    role: str,
    service: ServiceDescriptor,
    register: Callable[[Any], None],
    ready: Callable[[], bool],
    keys: Keys | None = None,
) -> None:
    """Serve until SIGTERM or SIGINT, then let the calls in flight finish.

    The public service has `keys`.
    """
    settings.check(Role(role))
    address = settings.address(Role(role))
    folder = settings.tls if keys else settings.cluster_tls
    allowed: access.Access = access.coordinator_only if folder else access.anyone
    if keys:
        allowed = access.ByKey(keys, settings.always_needs_keys(Role(role)))

    interceptor = Interceptor(allowed, Admission(settings, public=bool(keys)))
    server = grpc.aio.server(interceptors=[interceptor], options=list(_OPTIONS.items()))
    register(server)
    healthy = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    names = service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME
    reflection.enable_server_reflection(names, server)
    _bind(server, address, tls.server_credentials(folder, mutual=not keys) if folder else None)

    with lifetime(settings, ready) as life:
        reporting = asyncio.create_task(_report_health(healthy, service.full_name, life.serving))
        await server.start()
        log.info("listening on %s", address)
        try:
            await life.stop.wait()
            log.info("draining")
        finally:
            life.stop.set()
            reporting.cancel()
            await healthy.enter_graceful_shutdown()
            await life.drain(server.stop(settings.drain_seconds))


def _bind(
    server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None
) -> None:
    try:
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        also = ", or the certificate is unusable" if credentials else ""
        raise Misconfigured(
            f"cannot listen on {address}: it is in use or not this machine's{also}"
        ) from None


async def _report_health(healthy: Any, service: str, serving: Callable[[], bool]) -> None:
    statuses, reported = health_pb2.HealthCheckResponse, None
    while True:
        if (now := serving()) != reported:
            for name in "", service:
                await healthy.set(name, statuses.SERVING if now else statuses.NOT_SERVING)
            log.info("ready" if now else "not ready")
            reported = now
        await asyncio.sleep(POLL_SECONDS)
