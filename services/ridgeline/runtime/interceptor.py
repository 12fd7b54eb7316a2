"""What happens around every call: admission, authentication, errors, metrics and the log line."""

import asyncio
import inspect
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ridgeline.runtime import calls, reporting
from ridgeline.runtime.access import Access, Context
from ridgeline.runtime.admission import Admission, AdmittedCall
from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.limits import REQUEST_ID
from ridgeline_client.status import to_status

_HEALTH = "/grpc.health."


class Interceptor(grpc.aio.ServerInterceptor):
    """Serves every method as a two-way stream, which is the same on the wire.

    gRPC would otherwise read a whole request into memory before the caller could be refused.
    """

    def __init__(self, access: Access, admission: Admission) -> None:
        self._access, self._admission = access, admission

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith(_HEALTH):
            return handler
        return grpc.stream_stream_rpc_method_handler(
            partial(self._serve, handler, handler_call_details.method.rpartition("/")[2])
        )

    async def _serve(self, handler: Any, method: str, _: object, context: Context) -> None:
        headers: dict[str, Any] = dict(context.invocation_metadata() or ())
        request_id = reporting.begin(headers.get(REQUEST_ID, ""))
        started, code = time.perf_counter(), "OK"
        try:
            self._admission.slots.require_room()
            caller = await self._access(headers, context)
            calls.serving.set(calls.Call(caller, request_id))
            key = caller.name if "authorization" in headers else ""
            async with self._admission.call(key, headers) as call:
                await _invoke(handler, context, call)
        except asyncio.CancelledError:
            code = "CANCELLED"
            raise
        except Exception as failure:
            if context.done() and not isinstance(failure, RidgelineError):
                code = "CANCELLED"  # gRPC's own complaint that the caller has gone
                return
            error = reporting.public_error(method, failure)
            code = error.code
            traceback.clear_frames(failure.__traceback__)  # they hold the request, in a cycle
            await context.abort_with_status(to_status(error))  # type: ignore[attr-defined]
        finally:
            reporting.report(method, code, time.perf_counter() - started)


async def _requests(handler: Any, context: Context, call: AdmittedCall) -> AsyncIterator[Any]:
    """It keeps no request, which an idle stream would otherwise hold on to."""
    while request := await _request(handler, context, call):
        yield request.pop()


async def _request(handler: Any, context: Context, call: AdmittedCall) -> list[Any]:
    """The next one, or none."""
    await call.ready()
    with call.receiving(handler.request_streaming):
        # gRPC never frees a message that arrives for a read that was cancelled.
        message = await asyncio.shield(_read(context))
    if message is grpc.aio.EOF:
        return []
    try:
        call.received(len(message))
        return [handler.request_deserializer(message)]
    except DecodeError:
        raise BadInput("the request is not this method's protobuf message") from None
    finally:
        del message  # or a refusal's traceback would keep it


async def _read(context: Context) -> Any:
    try:
        return await context.read()
    except grpc.aio.AbortError:  # the call was refused before this began
        return grpc.aio.EOF


async def _invoke(handler: Any, context: Context, call: AdmittedCall) -> None:
    async def send(response: Any) -> None:
        reply = handler.response_serializer(response)
        with call.replying(len(reply), answers=handler.request_streaming):
            await context.write(reply)

    requests = _requests(handler, context, call)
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
                await send(response)
    elif (response := await result) is not None:
        await send(response)
