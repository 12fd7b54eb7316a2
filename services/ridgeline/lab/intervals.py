"""Confidence intervals for a share of trials, where one person's trials are not independent.

This is Korn and Graubard's method: the exact binomial interval, for as many independent trials as
the variation between people shows the data to be worth.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

CONFIDENCE = 0.95


class Outcomes(NamedTuple):
    """One database's trials."""

    happened: NDArray[np.bool_]
    people: NDArray[np.intp]  # whose each trial is
    independent: int  # the most that they can be worth: all pairs of n prints hold only n - 1


class Share(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2%} ({100 * self.low:.1f}-{100 * self.high:.1f})"


def mean_share(databases: Sequence[Outcomes]) -> Share:
    """The mean of the databases' shares."""
    value = float(np.mean([own.happened.mean() for own in databases]))
    by_person = [
        np.bincount(np.unique(own.people, return_inverse=True)[1], own.happened - value)
        / (len(own.happened) * len(databases))
        for own in databases
    ]
    deviations = np.concatenate(by_person)
    if (people := len(deviations)) < 2:
        return Share(value, 0.0, 1.0)
    worth = len(databases) ** 2 / sum(1 / own.independent for own in databases)
    if variance := float(deviations @ deviations) * people / (people - 1):
        worth = min(worth, value * (1 - value) / variance)
    tail = (1 - CONFIDENCE) / 2
    worth *= (stats.norm.ppf(tail) / stats.t.ppf(tail, people - 1)) ** 2
    count = value * worth
    low = stats.beta.ppf(tail, count, worth - count + 1) if value > 0 else 0
    high = stats.beta.isf(tail, count + 1, worth - count) if value < 1 else 1
    return Share(value, float(low), float(high))


def pooled_share(databases: Sequence[Outcomes]) -> Share:
    """The share of all the databases' trials."""
    starts = np.cumsum([0, *(own.people.max() + 1 for own in databases)])
    people = [own.people + start for own, start in zip(databases, starts, strict=False)]
    happened = np.concatenate([own.happened for own in databases])
    independent = sum(own.independent for own in databases)
    return mean_share([Outcomes(happened, np.concatenate(people), independent)])
