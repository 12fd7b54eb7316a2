"""From raw evidence to a score: -10 log10 of the chance that a stranger's print gives as much."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ridgeline.model import Model
from ridgeline.template import MAX_MINUTIAE

KINDS = ("fields", "minutiae")  # both prints have ridge fields, or at least one has none
USUAL_COUNT = 50
COUNTS = (10, 140)  # of minutiae: the range over which their effect is fitted
_LOG_COUNT = np.log(np.arange(MAX_MINUTIAE + 1).clip(*COUNTS) / USUAL_COUNT)


def covariates(own: NDArray[np.void], other: NDArray[np.void]) -> NDArray[np.float64]:
    """What shifts the strangers' tail, from two prints' headers.

    Rolled prints differ from flat ones, and those from partial ones, by their number of minutiae.
    """
    first, second = _LOG_COUNT[own["count"]], _LOG_COUNT[other["count"]]
    shifts = np.ones((*np.broadcast(first, second).shape, 3))
    shifts[..., 1], shifts[..., 2] = np.minimum(first, second), np.maximum(first, second)
    return shifts


@dataclass(frozen=True)
class Curve:
    centre: NDArray[np.float64]  # weights of the covariates, for where the tail starts
    spread: NDArray[np.float64]  # and for the logarithm of its width
    knots: NDArray[np.float64]  # standardised evidence, rising,
    levels: NDArray[np.float64]  # and its scores; the last step goes on for ever

    def standardised(
        self, evidence: NDArray[np.float64], shifts: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return (evidence - (shifts * self.centre).sum(-1)) / np.exp((shifts * self.spread).sum(-1))

    def scores(
        self, evidence: NDArray[np.float64], shifts: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        standard = self.standardised(evidence, shifts)
        slope = (self.levels[-1] - self.levels[-2]) / (self.knots[-1] - self.knots[-2])
        return np.interp(standard, self.knots, self.levels) + slope * np.maximum(
            standard - self.knots[-1], 0
        )


def curves(model: Model, scoring: str) -> list[Curve]:
    """One for each of KINDS."""
    section = model["calibration"]
    return [
        Curve(**{part: section[f"{scoring}.{kind}.{part}"] for part in Curve.__annotations__})
        for kind in KINDS
    ]
