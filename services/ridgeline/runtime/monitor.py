"""The plain HTTP port for scrapers and probes: /metrics, /ready and /live."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse

from prometheus_client.exposition import ThreadingWSGIServer, make_wsgi_app

from ridgeline.runtime.settings import split_address
from ridgeline_client.errors import Misconfigured


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def monitoring(address: str, ready: Callable[[], bool]) -> Iterator[None]:
    metrics = make_wsgi_app()

    def respond(request: dict[str, Any], start: StartResponse) -> Iterable[bytes]:
        match request["PATH_INFO"]:
            case "/metrics":
                return metrics(request, start)
            case "/ready" if not ready():
                status = "503 Service Unavailable"
            case "/ready" | "/live":
                status = "200 OK"
            case _:
                status = "404 Not Found"
        start(status, [("Content-Type", "text/plain")])
        return [status.encode()]

    try:
        server = make_server(*split_address(address), respond, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise Misconfigured(f"cannot listen on {address}: {error.strerror}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
