"""What happens around every request: admission, the body, errors, metrics and the log line."""

import asyncio
import time
from contextlib import ExitStack

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ridgeline.gateway import browsers, failures
from ridgeline.gateway.callers import Callers
from ridgeline.gateway.receiving import receive_body
from ridgeline.runtime import reporting
from ridgeline.runtime.admission import Admission
from ridgeline.runtime.jobs import alongside
from ridgeline.runtime.settings import Settings
from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.limits import REQUEST_ID

API = "/v1/"


class Front:
    def __init__(self, app: ASGIApp, callers: Callers, settings: Settings) -> None:
        self._app, self._callers = app, callers
        self._admission = Admission(settings, public=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        reply = _Reply(send, reporting.begin(request.headers.get(REQUEST_ID, "")))
        started, code = time.perf_counter(), "OK"
        try:
            if scope["path"].startswith(API):
                await self._call(request, reply)
            else:  # the console's files and the description, which are public
                await self._app(scope, receive, reply.send)
        except ClientDisconnect:
            code = "CANCELLED"
        except Exception as failure:
            error = reporting.public_error(_method(scope), failure)
            code = error.code
            await reply.fail(error)
        finally:
            reporting.report(_method(scope), code, time.perf_counter() - started)

    async def _call(self, request: Request, reply: "_Reply") -> None:
        browsers.refuse_other_sites(request)
        request.state.client = self._callers.client(request)
        with ExitStack() as shares:
            shares.enter_context(self._admission.slots.share()).take(1)
            request.state.body = await receive_body(request, self._admission.memory, shares)
            shares.callback(delattr, request.state, "body")  # or an idle connection would keep it
            await alongside(self._answer(request, reply), _raise_on_leaving(request, reply))

    async def _answer(self, request: Request, reply: "_Reply") -> None:
        try:
            await self._app(request.scope, _never, reply.send)
        except RidgelineError as error:
            if error.code == BadInput.code:  # found here, perhaps, with the key still unchecked
                await request.state.client.caller()
            raise


class _Reply:
    """Adds the headers of every response, and knows how far this one has got."""

    def __init__(self, send: Send, request_id: str) -> None:
        self._send = send
        self._headers = [*browsers.HEADERS, (REQUEST_ID.encode(), request_id.encode())]
        self.started = self.complete = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.started = True
            message["headers"] = [*message["headers"], *self._headers]
        else:
            self.complete = not message.get("more_body")
        await self._send(message)

    async def fail(self, error: RidgelineError) -> None:
        """Once a stream has begun, the error is its last line."""
        response = failures.response(error)
        if self.started:
            await self.send({"type": "http.response.body", "body": bytes(response.body) + b"\n"})
        else:
            await response({"type": "http"}, _never, self.send)


async def _raise_on_leaving(request: Request, reply: _Reply) -> None:
    """The work for a caller who has left is cancelled, in the shards too."""
    await request.receive()  # after the body, only the end of the exchange is left
    if not reply.complete:
        raise ClientDisconnect


async def _never() -> Message:
    """What the routes may receive: nothing, as the body has been read."""
    return await asyncio.Future()


def _method(scope: Scope) -> str:
    """The name of the route, and never the path, which the caller chooses."""
    return getattr(scope.get("route"), "name", "other")
