"""Serving, filling and timing a large gallery. Linux only."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.matching import Matcher
from ridgeline.matching.batch import selected
from ridgeline.matching.segment import Segment, file
from ridgeline.matching.whole import batch_of
from ridgeline.model import load_model
from ridgeline.runtime.process import free_addresses
from ridgeline.template import Template
from ridgeline_client import Client, Enrollment
from ridgeline_client.errors import Unavailable

TIMED = 60  # probes in each timing
THIS_RELEASE = Path(sys.executable).with_name("ridgeline")


def say(name: str, value: str) -> None:
    print(f"{name:<64}{value}", flush=True)


@dataclass(frozen=True)
class Served:
    client: Client
    supervisor: int  # its process id
    start_seconds: float

    @property
    def memory(self) -> int:
        """The first shard's resident bytes."""
        family = ["ps", "--ppid", str(self.supervisor), "-o", "rss=,args="]
        lines = subprocess.check_output(family, text=True).splitlines()
        return next(1024 * int(line.split()[0]) for line in lines if " shard " in line)


@dataclass(frozen=True)
class Gallery:
    data: Path
    model: Path | None = None
    program: Path = THIS_RELEASE

    @contextmanager
    def served(self, cores: int = 2, shards: int = 1, threads: int = 0) -> Iterator[Served]:
        """With the client and every service pinned to this many cores."""
        allowed, (address,) = os.sched_getaffinity(0), free_addresses(1)
        snapshots = self.data / ("snapshots" if shards == 1 else f"snapshots-{shards}")
        settings = {"RIDGELINE_SNAPSHOTS": str(snapshots), "RIDGELINE_LOG_LEVEL": "error"}
        command = [self.program, "serve", "--data", self.data, "--listen", address]
        command += ["--shards", shards, "--cores", threads or cores]
        command += ["--model", self.model] if self.model else []
        how = "from a snapshot" if any(snapshots.glob("*")) else "with no snapshot"
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        start = time.perf_counter()
        server = subprocess.Popen(
            list(map(str, command)), env=_environment(self.program) | settings
        )
        try:
            prints = _await_ready(address, server)
            ready = time.perf_counter() - start
            if prints:
                layout = f"{shards} x {(threads or cores) // shards} threads"
                say(f"Start {how}: {prints:,} prints, {layout}", f"{ready:.1f} s")
            with Client(address) as client:
                yield Served(client, server.pid, ready)
        finally:
            server.terminate()
            server.wait()
            os.sched_setaffinity(0, allowed)

    def fill(self, count: int, fingers: int = 1) -> None:
        """Up to this many synthetic subjects."""
        with self.served() as served:
            start, enrolled = time.perf_counter(), served.client.status().subjects
            subjects = gallery_subjects(
                count, fingers, model=load_model(self.model), start=enrolled
            )
            for receipt in served.client.enroll_many(Enrollment(*each) for each in subjects):
                assert not isinstance(receipt, Exception), receipt
            if count > enrolled:
                rate = (count - enrolled) * fingers / (time.perf_counter() - start)
                say(f"Making and enrolling {count - enrolled:,} subjects", f"{rate:,.0f} prints/s")


def _environment(program: Path) -> dict[str, str]:
    """Another release must not import this one's sources."""
    barred = () if program == THIS_RELEASE else ("PYTHONPATH",)
    return {name: value for name, value in os.environ.items() if name not in barred}


def _await_ready(address: str, server: subprocess.Popen) -> int:
    """The number of prints, once every shard answers."""
    while server.poll() is None:
        with suppress(Unavailable), Client(address, retries=0) as client:
            status = client.status()
            if not any(shard.problem for shard in status.shards):
                return status.gallery.prints
        time.sleep(0.25)
    raise SystemExit("the server stopped while it was starting")


def repeated(
    matcher: Matcher, subjects: Sequence[Sequence[Template]], copies: int
) -> list[Segment]:
    """Copies take as long to search as distinct prints, and are quicker to make."""
    batch = batch_of(matcher, subjects)
    return [file(selected(batch, np.arange(len(subjects)))) for _ in range(copies)]


@contextmanager
def hidden(client: Client, people: Mapping[str, Template]) -> Iterator[None]:
    """With these people among the gallery's."""
    list(client.enroll_many(Enrollment(*each, if_exists="replace") for each in people.items()))
    try:
        yield
    finally:
        for name in people:
            client.delete(name)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def side_by_side(*runs: tuple[Client, Sequence[Any]]) -> list[float]:
    """Each client's mean seconds for an even sample of its probes.

    The clients take turns, so that the machine's changing speed falls on all alike.
    """
    taken = np.empty((1 + TIMED, len(runs)))
    for turn, times in enumerate(taken):
        for column, (client, probes) in enumerate(runs):
            start = time.perf_counter()
            client.identify(probes[turn * len(probes) // len(taken)])
            times[column] = time.perf_counter() - start
    return taken[1:].mean(axis=0).tolist()
