"""What every service records of a call: its id, its failure, its metrics and its log line."""

import logging
import re
import secrets

from ridgeline.runtime import calls, metrics
from ridgeline.runtime.keys import Grant
from ridgeline_client.errors import DataDamaged, Misconfigured, RidgelineError, Unavailable

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_UNKNOWN = Grant("", frozenset())

log = logging.getLogger(__name__)


def begin(request_id: str) -> str:
    """Start a call, with no scopes yet. It keeps the caller's id, if that is fit for a log."""
    if not _REQUEST_ID.fullmatch(request_id):
        request_id = secrets.token_hex(8)
    calls.serving.set(calls.Call(_UNKNOWN, request_id))
    metrics.OPEN_CALLS.inc()
    return request_id


def public_error(method: str, error: Exception) -> RidgelineError:
    """What the caller is told. What the operator must mend is logged."""
    if not isinstance(error, RidgelineError):
        log.error("%s failed", method, exc_info=error)
        request_id = calls.current().request_id
        return RidgelineError(f"internal error; see the log for request {request_id}")
    if isinstance(error, Unavailable | Misconfigured | DataDamaged):
        log.warning("%s failed: %s", method, error)
    return error


def report(method: str, code: str, seconds: float) -> None:
    """End a call."""
    metrics.OPEN_CALLS.dec()
    metrics.CALLS.labels(method, code).inc()
    metrics.CALL_SECONDS.labels(method).observe(seconds)
    fields = {"code": code, "caller": calls.current().caller.name, "ms": round(seconds * 1000, 1)}
    log.info(method, extra=fields)
