"""The gateway as a process."""

import asyncio
import logging
import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import uvicorn

from ridgeline.gateway.app import make_app
from ridgeline.runtime import tls
from ridgeline.runtime.lifetime import lifetime
from ridgeline.runtime.listening import listening
from ridgeline.runtime.settings import Role, Settings, is_loopback
from ridgeline_client import AsyncClient
from ridgeline_client.errors import Misconfigured

IDLE_SECONDS = 75  # longer than a proxy keeps a connection, or it would send into a closing one

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # `lifetime` has them


async def run(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then let the requests in flight finish."""
    settings.check(Role.GATEWAY)
    address = settings.address(Role.GATEWAY)
    for library in "uvicorn", "python_multipart":  # they warn of, and quote, any malformed request
        logging.getLogger(library).setLevel(logging.ERROR)
    async with _coordinator(settings) as coordinator:
        server = _Server(_config(make_app(coordinator, settings), settings))
        with listening(address) as listener, lifetime(settings, lambda: server.started) as life:
            log.info("listening on %s", address)
            stopping = asyncio.create_task(life.stop.wait())
            stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
            await life.drain(server.serve([listener]))


def _coordinator(settings: Settings) -> AsyncClient:
    """Callers' keys leave this machine under TLS, unless the operator has said otherwise."""
    plain = is_loopback(settings.coordinator) or settings.allow_unauthenticated
    return AsyncClient(
        settings.coordinator,
        ca=settings.coordinator_ca,
        tls=bool(settings.coordinator_ca) or not plain,
        server_name=settings.coordinator_name,
    )


def _config(app: Any, settings: Settings) -> uvicorn.Config:
    folder = settings.tls
    config = uvicorn.Config(
        app,
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # it would record addresses, which hold subjects' names
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=math.ceil(settings.drain_seconds),
        ssl_certfile=folder and folder / tls.CERTIFICATE,
        ssl_keyfile=folder and folder / tls.PRIVATE_KEY,
    )
    try:
        config.load()
    except OSError as error:
        raise Misconfigured(f"{folder}: cannot use it for TLS: {error.strerror}") from None
    return config
