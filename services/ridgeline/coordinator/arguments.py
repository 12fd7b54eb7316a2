"""The defaults of requests' fields, and the checks on them."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from ridgeline.matching.options import DEFAULT_ROTATION
from ridgeline.store import Token
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import (
    MAX_BATCH,
    MAX_METADATA,
    MAX_NAME,
    MAX_PRINTS,
    MAX_SCAN_BYTES,
    MAX_TOKEN,
    MAX_TOP,
)
from ridgeline_client.v1 import types_pb2
from ridgeline_client.v1.shard_pb2 import Query

REFUSAL_FPIR = 1e-6
TOP = 10
PAGE = 100

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def rate(request: Any, field: str, default: float) -> float:
    value: float = getattr(request, field) if request.HasField(field) else default
    if not 0 < value < 1:
        raise BadInput(f"{field} must be above 0 and below 1, not {value:g}")
    return value


def top(options: Any) -> int:
    value: int = options.top if options.HasField("top") else TOP
    if not 1 <= value <= MAX_TOP:
        raise BadInput(f"top must be from 1 to {MAX_TOP}, not {value}")
    return value


def page_size(limit: int) -> int:
    if limit > MAX_BATCH:
        raise LimitExceeded(f"a page holds at most {MAX_BATCH}, not {limit}")
    return limit or PAGE


def choice(request: Any, field: str) -> Any:
    """An enum's value, provided that this release knows it."""
    value = getattr(request, field)
    if value not in request.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number:
        raise BadInput(f"{field} has the unknown value {value}")
    return value


def query(options: Any, positions: types_pb2.Positions = types_pb2.POSITIONS_OWN) -> Query:
    """A query with the effort, positions and rotation that a request asks for."""
    rotation = options.rotation if options.HasField("rotation") else DEFAULT_ROTATION
    if not 0 <= rotation <= 180:
        raise BadInput(f"rotation must be from 0 to 180 degrees, not {rotation:g}")
    positions = choice(options, "positions") or positions
    return Query(rotation=rotation, effort=choice(options, "effort"), positions=positions)


def subject(name: str) -> str:
    if not name.strip() or _CONTROL.search(name):
        raise BadInput("a subject's name must not be blank or hold control characters")
    if len(name) > MAX_NAME:
        raise LimitExceeded(f"a subject's name may have {MAX_NAME} characters, not {len(name)}")
    return name


def token(request: Any) -> Token | None:
    if not (text := request.token):
        return None
    if len(text) > MAX_TOKEN or _CONTROL.search(text):
        raise BadInput(f"a token is at most {MAX_TOKEN} printable characters")
    content = request.SerializeToString(deterministic=True)
    return Token(text, zlib.crc32(content, zlib.crc32(type(request).__name__.encode())))


def metadata(entries: Mapping[str, str]) -> dict[str, str]:
    if sum(len(f"{key}{value}".encode()) for key, value in entries.items()) > MAX_METADATA:
        raise LimitExceeded(f"a subject's metadata may take {MAX_METADATA >> 10} kB")
    return dict(entries)


def scans(given: Sequence[types_pb2.Scan]) -> Sequence[types_pb2.Scan]:
    if not given:
        raise BadInput("give at least one print")
    prints_of_subject(len(given))
    if sum(len(scan.data) for scan in given) > MAX_SCAN_BYTES:
        raise LimitExceeded(f"one person's scans may take {MAX_SCAN_BYTES >> 20} MiB in all")
    return given


def prints_of_subject(count: int) -> None:
    if count > MAX_PRINTS:
        raise LimitExceeded(f"{count} prints of one person; the limit is {MAX_PRINTS}")
