"""Errors on the wire: a standard gRPC status with an `Error` message as its detail."""

from functools import cache
from typing import Any

import grpc
from google.rpc import status_pb2
from grpc_status import rpc_status

from ridgeline_client import errors
from ridgeline_client.errors import Duplicate, RidgelineError
from ridgeline_client.v1.types_pb2 import Error

_MAX_TEXT = 500  # characters; a status travels in a header, which gRPC limits to 8 kB


def to_message(error: RidgelineError) -> Error:
    kind = next(kind for kind in type(error).__mro__ if kind in _kinds().values())
    message = Error(type=kind.__name__, message=str(error)[:_MAX_TEXT])
    if isinstance(error, Duplicate):
        message.subject, message.score = error.subject, error.score
    return message


def from_message(message: Error) -> RidgelineError:
    if message.type == Duplicate.__name__:
        return Duplicate(message.message, message.subject, message.score)
    return _kinds().get(message.type, RidgelineError)(message.message)


def to_status(error: RidgelineError) -> grpc.Status:
    message = to_message(error)
    summary = message.message.encode()[:_MAX_TEXT].decode(errors="ignore")
    status = status_pb2.Status(code=grpc.StatusCode[error.code].value[0], message=summary)
    status.details.add().Pack(message)
    return rpc_status.to_status(status)


def from_rpc(failure: Any, address: str) -> RidgelineError:
    """The error for a failed call, blocking or not, to the server at `address`."""
    for key, value in failure.trailing_metadata() or ():
        if key == rpc_status.GRPC_DETAILS_METADATA_KEY:
            for detail in status_pb2.Status.FromString(value).details:
                if detail.Unpack(message := Error()):
                    return from_message(message)
    code = failure.code()
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return errors.Unavailable(
            f"cannot reach {address}; is it running, and are the TLS settings right? "
            f"({failure.details()})"
        )
    kind = next((kind for kind in _kinds().values() if kind.code == code.name), RidgelineError)
    return kind(f"{address}: {failure.details()}")


@cache
def _kinds() -> dict[str, type[RidgelineError]]:
    """The public errors by name. The first with a given code is the most general."""
    return {name: kind for name, kind in vars(errors).items() if isinstance(kind, type)}
