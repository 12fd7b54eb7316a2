"""Channels from the coordinator to the other services."""

import grpc

from ridgeline.runtime import tls
from ridgeline.runtime.settings import Role, Settings
from ridgeline_client.limits import MAX_MESSAGE

PING_MS = 2000  # a peer is given up after at most twice this without an answer

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE,
    "grpc.lb_policy_name": "round_robin",
    "grpc.enable_http_proxy": 0,
    "grpc.keepalive_time_ms": PING_MS,
    "grpc.keepalive_timeout_ms": PING_MS,
    "grpc.http2.ping_timeout_ms": PING_MS,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.min_reconnect_backoff_ms": PING_MS,  # despite its name, the time allowed to connect
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
}


def channel(settings: Settings, role: str, address: str) -> grpc.aio.Channel:
    """A channel that spreads calls over every address of a name."""
    target, options = f"dns:///{address}", list(_OPTIONS.items())
    if not settings.cluster_tls:
        return grpc.aio.insecure_channel(target, options)
    options.append(("grpc.ssl_target_name_override", tls.identity(Role(role))))
    return grpc.aio.secure_channel(target, tls.channel_credentials(settings.cluster_tls), options)
