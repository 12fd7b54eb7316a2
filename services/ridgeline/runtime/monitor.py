"""The plain HTTP port for scrapers and probes: /metrics, /ready and /live."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse

from prometheus_client.exposition import ThreadingWSGIServer, make_wsgi_app

from ridgeline.runtime.listening import listening


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingWSGIServer):
    """On a socket that is given, since by itself it knows only IPv4."""

    def __init__(self, listener: socket.socket) -> None:
        self.server_name, self.server_port = address = listener.getsockname()[:2]
        super().__init__(address, _Quiet, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.setup_environ()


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

    with _Server(listening(address)) as server:
        server.set_app(respond)
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
