"""What the calls in flight may hold between them, such as bytes of memory."""

import asyncio
import ctypes
import gc
import threading
import time
from collections import Counter
from contextvars import ContextVar
from typing import Self

from ridgeline_client.errors import Overloaded

MIB = 1 << 20
LARGEST_SHARE = 0.75  # of a budget; a call that needs more counts as this, so it can be served
FAIRNESS = 7  # one API key may hold so many times what it leaves free
RETURN_SECONDS = 0.2  # between two returns of freed memory
READ_COPIES = 5  # of what is read: as it came, decrypted, split, and twice for the reply

_libc = ctypes.CDLL(None)
_next_return = 0.0  # on the monotonic clock


class Budget:
    """Safe to share between threads."""

    def __init__(self, capacity: int, refusal: str) -> None:
        self.capacity, self._refusal = capacity, refusal
        self.used = 0
        self._by_key: Counter[str] = Counter()
        self._lock = threading.Lock()

    def share(self, key: str = "") -> "Share":
        """One call's part, empty at first. `key` names its API key, if it has one."""
        return Share(self, key)

    def require_room(self) -> None:
        if self.used >= self.capacity:
            raise Overloaded(self._refusal)

    def _move(self, share: "Share", amount: int, force: bool) -> int:
        with self._lock:
            largest = max(1, int(LARGEST_SHARE * self.capacity))
            amount = 0 if share.closed else max(-share.held, min(amount, largest - share.held))
            free, of_key = self.capacity - self.used - amount, self._by_key[share.key]
            if amount > 0 and not force:
                if free < 0:
                    raise Overloaded(self._refusal)
                if share.key and of_key > share.held and of_key + amount > FAIRNESS * free:
                    raise Overloaded(f"{self._refusal}, less what is kept for other API keys")
            self.used += amount
            self._by_key[share.key] += amount
            share.held += amount
            return amount


class Share:
    def __init__(self, budget: Budget, key: str) -> None:
        self._budget, self.key = budget, key
        self.held, self.closed = 0, False

    def take(self, amount: int, force: bool = False) -> int:
        """Raise `Overloaded`, or give how much was taken. `force` is for what cannot be refused."""
        return self._budget._move(self, amount, force)

    def give_back(self, amount: int) -> None:
        self._budget._move(self, -amount, force=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.give_back(self._budget.capacity)
        self.closed = True  # a thread may outlive its call


memory_of_call: ContextVar[Share | None] = ContextVar("memory_of_call", default=None)


def memory_budget(mebibytes: int) -> Budget:
    return Budget(mebibytes * MIB, f"the calls in flight hold the server's {mebibytes:,} MiB")


def charge(size: int) -> None:
    """Count what was read for the call that is being served, if any, until its next reply."""
    if share := memory_of_call.get():
        share.take(READ_COPIES * size)


def return_freed_memory_soon() -> None:
    """Once gRPC, too, has let go of the call that is ending."""
    global _next_return
    if (now := time.monotonic()) >= _next_return:
        _next_return = now + RETURN_SECONDS
        asyncio.get_running_loop().call_later(2 * RETURN_SECONDS, _collect)


def _collect() -> None:
    gc.collect()  # gRPC keeps a failed call's frames, and so its request, in a cycle
    return_freed_memory()


def return_freed_memory() -> None:
    """glibc otherwise keeps it, in each thread's own arena."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
