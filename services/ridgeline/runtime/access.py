"""Who is calling: API keys at the coordinator, certificates at the other services."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import grpc

from ridgeline.runtime import tls
from ridgeline.runtime.jobs import look_up
from ridgeline.runtime.keys import Grant, Keys, Scope
from ridgeline.runtime.settings import Role
from ridgeline_client.errors import PermissionDenied, Unauthenticated

Context = grpc.aio.ServicerContext[Any, Any]

KEY_NEEDED = "an API key is needed; `ridgeline keys create` makes one"
WRONG_KEY = "the API key is wrong or revoked"

_ANYONE = Grant("anonymous", frozenset(Scope))
_COORDINATOR = Grant(Role.COORDINATOR, frozenset(Scope))


class Access(Protocol):
    async def __call__(self, headers: Mapping[str, Any], context: Context) -> Grant:
        """What the caller holds. What that allows is for the service to say."""


@dataclass(frozen=True)
class ByKey:
    """A key is needed if `always`, or else from the moment that one is made."""

    keys: Keys
    always: bool

    async def __call__(self, headers: Mapping[str, Any], context: Context) -> Grant:
        return await look_up(self.keys.local, self._grant, headers.get("authorization"))

    def _grant(self, authorization: str | None) -> Grant:
        if authorization is None:
            if self.always or self.keys.in_use():
                raise Unauthenticated(KEY_NEEDED)
            return _ANYONE
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "bearer" and (grant := self.keys.grant(secret.strip())):
            return grant
        raise Unauthenticated(WRONG_KEY)


async def coordinator_only(headers: Mapping[str, Any], context: Context) -> Grant:
    """The handshake has checked the certificate's authority, which signs for every service."""
    if tls.identity(Role.COORDINATOR).encode() not in (context.peer_identities() or ()):
        raise PermissionDenied("only a coordinator may call this service")
    return _COORDINATOR


async def anyone(headers: Mapping[str, Any], context: Context) -> Grant:
    return _ANYONE
