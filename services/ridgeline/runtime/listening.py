"""The socket of an HTTP port."""

import socket

from ridgeline.runtime.settings import split_address
from ridgeline_client.errors import Misconfigured


def listening(address: str) -> socket.socket:
    """`[::]` takes IPv4 as well, as it does for gRPC."""
    host, port = split_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError):  # ValueError: the machine has no IPv6
        raise Misconfigured(
            f"cannot listen on {address}: it is in use or not this machine's"
        ) from None
