"""A call described apart from its transport, so that each method is written once.

A method of `Gallery` only builds a `Call`. Its decorator then makes it blocking or awaitable,
whichever the object is, and tells the type checker which.
"""

import random
import threading
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import update_wrapper
from itertools import count
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from ridgeline_client.errors import RidgelineError, Unavailable
from ridgeline_client.inputs import checked_arguments
from ridgeline_client.v1.coordinator_pb2 import DESCRIPTOR

if TYPE_CHECKING:
    from ridgeline_client.client import AsyncClient, BlockingGallery

P = ParamSpec("P")
R = TypeVar("R")

METHODS = {
    method.input_type.name: method
    for method in DESCRIPTOR.services_by_name["CoordinatorService"].methods
}
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0  # seconds before a retry


@dataclass(frozen=True)
class Call(Generic[R]):
    request: Any
    read: Callable[[Any], R]  # turns a reply into a result
    repeatable: bool = True


class Exchange:
    """One RPC with its retries. A stream of requests resumes from the first one unanswered."""

    def __init__(
        self, calls: Iterator[Call[Any]], gallery: str, retries: int, timeout: float | None
    ) -> None:
        self._calls = calls
        self._gallery = gallery
        self._retries = retries
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._unanswered: dict[int, Call[Any]] = {}
        self._taken = self._answered = self._failures = 0
        self._taking = threading.Lock()  # gRPC may still be reading a failed attempt's requests
        self._interruption: Exception | None = None

    def begin(self) -> bool:
        """Build the first request, if there is any. This may read files."""
        first = self._call(0)
        if first:
            self.method = METHODS[type(first.request).__name__]
            self._retries *= first.repeatable
        return first is not None

    def requests(self) -> Iterator[Any]:
        for number in count(self._answered):
            if not (call := self._call(number)):
                return
            yield call.request

    def results(self, reply: Any) -> Iterable[Any]:
        if not self.method.client_streaming:
            self._retries = 0  # the caller would see the first replies twice
            return [self._unanswered[0].read(reply)]
        self._failures = 0
        self._answered += 1
        return self._unanswered.pop(self._answered - 1).read(reply)

    def time_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def pause_after(self, error: RidgelineError) -> float:
        """The seconds to wait before trying again. Raises the error if that will not do."""
        pause = min(FIRST_PAUSE * 2**self._failures, LONGEST_PAUSE) * random.uniform(1, 1.5)
        self._failures += 1
        left = self.time_left()
        if not error.retryable or self._failures > self._retries or (left and left < pause):
            raise error from None
        return pause

    def finish(self) -> None:
        """Raise what stopped the requests, now that those before it are answered."""
        if self._interruption:
            raise self._interruption
        if self._unanswered and self.method.client_streaming:
            raise Unavailable("the server ended the stream before it had answered everything")

    def _call(self, number: int) -> Call[Any] | None:
        with self._taking:
            if number == self._taken:
                try:
                    call = next(self._calls)
                except StopIteration:
                    return None
                except Exception as error:
                    self._interruption = error
                    return None
                call.request.gallery = call.request.gallery or self._gallery
                self._unanswered[number] = call
                self._taken += 1
            return self._unanswered.get(number)


class _Method:
    """Binds a builder of calls to the way that an object runs them."""

    runner = "_results"

    def __init__(self, build: Callable[..., Any]) -> None:
        self._build = build

    def _bind(self, gallery: Any) -> Any:
        if gallery is None:
            return self._build

        def method(*args: Any, **kwargs: Any) -> Any:
            def calls() -> Iterator[Call[Any]]:
                with checked_arguments():
                    built = self._build(gallery, *args, **kwargs)
                yield from [built] if isinstance(built, Call) else built

            return getattr(gallery, self.runner)(calls())

        return update_wrapper(method, self._build.__get__(gallery))


class single(_Method, Generic[P, R]):
    """A method with one result."""

    runner = "_result"

    def __init__(self, build: Callable[Concatenate[Any, P], Call[R]]) -> None:
        super().__init__(build)

    @overload
    def __get__(self, gallery: "BlockingGallery", owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(
        self, gallery: "AsyncClient", owner: type
    ) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, gallery: Any, owner: type) -> Any:
        return self._bind(gallery)


class streamed(_Method, Generic[P, R]):
    """A method whose results are iterated: many replies to one call, or one to each of many."""

    def __init__(
        self, build: Callable[Concatenate[Any, P], Call[R] | Iterator[Call[list[R]]]]
    ) -> None:
        super().__init__(build)

    @overload
    def __get__(
        self, gallery: "BlockingGallery", owner: type
    ) -> Callable[P, Generator[R, None, None]]: ...
    @overload
    def __get__(
        self, gallery: "AsyncClient", owner: type
    ) -> Callable[P, AsyncGenerator[R, None]]: ...
    def __get__(self, gallery: Any, owner: type) -> Any:
        return self._bind(gallery)
