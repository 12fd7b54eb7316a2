"""Fits the levels of a hierarchy to labelled prints, in parallel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ridgeline.lab.patterns.augment import batches
from ridgeline.lab.patterns.corpus import Corpus
from ridgeline.lab.patterns.descent import descend, initial
from ridgeline.lab.patterns.fitting import Examples, fit_vectors
from ridgeline.lab.synthesis.gallery import synthetic_template
from ridgeline.model import Section
from ridgeline.patterns.classifier import Stage
from ridgeline.patterns.hierarchy import NETWORK, SKETCHES, Level
from ridgeline.patterns.learners import Table
from ridgeline.patterns.network import Network, pack
from ridgeline.patterns.sketch import Sketch
from ridgeline.template import CLASSES
from ridgeline_client.errors import BadInput

MIN_SUBJECTS = 3  # of a class
MIN_CLASSES = 3  # outside each fold
SYNTHETIC_SHARE = {"flow": 0.1, "minutiae": 0.5}  # of what a network learns from
SYNTHETIC_PER_STEP = 4  # distinct fingers

Progress = Callable[[int, int], None]  # jobs done, of how many


@dataclass(frozen=True)
class Recipe:
    steps: int  # batches that each network learns from
    networks: int  # that vote, in each level
    jobs: int = -1  # processes; -1 is one for each core


def train(
    corpus: Corpus, wanted: Sequence[tuple[int, Level]], recipe: Recipe, progress: Progress
) -> dict[tuple[int, Level], Stage]:
    """Each level fitted without a fold. Each of them, and each network in one, is a job."""
    work = {}
    for level in dict.fromkeys(level for _, level in wanted):
        features = [level.features(print_) for print_ in corpus.prints]
        taken = np.array([f is not None for f in features])
        _require_every_class(corpus, level, taken)
        for fold in (fold for fold, other in wanted if other == level):
            work[fold, level] = _jobs(
                corpus, level, features, taken & (corpus.folds != fold), recipe
            )
    jobs = [job for group in work.values() for job in group]
    results = []
    for result in Parallel(recipe.jobs, return_as="generator")(jobs):
        results.append(result)
        progress(len(results), len(jobs))
    parts = iter(results)
    return {
        (fold, level): Stage(level, _joined(level, [next(parts) for _ in group]))
        for (fold, level), group in work.items()
    }


def _require_every_class(corpus: Corpus, level: Level, taken: NDArray[np.bool_]) -> None:
    for index, pattern in enumerate(CLASSES):
        subjects = len(set(corpus.subjects[taken & (corpus.labels == index)]))
        if subjects < MIN_SUBJECTS:
            raise BadInput(
                f"{level} can use class {pattern} prints of {subjects} subjects, and needs "
                f"{MIN_SUBJECTS}; label more prints, or choose another hierarchy"
            )


def _jobs(
    corpus: Corpus, level: Level, features: list[Any], rows: NDArray[np.bool_], recipe: Recipe
) -> list[Any]:
    if len(set(corpus.labels[rows])) < MIN_CLASSES:
        raise BadInput("one fold holds nearly all the subjects; use more folds, or more prints")
    chosen = [features[row] for row in np.flatnonzero(rows)]
    if level.learner != NETWORK:
        examples = Examples(np.array(chosen), corpus.labels[rows], corpus.subjects[rows])
        return [delayed(fit_vectors)(level, examples)]
    targets = np.eye(len(CLASSES))[[corpus.labels[rows], corpus.second_labels[rows]]].mean(axis=0)
    fit = delayed(fit_network)
    return [
        fit(*level.methods, chosen, targets, recipe.steps, seed) for seed in range(recipe.networks)
    ]


def _joined(level: Level, parts: list[Any]) -> Section:
    return pack(parts) if level.learner == NETWORK else parts[0]


@threadpool_limits.wrap(1)
def fit_network(
    method: str, sketches: list[Sketch], targets: Table, steps: int, seed: int
) -> Network:
    """Prints are drawn so that the classes come about equally often, among synthetic ones."""
    rng = np.random.default_rng(seed)
    weights = targets @ (1 / np.maximum(targets.sum(axis=0), 1))
    labels = np.arange(SYNTHETIC_PER_STEP * steps) % len(CLASSES)
    drawn = [SKETCHES[method](synthetic_template(CLASSES[c], rng, rolled=True)) for c in labels]
    share = SYNTHETIC_SHARE[method]
    stream = batches(
        [*sketches, *filter(None, drawn)],
        np.vstack([targets, np.eye(len(CLASSES))[labels]]),
        np.append((1 - share) * weights / weights.sum(), np.full(len(labels), share / len(labels))),
        rng,
    )
    return descend(initial(sketches[0].channels, rng), stream, steps)
