"""Time what the services add to matching, through gRPC, on synthetic templates.

    python benchmarks/services.py [--subjects N] [--shards N] [PART...]

The parts are overhead, bulk, clients, dedupe, restart, checked and embedded; by default, all.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from probes import people as planted

import ridgeline
from ridgeline.lab.synthesis import Finger
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.matching import Index, Matcher
from ridgeline.patterns.bins import bin_key
from ridgeline.runtime.local import running, services, wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.settings import Settings
from ridgeline.template import Template
from ridgeline_client import Client, Enrollment
from ridgeline_client.client import BlockingGallery
from ridgeline_client.results import Receipt

PARTS = ("overhead", "bulk", "clients", "dedupe", "restart", "checked", "embedded")
TINY = 10  # subjects

People = Sequence[tuple[str, list[bytes]]]


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_ms(job: Callable[[Any], Any], items: Iterable[Any]) -> float:
    return 1000 * statistics.median(seconds(partial(job, item)) for item in items)


def enroll(gallery: BlockingGallery, people: Iterable[tuple[str, Any]]) -> None:
    outcomes = gallery.enroll_many(Enrollment(*person) for person in people)
    assert all(isinstance(outcome, Receipt) for outcome in outcomes)
    gallery.status()  # returns once the shards have them all


def overhead(data: Path) -> None:
    """A search of a tiny gallery on two shards, beside the same matching called directly."""
    people = list(gallery_subjects(2 * TINY))
    templates = [Template.from_bytes(prints[0]) for _, prints in people]
    matcher = Matcher()
    index = Index(matcher)
    index.add([[template] for template in templates[:TINY]])
    bins = np.array([bin_key([template]) for template in templates[:TINY]])

    def match(probe: Template) -> None:
        rows = np.flatnonzero((bins == bin_key([probe])) | (probe not in templates[:TINY]))
        index.search(matcher.query([probe], threshold=60), rows)

    with services(data, shards=2) as address, Client(address) as client:
        enroll(client, people[:TINY])
        for kind, probes in ("enrolled", templates[:TINY]), ("stranger", templates[TINY:]):
            whole, matching = median_ms(client.identify, probes * 30), median_ms(match, probes * 30)
            print(f"overhead  {kind}: {whole:.1f} ms a search, of which matching {matching:.1f}")


def clients(client: Client, people: People) -> None:
    probes = [prints for _, prints in people[:: len(people) // 160]]
    for count in 1, 16:
        with ThreadPoolExecutor(count) as pool:
            taken = seconds(lambda: list(pool.map(client.identify, probes)))
        print(f"clients   {count}: {len(probes) / taken:.0f} searches/s")


def dedupe(client: Client) -> None:
    """With two impressions of each rolled finger planted under different names."""
    firsts, others = planted("rolled")
    again = {f"{each.subject} again": each.template for each in others}
    enroll(client, firsts.items())
    enroll(client, [each for each in again.items() if each[1]])
    start = time.perf_counter()
    *_, last = reports = list(client.dedupe())
    true = [pair.second == f"{pair.first} again" for report in reports for pair in report.pairs]
    print(
        f"dedupe    {last.done:,} subjects in {time.perf_counter() - start:.0f} s;"
        f" {sum(true)} of {len(again)} planted pairs;"
        f" {true.count(False)} false ones, where {last.expected_false_pairs:.0f} were expected"
    )


def restart(shards: Sequence[ServiceProcess], data: Path) -> None:
    for kind in "with", "without":
        for shard in shards:
            shard.child.terminate()
        for shard in shards:
            shard.wait()
        for snapshot in data.glob("snapshots/*") if kind == "without" else ():
            snapshot.unlink()
        for shard in shards:
            shard.start()
        print(f"restart   {seconds(lambda: wait_until_ready(shards)):.1f} s {kind} a snapshot")


def checked(client: Client, subjects: int) -> None:
    gallery = client.create_gallery("ten-fingers")
    enroll(gallery, gallery_subjects(subjects, fingers=10))
    newcomers = gallery_subjects(30, fingers=10, seed=1)
    each = median_ms(lambda person: gallery.enroll(*person, check=True), newcomers)
    memory = sum(shard.memory for shard in gallery.status().shards) / subjects
    print(f"checked   {each:.0f} ms among {subjects:,} ten-finger subjects of {memory:,.0f} bytes")


def embedded(data: Path) -> None:
    with ridgeline.open(data) as gallery:
        enroll(gallery, gallery_subjects(1000))
    Image.fromarray(Finger(1).impression(0)).save(data / "probe.png")
    command = [sys.executable, "-m", "ridgeline", "identify", data / "probe.png", "--data", data]
    run = partial(subprocess.run, check=True, capture_output=True)
    print(f"embedded  {median_ms(run, [command] * 5) / 1000:.2f} s for `ridgeline identify`")


def at_scale(data: Path, parts: Sequence[str], subjects: int, shards: int) -> None:
    [address] = free_addresses(1)
    settings = Settings.load(data=data, listen=address, shard_count=shards, log_level="warning")
    with running(settings) as processes, Client(address) as client:
        if "checked" in parts:
            checked(client, subjects // 10)
            client.delete_gallery("ten-fingers")
        if {"bulk", "clients", "dedupe", "restart"}.isdisjoint(parts):
            return
        people = list(gallery_subjects(subjects))
        rate = subjects / seconds(lambda: enroll(client, people))
        memory = sum(shard.memory for shard in client.status().shards) / subjects
        print(f"bulk      {rate:,.0f} templates/s until searchable, of {memory:,.0f} bytes")
        if "clients" in parts:
            clients(client, people)
        if "dedupe" in parts:
            dedupe(client)
        if "restart" in parts:
            restart(processes[2:], data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--subjects", type=int, default=100_000)
    parser.add_argument("--shards", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    with tempfile.TemporaryDirectory() as folder:
        for part in overhead, embedded:
            if part.__name__ in options.parts:
                part(Path(folder, part.__name__))
        if set(options.parts) - {"overhead", "embedded"}:
            at_scale(Path(folder, "large"), options.parts, options.subjects, options.shards)
