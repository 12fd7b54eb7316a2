"""Ending soon and quietly on Ctrl-C or SIGTERM, even while a library loads or a kernel compiles.

Python itself would print a traceback, and then wait for the thread that is compiling.
"""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

INTERRUPTED = 130  # a shell's status for Ctrl-C
CLEAN_UP_SECONDS = 3
_STOPS = signal.SIGINT, signal.SIGTERM


def exit_now(status: int) -> NoReturn:
    """Exit without waiting for other threads. Stored data is safe, as it is from any kill."""
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, ValueError, RuntimeError):  # closed, or interrupted in a write
            stream.flush()
    os._exit(status)


def exit_on_stop() -> None:
    """For a service that has yet to start, and so has nothing to finish."""
    for number in _STOPS:
        signal.signal(number, lambda *_: exit_now(0))


def interrupt_on_stop() -> None:
    """For a command that runs services, and must clean up after them however long they drain."""
    for number in _STOPS:
        signal.signal(number, _interrupt)


def limit_clean_up() -> None:
    """For any other command: Ctrl-C raises KeyboardInterrupt, and ends it soon in any case."""
    # A shell makes its background jobs ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_with_deadline)


def _interrupt_with_deadline(*_: object) -> NoReturn:
    deadline = threading.Timer(CLEAN_UP_SECONDS, exit_now, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    _interrupt()


def _interrupt(*_: object) -> NoReturn:
    # A library may turn the interruption into an error of its own, or be unable to raise it.
    sys.excepthook = sys.unraisablehook = _exit_interrupted
    raise KeyboardInterrupt


def _exit_interrupted(*_: object) -> NoReturn:
    exit_now(INTERRUPTED)
