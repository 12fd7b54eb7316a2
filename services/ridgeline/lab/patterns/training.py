"""Trains a hierarchy on labelled prints, and scores it on subjects that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from ridgeline.lab.patterns.augment import batches
from ridgeline.lab.patterns.descent import descend, initial
from ridgeline.lab.patterns.fitting import Examples, fit_vectors
from ridgeline.model import Section
from ridgeline.patterns.classifier import Stage, run_hierarchy
from ridgeline.patterns.hierarchy import NETWORK, Described, Level
from ridgeline.patterns.learners import Table
from ridgeline.patterns.network import Network, pack
from ridgeline.patterns.sketch import Sketch
from ridgeline.template import CLASSES
from ridgeline_client.errors import BadInput

MIN_SUBJECTS = 3  # of a class

Progress = Callable[[int, int], None]  # jobs done, of how many


@dataclass(frozen=True, eq=False)
class Corpus:
    prints: list[Described]
    labels: NDArray[np.intp]  # indices into CLASSES
    second_labels: NDArray[np.intp]  # the same as `labels`, unless the examiner gave two classes
    subjects: NDArray[np.str_]
    folds: NDArray[np.intp]  # one for all of a subject's prints

    @property
    def single(self) -> NDArray[np.bool_]:
        return self.labels == self.second_labels


@dataclass(frozen=True)
class Recipe:
    """How long the networks train, and how many vote."""

    steps: int = 1500
    networks: int = 3


@dataclass(frozen=True, eq=False)
class Trained:
    stages: list[Stage]  # fitted on every print
    by_fold: dict[int, list[Stage]]  # each fitted without that fold
    held_out: Table  # each print's probabilities from the stages that have not seen its subject


def train(
    corpus: Corpus,
    levels: Sequence[Level],
    recipe: Recipe,
    *,
    validate: bool = True,
    final: bool = True,
    jobs: int = -1,
    progress: Progress = lambda done, total: None,
) -> Trained:
    """Every level of every fold, and every network of a level, is a job of its own."""
    everything = -1  # the fold that holds no print
    folds = [*(np.unique(corpus.folds).tolist() if validate else []), *[everything] * final]
    work = {}
    for level in levels:
        features = [level.features(print_) for print_ in corpus.prints]
        taken = np.array([f is not None for f in features])
        _require_every_class(corpus, level, taken)
        for fold in folds:
            rows = taken & (corpus.folds != fold)
            for seed, job in enumerate(_jobs(corpus, level, features, rows, recipe)):
                work[fold, level, seed] = job
    parts: dict[tuple[int, Level], list[Any]] = {}
    progress(0, len(work))
    results = Parallel(jobs, return_as="generator")(work.values())
    for done, ((fold, level, _), part) in enumerate(zip(work, results, strict=True), 1):
        parts.setdefault((fold, level), []).append(part)
        progress(done, len(work))
    by_fold = {f: [Stage(each, _joined(each, parts[f, each])) for each in levels] for f in folds}
    stages = by_fold.pop(everything, [])
    return Trained(stages, by_fold, held_out(by_fold, corpus.prints, corpus.folds))


def held_out(
    by_fold: dict[int, list[Stage]], prints: Sequence[Described], folds: NDArray[np.intp]
) -> Table:
    probabilities = np.full((len(prints), len(CLASSES)), np.nan)
    for fold, stages in by_fold.items():
        rows = np.flatnonzero(folds == fold)
        probabilities[rows] = run_hierarchy(stages, [prints[row] for row in rows.tolist()])
    return probabilities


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
    chosen = [features[row] for row in np.flatnonzero(rows)]
    if level.learner != NETWORK:
        examples = Examples(np.array(chosen), corpus.labels[rows], corpus.subjects[rows])
        return [delayed(fit_vectors)(level, examples)]
    targets = np.eye(len(CLASSES))[[corpus.labels[rows], corpus.second_labels[rows]]].mean(axis=0)
    fit = delayed(fit_network)
    return [fit(chosen, targets, recipe.steps, seed) for seed in range(recipe.networks)]


def _joined(level: Level, parts: list[Any]) -> Section:
    return pack(parts) if level.learner == NETWORK else parts[0]


def fit_network(sketches: list[Sketch], targets: Table, steps: int, seed: int) -> Network:
    """Prints are drawn so that the classes come about equally often."""
    rng = np.random.default_rng(seed)
    weights = targets @ (1 / np.maximum(targets.sum(axis=0), 1))
    network = initial(sketches[0].channels, rng)
    return descend(network, batches(sketches, targets, weights, rng), steps)
