"""Identification among a million prints, through gRPC with default settings.

On two cores it takes about 25 minutes, most of them spent making galleries, and 10 GB of memory.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from harness import TIMED, Gallery, hidden, say, side_by_side
from probes import REAL, Probe, people, strangers_cards
from scipy import ndimage

from ridgeline import extract
from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher
from ridgeline.model import load_model
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.template import PPI, Template
from ridgeline_client import Client
from ridgeline_client.errors import UnusablePrint

PARTS = ("size", "rate", "scaling", "mates", "four", "ten")
PRESENTATIONS = {
    "Turned": lambda pixels: ndimage.rotate(pixels, 130, order=1, cval=np.median(pixels[0])),
    "Mirrored": np.fliplr,
}
SMUDGED = 2  # fingers


def templates(probes: Sequence[Probe]) -> list[Template]:
    return [probe.template for probe in probes if probe.template]


def size() -> None:
    with tenth.served() as small, whole.served() as large:
        seconds = side_by_side((small.client, templates(flat)), (large.client, templates(flat)))
        for served, taken in zip((small, large), seconds, strict=True):
            prints = served.client.status().gallery.prints
            memory = f"shard {served.memory / 1e6:,.0f} MB, {served.memory / prints:,.0f} a print"
            say(f"Stranger among {prints:,}, two cores", f"{1000 * taken:.1f} ms; {memory}")


def rate() -> None:
    def report(who: str) -> None:
        [seconds] = side_by_side((served.client, templates(flat)))
        rate = options.count / seconds
        ratio = f", {rate / options.openafis:.0f} x OpenAFIS" if options.openafis else ""
        say(f"{who}, one core", f"{1000 * seconds:.1f} ms, {rate / 1e6:.1f} million/s{ratio}")

    with whole.served(cores=1) as served:
        report("Stranger")
        with hidden(served.client, planted):
            report("Enrolled person")


def scaling() -> None:
    shutil.rmtree(whole.data / "snapshots-2", ignore_errors=True)
    with whole.served(threads=1) as a, whole.served() as b, whole.served(shards=2) as c:
        one, *others = side_by_side(*((each.client, templates(flat)) for each in (a, b, c)))
    for name, seconds in zip(("Two threads", "Two one-thread shards"), others, strict=True):
        times = f"{1000 * seconds:.1f} ms against {1000 * one:.1f}"
        say(f"{name} against one", f"{one / seconds:.2f} x: {times}")


def report_mates(client: Client, kind: str, probes: Sequence[Probe]) -> None:
    matcher, passing, found, kept, wrong = Matcher(model), 0, 0, 0, 0
    for probe in probes:
        if probe.template and probe.subject in planted:
            answer = client.identify(probe.template)
            full = matcher.compare([probe.template], [planted[probe.subject]])
            passes = full.score >= answer.threshold
            right = bool(answer.match and answer.match.subject == probe.subject)
            passing, found, kept = passing + passes, found + right, kept + (passes and right)
            wrong += bool(answer.match) and not right
    say(f"{kind} mates that come back as a match", f"{found} of {len(probes)}; {wrong} misnamed")
    say("  of those whose full score passes the threshold", f"{kept} of {passing}")


def placed(template: Template, position: int) -> Template:
    return replace(template, position=position)


def presented(probe: Probe, change: Callable[[np.ndarray], np.ndarray]) -> Probe:
    """Extracted again from the changed image."""
    with suppress(UnusablePrint):
        pixels = change(analyzer.analyze(probe.file).prints[0].pixels)
        return replace(probe, template=extract(np.ascontiguousarray(pixels), PPI, model=model))
    return replace(probe, template=None)


def mates() -> None:
    with whole.served() as served:
        client = served.client
        answers = [client.identify(template) for template in templates([*flat, *rolled])]
        highest = max(answer.candidates[0].score for answer in answers if answer.candidates)
        matches = sum(answer.decision == "match" for answer in answers)
        say("Strangers that come back as a match", f"{matches} of {len(answers)}")
        say("  the highest score", f"{highest:.1f}, threshold {answers[0].threshold:.0f}")
        with hidden(client, planted):
            report_mates(client, "Flat", flat)
            report_mates(client, "Rolled", rolled)
            for way, change in PRESENTATIONS.items():
                report_mates(client, way, [presented(p, change) for p in [*flat, *rolled][::2]])
            misplaced = [replace(p, template=placed(p.template, 3)) for p in flat if p.template]
            report_mates(client, "Misplaced flat", misplaced)
            marks = [time.perf_counter()]
            for probe in (probe for probe in flat if probe.template):
                client.identify(probe.file)
                marks.append(time.perf_counter())
            median, worst = np.percentile(1000 * np.diff(marks), [50, 99])
            say("Image to decision, two cores", f"median {median:.0f} ms, p99 {worst:.0f} ms")
            for clients in (1, 16):
                with ThreadPoolExecutor(clients) as pool:
                    start = time.perf_counter()
                    searches = len(list(pool.map(client.identify, templates(flat))))
                rate = searches / (time.perf_counter() - start)
                say(f"Searches a second, {clients} at a time", f"{rate:.1f}")


def returning(fingers: int) -> list[list[Template]]:
    """New impressions of a synthetic gallery's first subjects."""
    rng, classifier = np.random.default_rng(0), PatternClassifier(model)
    subjects = synthetic_subjects(TIMED, fingers)
    return [classifier.classify_all([vary(t, rng)[0] for t in subject]) for subject in subjects]


def report_found(client: Client, name: str, probes: Sequence[Sequence[Template]]) -> None:
    matches = [client.identify(probe).match for probe in probes]
    found = sum(bool(m) and m.subject == f"synthetic-0-{k}" for k, m in enumerate(matches))
    say(name, f"{found} of {len(probes)}")


def four() -> None:
    gallery, probes = Gallery(folder / "four", options.model), returning(4)
    gallery.fill(options.count // 4, fingers=4)
    with gallery.served() as several, whole.served() as single, hidden(single.client, planted):
        own, one = side_by_side((several.client, probes), (single.client, templates(flat)))
        say(f"Enrolled, four fingers among {options.count // 4:,}", f"{1000 * own:.1f} ms")
        say(f"  one finger among {options.count:,}", f"{1000 * one:.1f} ms")
        report_found(several.client, "  four-finger mates found", probes)


def ten() -> None:
    gallery, cards = Gallery(folder / "ten", options.model), strangers_cards(flat, TIMED)
    gallery.fill(subjects := options.count // 10, fingers=10)
    with gallery.served() as several, tenth.served() as single:
        client = several.client
        own, one = side_by_side((client, cards), (single.client, templates(flat)))
        say(f"Stranger, ten fingers among {subjects:,}", f"{1000 * own:.1f} ms")
        say("  against one finger among as many", f"{own / one:.2f} x: {1000 * one:.1f} ms")
        report_found(client, "  ten-finger mates found", probes := returning(10))
        for probe, card in zip(probes, cards, strict=True):
            for k in np.argsort([-t.quality for t in probe])[:SMUDGED]:
                probe[k] = replace(card[k], quality=probe[k].quality // 3)
        report_found(client, f"  with their best {SMUDGED} fingers smudged", probes)
        check_newcomers(client)
        say("  shard memory", f"{several.memory / subjects:,.0f} bytes a subject")


def check_newcomers(client: Client) -> None:
    newcomers = map(PatternClassifier(model).classify_all, synthetic_subjects(2 * TIMED, 10, 1))
    queue = ((f"newcomer-{k}", prints) for k, prints in enumerate(newcomers))
    for desks in (1, 4):
        people = list(islice(queue, TIMED))
        with ThreadPoolExecutor(desks) as pool:
            start = time.perf_counter()
            receipts = list(pool.map(lambda each: client.enroll(*each, check=True), people))
        rate = TIMED / (time.perf_counter() - start)
        say(f"  checked enrolments a second, {desks} at a time", f"{rate:.1f}")
        for receipt in receipts:
            client.delete(receipt.subject)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--openafis", type=float, help="its comparisons a second on this machine")
    parser.add_argument("--count", type=int, default=1_000_000, help="prints in the gallery")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the galleries for next time")
    parser.add_argument("--model", type=Path, help="a model file, in place of the shipped one")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    model = load_model(options.model)
    analyzer = Analyzer(model)
    print("Probes are real." if REAL else "Probes are synthetic: RIDGELINE_TEST_DATA is not set.")
    (planted, flat), (more, rolled) = people("flat", model), people("rolled", model)
    planted = {name: placed(template, 2) for name, template in (planted | more).items()}
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        tenth, whole = (Gallery(folder / name, options.model) for name in ("tenth", "whole"))
        tenth.fill(options.count // 10)
        whole.fill(options.count)
        for part in size, rate, scaling, mates, four, ten:
            if part.__name__ in options.parts:
                part()
