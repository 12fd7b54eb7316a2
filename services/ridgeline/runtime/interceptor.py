"""What happens around every call: admission, authentication, errors, metrics and the log line."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ridgeline.runtime import calls, metrics, reporting
from ridgeline.runtime.access import Access, Context
from ridgeline_client.errors import (
    BadInput,
    Overloaded,
    RidgelineError,
)
from ridgeline_client.limits import REQUEST_ID
from ridgeline_client.status import to_status

_HEALTH = "/grpc.health."


class Interceptor(grpc.aio.ServerInterceptor):
    """Serves every method as a two-way stream, which is the same on the wire.

    gRPC would otherwise read a whole request into memory before the caller could be refused.
    """

    def __init__(self, access: Access, max_in_flight: int) -> None:
        self._access, self._max_in_flight = access, max_in_flight
        self._in_flight = 0
        metrics.IN_FLIGHT.set_function(lambda: self._in_flight)

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith(_HEALTH):
            return handler
        return grpc.stream_stream_rpc_method_handler(
            partial(self._serve, handler, handler_call_details.method.rpartition("/")[2]),
            response_serializer=handler.response_serializer,
        )

    async def _serve(
        self, handler: Any, method: str, messages: AsyncIterator[bytes], context: Context
    ) -> None:
        headers: dict[str, Any] = dict(context.invocation_metadata() or ())
        request_id = reporting.begin(headers.get(REQUEST_ID, ""))
        started, code = time.perf_counter(), "OK"
        self._in_flight += 1
        try:
            if self._in_flight > self._max_in_flight:
                raise Overloaded(f"the server already has {self._max_in_flight} calls in flight")
            calls.serving.set(calls.Call(await self._access(headers, context), request_id))
            await _invoke(handler, _requests(handler, messages), context)
        except asyncio.CancelledError:
            code = "CANCELLED"
            raise
        except Exception as failure:
            if context.done() and not isinstance(failure, RidgelineError):
                code = "CANCELLED"  # gRPC's own complaint that the caller has gone
                return
            error = reporting.public_error(method, failure)
            code = error.code
            await context.abort_with_status(to_status(error))  # type: ignore[attr-defined]
        finally:
            self._in_flight -= 1
            reporting.report(method, code, time.perf_counter() - started)


async def _requests(handler: Any, messages: AsyncIterator[bytes]) -> AsyncIterator[Any]:
    async for message in messages:
        try:
            request = handler.request_deserializer(message)
        except DecodeError:
            raise BadInput("the request is not this method's protobuf message") from None
        yield request


async def _invoke(handler: Any, requests: AsyncIterator[Any], context: Context) -> None:
    request = requests if handler.request_streaming else await anext(requests, None)
    if request is None:
        raise BadInput("the call ended without a request")
    serve = (
        handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
    )
    result = serve(request, context)
    if inspect.isasyncgen(result):
        async with aclosing(result):
            async for response in result:
                await context.write(response)
    elif (response := await result) is not None:
        await context.write(response)
