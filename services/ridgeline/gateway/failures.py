"""Errors as HTTP responses."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.routing import Match

from ridgeline.json_records import error_record
from ridgeline_client.errors import BadInput, LimitExceeded, NotFound, RidgelineError
from ridgeline_client.texts import quoted

STATUSES = {  # by gRPC status; any other is 500
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "INVALID_ARGUMENT": 422,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Refusal(RidgelineError):
    """An error that HTTP has a closer status for than gRPC has."""

    def __init__(self, status: int, error: RidgelineError, **headers: str) -> None:
        super().__init__(str(error))
        self.status, self.error, self.headers, self.code = status, error, headers, error.code


def response(error: RidgelineError) -> JSONResponse:
    if isinstance(error, Refusal):
        return JSONResponse(error_record(error.error), error.status, error.headers)
    status = STATUSES.get(error.code, 500)
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    if error.retryable and status != 409:
        headers["retry-after"] = "1"
    return JSONResponse(error_record(error), status, headers)


def too_large(limit: int) -> Refusal:
    return Refusal(413, LimitExceeded(f"a request may take {limit >> 20} MiB"))


def malformed(message: str) -> Refusal:
    return Refusal(400, BadInput(message))


def invalid_fields(faults: Sequence[Mapping[str, Any]]) -> Refusal:
    """From pydantic's list of faults, without the values, which may be prints."""
    by_field: dict[str, str] = {}
    for fault in faults:
        names = [part for part in fault["loc"] if part not in ("query", "path")]
        by_field.setdefault(quoted(str(names[0])) if names else "the body", fault["msg"])
    return malformed("; ".join(f"{name}: {fault}" for name, fault in list(by_field.items())[:5]))


async def raise_malformed(_: Request, error: Any) -> NoReturn:
    raise invalid_fields(error.errors())


async def raise_unrouted(request: Request, error: Any) -> NoReturn:
    if error.status_code != 405:
        raise NotFound("there is no such route; /openapi.json lists them")
    allowed = ", ".join(method for method in _METHODS if _takes(request, method)) or "GET"
    raise Refusal(405, BadInput(f"this route takes {allowed}"), allow=allowed)


def _takes(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)
