"""/openapi.json. The answers' schemas come from the client's result classes."""

from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from ridgeline.gateway.answers import Lines
from ridgeline.gateway.bodies import FORM, JSON, Body

Schema = dict[str, Any]

_IMAGE = {"type": "string", "contentEncoding": "base64", "contentMediaType": "image/png"}
# What `json_records` leaves out when it is empty, or where it would be repeated.
_OPTIONAL = {"Candidate": {"metadata", "prints"}, "Round": {"candidates"}, "Pair": {"notes"}}
_ANSWERED = {200: "The answer"}
_FAILURES = {
    400: "The request does not fit this description",
    401: "The API key is missing, wrong or revoked",
    403: "The key does not allow it, or another site's page sent it",
    404: "There is no such gallery, subject or case",
    408: "The rest of the request did not come",
    409: "A duplicate, a name that is taken, or another write came first",
    413: "The request is too large",
    415: "The body has another Content-Type",
    422: "A print or a value cannot be used",
    429: "The server has all the work it can take",
    500: "For the operator",
    503: "The coordinator, its database or a slice cannot be reached",
    504: "The time ran out. A write may still have been made",
}


@dataclass(frozen=True)
class Failure:
    """`type` is the name of the Python client's error. A `Duplicate` says of whom."""

    error: str
    type: str
    duplicate_of: str = ""
    score: float = 0


def with_fields(name: str, *kinds: type, **fields: Any) -> type:
    """A result class, with the fields that its JSON record adds."""
    return make_dataclass(name, fields.items(), bases=kinds, frozen=True, kw_only=True)


def operation(
    answer: Any,
    body: type[Body] | None = None,
    stream: bool = False,
    statuses: Mapping[int, str] = _ANSWERED,
) -> dict[str, Any]:
    """A route's keywords. FastAPI only describes the body and the answer, and handles neither."""
    responses = {code: {"model": Failure, "description": text} for code, text in _FAILURES.items()}
    responses |= {code: {"model": answer, "description": text} for code, text in statuses.items()}
    extra: Schema = {"x-stream": True} if stream else {}
    if body:
        content = {kind: {"schema": _body_schema(body, kind)} for kind in body.media_types}
        extra["requestBody"] = {"required": True, "content": content}
    return {"status_code": min(statuses), "responses": responses, "openapi_extra": extra}


def describe(app: FastAPI) -> Schema:
    document = get_openapi(
        title=app.title, summary=app.summary, version=app.version, routes=app.routes
    )
    for name, schema in document["components"]["schemas"].items():
        _as_recorded(name, schema)
    for path in document["paths"].values():
        for each in path.values():
            if each.pop("x-stream", False):
                content = each["responses"]["200"]["content"]
                content[Lines.media_type] = content.pop(JSON)
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}]
    return document


def _as_recorded(name: str, schema: Schema) -> None:
    """A record has no template, and an image only where one was asked for."""
    fields = schema.get("properties", {})
    binary = {field for field, part in fields.items() if _is_binary(part)}
    for field in binary:
        del fields[field]
    if "image" in binary:
        fields["image"] = _IMAGE
    optional = binary | _OPTIONAL.get(name, set())
    schema["required"] = [field for field in schema.get("required", []) if field not in optional]


def _is_binary(schema: Schema) -> bool:
    return schema.get("format") == "binary" or "contentMediaType" in schema


def _body_schema(body: type[Body], media_type: str) -> Schema:
    schema = body.model_json_schema()
    fields = schema["properties"]
    if "file" in fields and media_type == JSON:
        one, several = fields["file"]["anyOf"]
        del one["format"], several["items"]["format"]
    if media_type == FORM:
        for field in fields.values():
            _as_form_field(field)
    return schema


def _as_form_field(field: Schema) -> None:
    """A form has no null, and does not tell one value from a list of one."""
    field.pop("default", None)
    choices = [each for each in field.pop("anyOf", []) if each.get("type") != "null"]
    choices = [each for each in choices if each.get("type") == "array"] or choices
    if choices:
        field |= {"anyOf": choices} if choices[1:] else choices[0]
