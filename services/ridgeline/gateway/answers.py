"""Responses: one JSON record, or a stream of them, one a line."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TypeVar

from fastapi.responses import StreamingResponse

from ridgeline.json_records import Record

T = TypeVar("T")


class Lines(StreamingResponse):
    media_type = "application/x-ndjson"


async def lines(results: AsyncGenerator[T, None], as_record: Callable[[T], Record]) -> Lines:
    """Waits for the first result, so that a refusal still has its own status."""
    first = await anext(results)

    async def encoded() -> AsyncGenerator[str, None]:
        async with aclosing(results):
            yield json.dumps(as_record(first)) + "\n"
            async for result in results:
                yield json.dumps(as_record(result)) + "\n"

    return Lines(encoded(), headers={"x-accel-buffering": "no"})  # or nginx would hold them back
