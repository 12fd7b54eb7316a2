"""The ways to run a gallery's calls: blocking or with asyncio, over gRPC."""

import asyncio
import copy
import os
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import aclosing, closing
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import grpc

from ridgeline_client.connection import OPTIONS, Connection
from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.exchange import Call, Exchange
from ridgeline_client.gallery import Gallery
from ridgeline_client.limits import MAX_MESSAGE, REQUEST_ID
from ridgeline_client.status import from_rpc
from ridgeline_client.v1.coordinator_pb2_grpc import CoordinatorServiceStub

DEFAULT_SERVER = "127.0.0.1:50051"
CHANNEL_OPTIONS = OPTIONS | {
    "grpc.max_receive_message_length": MAX_MESSAGE,
    "grpc.keepalive_time_ms": 20_000,  # so that a stream from a frozen server ends
    "grpc.http2.max_pings_without_data": 0,
}


class BlockingGallery(Gallery, ABC):
    """A gallery whose calls block. It can be shared between threads."""

    @abstractmethod
    def _replies(self, exchange: Exchange) -> Generator[Any, None, None]:
        """Make one attempt at an exchange. Closing the generator cancels it."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _result(self, calls: Iterator[Call[Any]]) -> Any:
        [result] = self._results(calls, self.timeout)
        return result

    def _results(self, calls: Iterator[Call[Any]], timeout: float | None = None) -> Iterator[Any]:
        exchange = Exchange(calls, self._named, self.retries, timeout)
        going = exchange.begin()
        while going:
            try:
                with closing(self._replies(exchange)) as replies:
                    for reply in replies:
                        yield from exchange.results(reply)
                going = False
            except RidgelineError as error:
                time.sleep(exchange.pause_after(error))
        exchange.finish()


class _Remote(Gallery):
    _grpc: Any  # the module that makes channels

    def __init__(
        self,
        server: str | None = None,
        *,
        gallery: str | None = None,
        api_key: str | None = None,
        ca: str | os.PathLike[str] | None = None,
        tls: bool | None = None,
        server_name: str | None = None,
        timeout: float | None = 300.0,
        retries: int = 3,
    ) -> None:
        """Use the coordinator at `server`, given as HOST:PORT.

        `server`, `gallery`, `api_key` and `ca` (a PEM file) default to RIDGELINE_SERVER,
        RIDGELINE_GALLERY, RIDGELINE_API_KEY and RIDGELINE_CA. Unless `tls` says otherwise, TLS is
        used if there is a `ca`, or if a key would leave this machine. `server_name` is the name
        in the server's certificate, if that is not its host.
        """
        super().__init__(gallery, timeout, retries)
        self.server = server or os.environ.get("RIDGELINE_SERVER") or DEFAULT_SERVER
        api_key = (api_key or os.environ.get("RIDGELINE_API_KEY", "")).strip()
        ca = ca or os.environ.get("RIDGELINE_CA")
        self._metadata = _credentials(api_key)
        local = _is_loopback(self.server)
        options = [*CHANNEL_OPTIONS.items(), ("grpc.enable_http_proxy", not local)]
        if server_name:
            options.append(("grpc.ssl_target_name_override", server_name))
        if tls or (tls is None and (ca or (api_key and not local))):
            channel = partial(self._grpc.secure_channel, self.server, _trust(ca), options)
        else:
            channel = partial(self._grpc.insecure_channel, self.server, options)
        self._connection = Connection(channel, CoordinatorServiceStub)

    def on_behalf(self, api_key: str, request_id: str) -> Self:
        """The same connection with a caller's own key, or with none if that is empty."""
        other = copy.copy(self)
        other._metadata = [*_credentials(api_key), (REQUEST_ID, request_id)]
        return other

    def _start(self, stub: Any, exchange: Exchange, requests: Any) -> Any:
        rpc = getattr(stub, exchange.method.name)
        request = requests if exchange.method.client_streaming else next(exchange.requests())
        return rpc(request, timeout=exchange.time_left(), metadata=self._metadata)


class Client(_Remote, BlockingGallery):
    """A gallery on a server."""

    _grpc = grpc

    def close(self) -> None:
        self._connection.close()

    def _replies(self, exchange: Exchange) -> Generator[Any, None, None]:
        try:
            with self._connection.stub() as stub:
                call = self._start(stub, exchange, exchange.requests())
                if not exchange.method.server_streaming:
                    yield call
                    return
                try:
                    yield from call
                finally:
                    call.cancel()
        except grpc.RpcError as failure:
            raise from_rpc(failure, self.server) from None


class AsyncClient(_Remote):
    """A gallery on a server, for asyncio. Make it in the event loop that will use it."""

    _grpc = grpc.aio

    async def close(self) -> None:
        await self._connection.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _result(self, calls: Iterator[Call[Any]]) -> Any:
        [result] = [result async for result in self._results(calls, self.timeout)]
        return result

    async def _results(
        self, calls: Iterator[Call[Any]], timeout: float | None = None
    ) -> AsyncGenerator[Any, None]:
        exchange = Exchange(calls, self._named, self.retries, timeout)
        going = await asyncio.to_thread(exchange.begin)
        while going:
            try:
                async with aclosing(self._replies(exchange)) as replies:
                    async for reply in replies:
                        for result in exchange.results(reply):
                            yield result
                going = False
            except grpc.RpcError as failure:
                await asyncio.sleep(exchange.pause_after(from_rpc(failure, self.server)))
        exchange.finish()

    async def _replies(self, exchange: Exchange) -> AsyncGenerator[Any, None]:
        with self._connection.stub() as stub:
            call = self._start(stub, exchange, off_the_loop(exchange.requests()))
            try:
                async for reply in call if exchange.method.server_streaming else _once(call):
                    yield reply
            finally:
                call.cancel()


async def off_the_loop(requests: Iterator[Any]) -> AsyncIterator[Any]:
    while (request := await asyncio.to_thread(next, requests, None)) is not None:
        yield request


async def _once(call: Any) -> AsyncIterator[Any]:
    yield await call


def _credentials(api_key: str) -> list[tuple[str, str]]:
    if not (api_key.isascii() and api_key.isprintable()):
        raise BadInput("the API key holds characters that no key has; copy it again")
    return [("authorization", f"Bearer {api_key}")] if api_key else []


def _is_loopback(server: str) -> bool:
    try:
        return urlsplit(f"//{server}").hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError as error:
        raise BadInput(f"{server!r} is not a server's address; give HOST:PORT") from error


def _trust(ca: str | os.PathLike[str] | None) -> grpc.ChannelCredentials:
    try:
        return grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)
    except OSError as error:
        raise BadInput(f"{ca}: cannot read the CA certificate: {error.strerror}") from error
