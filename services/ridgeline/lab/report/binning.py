"""What searching class by class would have found and saved, replayed from an evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.lab.evaluation import Evaluation
from ridgeline.lab.patterns.figures import confusion
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold
from ridgeline.patterns.bins import FLAT, bin_key
from ridgeline.patterns.ordering import plan_search
from ridgeline.template import CLASSES


class Outcome(NamedTuple):
    found: NDArray[np.bool_]  # whether each probe's mate came first
    penetration: float


class Replay:
    """Arrays have a row for each probe and a column for each round."""

    def __init__(self, result: Evaluation) -> None:
        fingers = [sample.finger for sample in result.samples]
        enrolled = np.unique(fingers, return_index=True)[1]
        keys, bins = np.unique([bin_key([t]) for t in result.templates], return_inverse=True)
        rounds = np.array([plan_search([t]).rounds(keys) for t in result.templates])
        self.threshold = identify_threshold(DEFAULT_FPIR, len(enrolled))

        best = np.zeros((len(fingers), len(CLASSES)))
        strangers, scores = result.pairs[~result.same], result.scores[~result.same]
        for probe, other in (strangers.T, strangers.T[::-1]):
            np.maximum.at(
                best, (probe, rounds[probe, bins[other]]), scores * np.isin(other, enrolled)
            )
        explored = rounds[result.probes, :, None] <= np.arange(len(CLASSES))
        reached = explored[np.arange(len(explored)), bins[result.mates]]
        self._rivals = np.maximum.accumulate(best[result.probes], axis=1)
        self._mates = reached * (result.mate_scores * np.isfinite(result.ranks))[:, None]
        self._searched = np.bincount(bins[enrolled], minlength=len(keys)) @ explored / len(enrolled)

    def stopping_at(self, score: float) -> Outcome:
        """If each search stops after the first round that holds this score."""
        goes_on = np.maximum(self._mates, self._rivals)[:, :-1] < score
        last = np.arange(len(goes_on)), goes_on.sum(axis=1)
        found = self._mates[last] > self._rivals[last]
        return Outcome(found, float(self._searched[last].mean()))


def class_confusion(results: Sequence[Evaluation]) -> tuple[str, NDArray[np.intp]]:
    """Against examiners' classes or, if there are none, against the enrolled impression's."""
    examined, enrolled = [], []
    for result in results:
        given = np.argmax([t.classes or FLAT for t in result.templates], axis=1)
        enrolled += list(zip(given[result.mates], given[result.probes], strict=True))
        examined += [
            (CLASSES.index(sample.pattern), guess)
            for sample, guess in zip(result.samples, given, strict=True)
            if sample.pattern and not sample.second_pattern
        ]
    against = "Examiner's class" if examined else "Class of the enrolled impression"
    return against, confusion(*np.array(examined or enrolled).T)
