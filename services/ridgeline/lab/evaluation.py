"""The FVC and SD4 protocols, on any labelled prints.

Verification compares all pairs within a database, the lower file name as the probe. Identification
enrols each finger's first file and searches with the others. An unusable print scores 0.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ridgeline.lab.datasets import Sample, Track, extract_all, in_parallel, untracked
from ridgeline.lab.intervals import Outcomes, Share, mean_share
from ridgeline.lab.scoring.trials import Pairs, over_pairs
from ridgeline.matching import Matcher, Terms
from ridgeline.matching.whole import index_of, search_whole, warm_up
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template, minutiae_of
from ridgeline_client.errors import BadInput

MAX_STRANGERS = 300_000  # pairs in a database; past this, a random sample is compared
LEVELS = (20, 30, 40, 50, 60)
FMR, FPIR = 0.001, 0.01  # at which FNMR and FNIR are read
STRONG = 90  # the score that a match needs among a million subjects
NOTHING = Template(minutiae_of([], [], [], [], []), 1, 1)

Scores = NDArray[np.float64]


def equal_errors(genuine: Scores, impostor: Scores) -> tuple[float, float]:
    """The equal error rate, and the threshold that gives it."""
    thresholds = np.append(np.union1d(genuine, impostor), np.inf)
    missed = np.searchsorted(np.sort(genuine), thresholds) / len(genuine)
    accepted = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    nearest = np.argmin(np.abs(missed - accepted))
    return float(missed[nearest] + accepted[nearest]) / 2, float(thresholds[nearest])


def missed_at(rate: float, genuine: Scores, impostor: Scores) -> NDArray[np.bool_]:
    """The mates missed at the lowest threshold that passes at most `rate` of strangers."""
    return np.asarray(genuine <= np.sort(impostor)[-1 - int(rate * len(impostor))])


@dataclass
class Evaluation:
    """One database's raw results under one scoring. Pairs and probes are indices into `samples`."""

    scoring: str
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

    @property
    def unusable(self) -> int:
        return self.templates.count(NOTHING)

    @property
    def sampled(self) -> bool:
        """Whether some pairs of strangers were left out."""
        return len(self.pairs) < math.comb(len(self.samples), 2)

    @cached_property
    def people(self) -> NDArray[np.intp]:
        """A number for each sample's person."""
        return np.unique([sample.person for sample in self.samples], return_inverse=True)[1]

    def of_probes(self, happened: NDArray[np.bool_]) -> Outcomes:
        return Outcomes(happened, self.people[self.probes], len(self.probes))

    def of_mates(self, happened: NDArray[np.bool_]) -> Outcomes:
        return Outcomes(happened, self.people[self.pairs[self.same, 0]], len(self.probes))


def figures(results: Sequence[Evaluation]) -> dict[str, Share]:
    """Each figure's mean over some databases, with its confidence interval.

    The intervals take each threshold as given. One that too few strangers cannot set leaves the
    figure with no upper limit.
    """
    outcomes: dict[str, list[Outcomes]] = defaultdict(list)
    rates = []
    for result in results:
        genuine, impostor = result.scores[result.same], result.scores[~result.same]
        found = np.where(np.isfinite(result.ranks), result.mate_scores, 0)
        rate, threshold = equal_errors(genuine, impostor)
        rates.append(rate)
        outcomes["eer"].append(result.of_mates(genuine < threshold))
        outcomes["fnmr"].append(result.of_mates(missed_at(FMR, genuine, impostor)))
        outcomes["rank_1"].append(result.of_probes(result.ranks == 1))
        outcomes["fnir"].append(result.of_probes(missed_at(FPIR, found, result.rival_scores)))
        outcomes["strong_mates"].append(result.of_probes(result.mate_scores >= STRONG))
    shares = {name: mean_share(own) for name, own in outcomes.items()}
    rate, (_, low, high) = float(np.mean(rates)), shares["eer"]
    shares["eer"] = Share(rate, min(low, rate), max(high, rate))
    if any(np.sum(~result.same) < 1 / FMR for result in results):
        shares["fnmr"] = shares["fnmr"]._replace(high=1.0)
    if any(len(result.probes) < 1 / FPIR for result in results):
        shares["fnir"] = shares["fnir"]._replace(high=1.0)
    return shares


def highest_stranger(results: Sequence[Evaluation]) -> float:
    return max(float(result.scores[~result.same].max()) for result in results)


def by_scoring(results: Sequence[Evaluation]) -> dict[str, list[Evaluation]]:
    return {r.scoring: [own for own in results if own.scoring == r.scoring] for r in results}


def promises(evaluations: Sequence[Evaluation]) -> list[tuple[int, float, int]]:
    """For each of LEVELS, how many strangers should reach it, and how many did."""
    impostor = np.concatenate([e.scores[~e.same] for e in evaluations])
    return [(s, len(impostor) * 10 ** (-s / 10), int(np.sum(impostor >= s))) for s in LEVELS]


def evaluate(
    samples: Sequence[Sample],
    models: Sequence[Model] = (DEFAULT_MODEL,),
    scorings: Sequence[str] = ("default",),
    track: Track = untracked,
    strangers: int = MAX_STRANGERS,
) -> list[Evaluation]:
    """With one model for each fold, each probe is scored by the model that has not seen it."""
    matchers = [{scoring: Matcher(model, scoring) for scoring in scorings} for model in models]
    results = []
    for _, database in groupby(samples, lambda sample: sample.database):
        own = list(database)
        unscored = [_unscored(own, scoring, strangers) for scoring in matchers[0]]
        folds = np.array([sample.fold % len(models) for sample in own])
        for fold in np.unique(folds):
            with _timed(unscored, "extract"):
                templates = [t or NOTHING for t in extract_all(own, models[fold], track)]
            for result in unscored:
                _score(result, folds == fold, templates, matchers[fold][result.scoring], track)
        results += unscored
    return results


@contextmanager
def _timed(results: Sequence[Evaluation], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    for result in results:
        result.seconds[stage] = result.seconds.get(stage, 0) + time.perf_counter() - start


def _unscored(samples: list[Sample], scoring: str, strangers: int) -> Evaluation:
    _, enrolled, fingers = np.unique(
        [s.finger for s in samples], return_index=True, return_inverse=True
    )
    probes = np.setdiff1d(np.arange(len(samples)), enrolled)
    if len(enrolled) < 2 or not len(probes):
        raise BadInput(
            f"{samples[0].database}: needs two fingers, and two impressions of at least one"
        )
    pairs = _pairs(fingers, strangers)
    return Evaluation(
        scoring,
        samples,
        [NOTHING] * len(samples),
        pairs,
        np.equal(*fingers[pairs.T]),
        np.zeros(len(pairs)),
        probes,
        enrolled[fingers[probes]],
        *np.zeros((3, len(probes))),
    )


def _pairs(fingers: NDArray[np.intp], strangers: int) -> Pairs:
    if math.comb(len(fingers), 2) <= strangers:
        return np.column_stack(np.triu_indices(len(fingers), 1))
    drawn = np.random.default_rng(0).integers(len(fingers), size=(strangers, 2))
    impressions = np.split(np.argsort(fingers, kind="stable"), np.bincount(fingers).cumsum()[:-1])
    mates = [own[np.column_stack(np.triu_indices(len(own), 1))] for own in impressions]
    return np.unique(np.sort(np.concatenate([drawn[np.not_equal(*drawn.T)], *mates])), axis=0)


def _score(
    result: Evaluation,
    own: NDArray[np.bool_],
    templates: list[Template],
    matcher: Matcher,
    track: Track,
) -> None:
    """Fill in the results of the probes that are `own`."""
    enrolled = np.unique([sample.finger for sample in result.samples], return_index=True)[1]
    warm_up(matcher)
    result.templates = [
        new if o else old for o, new, old in zip(own, templates, result.templates, strict=True)
    ]

    with _timed([result], "compare"):
        prints, chosen = matcher.prepare(templates), own[result.pairs[:, 0]]
        scores = over_pairs(
            lambda a, b: matcher.scores(prints, a, prints, b),
            result.pairs[chosen],
            "Comparing",
            track,
        )
        result.scores[chosen] = np.concatenate([[], *scores])

    index = index_of(matcher, [[templates[k]] for k in enrolled])

    def search(k: int) -> None:
        probe, mate = result.probes[k], result.mates[k : k + 1]
        hits = search_whole(matcher, index, [templates[probe]], Terms(math.inf, top=20))
        found = enrolled[[hit.subject for hit in hits if not hit.fused.mirrored]]
        is_mate, scores = found == mate, matcher.scores(prints, probe, prints, found)
        result.mate_scores[k] = score = matcher.scores(prints, probe, prints, mate)[0]
        result.rival_scores[k] = scores[~is_mate].max(initial=0)
        result.ranks[k] = np.sum(scores >= score - 1e-9) if is_mate.any() and score > 0 else np.inf

    with _timed([result], "search"):
        in_parallel(search, np.flatnonzero(own[result.probes]).tolist(), "Searching", track)
