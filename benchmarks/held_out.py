"""Real prints, each read and scored by the model of the fold that has not seen it."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import joblib
import numpy as np

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import Sample, analyze_sample, in_parallel, read_labelled
from ridgeline.lab.evaluation import NOTHING
from ridgeline.lab.scoring import views
from ridgeline.lab.scoring.trials import Pairs, over_pairs
from ridgeline.matching import Matcher
from ridgeline.matching.fusion import Pair, fuse
from ridgeline.matching.options import Positions
from ridgeline.model import Model, load_model
from ridgeline.template import Template

DATABASES = {
    "FVC": "fvc200?/DB?_B",
    "FVC records": "fvc200?/DB?_B-iso",
    "MINEX": "minex",
    "SD4": "sd4",
    "SD4 cores": "sd4-cores",
    "U.are.U": "uareu",
}


_analyzer = cache(Analyzer)
_analyzed = lru_cache(500)(analyze_sample)  # a database's views are taken one after another


def _extract(model: Model, samples: list[Sample], view: tuple, key: int) -> list[bytes | None]:
    """`view` is empty, or a function of `views` and its arguments. `key` stands for the model."""
    analyzer = _analyzer(model)

    def extract(sample: Sample) -> bytes | None:
        if not (found := _analyzed(analyzer, sample)):
            return None
        template = getattr(views, view[0])(analyzer, found, *view[1:]) if view else found.template
        return replace(template, position=0).to_bytes() if template else None

    return in_parallel(extract, samples, "")


class Fold:
    def __init__(self, number: int, file: str, cache: str | None) -> None:
        self.number, self.model = number, load_model(file)
        self.matcher = Matcher(self.model)
        cached = joblib.Memory(cache, verbose=0).cache(_extract, ignore=["model"])
        self._extract = partial(cached, self.model, key=self.model.digest("extraction"))

    def databases(self, name: str, held_out: bool = True) -> Iterator[list[Sample]]:
        for folder in sorted(Path(os.environ["RIDGELINE_TEST_DATA"]).glob(DATABASES[name])):
            if own := [s for s in read_labelled(folder) if s.fold == self.number or not held_out]:
                yield own

    def templates(self, samples: list[Sample], *view: object) -> list[Template]:
        """NOTHING where the print is refused."""
        return [Template.from_bytes(b) if b else NOTHING for b in self._extract(samples, view)]

    def scores(self, first: list[Template], second: list[Template], pairs: Pairs) -> np.ndarray:
        probes, gallery = self.matcher.prepare(first), self.matcher.prepare(second)
        parts = over_pairs(lambda a, b: self.matcher.scores(probes, a, gallery, b), pairs, "")
        return np.concatenate([[], *parts])

    def paid(self, first: list[Template], second: list[Template], pairs: Pairs) -> np.ndarray:
        """As a caller gets them, less what the default settings pay for trying the mirror image."""
        return np.array([fused(score.reshape(1, 1)) for score in self.scores(first, second, pairs)])


def folds(about: str | None) -> list[Fold]:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("models", nargs=2, help="fitted --without-fold 0, and 1")
    parser.add_argument("--cache", help="a private folder in which to keep the templates")
    given = parser.parse_args()
    return [Fold(number, file, given.cache) for number, file in enumerate(given.models)]


def pairs_of(samples: list[Sample]) -> tuple[Pairs, np.ndarray]:
    """Every two of a database's prints, and whether they show one finger."""
    pairs = np.column_stack(np.triu_indices(len(samples), 1))
    fingers = np.unique([s.finger for s in samples], return_inverse=True)[1]
    return pairs, np.equal(*fingers[pairs.T])


def fused(scores: np.ndarray) -> float:
    """Two hands under the default settings, from a square table of their fingers' scores."""
    pairs = [Pair(s, a, b, (a + 1, b + 1)) for (a, b), s in np.ndenumerate(scores)]
    return fuse(pairs, Positions.PREFER_OWN).score


def hands(fold: Fold) -> np.ndarray:
    """MINEX's scores by first impression's person and finger, then the second's."""
    (samples,) = fold.databases("MINEX")
    templates, count = fold.templates(samples), len(samples) // 2
    everyone = np.argwhere(np.ones((count, count), bool))
    scores = fold.scores(templates[::2], templates[1::2], everyone)
    return scores.reshape(count // 8, 8, count // 8, 8)
