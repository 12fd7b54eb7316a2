"""How much of a gallery is searched before the mate is reached, if the matcher never errs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.bins import key_of, symbol_of
from ridgeline.patterns.frequencies import Frequencies
from ridgeline.patterns.learners import Table
from ridgeline.patterns.ordering import Ordering, plan_for
from ridgeline.template import CLASSES
from ridgeline_client.errors import BadInput


class Pairs(NamedTuple):
    """Class probabilities of two impressions of each finger."""

    labels: NDArray[np.intp]
    filed: Table
    probing: Table


class Penetration(NamedTuple):
    by_bins: float  # whole bins, up to the mate's and any that tie with it
    by_rounds: float  # whole rounds, as the services search
    bins: float  # occupied bins visited
    ideal: float  # with a perfect classifier


class Rates(NamedTuple):
    """Peralta et al., section 4.3: the gallery is filed by true class."""

    ideal: float
    basic: float  # the likeliest class, then all the others
    incremental: float


def true_class_ranks(probabilities: Table, labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """0 where the true class is the likeliest. A tie counts against it."""
    own = probabilities[np.arange(len(labels)), labels, None]
    return np.count_nonzero(~(probabilities < own), axis=1) - 1


def estimated_rates(probabilities: Table, labels: NDArray[np.intp]) -> Rates:
    """A rejected print, whose probabilities are NaN, searches everything."""
    shares = np.bincount(labels, minlength=len(CLASSES)) / len(labels)
    rejected = np.isnan(probabilities[:, 0])
    searched = ~(probabilities < probabilities[np.arange(len(labels)), labels, None])
    return Rates(
        np.where(rejected, 1, shares[labels]).mean(),
        np.where(searched.sum(axis=1) == 1, shares[labels], 1).mean(),
        (searched @ shares).mean(),
    )


def one_finger(pairs: Pairs, population: Frequencies, ordering: Ordering) -> Penetration:
    """Every pair as a probe of unknown position, weighted to the population's mix of classes."""
    shares = population.priors[0]
    weights = shares[pairs.labels] / np.bincount(pairs.labels)[pairs.labels]
    drawn = np.arange(len(weights))[:, None]
    return _searched(pairs, drawn, weights / weights.sum(), [0], population, ordering, len(drawn))


def several_fingers(
    pairs: Pairs,
    population: Frequencies,
    positions: Sequence[int],
    ordering: Ordering,
    probes: int | None = None,
) -> Penetration:
    """Each finger of each of the population's cards is played by a pair of its class.

    The fingers then err independently, which flatters the result.
    """
    if len(set(pairs.labels)) < len(CLASSES):
        raise BadInput("penetration needs two impressions of a finger of each class")
    rng = np.random.default_rng(0)
    cards = rng.permutation(population.cards)
    drawn = np.empty_like(cards)
    for label in range(len(CLASSES)):
        drawn[cards == label] = rng.choice(
            np.flatnonzero(pairs.labels == label), (cards == label).sum()
        )
    weights = np.full(len(cards), 1 / len(cards))
    return _searched(
        pairs, drawn[:, np.subtract(positions, 1)], weights, positions, population, ordering, probes
    )


def _searched(
    pairs: Pairs,
    drawn: NDArray[np.intp],
    weights: NDArray[np.float64],
    positions: Sequence[int],
    population: Frequencies,
    ordering: Ordering,
    probes: int | None,
) -> Penetration:
    """`drawn` has a row for each subject, and in it a pair for each position."""

    def bins(symbols: NDArray[np.intp]) -> tuple[NDArray, NDArray, NDArray]:
        keys = [key_of(zip(positions, row, strict=True)) for row in symbols[drawn].tolist()]
        occupied, own = np.unique(keys, return_inverse=True)
        return occupied, own, np.bincount(own, weights)

    keys, mates, sizes = bins(symbol_of(pairs.filed))
    searches = []
    for row, mate in zip(drawn[:probes], mates, strict=False):
        plan = plan_for(list(zip(positions, pairs.probing[row], strict=True)), ordering, population)
        costs, rounds = plan.costs(keys), plan.rounds(keys)
        visited = costs <= costs[mate]
        searches.append((sizes @ visited, sizes @ (rounds <= rounds[mate]), visited.sum()))
    *_, true_sizes = bins(pairs.labels + 1)
    by_bins, by_rounds, visits = np.average(searches, axis=0, weights=weights[:probes])
    return Penetration(by_bins, by_rounds, visits, true_sizes @ true_sizes)
