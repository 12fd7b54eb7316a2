"""This release beside an earlier one, through gRPC, each with its own defaults.

    python benchmarks/releases.py OLD/bin/ridgeline [PART...]

The earlier release fills each gallery, and this one opens a copy. Each extracts the probes and the
hidden mates with its own network, before the timing.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import THIS_RELEASE, TIMED, Gallery, Served, hidden, say, seconds, side_by_side
from probes import Probe, files, strangers_cards

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.template import Template
from ridgeline_client import Client, Enrollment
from ridgeline_client.errors import UnusablePrint

PARTS = ("loading", "search", "clients", "ten", "bulk", "dedupe")
CLIENTS, DISTINCT = 16, 1000


def report(name: str, old: float, new: float, unit: str) -> None:
    say(name, f"{old:,.1f} {unit} before, {new:,.1f} now: {max(old / new, new / old):.2f} x")


def both(name: str, count: int, fingers: int = 1) -> tuple[Gallery, Gallery]:
    old, new = Gallery(folder / "old" / name, program=options.old), Gallery(folder / "new" / name)
    if not old.data.exists():
        old.fill(count, fingers)
    if not new.data.exists():
        shutil.copytree(old.data, new.data, ignore=shutil.ignore_patterns("snapshots"))
        with new.served():  # which migrates it
            pass
    return old, new


@contextmanager
def serving(galleries: Sequence[Gallery], cores: int = 2) -> Iterator[tuple[Served, Served]]:
    with galleries[0].served(cores) as old, galleries[1].served(cores) as new:
        yield old, new


def extracted(client: Client, kind: str, step: int = 1) -> tuple[list[Probe], list[Probe]]:
    """Every so many fingers' first impressions, and their others."""

    def read(probe: Probe) -> Probe:
        try:
            stored = client.extract(probe.file).prints[0].template
        except UnusablePrint:
            return probe
        return replace(probe, template=Template.from_bytes(stored))

    firsts, others = files(kind)
    fingers = {each.subject for each in firsts[::step]}
    return tuple(
        [each for each in map(read, (p for p in part if p.subject in fingers)) if each.template]
        for part in (firsts, others)
    )


def named(probes: Sequence[Probe], suffix: str = "") -> dict[str, Template]:
    return {each.subject + suffix: each.template for each in probes}


def loading() -> None:
    starts, memories = [], []
    for large, small in zip(both("whole", options.count), both("tenth", TENTH), strict=True):
        shutil.rmtree(large.data / "snapshots", ignore_errors=True)
        with large.served() as whole, small.served() as tenth:
            starts.append(whole.start_seconds)
            memories.append((whole.memory - tenth.memory) / (options.count - TENTH))
    report("Start with no snapshot", *starts, "s")
    report("Shard memory for each further print, just after loading", *memories, "bytes")


def search() -> None:
    with serving(both("whole", options.count), cores=1) as (old, new):
        clients = old.client, new.client
        (firsts, probes), (new_firsts, new_probes) = (
            extracted(c, "flat and inked", 3) for c in clients
        )
        runs = [
            (client, [each.template for each in own])
            for client, own in zip(clients, (probes, new_probes), strict=True)
        ]
        report("Stranger, one core", *(1000 * s for s in side_by_side(*runs)), "ms")
        with hidden(old.client, named(firsts)), hidden(new.client, named(new_firsts)):
            report("Enrolled person, one core", *(1000 * s for s in side_by_side(*runs)), "ms")


def clients() -> None:
    def rate(client: Client, probes: Sequence[Probe]) -> float:
        templates = [each.template for each in probes]
        with ThreadPoolExecutor(CLIENTS) as pool:
            return len(probes) / seconds(lambda: list(pool.map(client.identify, templates)))

    strangers, enrolled = [], []
    for gallery in both("whole", options.count):
        with gallery.served() as served:
            firsts, probes = extracted(served.client, "flat and inked", 2)
            strangers.append(rate(served.client, probes))
            with hidden(served.client, named(firsts)):
                enrolled.append(rate(served.client, probes * 2))
    report(f"Strangers, {CLIENTS} at a time", *strangers, "a second")
    report(f"Enrolled people, {CLIENTS} at a time", *enrolled, "a second")


def ten() -> None:
    with serving(both("ten", TENTH, fingers=10)) as servers:
        runs = [
            (each.client, strangers_cards(extracted(each.client, "flat and inked", 6)[1], TIMED))
            for each in servers
        ]
        report(
            f"Ten-finger stranger among {TENTH:,}", *(1000 * s for s in side_by_side(*runs)), "ms"
        )


def bulk() -> None:
    """Each release classifies the templates beforehand, and they repeat under new names."""

    def enroll(client: Client, templates: Sequence[bytes]) -> None:
        people = (Enrollment(f"s{k}", templates[k % len(templates)]) for k in range(TENTH))
        list(client.enroll_many(people))
        client.status()  # returns once the shards have them all

    drawn, taken = list(synthetic_subjects(DISTINCT)), []
    for program in options.old, THIS_RELEASE:
        with (
            tempfile.TemporaryDirectory() as at,
            Gallery(Path(at), None, program).served() as served,
        ):
            templates = [served.client.extract(each).prints[0].template for each in drawn]
            taken.append(seconds(partial(enroll, served.client, templates)))
    report(f"Enrolling {TENTH:,} templates, until searchable", *taken, "s")


def dedupe() -> None:
    """A subject costs more the later it was written, so the middle tenth stands for a whole run."""
    taken = []
    for gallery in both("tenth", TENTH):
        with gallery.served() as served:
            client, start = served.client, time.perf_counter()
            revision = client.status().gallery.revision
            steps = client.dedupe(since=round(0.45 * revision))
            done = next(step.done for step in steps if step.done >= TENTH // 10)
            taken.append((time.perf_counter() - start) * TENTH / done)
            steps.close()
            firsts, others = extracted(client, "rolled")
            with hidden(client, named(firsts) | named(others, " again")):
                pairs = [pair for step in client.dedupe(since=revision) for pair in step.pairs]
            true = sum(pair.second == f"{pair.first} again" for pair in pairs)
            say("  planted pairs found", f"{true} of {len(others)}; {len(pairs) - true} false")
    report(f"Dedupe of {TENTH:,}, from its middle tenth", *taken, "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the earlier release's ridgeline program")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--count", type=int, default=1_000_000, help="prints in the gallery")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the galleries for next time")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    TENTH = options.count // 10
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for part in loading, search, clients, ten, bulk, dedupe:
            if part.__name__ in options.parts:
                part()
