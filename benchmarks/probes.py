"""The people who are hidden in a benchmark's gallery, and their probes.

They are real if RIDGELINE_TEST_DATA names the test data, and synthetic otherwise.
"""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import in_parallel, read_labelled
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template
from ridgeline_client.errors import UnusablePrint

# One database of each population, so that no finger is enrolled twice. MINEX has many of SD4's
# fingers, so it is only for galleries without the rolled prints.
FLAT = ["fvc2002/DB1_B", "fvc2004/DB1_B", "uareu"]
DATABASES = {"flat": FLAT, "flat and inked": [*FLAT, "minex"], "rolled": ["sd4"]}
REAL = os.environ.get("RIDGELINE_TEST_DATA")


@dataclass(frozen=True)
class Probe:
    subject: str  # one finger
    file: bytes
    template: Template | None = None  # None if the print is unusable


def files(kind: str) -> tuple[list[Probe], list[Probe]]:
    """Each finger's first impression, and its others, not yet extracted."""
    prints = []
    if REAL:
        for sample in (s for name in DATABASES[kind] for s in read_labelled(Path(REAL, name))):
            name = f"{sample.population[-7:]}/{sample.finger}"
            prints.append(Probe(name, sample.path.read_bytes()))
    else:
        for finger in (Finger(1000 * (kind == "rolled") + seed) for seed in range(60)):
            for number in range(3):
                image = Image.fromarray(finger.impression(number, kind == "rolled"))
                image.save(file := io.BytesIO(), "PNG")
                prints.append(Probe(f"drawn/{finger.seed}", file.getvalue()))
    firsts = {each.subject: each for each in reversed(prints)}
    return list(firsts.values()), [each for each in prints if each is not firsts[each.subject]]


def people(kind: str, model: Model = DEFAULT_MODEL) -> tuple[dict[str, Template], list[Probe]]:
    """Each finger's first impression by name, and its other impressions."""
    analyzer = Analyzer(model)

    def extracted(probe: Probe) -> Probe:
        try:
            return replace(probe, template=analyzer.analyze(probe.file).prints[0].template)
        except UnusablePrint:
            return probe

    firsts, others = (in_parallel(extracted, part, "Extracting") for part in files(kind))
    return {first.subject: first.template for first in firsts if first.template}, others


def strangers_cards(probes: Sequence[Probe], count: int) -> list[list[Template]]:
    """Ten different fingers to a card."""
    rng, fingers = np.random.default_rng(0), {}
    for probe in probes:
        if probe.template:
            fingers.setdefault(probe.subject, []).append(probe.template)
    cards = [rng.choice(list(fingers), 10, replace=False) for _ in range(count)]
    return [
        [replace(rng.choice(fingers[name]), position=at) for at, name in enumerate(card, 1)]
        for card in cards
    ]
