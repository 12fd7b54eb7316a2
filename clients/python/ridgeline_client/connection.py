"""A connection that reaches a server as soon as it is back, however long its name was missing.

While DNS does not know a name, as it does not a replaced pod's, a gRPC channel asks at ever longer
intervals, up to two minutes, and no option shortens them. A new channel asks at once.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from grpc import ChannelConnectivity

RENEW_SECONDS = 1.0  # a channel that has just failed refuses calls for this long, without waiting

OPTIONS = {
    "grpc.lb_policy_name": "round_robin",  # over every address of the name
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,  # or a new channel would inherit the old one's back-off
}


@dataclass(eq=False)
class _Opened:
    channel: Any  # blocking, or asyncio's
    stub: Any
    renew_at: float
    calls: int = 0

    def failing(self) -> bool:
        if isinstance(self.channel, grpc.aio.Channel):
            return self.channel.get_state() is ChannelConnectivity.TRANSIENT_FAILURE
        # A blocking channel tells its state only to a subscriber, on a thread that polls this.
        state = self.channel._channel.check_connectivity_state(False)
        return bool(state == ChannelConnectivity.TRANSIENT_FAILURE.value[0])


class Connection:
    """A stub whose channel is replaced while it cannot connect. It can be shared by threads."""

    def __init__(self, open_channel: Callable[[], Any], stub: Callable[[Any], Any]) -> None:
        self._open_channel, self._stub = open_channel, stub
        self._lock = threading.RLock()  # the collector may end an abandoned call at any moment
        self._replaced: set[_Opened] = set()  # a server that is draining still answers their calls
        self._closed = False
        self._current = self._open()

    @contextmanager
    def stub(self) -> Iterator[Any]:
        """The stub for one call, which must end within the block."""
        with self._lock:
            opened = self._renewed()
            opened.calls += 1
            attempted = not self._closed and not opened.failing()
        try:
            yield opened.stub
        finally:
            with self._lock:
                opened.calls -= 1
                if attempted and not self._closed and opened.failing():
                    opened.renew_at = time.monotonic() + RENEW_SECONDS
                self._release(opened)

    def connect(self) -> bool:
        """Start to connect an asyncio channel, and tell whether a call would go out at once."""
        with self._lock:
            state = self._renewed().channel.get_state(try_to_connect=True)
        return state is ChannelConnectivity.READY

    def close(self) -> None:
        for channel in self._last_channels():
            channel.close()

    async def aclose(self) -> None:
        for channel in self._last_channels():
            await channel.close()

    def _last_channels(self) -> list[Any]:
        with self._lock:
            self._closed = True
            return [opened.channel for opened in (self._current, *self._replaced)]

    def _open(self) -> _Opened:
        channel = self._open_channel()
        return _Opened(channel, self._stub(channel), time.monotonic() + RENEW_SECONDS)

    def _renewed(self) -> _Opened:
        old = self._current
        if not self._closed and time.monotonic() >= old.renew_at and old.failing():
            self._current = self._open()
            self._replaced.add(old)
            self._release(old)
        return self._current

    def _release(self, opened: _Opened) -> None:
        if opened in self._replaced and not opened.calls:
            self._replaced.remove(opened)
            if isinstance(opened.channel, grpc.Channel):  # asyncio's closes when it is dropped
                opened.channel.close()
