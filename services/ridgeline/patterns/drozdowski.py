"""The order of one hand's bins in Drozdowski et al., section 3.1."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.bins import Finger
from ridgeline.patterns.frequencies import Frequencies

FOUR_CLASSES = "ALRW"  # tented arches count as arches
MERGED = np.array([0, 0, 1, 2, 3])  # each of CLASSES as an index into FOUR_CLASSES
CORRECTION_THRESHOLD = 0.05  # a lower probability is taken to hold no information

_MERGE = np.eye(len(FOUR_CLASSES))[MERGED]


def merge_arches(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn every axis of five classes into one of four."""
    for _ in range(values.ndim):
        values = np.tensordot(values, _MERGE, (0, 0))
    return values


def bin_scores(hand: Sequence[Finger], population: Frequencies | None) -> NDArray[np.float64]:
    """The summed probabilities of every bin, an axis a finger, corrected from a population's."""
    scores = np.zeros((len(FOUR_CLASSES),) * len(hand))
    for axis, (_, five) in enumerate(hand):
        terms = merge_arches(five).reshape(-1, *(1,) * (len(hand) - axis - 1))
        if population is not None:
            counts = _combinations(population, tuple(position for position, _ in hand))
            given_the_others = counts / np.maximum(counts.sum(axis, keepdims=True), 1)
            terms = np.where(terms < CORRECTION_THRESHOLD, given_the_others * terms.max(), terms)
        scores += terms
    return scores / scores.sum()


@cache
def _combinations(population: Frequencies, positions: tuple[int, ...]) -> NDArray[np.float64]:
    return merge_arches(population.combinations(positions))
