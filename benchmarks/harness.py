"""Serving, filling and timing a large gallery. Linux only."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.model import load_model
from ridgeline.runtime.local import running
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import Settings
from ridgeline_client import Client, Enrollment

TIMED = 60  # probes in each timing


def say(name: str, value: str) -> None:
    print(f"{name:<64}{value}", flush=True)


@dataclass(frozen=True)
class Served:
    client: Client
    shard: int  # the first one's process id

    @property
    def memory(self) -> int:
        """The shard's resident bytes."""
        status = Path(f"/proc/{self.shard}/status").read_text()
        return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", status)[0])


@dataclass(frozen=True)
class Gallery:
    data: Path
    model: Path | None

    @contextmanager
    def served(self, cores: int = 2, shards: int = 1, threads: int = 0) -> Iterator[Served]:
        """With the client and every service pinned to this many cores."""
        allowed, (address,) = os.sched_getaffinity(0), free_addresses(1)
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        settings = Settings.load(
            data=self.data,
            snapshots=self.data / ("snapshots" if shards == 1 else f"snapshots-{shards}"),
            listen=address,
            shard_count=shards,
            cores=threads or None,
            model=self.model,
            log_level="warning",
        )
        how = "from a snapshot" if any(settings.snapshots.glob("*")) else "with no snapshot"
        start = time.perf_counter()
        try:
            with running(settings) as processes, Client(address) as client:
                ready, prints = time.perf_counter() - start, client.status().gallery.prints
                if prints:
                    layout = f"{shards} x {settings.threads // shards} threads"
                    say(f"Start {how}: {prints:,} prints, {layout}", f"{ready:.1f} s")
                yield Served(client, processes[2].child.pid)
        finally:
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


def side_by_side(*runs: tuple[Client, Sequence[Any]]) -> list[float]:
    """Each client's mean seconds for an even sample of its probes.

    The clients take turns, so that the machine's changing speed falls on all alike.
    """
    seconds = np.empty((1 + TIMED, len(runs)))
    for turn, times in enumerate(seconds):
        for column, (client, probes) in enumerate(runs):
            start = time.perf_counter()
            client.identify(probes[turn * len(probes) // len(seconds)])
            times[column] = time.perf_counter() - start
    return seconds[1:].mean(axis=0).tolist()
