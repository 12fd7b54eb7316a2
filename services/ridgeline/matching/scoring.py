"""One interface for every way to compare two prints: the default, and MCC as published."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import weighing
from ridgeline.matching.calibration import COVARIATE_COUNT, Curve, calibrated, curves
from ridgeline.matching.evidence import TERM_COUNT
from ridgeline.matching.prints import Prints
from ridgeline.model import DEFAULT_MODEL, Model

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
    curves: tuple[Curve, ...]

    def compare(
        self, probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
    ) -> Compared:
        """Print `a` of the probe against each of the gallery's `prints`."""
        raw, partners = self.weigh(probe, a, gallery, prints)
        scores = calibrated(self.curves, raw, probe.headers[a], gallery.headers[prints])
        return Compared(scores, raw, partners)


def scoring_of(model: Model, name: str = "default") -> Scoring:
    """`name` is one of SCORINGS."""
    if name != "default":
        from ridgeline.matching import published  # SciPy is slow to import

        return Scoring(partial(published.weigh, name), curves(model, name))
    weights, by_kind = weights_of(model), curves(model, name)
    if "evidence" not in model.own:
        # A file from 0.1.0's `calibrate` has curves alone, which describe that release's weights.
        for kind, curve in enumerate(by_kind):
            if len(curve.centre) < COVARIATE_COUNT:
                weights[kind] = _widened(DEFAULT_MODEL["evidence"]["weights_0.1.0"])[kind]
    kinds = min(len(weights), len(by_kind))
    return Scoring(lambda *pair: weighing.weigh(weights[:kinds], *pair)[:2], by_kind[:kinds])


def weights_of(model: Model) -> NDArray[np.float64]:
    """A row for each Kind that the model knows, and a column for each Term."""
    return _widened(model["evidence"]["weights"])


def _widened(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Terms that are newer than a model file get no weight."""
    return np.pad(weights.astype(np.float64), ((0, 0), (0, TERM_COUNT - weights.shape[1])))
