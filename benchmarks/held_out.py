"""Real prints, each read and scored by the model of the fold that has not seen it.

People whom that model's network has seen under another name are left out.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path

import joblib
import numpy as np

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import Sample, analyze_sample, in_parallel, read_labelled
from ridgeline.lab.evaluation import NOTHING
from ridgeline.lab.folds import people_of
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
TAUGHT = ("FVC", "MINEX", "SD4", "U.are.U")  # the databases that the networks learn from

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


def _databases(*names: str) -> list[list[Sample]]:
    data = Path(os.environ["RIDGELINE_TEST_DATA"])
    return [
        read_labelled(folder) for name in names for folder in sorted(data.glob(DATABASES[name]))
    ]


def _seen(samples: list[Sample], taught: list[Sample]) -> set[Sample]:
    """The prints of people who are also among those `taught` of the other fold."""
    person = dict(zip(samples, people_of(samples, load_model()), strict=True))
    known = {(person[sample], sample.fold) for sample in taught}
    return {sample for sample in samples if (person[sample], 1 - sample.fold) in known}


class Fold:
    def __init__(self, number: int, file: str, cache: str | None, seen: set[Sample]) -> None:
        self.number, self.model, self._seen = number, load_model(file), seen
        self.matcher = Matcher(self.model)
        cached = joblib.Memory(cache, verbose=0).cache(_extract, ignore=["model"])
        self._extract = partial(cached, self.model, key=self.model.digest("extraction"))

    def databases(self, name: str, held_out: bool = True) -> Iterator[list[Sample]]:
        for samples in _databases(name):
            if not held_out:
                yield samples
            elif own := [s for s in samples if s.fold == self.number and s not in self._seen]:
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
    parser.add_argument("--everyone", action="store_true", help="also people who have two names")
    given = parser.parse_args()
    samples, taught = (list(chain(*_databases(*names))) for names in (DATABASES, TAUGHT))
    find_seen = joblib.Memory(given.cache, verbose=0).cache(_seen)
    seen = set() if given.everyone else find_seen(samples, taught)
    return [Fold(number, file, given.cache, seen) for number, file in enumerate(given.models)]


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
