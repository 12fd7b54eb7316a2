"""Identification among a million prints, through gRPC with default settings.

It takes about 20 minutes on two cores, and as long again with --fingers. Linux only.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from probes import REAL, Probe, people

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher
from ridgeline.model import load_model
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.runtime.local import running
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import Settings
from ridgeline_client import Client, Enrollment
from ridgeline_client.errors import NotFound

TIMED = 60  # probes in each timing


def say(name: str, value: str) -> None:
    print(f"{name:<64}{value}", flush=True)


@contextmanager
def served(data: Path, cores: int = 2, shards: int = 1) -> Iterator[tuple[Client, int]]:
    """A client and the first shard's process id, with everything pinned to this many cores."""
    allowed, (address,) = os.sched_getaffinity(0), free_addresses(1)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    settings = Settings.load(
        data=data, listen=address, shard_count=shards, model=options.model, log_level="warning"
    )
    start = time.perf_counter()
    try:
        with running(settings) as processes, Client(address) as client:
            ready = time.perf_counter() - start
            say(
                f"Start: {shards} x shard, {cores} x core, {client.status().subjects:,} subjects",
                f"{ready:.1f} s",
            )
            yield client, processes[2].child.pid
    finally:
        os.sched_setaffinity(0, allowed)


def fill(client: Client, count: int, fingers: int = 1) -> None:
    start, enrolled = time.perf_counter(), client.status().subjects
    subjects = gallery_subjects(count, fingers, model=model, start=enrolled)
    for receipt in client.enroll_many(Enrollment(*subject) for subject in subjects):
        assert not isinstance(receipt, Exception), receipt
    if count > enrolled:
        rate = (count - enrolled) * fingers / (time.perf_counter() - start)
        say(
            f"Making, classifying and enrolling {count - enrolled:,} subjects",
            f"{rate:,.0f} prints/s",
        )


def timed(client: Client, probes: Sequence[Any]) -> np.ndarray:
    """The seconds that each of an even sample of the probes takes."""
    client.identify(probes[0])
    marks = [time.perf_counter()]
    for probe in probes[:: max(len(probes) // TIMED, 1)]:
        client.identify(probe)
        marks.append(time.perf_counter())
    return np.diff(marks)


def templates(probes: Sequence[Probe]) -> list[Any]:
    return [probe.template for probe in probes if probe.template]


def report_size(client: Client, shard: int, count: int) -> float:
    seconds = timed(client, templates(flat)).mean()
    resident = int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{shard}/status").read_text())[0])
    say(
        f"Stranger among {count:,}, two cores",
        f"{1000 * seconds:.1f} ms; shard {resident / 1e3 * 1.024:,.0f} MB",
    )
    return float(seconds)


def report_rate(name: str, seconds: float) -> None:
    rate = options.count / seconds
    ratio = f", {rate / options.openafis:.0f} x OpenAFIS" if options.openafis else ""
    say(name, f"{1000 * seconds:.1f} ms, {rate / 1e6:.1f} million prints/s{ratio}")


def report_mates(client: Client, kind: str, probes: Sequence[Probe]) -> None:
    matcher, passing, found, kept, wrong = Matcher(model), 0, 0, 0, 0
    for probe in probes:
        if probe.template and probe.subject in planted:
            answer = client.identify(probe.template)
            passes = (
                matcher.compare([probe.template], [planted[probe.subject]]).score
                >= answer.threshold
            )
            right = bool(answer.match and answer.match.subject == probe.subject)
            passing, found, kept = passing + passes, found + right, kept + (passes and right)
            wrong += bool(answer.match) and not right
    say(
        f"{kind} mates that come back as a match",
        f"{found} of {len(probes)}; {wrong} named wrongly",
    )
    say("  of those whose full score passes the threshold", f"{kept} of {passing}")


def one_finger(data: Path) -> tuple[float, float]:
    """Gives the seconds for a stranger in a tenth of the gallery, and for an enrolled person."""
    with served(data) as (client, shard):
        for name in planted:
            with suppress(NotFound):
                client.delete(name)
        tenth = float("nan")
        if client.status().subjects <= options.count // 10:
            fill(client, options.count // 10)
            tenth = report_size(client, shard, options.count // 10)
        fill(client, options.count)
    with served(data) as (client, shard):
        two = report_size(client, shard, options.count)
        answers = [client.identify(template) for template in templates([*flat, *rolled])]
        highest = max(answer.candidates[0].score for answer in answers if answer.candidates)
        matches = sum(answer.decision == "match" for answer in answers)
        say(
            "Strangers that come back as a match",
            f"{matches} of {len(answers)}; best score {highest:.1f}",
        )
    with served(data, cores=1) as (client, _):
        one = timed(client, templates(flat)).mean()
        report_rate("Stranger, one core", one)
        say("Two threads against one", f"{one / two:.2f} x")
        list(client.enroll_many(Enrollment(*each) for each in planted.items()))
        report_rate("Enrolled person, one core", timed(client, templates(flat)).mean())
    with served(data) as (client, _):
        report_mates(client, "Flat", flat)
        report_mates(client, "Rolled", rolled)
        images = [1000 * timed(client, [probe.file]).item() for probe in flat if probe.template]
        say(
            "Image to decision, two cores",
            "median {:.0f} ms, p99 {:.0f} ms".format(*np.percentile(images, [50, 99])),
        )
        enrolled = float(timed(client, templates(flat)).mean())
        say("Enrolled person, two cores", f"{1000 * enrolled:.1f} ms")
        for clients in (1, 16):
            with ThreadPoolExecutor(clients) as pool:
                start = time.perf_counter()
                searches = len(list(pool.map(client.identify, templates(flat))))
            say(
                f"Searches a second, {clients} at a time",
                f"{searches / (time.perf_counter() - start):.1f}",
            )
        for name in planted:
            client.delete(name)
    with served(data, shards=2) as (client, _):
        say(
            "Two one-thread shards against one",
            f"{one / timed(client, templates(flat)).mean():.2f} x",
        )
    return tenth, enrolled


def many_fingers(data: Path, fingers: int, count: int, seed: int) -> float:
    """Seed 0 gives enrolled people, and any other strangers."""
    rng, classifier = np.random.default_rng(0), PatternClassifier(model)
    probes = [
        classifier.classify_all([vary(template, rng)[0] for template in subject])
        for subject in synthetic_subjects(TIMED, fingers, seed)
    ]
    with served(data) as (client, _):
        fill(client, count, fingers)
        seconds = float(timed(client, probes).mean())
        matches = sum(client.identify(probe).decision == "match" for probe in probes)
    who = "Stranger" if seed else "Enrolled person"
    say(
        f"{who}, {fingers} synthetic fingers, {count:,} subjects",
        f"{1000 * seconds:.1f} ms; {matches} of {TIMED} match",
    )
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openafis", type=float, help="its comparisons a second on this machine")
    parser.add_argument("--count", type=int, default=1_000_000, help="prints in the gallery")
    parser.add_argument(
        "--fingers", action="store_true", help="also four and ten fingers a subject"
    )
    parser.add_argument("--keep", type=Path, help="a folder that keeps the galleries for next time")
    parser.add_argument("--model", type=Path, help="a model file, in place of the shipped one")
    options = parser.parse_args()
    model = load_model(options.model)
    print("Probes are real." if REAL else "Probes are synthetic: RIDGELINE_TEST_DATA is not set.")
    (planted, flat), (more, rolled) = people("flat", model), people("rolled", model)
    planted |= more
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        stranger_seconds, enrolled_seconds = one_finger(folder / "one")
        if options.fingers:
            seconds = many_fingers(folder / "four", 4, options.count // 4, seed=0)
            say("  against one finger in the whole gallery", f"{seconds / enrolled_seconds:.2f} x")
            seconds = many_fingers(folder / "ten", 10, options.count // 10, seed=1)
            say(
                "  against one finger among as many subjects", f"{seconds / stranger_seconds:.2f} x"
            )
