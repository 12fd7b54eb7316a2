"""The defaults of requests' fields, and the checks on them."""

import re
from collections.abc import Mapping, Sequence

from ridgeline.coordinator.query import Query
from ridgeline.coordinator.requests import Reach, Scan
from ridgeline.matching.options import ANY_ROTATION, Effort, Positions
from ridgeline.names import normal
from ridgeline.store import Token
from ridgeline_client.errors import BadInput, LimitExceeded, NotFound
from ridgeline_client.limits import (
    MAX_BATCH,
    MAX_METADATA,
    MAX_NAME,
    MAX_PRINTS,
    MAX_SCAN_BYTES,
    MAX_TOKEN,
    MAX_TOP,
)

REFUSAL_FPIR = 1e-6
TOP = 10
PAGE = 100
MAX_DIGITS = 18  # of a number that the database can hold

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def rate(name: str, given: float | None, default: float) -> float:
    value = default if given is None else given
    if not 0 < value < 1:
        raise BadInput(f"{name} must be above 0 and below 1, not {value:g}")
    return value


def top(given: int | None) -> int:
    value = TOP if given is None else given
    if not 1 <= value <= MAX_TOP:
        raise BadInput(f"top must be from 1 to {MAX_TOP}, not {value}")
    return value


def page_size(limit: int) -> int:
    if limit > MAX_BATCH:
        raise LimitExceeded(f"a page holds at most {MAX_BATCH}, not {limit}")
    return limit or PAGE


def numbered_page(page: str) -> int:
    """The number after which a page starts."""
    after = page or "0"
    if not (after.isascii() and after.isdecimal() and len(after) <= MAX_DIGITS):
        raise BadInput("the page is not one that an earlier reply gave")
    return int(after)


def case_number(given: int) -> int:
    if given >= 10**MAX_DIGITS:
        raise NotFound(f"there is no case {given}")
    return given


def batch(count: int) -> None:
    if count > MAX_BATCH:
        raise LimitExceeded(f"a batch holds at most {MAX_BATCH} enrolments, not {count}")


def reason(typed: str) -> str:
    """On one line, however it was typed."""
    text = " ".join(_CONTROL.sub(" ", typed).split())
    if len(text) > MAX_NAME:
        raise LimitExceeded(f"a reason may have {MAX_NAME} characters, not {len(text)}")
    return text


def query(reach: Reach, effort: Effort = Effort.DEFAULT) -> Query:
    """A query with the effort, positions and rotation that a request asks for."""
    rotation = ANY_ROTATION if reach.rotation is None else reach.rotation
    if not 0 <= rotation <= ANY_ROTATION:
        raise BadInput(f"rotation must be from 0 to 180 degrees, not {rotation:g}")
    positions = reach.positions or Positions.PREFER_OWN
    return Query(effort=reach.effort or effort, positions=positions, rotation=rotation)


def subject(typed: str) -> str:
    """The name as a new subject would have it."""
    name = normal(typed)
    if not name.strip() or _CONTROL.search(name):
        raise BadInput("a subject's name must not be blank or hold control characters")
    if len(name) > MAX_NAME:
        raise LimitExceeded(f"a subject's name may have {MAX_NAME} characters, not {len(name)}")
    return name


def sought(typed: str) -> str:
    """A name to look up. An earlier release stored some that a new subject could not have."""
    if not typed.strip() or len(typed) > MAX_NAME or _CONTROL.search(typed):
        return subject(typed)
    return typed


def token(given: Token | None) -> Token | None:
    if given and (len(given.text) > MAX_TOKEN or _CONTROL.search(given.text)):
        raise BadInput(f"a token is at most {MAX_TOKEN} printable characters")
    return given


def metadata(typed: Mapping[str, str]) -> dict[str, str]:
    """The entries as they are stored."""
    entries: dict[str, str] = {}
    for key, value in typed.items():
        if entries.setdefault(normal(key), normal(value)) != normal(value):
            raise BadInput(f"the metadata gives {normal(key)!r} twice, with different values")
    return metadata_of_subject(entries)


def metadata_of_subject(entries: dict[str, str]) -> dict[str, str]:
    if sum([len(f"{key}{value}".encode()) for key, value in entries.items()]) > MAX_METADATA:
        raise LimitExceeded(f"a subject's metadata may take {MAX_METADATA >> 10} kB")
    return entries


def scans(given: Sequence[Scan]) -> Sequence[Scan]:
    if not given:
        raise BadInput("give at least one print")
    prints_of_subject(len(given))
    if sum([len(scan.data) for scan in given]) > MAX_SCAN_BYTES:
        raise LimitExceeded(f"one person's scans may take {MAX_SCAN_BYTES >> 20} MiB in all")
    return given


def prints_of_subject(count: int) -> None:
    if count > MAX_PRINTS:
        raise LimitExceeded(f"{count} prints of one person; the limit is {MAX_PRINTS}")
