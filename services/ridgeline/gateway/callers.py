"""Each request's client of the coordinator, which has the caller's key and no other."""

import ipaddress
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Path, Request

from ridgeline.gateway.browsers import host_of
from ridgeline.runtime import calls
from ridgeline.runtime.access import KEY_NEEDED, WRONG_KEY
from ridgeline.runtime.settings import Role, Settings, split_address
from ridgeline_client import AsyncClient
from ridgeline_client.errors import Unauthenticated

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


class Callers:
    """Until its first key is made, a coordinator on loopback trusts whoever can reach it.

    The gateway can, and must not lend that to someone who could not.
    """

    def __init__(self, coordinator: AsyncClient, settings: Settings) -> None:
        self._coordinator = coordinator.gallery("")  # whatever RIDGELINE_GALLERY says
        self._always_keys = settings.always_needs_keys(Role.GATEWAY)
        self._proxies_need_keys = not settings.allow_unauthenticated
        self._names = {"localhost", split_address(settings.address(Role.GATEWAY))[0].lower()}

    def client(self, request: Request) -> AsyncClient:
        key = _key(request)
        if not key and self._needs_key(request):
            raise Unauthenticated(KEY_NEEDED)
        return self._coordinator.on_behalf(key, calls.current().request_id)

    def _needs_key(self, request: Request) -> bool:
        proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if self._always_keys or (proxied and self._proxies_need_keys):
            return True
        # Another site can point its own name at this address, and then counts as the same origin.
        with suppress(ValueError):
            ipaddress.ip_address(host_of(request))
            return False
        return host_of(request) not in self._names


def _key(request: Request) -> str:
    if (header := request.headers.get("authorization")) is None:
        return ""
    scheme, _, key = header.partition(" ")
    if scheme.lower() != "bearer" or not (key.isascii() and key.isprintable() and key.strip()):
        raise Unauthenticated(WRONG_KEY)
    return key.strip()


async def _client(request: Request) -> AsyncClient:
    return request.state.client


async def _gallery(
    request: Request, gallery: Annotated[str, Path(examples=["default"])]
) -> AsyncClient:
    return request.state.client.gallery(gallery)


Coordinator = Annotated[AsyncClient, Depends(_client)]
Gallery = Annotated[AsyncClient, Depends(_gallery)]
