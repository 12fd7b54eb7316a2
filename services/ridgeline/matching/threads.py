"""Threads that searches share fairly."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Threads:
    """A caller has only one part waiting for a thread, so a long job cannot hold up others."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "match")

    def split(self, size: int, fewest: int, most: int) -> list[slice]:
        """Equal parts of so many items, and as many for each thread.

        A part of under `fewest` items is not worth handing over, and one of over `most` would keep
        others waiting.
        """
        threads = min(max(size // fewest, 1), self.count)
        parts = threads * max(math.ceil(size / most / threads), 1)
        return [slice(size * k // parts, size * (k + 1) // parts) for k in range(parts)]

    def map(self, work: Callable[[T], R], parts: list[T]) -> Iterable[R]:
        """Each part's result, in order."""
        if self.count == 1 or len(parts) == 1:
            return map(work, parts)
        return self._in_turn(work, parts)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _in_turn(self, work: Callable[[T], R], parts: list[T]) -> Iterator[R]:
        queued: deque[Future[R]] = deque()
        for part in parts:
            queued.append(self._pool.submit(work, part))
            if len(queued) > self.count:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()


CALLER = Threads(1)  # does all the work on the thread that calls it
