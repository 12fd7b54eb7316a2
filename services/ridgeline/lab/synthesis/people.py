"""Synthetic people, as image files or as templates ready to enrol."""

import csv
from collections.abc import Iterator
from pathlib import Path

import joblib
from PIL import Image

from ridgeline.lab.datasets import Track, in_parallel, untracked
from ridgeline.lab.synthesis.finger import Finger
from ridgeline.lab.synthesis.gallery import synthetic_subjects
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.template import PPI

BATCH = 500


def write_images(
    folder: Path,
    subjects: int,
    impressions: int,
    seed: int,
    rolled: bool,
    wear: float,
    track: Track = untracked,
) -> None:
    """First impressions go in `enroll`, the others in `probes`, and all are in `manifest.csv`."""
    for part in ("enroll", "probes"):
        (folder / part).mkdir(parents=True)

    def draw(number: int) -> list[tuple[str, str, str]]:
        finger, subject = Finger(seed << 32 | number), f"person-{number:04}"
        files = [
            f"enroll/{subject}.png",
            *(f"probes/{subject}_{k + 1}.png" for k in range(1, impressions)),
        ]
        for k, file in enumerate(files):
            Image.fromarray(finger.impression(k, rolled, wear)).save(folder / file, dpi=(PPI, PPI))
        return [(file, subject, finger.pattern) for file in files]

    people = in_parallel(draw, range(1, subjects + 1), "Drawing", track)
    with (folder / "manifest.csv").open("w", newline="") as manifest:
        csv.writer(manifest).writerows(
            [("file", "subject", "class"), *(row for rows in people for row in rows)]
        )


def gallery_subjects(
    count: int,
    fingers: int = 1,
    seed: int = 0,
    rolled: bool = False,
    model: Model = DEFAULT_MODEL,
    start: int = 0,
) -> Iterator[tuple[str, list[bytes]]]:
    """Names and classified templates, made on every core, for the subjects from `start`."""
    jobs = joblib.Parallel(-1 if count * fingers > 20 * BATCH else 1, return_as="generator")
    step = max(BATCH // fingers, 1)
    batches = (
        joblib.delayed(_batch)(at, min(step, count - at), fingers, seed, rolled, model)
        for at in range(start, count, step)
    )
    for batch in jobs(batches):
        yield from batch


def _batch(
    start: int, count: int, fingers: int, seed: int, rolled: bool, model: Model
) -> list[tuple[str, list[bytes]]]:
    subjects = synthetic_subjects(count, fingers, seed, start, rolled)
    classified = PatternClassifier(model, voters=1).classify_all(
        [t for subject in subjects for t in subject]
    )
    return [
        (
            f"synthetic-{seed}-{start + k}",
            [t.to_bytes() for t in classified[k * fingers : (k + 1) * fingers]],
        )
        for k in range(count)
    ]
