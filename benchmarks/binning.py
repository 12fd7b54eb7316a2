"""What classifying and ordering cost, and what the running services then search.

    python benchmarks/binning.py [--subjects 5000] [--probes 1000]

All prints are synthetic and rolled. Each probe is another impression of an enrolled subject.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.lab.synthesis.variation import vary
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=5000)
    parser.add_argument("--probes", type=int, default=1000)
    arguments = parser.parse_args()
    time_classifying()
    search(arguments.subjects, arguments.probes, enrolled=1, probing=[1])
    search(arguments.subjects, arguments.probes, enrolled=10, probing=[5, 10])


if __name__ == "__main__":
    main()
