"""What classifying and ordering cost, and what the running services then search.

    python benchmarks/binning.py [--subjects 5000] [--probes 1000]
    python benchmarks/binning.py FOLDER...

The galleries are synthetic and rolled, and each probe is another impression of an enrolled subject.
Given folders of labelled prints, it measures how often impressions of one finger agree instead.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ridgeline.lab.datasets import extract_all, read_labelled
from ridgeline.lab.patterns.penetration import true_class_ranks
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.patterns.bins import FLAT, UNSURE, symbol_of
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.patterns.ordering import plan_search
from ridgeline.runtime.local import services
from ridgeline.template import Template
from ridgeline_client import Client, Enrollment

WEAR = 0.2


def milliseconds(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    work(items[0])
    start = time.process_time()
    for item in items:
        work(item)
    return 1000 * (time.process_time() - start) / len(items)


def time_classifying() -> None:
    classifier = PatternClassifier()
    for kind in ("flat", "rolled"):
        prints = [subject[0] for subject in synthetic_subjects(500, rolled=kind == "rolled")]
        each = milliseconds(lambda template: plan_search([classifier.classify(template)]), prints)
        print(f"classify and order, {kind}: {each:.2f} ms a print")


def search(subjects: int, probes: int, enrolled: int, probing: Sequence[int]) -> None:
    people = list(gallery_subjects(subjects, enrolled, rolled=True))
    rng = np.random.default_rng(0)

    def again(stored: bytes) -> Template:
        template = Template.from_bytes(stored)
        return replace(vary(template, rng, WEAR)[0], position=template.position, classes=())

    with TemporaryDirectory() as data, services(Path(data), shards=2) as at, Client(at) as client:
        list(client.enroll_many(Enrollment(name, prints) for name, prints in people))
        for fingers in probing:
            found, searched, rounds = [], [], []
            for name, prints in people[:probes]:
                result = client.identify([again(stored) for stored in prints[:fingers]])
                found.append(result.match is not None and result.match.subject == name)
                searched.append(result.penetration)
                rounds.append(len(result.rounds))
            error = np.std(searched) / len(searched) ** 0.5
            print(
                f"{fingers} of {enrolled} fingers: penetration {np.mean(searched):.2%} "
                f"(standard error {error:.2%}), {np.mean(rounds):.1f} rounds, "
                f"{np.mean(found):.1%} matched"
            )


def agreement(folder: Path) -> None:
    samples = read_labelled(folder)
    classes = np.array(
        [template.classes if template else FLAT for template in extract_all(samples)]
    )
    fingers = np.array([f"{sample.database}/{sample.finger}" for sample in samples])
    probes, filed = np.nonzero((fingers[:, None] == fingers) & ~np.eye(len(fingers), dtype=bool))
    ranks = true_class_ranks(classes[probes], classes[filed].argmax(axis=1))
    print(
        f"{folder}: same class {np.mean(ranks == 0):.1%}, first two {np.mean(ranks < 2):.1%},"
        f" filed as unsure {np.mean(symbol_of(classes) == UNSURE):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=5000)
    parser.add_argument("--probes", type=int, default=1000)
    parser.add_argument("folders", type=Path, nargs="*")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        agreement(folder)
    if arguments.folders:
        return
    time_classifying()
    search(arguments.subjects, arguments.probes, enrolled=1, probing=[1])
    search(arguments.subjects, arguments.probes, enrolled=10, probing=[5, 10])


if __name__ == "__main__":
    main()
