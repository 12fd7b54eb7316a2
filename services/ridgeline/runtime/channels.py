"""Connections from the coordinator to the other services."""

from collections.abc import Callable
from functools import partial
from typing import Any

import grpc

from ridgeline.runtime import tls
from ridgeline.runtime.settings import Role, Settings
from ridgeline_client.connection import OPTIONS, Connection
from ridgeline_client.limits import MAX_MESSAGE

PING_MS = 2000  # a peer is given up after at most twice this without an answer

_OPTIONS = OPTIONS | {
    "grpc.max_receive_message_length": MAX_MESSAGE,
    "grpc.enable_http_proxy": 0,
    "grpc.keepalive_time_ms": PING_MS,
    "grpc.keepalive_timeout_ms": PING_MS,
    "grpc.http2.ping_timeout_ms": PING_MS,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.min_reconnect_backoff_ms": PING_MS,  # despite its name, the time allowed to connect
}


def connection(
    settings: Settings, role: Role, address: str, stub: Callable[[Any], Any]
) -> Connection:
    """A connection that spreads calls over every address of a name."""
    target = address if address.startswith("dns://") else f"dns:///{address}"
    options = list(_OPTIONS.items())
    if not settings.cluster_tls:
        return Connection(partial(grpc.aio.insecure_channel, target, options), stub)
    options.append(("grpc.ssl_target_name_override", tls.identity(role)))
    credentials = tls.channel_credentials(settings.cluster_tls)
    return Connection(partial(grpc.aio.secure_channel, target, credentials, options), stub)
