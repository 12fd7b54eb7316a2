"""Concurrency within a service: blocking jobs on threads, and tasks that end with their caller."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ridgeline.runtime import metrics

T = TypeVar("T")
R = TypeVar("R")


class Jobs(ThreadPoolExecutor):
    """Threads for the computation that must stay off the event loop."""

    async def run(self, job: Callable[..., R], *args: Any) -> R:
        """Cancelling this drops the job, if it has not started."""
        with metrics.QUEUE_DEPTH.track_inprogress():
            return await asyncio.get_running_loop().run_in_executor(self, job, *args)


async def look_up(local: bool, query: Callable[..., R], *args: Any) -> R:
    """Read a row that every call reads. From a `local` database that is quicker than a thread."""
    return query(*args) if local else await asyncio.to_thread(query, *args)


async def together(jobs: Iterable[Awaitable[R]]) -> list[R]:
    """The results of concurrent jobs. The first failure is raised, and cancels the rest."""
    if len(jobs := list(jobs)) < 2:  # no need for a task
        return [await job for job in jobs]
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def alongside(main: Awaitable[None], background: Awaitable[None]) -> None:
    """Run `main` to its end, unless `background` fails first."""
    tasks = [asyncio.ensure_future(job) for job in (main, background)]
    tasks[0].add_done_callback(lambda _: tasks[1].cancel())
    try:
        await together(tasks)
    except asyncio.CancelledError:
        if tasks[0].cancelled() or not tasks[0].done():
            raise


async def in_order(
    items: AsyncIterable[T], job: Callable[[T], Awaitable[R]], at_once: int
) -> AsyncGenerator[R, None]:
    """Each item's result as soon as it and those before it are ready, reading only so far ahead."""
    started: asyncio.Queue[asyncio.Future[R] | None] = asyncio.Queue()
    room = asyncio.Semaphore(at_once)

    async def start_jobs() -> None:
        try:
            async for item in items:
                await room.acquire()
                started.put_nowait(asyncio.ensure_future(job(item)))
        finally:
            started.put_nowait(None)

    starter = asyncio.create_task(start_jobs())
    try:
        while task := await started.get():
            yield await task
            room.release()
        await starter
    finally:
        starter.cancel()
        while not started.empty():
            if task := started.get_nowait():
                task.cancel()
