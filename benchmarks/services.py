"""Time what the services add to matching, through gRPC.

    python benchmarks/services.py [--subjects N] [--shards N] [PART...]

The parts are overhead, images, false, bulk and dedupe; by default, all.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from harness import seconds
from probes import people as planted

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.matching import Matcher, Terms
from ridgeline.matching.whole import index_of, search_whole
from ridgeline.runtime.local import services
from ridgeline.runtime.settings import Settings
from ridgeline.template import Template
from ridgeline_client import Client, Enrollment
from ridgeline_client.client import BlockingGallery
from ridgeline_client.results import Receipt

PARTS = ("overhead", "images", "false", "bulk", "dedupe")
TINY = 10  # subjects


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
    index = index_of(matcher, [[template] for template in templates[:TINY]])

    def match(probe: Template) -> None:
        search_whole(matcher, index, [probe], Terms(60))

    with services(data, shards=2) as address, Client(address) as client:
        enroll(client, people[:TINY])
        for kind, probes in ("enrolled", templates[:TINY]), ("stranger", templates[TINY:]):
            whole, matching = median_ms(client.identify, probes * 30), median_ms(match, probes * 30)
            print(f"overhead  {kind}: {whole:.1f} ms a search, of which matching {matching:.1f}")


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
        f" {true.count(False)} false ones, of up to {last.expected_false_pairs:.0f} expected"
    )


def false_pairs(client: Client) -> None:
    """Among one print of each real finger, at rates loose enough to give some."""
    enroll(client, (planted("flat")[0] | planted("rolled")[0]).items())
    for fpir in 0.5, 0.05, 0.005:
        *_, last = reports = list(client.dedupe(fpir=fpir))
        print(
            f"false     {sum(len(report.pairs) for report in reports)} pairs among {last.done}"
            f" fingers at {fpir}, where up to {last.expected_false_pairs:.1f} were expected"
        )


def images(client: Client) -> None:
    """Against the extractor alone and the whole analysis, each on a thread for each core."""
    files = [probe.file for probe in planted("flat")[1] if probe.template] * 2
    analyzer = Analyzer()
    pixels = [analyzer.analyze(file).prints[0].pixels for file in files]
    alone = analysis = whole = 0.0
    for turn in range(3):
        with ThreadPoolExecutor(Settings.load().threads) as pool:
            alone += seconds(lambda: list(pool.map(analyzer.extractor.extract, pixels)))
            analysis += seconds(lambda: list(pool.map(analyzer.analyze, files)))
        people = [(f"image-{turn}-{k}", file) for k, file in enumerate(files)]
        whole += seconds(partial(enroll, client, people))
    print(
        f"images    {3 * len(files) / whole:.0f} a second: {alone / whole:.0%} of extraction,"
        f" {analysis / whole:.0%} of file to classified template"
    )


def bulk(client: Client, subjects: int) -> None:
    people = list(gallery_subjects(subjects))
    rate = subjects / seconds(lambda: enroll(client, people))
    print(f"bulk      {rate:,.0f} templates/s until searchable")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--subjects", type=int, default=100_000)
    parser.add_argument("--shards", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    with tempfile.TemporaryDirectory() as folder:
        if "overhead" in options.parts:
            overhead(Path(folder, "tiny"))
        for name, part in ("images", images), ("false", false_pairs):
            if name in options.parts:
                with services(Path(folder, name)) as address, Client(address) as client:
                    part(client)
        if {"bulk", "dedupe"} & set(options.parts):
            with services(Path(folder, "bulk"), options.shards) as at, Client(at) as client:
                bulk(client, options.subjects)
                if "dedupe" in options.parts:
                    dedupe(client)
