"""Who made the call that is being served, and the id that follows it across services."""

import os
from contextvars import ContextVar
from dataclasses import dataclass

from ridgeline.runtime.keys import Grant, Scope
from ridgeline_client.limits import REQUEST_ID

REQUEST_BYTES = "x-request-bytes"  # a header, so that the service can refuse before it reads


@dataclass(frozen=True, slots=True)
class Call:
    caller: Grant
    request_id: str = ""


# Embedded, or an operator's command.
LOCAL = Call(Grant(f"local:{os.environ.get('USER') or os.getuid()}", frozenset({Scope.ADMIN})))

serving: ContextVar[Call] = ContextVar("serving", default=LOCAL)
current = serving.get


def onward() -> tuple[tuple[str, str], ...]:
    """The metadata for a call to another service."""
    return ((REQUEST_ID, current().request_id),)
