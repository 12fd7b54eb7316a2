"""One interface for every way to compare two prints: the default, and MCC as published."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import evidence
from ridgeline.matching.calibration import Curve, covariates, curves
from ridgeline.matching.prints import Prints
from ridgeline.model import Model

Weigh = Callable[
    [Prints, int, Prints, NDArray[np.int64]], tuple[NDArray[np.float64], NDArray[np.uint8]]
]


class Compared(NamedTuple):
    """A row for each print that the probe was compared with."""

    scores: NDArray[np.float64]
    evidence: NDArray[np.float64]  # before calibration: log-odds, or a published value from 0 to 1
    partners: NDArray[np.uint8]  # for each probe minutia, the other print's plus one; 0 for none


@dataclass(frozen=True, eq=False)
class Scoring:
    """Safe to share between threads."""

    weigh: Weigh
    curves: list[Curve]

    def compare(
        self, probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
    ) -> Compared:
        """Print `a` of the probe against each of the gallery's `prints`."""
        raw, partners = self.weigh(probe, a, gallery, prints)
        own, other = probe.headers[a], gallery.headers[prints]
        shifts, bare = covariates(own, other), (own["bare"] | other["bare"]) > 0
        scores = self.curves[0].scores(raw, shifts)
        if bare.any():
            scores = np.where(bare, self.curves[1].scores(raw, shifts), scores)
        return Compared(scores, raw, partners)


def scoring_of(model: Model, name: str = "default") -> Scoring:
    """`name` is one of SCORINGS."""
    if name != "default":
        from ridgeline.matching import published  # SciPy is slow to import

        return Scoring(partial(published.weigh, name), curves(model, name))
    weights = model["evidence"]["weights"]
    return Scoring(lambda *pair: evidence.weigh(weights, *pair)[::2], curves(model, name))
