"""How extraction bears wrong scales, small sensors, residue and patterned paper.

    python benchmarks/extraction.py minex/ --model without-0.npz --model without-1.npz

Each finger's second impression is changed and compared with its first. With two models, each print
is read by the one that was fitted without its fold.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, groupby

import cv2
import numpy as np

from ridgeline.classifier.analysis import Analyzer
from ridgeline.extraction.resolution import zoomed
from ridgeline.lab.datasets import Sample, read_labelled
from ridgeline.lab.synthesis.backgrounds import contrast
from ridgeline.matching import Matcher
from ridgeline.model import load_model
from ridgeline.template import Pixels, Template
from ridgeline_client.errors import BadInput

SENSOR = (640, 640)  # pixels
SHARING = 5  # fingers that are put on each background


@dataclass
class Fold:
    analyzer: Analyzer
    matcher: Matcher

    def read(self, pixels: Pixels) -> list[Template]:
        try:
            return [found.template for found in self.analyzer.analyze(pixels).prints]
        except BadInput:
            return []

    def score(self, first: list[Template], second: list[Template]) -> float:
        return self.matcher.compare(first, second).score if first and second else 0.0


@dataclass
class Finger:
    fold: Fold
    database: str
    enrolled: list[Template]
    probe: Pixels


def fingers_of(samples: list[Sample], folds: list[Fold], most: int) -> list[Finger]:
    groups = [list(own) for _, own in groupby(samples, lambda s: (s.database, s.finger))]
    pairs = [own[:2] for own in groups if len(own) > 1]
    fingers = []
    for first, second in pairs[:: -(-len(pairs) // most)]:
        fold = folds[first.fold % len(folds)]
        enrolled, probe = (cv2.imread(str(s.path), cv2.IMREAD_GRAYSCALE) for s in (first, second))
        fingers.append(Finger(fold, first.database, fold.read(enrolled), probe))
    return sorted(fingers, key=lambda finger: folds.index(finger.fold))


def cropped(pixels: Pixels, side: int) -> Pixels:
    top, left = (max(length - side, 0) // 2 for length in pixels.shape)
    return pixels[top : top + side, left : left + side]


def ink_of(pixels: Pixels, shift: complex = 0j) -> np.ndarray:
    """From 0 to 1, about the middle of the sensor."""
    ink = np.clip(1 - pixels / np.quantile(pixels, 0.9), 0, 1).astype(np.float32)
    down, right = (np.subtract(SENSOR, pixels.shape) / 2 + (shift.imag, shift.real)).round()
    return cv2.warpAffine(ink, np.array([[1, 0, right], [0, 1, down]]), SENSOR)


def ridge_contrast(ink: np.ndarray) -> float:
    return contrast(ink, 5 * cv2.blur(ink, (25, 25)) / np.quantile(ink, 0.99))


def beside_residue(ink: np.ndarray, earlier: Finger, seed: int, strength: float) -> np.ndarray:
    residue = ink_of(earlier.probe, (80 + 30 * (seed % 5)) * np.exp(2.4j * seed))
    return residue * strength * ridge_contrast(ink) / ridge_contrast(residue)


def on_paper(ink: np.ndarray, earlier: Finger, seed: int) -> np.ndarray:
    """Engraved waves, drawn otherwise than those that the network learns from."""
    rng = np.random.default_rng(seed)
    canvas, x = np.zeros(SENSOR, np.uint8), np.arange(SENSOR[1])
    spacing, length, height, drift = rng.uniform([7, 12, 4, 0], [13, 40, 14, 0.03])
    for y in np.arange(-30, SENSOR[0] + 30, spacing):
        line = np.column_stack([x, y + height * np.sin(x / length + drift * y)])
        cv2.polylines(
            canvas, [(16 * line).astype(np.int32)], False, 255, 1 + seed % 2, cv2.LINE_AA, 4
        )
    return canvas / 255 * rng.uniform(0.3, 0.7)


def shares(scores: list[float]) -> str:
    return "  ".join(f"{level}+ {np.mean(np.array(scores) >= level):6.1%}" for level in (60, 90))


def counts(scores: list[float]) -> str:
    above = ", ".join(f"{level}+ {sum(score >= level for score in scores)}" for level in (40, 60))
    return f"{above} of {len(scores)}, highest {max(scores):.0f}"


def changed(fingers: list[Finger], name: str, change: Callable[[Pixels], Pixels]) -> None:
    scores = [f.fold.score(f.fold.read(change(f.probe)), f.enrolled) for f in fingers]
    print(f"{name:18} mates {shares(scores)}", flush=True)


def groups_of(fingers: list[Finger], shuffles: int) -> list[list[Finger]]:
    """Fingers of one database and fold that share a background, and last the one that left it."""
    rng, groups = np.random.default_rng(1), []
    for _, found in groupby(fingers, lambda finger: (finger.fold, finger.database)):
        own = list(found)
        for _ in range(shuffles):
            rng.shuffle(own)
            groups += [own[k : k + SHARING + 1] for k in range(0, len(own) - SHARING, SHARING)]
    return groups


def backgrounds(
    groups: list[list[Finger]], name: str, background: Callable[..., np.ndarray]
) -> None:
    """Strangers are those on one background, and the finger that left the residue."""
    mates, sharing, left = [], [], []
    for seed, (*present, earlier) in enumerate(groups):
        fold, read = earlier.fold, []
        for finger in present:
            ink = ink_of(finger.probe)
            grey = 250 * (1 - ink) * (1 - background(ink, earlier, seed).clip(0, 1))
            read.append(fold.read(grey.astype(np.uint8)))
            mates.append(fold.score(read[-1], finger.enrolled))
        sharing += [fold.score(*pair) for pair in combinations(read, 2)]
        left += [fold.score(template, earlier.enrolled) for template in read]
    strangers = f"each other {counts(sharing)}; the earlier finger {counts(left)}"
    print(f"{name:18} mates {shares(mates)}  {strangers}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", help="flat prints at 500 ppi, dark on a light background"
    )
    parser.add_argument("--model", action="append")
    parser.add_argument("--fingers", type=int, default=200)
    parser.add_argument("--shuffles", type=int, default=1, help="backgrounds for each finger")
    parser.add_argument("--only", choices=["scales", "backgrounds"])
    options = parser.parse_args()
    folds = [Fold(Analyzer(m), Matcher(m)) for m in map(load_model, options.model or [None])]
    samples = [sample for folder in options.folders for sample in read_labelled(folder)]
    fingers = fingers_of(samples, folds, options.fingers)
    if options.only != "backgrounds":
        for zoom in (1, 0.6, 0.75, 1.4, 2):
            changed(fingers, f"scale {zoom}", partial(zoomed, zoom=zoom))
        changed(fingers, "central 128 pixels", partial(cropped, side=128))
    if options.only != "scales":
        groups = groups_of(fingers, options.shuffles)
        for strength in (0.5, 0.25):
            backgrounds(groups, f"residue {strength}", partial(beside_residue, strength=strength))
        backgrounds(groups, "patterned paper", on_paper)


if __name__ == "__main__":
    main()
