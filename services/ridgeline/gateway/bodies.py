"""A request's body. It is JSON or a form, with the same fields."""

import json
from collections.abc import AsyncGenerator
from typing import Annotated, Any, ClassVar, Self, TypeVar

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from ridgeline.formats.positions import parse_position
from ridgeline.gateway import failures
from ridgeline_client import Scan
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_BATCH, MAX_MESSAGE, MAX_PRINTS, MAX_WITHIN

T = TypeVar("T")

JSON, FORM = "application/json", "multipart/form-data"
MAX_SIDE = 99_999  # pixels
MAX_VALUES = 2 * MAX_WITHIN
MAX_FAULTS = 100  # that are worth the time to describe


def _whole(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number


WHOLE = BeforeValidator(_whole)  # in JSON, 2.0 is an integer
Rate = Annotated[float, Field(gt=0, lt=1)]
Degrees = Annotated[float, Field(ge=0, le=180)]
Revision = Annotated[int, Field(ge=0, lt=1 << 53), WHOLE]
Side = Annotated[int, Field(ge=1, le=MAX_SIDE), WHOLE]
Position = Annotated[int, WHOLE] | Annotated[str, Field(max_length=100)]
Several = Annotated[list[T], Field(fail_fast=True)]  # one fault is enough to tell


class Fields(BaseModel):
    """A field that is misspelt is refused, or a check might be left out unnoticed."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Page(Fields):
    page: str = ""
    """The last page's `next_page`."""
    limit: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 100


class Body(Fields):
    media_types: ClassVar[tuple[str, ...]] = (JSON,)

    @classmethod
    async def read(cls, request: Request) -> Self:
        if request.query_params:
            raise failures.malformed("this route takes its fields in the body, not in the address")
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type not in cls.media_types:
            wanted = " or ".join(cls.media_types)
            raise failures.Refusal(415, BadInput(f"the Content-Type must be {wanted}"))
        try:
            if media_type == JSON:
                return cls.model_validate_json(_bounded(request.state.body), strict=True)
            return cls.model_validate(await _form(request))
        except ValidationError as error:
            if error.error_count() > MAX_FAULTS:
                raise failures.malformed("very many of the fields are unknown or wrong") from None
            raise failures.invalid_fields(error.errors(include_input=False)) from None


class Prints(Body):
    media_types = (FORM, JSON)

    file: bytes | Annotated[Several[bytes], Field(max_length=MAX_PRINTS)] = Field([], repr=False)
    """One person's prints, in any supported format: uploads, base64 text or data URLs."""
    file_name: str | Several[str] = Field([])
    """What errors and notes call each file. An upload has its own name."""
    position: Position | Several[Position] = Field([])
    """A code, or a name such as "right index": one for all the files, or one for each."""
    ppi: Annotated[float, Field(gt=0)] | None = None
    """The resolution, which overrides the files' own."""
    width: Side | None = None
    """Of a raw sensor buffer, in pixels."""
    height: Side | None = None
    """Of a raw sensor buffer, in pixels."""

    def scans(self) -> list[Scan]:
        """The files are always bytes. The client would take a text for a path on this machine."""
        files = listed(self.file)
        names = _one_each("file_name", listed(self.file_name), len(files), "")
        positions = _one_each("position", listed(self.position), len(files), 0)
        if (self.width is None) != (self.height is None):
            raise BadInput("give width and height together")
        size = (self.width, self.height) if self.width and self.height else None
        return [
            Scan(file, parse_position(str(at)), self.ppi, size=size, name=name or f"file {number}")
            for number, (file, at, name) in enumerate(zip(files, positions, names, strict=True), 1)
        ]


def listed(given: T | list[T]) -> list[T]:
    return given if isinstance(given, list) else [given]


def _one_each(field: str, given: list[T], files: int, default: T) -> list[T]:
    if len(given) not in (0, 1, files):
        raise BadInput(f"give {field} once, or once for each file")
    return given if len(given) == files else (given or [default]) * files


def _bounded(text: bytes) -> bytes:
    """A value of JSON takes far more memory and time than its few bytes are charged for."""
    if text.count(b",") > MAX_VALUES:
        raise LimitExceeded(f"the JSON may hold {MAX_VALUES:,} values")
    return text


class _InMemory(MultiPartParser):
    spool_max_size = MAX_MESSAGE  # Starlette writes an upload that is larger than this to disk


async def _form(request: Request) -> dict[str, Any]:
    """The fields as JSON would have them: one that is repeated is a list."""

    async def chunks() -> AsyncGenerator[bytes, None]:
        yield request.state.body

    try:
        form = await _InMemory(request.headers, chunks(), max_part_size=MAX_MESSAGE).parse()
    except MultiPartException as error:
        raise failures.malformed(f"the form cannot be read: {error.message}") from None
    fields: dict[str, list[Any]] = {}
    for name, part in form.multi_items():
        fields.setdefault(name, []).append(part if isinstance(part, str) else part.file.read())
    if files := form.getlist("file"):
        fields.setdefault("file_name", [getattr(part, "filename", "") for part in files])
    await form.close()
    if "metadata" in fields:
        fields["metadata"] = [_object(text) for text in fields["metadata"]]
    return {name: values if values[1:] else values[0] for name, values in fields.items()}


def _object(text: str | bytes) -> Any:
    try:
        return json.loads(_bounded(text.encode() if isinstance(text, str) else text))
    except (ValueError, RecursionError):
        raise failures.malformed('in a form, metadata is JSON, such as {"born": "1815"}') from None
