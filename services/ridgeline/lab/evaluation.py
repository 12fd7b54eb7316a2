"""The FVC and SD4 protocols, on any labelled prints.

Verification compares all pairs within a database, the lower file name as the probe. Identification
enrols each finger's first file and searches with the others. An unusable print scores 0.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ridgeline.lab.datasets import Sample, Track, extract_all, in_parallel, untracked
from ridgeline.lab.scoring.trials import Pairs, over_pairs
from ridgeline.matching import Index, Matcher
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template, minutiae_of
from ridgeline_client.errors import BadInput

MAX_STRANGERS = 300_000  # pairs in a database; past this, a random sample is compared
LEVELS = (20, 30, 40, 50)
STRONG = 90  # the score that a match needs among a million subjects
NOTHING = Template(minutiae_of([], [], [], [], []), 1, 1)

Scores = NDArray[np.float64]


def equal_error_rate(genuine: Scores, impostor: Scores) -> float:
    thresholds = np.append(np.union1d(genuine, impostor), np.inf)
    missed = np.searchsorted(np.sort(genuine), thresholds) / len(genuine)
    accepted = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    nearest = np.argmin(np.abs(missed - accepted))
    return float(missed[nearest] + accepted[nearest]) / 2


def missed_at(rate: float, genuine: Scores, impostor: Scores) -> float:
    """The share of mates missed at the lowest threshold that passes at most `rate` of strangers."""
    return float(np.mean(genuine <= np.sort(impostor)[-1 - int(rate * len(impostor))]))


@dataclass
class Evaluation:
    """One database's raw results. Pairs and probes are indices into `samples`."""

    samples: list[Sample]
    templates: list[Template]  # NOTHING where the print was unusable
    pairs: Pairs
    same: NDArray[np.bool_]  # whether each pair shows one finger
    scores: Scores
    probes: NDArray[np.intp]
    mates: NDArray[np.intp]  # each probe's enrolled print
    mate_scores: Scores
    rival_scores: Scores  # each probe's best against another finger
    ranks: Scores  # of the mate, from 1; infinite if it was not among the candidates
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

    @property
    def database(self) -> str:
        return self.samples[0].database

    def figures(self) -> dict[str, float]:
        genuine, impostor = self.scores[self.same], self.scores[~self.same]
        found = np.where(np.isfinite(self.ranks), self.mate_scores, 0)
        return {
            "eer": equal_error_rate(genuine, impostor),
            "fnmr": missed_at(0.001, genuine, impostor),
            "rank_1": float(np.mean(self.ranks == 1)),
            "fnir": missed_at(0.01, found, self.rival_scores),
            "strong_mates": float(np.mean(self.mate_scores >= STRONG)),
            "highest_stranger": float(impostor.max()),
        }


def promises(evaluations: Sequence[Evaluation]) -> list[tuple[int, float, int]]:
    """For each of LEVELS, how many strangers should reach it, and how many did."""
    impostor = np.concatenate([e.scores[~e.same] for e in evaluations])
    return [(s, len(impostor) * 10 ** (-s / 10), int(np.sum(impostor >= s))) for s in LEVELS]


def evaluate(
    samples: Sequence[Sample],
    models: Sequence[Model] = (DEFAULT_MODEL,),
    scoring: str = "default",
    track: Track = untracked,
) -> list[Evaluation]:
    """With one model for each fold, each probe is scored by the model that has not seen it."""
    return [
        _evaluate(list(database), models, scoring, track)
        for _, database in groupby(samples, lambda sample: sample.database)
    ]


def _evaluate(
    samples: list[Sample], models: Sequence[Model], scoring: str, track: Track
) -> Evaluation:
    _, enrolled, fingers = np.unique(
        [s.finger for s in samples], return_index=True, return_inverse=True
    )
    probes = np.setdiff1d(np.arange(len(samples)), enrolled)
    if len(enrolled) < 2 or not len(probes):
        raise BadInput(
            f"{samples[0].database}: needs two fingers, and two impressions of at least one"
        )
    pairs = _pairs(fingers)
    result = Evaluation(
        samples,
        [NOTHING] * len(samples),
        pairs,
        np.equal(*fingers[pairs.T]),
        np.zeros(len(pairs)),
        probes,
        enrolled[fingers[probes]],
        *np.zeros((3, len(probes))),
    )
    folds = np.array([sample.fold % len(models) for sample in samples])
    for fold in np.unique(folds):
        _score(result, folds == fold, enrolled, models[fold], scoring, track)
    return result


def _pairs(fingers: NDArray[np.intp]) -> Pairs:
    if math.comb(len(fingers), 2) <= MAX_STRANGERS:
        return np.column_stack(np.triu_indices(len(fingers), 1))
    drawn = np.random.default_rng(0).integers(len(fingers), size=(MAX_STRANGERS, 2))
    impressions = np.split(np.argsort(fingers, kind="stable"), np.bincount(fingers).cumsum()[:-1])
    mates = [own[np.column_stack(np.triu_indices(len(own), 1))] for own in impressions]
    return np.unique(np.sort(np.concatenate([drawn[np.not_equal(*drawn.T)], *mates])), axis=0)


def _score(
    result: Evaluation,
    own: NDArray[np.bool_],
    enrolled: NDArray[np.intp],
    model: Model,
    scoring: str,
    track: Track,
) -> None:
    """Fill in the results of the probes that are `own`."""

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        result.seconds[stage] = result.seconds.get(stage, 0) + time.perf_counter() - start

    matcher = Matcher(model, scoring)
    matcher.warm_up()
    with timed("extract"):
        templates = [t or NOTHING for t in extract_all(result.samples, model, track)]
    result.templates = [
        new if o else old for o, new, old in zip(own, templates, result.templates, strict=True)
    ]

    with timed("compare"):
        prints, chosen = matcher.prepare(templates), own[result.pairs[:, 0]]
        scores = over_pairs(
            lambda a, b: matcher.scores(prints, a, prints, b),
            result.pairs[chosen],
            "Comparing",
            track,
        )
        result.scores[chosen] = np.concatenate([[], *scores])

    index = Index(matcher)
    rows = np.asarray(index.add([[templates[k]] for k in enrolled]))

    def search(k: int) -> None:
        probe, mate = result.probes[k], result.mates[k : k + 1]
        hits = index.search(
            matcher.query([templates[probe]], threshold=math.inf, top=20, rotation=180), rows
        )
        is_mate = enrolled[hits.rows] == mate
        result.mate_scores[k] = score = matcher.scores(prints, probe, prints, mate)[0]
        result.rival_scores[k] = hits.scores[~is_mate].max(initial=0)
        result.ranks[k] = (
            np.sum(hits.scores >= score - 1e-9) if is_mate.any() and score > 0 else np.inf
        )

    with timed("search"):
        in_parallel(search, np.flatnonzero(own[result.probes]).tolist(), "Searching", track)
