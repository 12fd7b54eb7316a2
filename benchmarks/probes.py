"""The people who are hidden in a benchmark's gallery, and their probes.

They are real if RIDGELINE_TEST_DATA names the test data, and synthetic otherwise.
"""

import io
import os
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import extract_all, read_labelled
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template

# One database of each population, so that no finger is enrolled twice.
DATABASES = {"flat": ["fvc2002/DB1_B", "fvc2004/DB1_B", "uareu"], "rolled": ["sd4"]}
REAL = os.environ.get("RIDGELINE_TEST_DATA")


@dataclass(frozen=True)
class Probe:
    subject: str  # one finger
    person: str
    file: bytes
    template: Template | None  # None if the print is unusable


def people(
    kind: str, model: Model = DEFAULT_MODEL, fold: int | None = None
) -> tuple[dict[str, Template], list[Probe]]:
    """Each finger's first impression by name, and its other impressions."""
    if REAL:
        samples = [s for name in DATABASES[kind] for s in read_labelled(Path(REAL, name))]
        samples = [s for s in samples if fold in (None, s.fold)]
        prints = [
            Probe(f"{s.population[-7:]}/{s.finger}", s.person, s.path.read_bytes(), template)
            for s, template in zip(samples, extract_all(samples, model), strict=True)
        ]
    else:
        analyzer, prints = Analyzer(model), []
        for finger in (Finger(1000 * (kind == "rolled") + seed) for seed in range(60)):
            name = f"drawn/{finger.seed}"
            for number in range(3):
                Image.fromarray(finger.impression(number, kind == "rolled")).save(
                    file := io.BytesIO(), "PNG"
                )
                template = analyzer.analyze(file.getvalue()).prints[0].template
                prints.append(Probe(name, name, file.getvalue(), template))
    firsts = {each.subject: each for each in reversed(prints)}
    enrolled = {name: first.template for name, first in firsts.items() if first.template}
    return enrolled, [each for each in prints if each is not firsts[each.subject]]
