"""A service as a child process, which never outlives its parent."""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import IO

from ridgeline.runtime.settings import Role, Settings, split_address

# Below the ports that systems give to outgoing connections, so that none is taken meanwhile.
_PORTS = range(20_000, 32_768)
_EXIT_SECONDS = 60  # after draining, to write a snapshot


def free_addresses(count: int) -> list[str]:
    addresses: list[str] = []
    for port in random.SystemRandom().sample(_PORTS, 100 + 2 * count):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            addresses.append(f"127.0.0.1:{port}")
        if len(addresses) == count:
            break
    return addresses


class ServiceProcess:
    def __init__(self, role: Role, settings: Settings, log: IO[bytes] | None = None) -> None:
        self.role, self.settings, self._log = role, settings, log
        self.start()

    def start(self) -> None:
        # The child inherits the mask, and so leaves Ctrl-C to us from its first instruction.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.child = subprocess.Popen(
                [sys.executable, "-P", "-m", "ridgeline", "serve", self.role, "--supervised"],
                env=os.environ | self.settings.environment(),
                stdin=subprocess.PIPE,
                stderr=self._log,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def ready(self) -> bool:
        assert self.settings.monitor
        try:
            with closing(HTTPConnection(*split_address(self.settings.monitor), 1)) as monitor:
                monitor.request("GET", "/ready")
                return monitor.getresponse().status == 200
        except OSError:
            return False

    def wait(self) -> None:
        """Wait for the exit that was asked for, and force it if it is late."""
        with self.child:
            try:
                self.child.wait(self.settings.drain_seconds + _EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                self.child.kill()


def follow_parent() -> None:
    """In the child: die when the parent does, which closes stdin."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
