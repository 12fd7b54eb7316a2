"""Do real strangers score no higher than promised, under models that have not seen them?

Usage: promises.py WITHOUT-0.npz WITHOUT-1.npz, with RIDGELINE_TEST_DATA set.
"""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from ridgeline.lab.datasets import extract_all, read_labelled
from ridgeline.lab.evaluation import LEVELS
from ridgeline.lab.scoring.trials import Trials, over_pairs, partial
from ridgeline.matching import Matcher
from ridgeline.matching.fusion import combined
from ridgeline.model import load_model
from ridgeline.template import Template

PAIRS = 20_000  # of each kind in each fold, at most
HANDS = 20_000


def scores_of(matcher: Matcher, templates: list[Template], pairs: np.ndarray) -> np.ndarray:
    prints = matcher.prepare(templates)
    return np.concatenate(over_pairs(lambda a, b: matcher.scores(prints, a, prints, b), pairs, ""))


def measure(fold: int, file: str, found: dict[str, list[np.ndarray]]) -> None:
    data, model, rng = (
        Path(os.environ["RIDGELINE_TEST_DATA"]),
        load_model(file),
        np.random.default_rng(0),
    )
    matcher = Matcher(model)

    def trials(name: str, records: bool = False) -> tuple[Trials, np.ndarray]:
        samples = [s for s in read_labelled(data / name) if s.fold == fold]
        samples = [s for s in samples if s.database.endswith("-iso") == records]
        templates = extract_all(samples, model)
        return Trials.of(samples, templates), np.array(
            [s.pattern for s, t in zip(samples, templates, strict=True) if t]
        )

    rolled, patterns = trials("sd4")
    pairs = rolled.strangers(10**6, rng)
    scores = scores_of(matcher, rolled.templates, pairs)
    found["SD4"].append(scores)
    alike = np.equal(*patterns[pairs.T])
    found["SD4, one class"].append(scores[alike])
    for pattern in "ATLRW":
        found[f"SD4, class {pattern}"].append(scores[alike & (patterns[pairs[:, 0]] == pattern)])
    # Each composed hand has one class, as many real hands do, and no finger twice.
    pools = [np.flatnonzero(alike & (patterns[pairs[:, 0]] == p)) for p in "LRW"]
    for fingers in (2, 4):
        drawn = (rng.choice(pools[k % 3], fingers) for k in range(HANDS))
        hands = [h for h in drawn if len(set(rolled.fingers[pairs[h]].ravel())) == 2 * fingers]
        found[f"SD4, {fingers} fingers of one class fused"].append(
            np.array([combined(scores[hand].tolist(), fingers) for hand in hands])
        )
    some = rolled.strangers(PAIRS, rng)
    found["SD4, partial"].append(
        scores_of(matcher, [partial(t, rng) for t in rolled.templates], some)
    )
    found["SD4, minutiae alone"].append(
        scores_of(matcher, [replace(t, field=None) for t in rolled.templates], some)
    )
    records, _ = trials(["fvc2004", "fvc2002"][fold], records=True)
    found["FVC, another vendor's minutiae"].append(
        scores_of(matcher, records.templates, records.strangers(PAIRS, rng))
    )


if __name__ == "__main__":
    results: dict[str, list[np.ndarray]] = defaultdict(list)
    for number, path in enumerate(sys.argv[1:]):
        measure(number, path, results)
    print(f"Strangers, pairs, observed (promised) at {LEVELS}, highest")
    for kind, parts in results.items():
        every = np.concatenate(parts)
        counts = (f"{np.sum(every >= s)} ({len(every) * 10 ** (-s / 10):.1f})" for s in LEVELS)
        print(kind, f"{len(every):,}", *counts, f"{every.max():.1f}", sep=" | ")
