"""Comparing prints in full, with calibrated scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import codes
from ridgeline.matching.fusion import COMPARABLE, SAME_FINGER, fuse
from ridgeline.matching.index import Index
from ridgeline.matching.options import DEFAULT_ROTATION, Effort, Positions, scoring_version
from ridgeline.matching.prints import Prints, distinct, lay_out
from ridgeline.matching.query import Query
from ridgeline.matching.scoring import scoring_of
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template, minutiae_of


@dataclass(frozen=True, eq=False, repr=False)
class PrintScore:
    probe: int  # indices into what was compared
    print: int
    score: float
    evidence: float  # before calibration: log-odds, or a published scoring's value from 0 to 1
    pairs: NDArray[np.intp]  # (n, 2) indices into the two templates' minutiae


@dataclass(frozen=True, eq=False)
class Comparison:
    score: float
    prints: tuple[PrintScore, ...]  # best first


class Matcher:
    """Safe to share between threads."""

    def __init__(self, model: Model = DEFAULT_MODEL, scoring: str = "default") -> None:
        self.version = scoring_version(model, scoring)
        self.scoring = scoring_of(model, scoring)
        layers = (codes.panels(model["codes"][name]) for name in codes.Projection._fields)
        self._projection = codes.Projection(*layers)

    def compare(
        self,
        probe: Sequence[Template],
        prints: Sequence[Template],
        positions: Positions = Positions.OWN,
    ) -> Comparison:
        """One person's prints against another's, at any angle."""
        kept, other_kept = distinct(probe), distinct(prints)
        own, other = (
            self.prepare([probe[k] for k in kept]),
            self.prepare([prints[k] for k in other_kept]),
        )
        allowed = COMPARABLE[positions][np.ix_(own.headers["position"], other.headers["position"])]
        scores, found = np.full(allowed.shape, np.nan), []
        for a in range(len(kept)):
            chosen = np.flatnonzero(allowed[a])
            scores[a, chosen], raw, partners = self.scoring.compare(own, a, other, chosen)
            for b, value, mates in zip(chosen.tolist(), raw, partners, strict=True):
                pairs = _pairs(own, a, other, b, mates)
                found.append(
                    PrintScore(kept[a], other_kept[b], float(scores[a, b]), float(value), pairs)
                )
        return Comparison(
            fuse(scores, self.fingers(own)), tuple(sorted(found, key=lambda p: -p.score))
        )

    def query(
        self,
        probe: Sequence[Template],
        *,
        threshold: float,
        top: int = 10,
        rotation: float = DEFAULT_ROTATION,
        effort: Effort = Effort.DEFAULT,
        positions: Positions = Positions.OWN,
    ) -> Query:
        """A probe made ready for `Index.search`. `rotation` is in degrees, up to 180."""
        best_first = sorted(distinct(probe), key=lambda k: -probe[k].quality)
        prints = self.prepare([probe[k] for k in best_first])
        return Query.of(prints, self.fingers(prints), threshold, top, rotation, effort, positions)

    def prepare(self, templates: Sequence[Template]) -> Prints:
        prints = lay_out(templates)
        codes.encode(codes.SHAPE, self._projection, prints)
        return prints

    def scores(
        self, probe: Prints, a: int, gallery: Prints, prints: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        return self.scoring.compare(probe, a, gallery, prints).scores

    def fingers(self, probe: Prints) -> NDArray[np.intp]:
        """A label for each print, shared by those of one position and by those that match."""
        positions = probe.headers["position"]
        labels = np.arange(len(positions))
        for a in range(1, len(labels)):
            same = self.scores(probe, a, probe, np.arange(a)) >= SAME_FINGER
            same |= (positions[:a] == positions[a]) & (positions[a] > 0)
            labels[np.isin(labels, labels[:a][same])] = a
        return labels

    def warm_up(self) -> None:
        """Compile the kernels, or load them from numba's cache."""
        rng = np.random.default_rng(0)
        x, y, angle = rng.uniform(0, 200, (3, 30))
        template = Template(minutiae_of(x, y, angle, 1, 0.9), 200, 200)
        index = Index(self)
        index.search(self.query([template], threshold=60), np.asarray(index.add([[template]])))


def _pairs(
    own: Prints, a: int, other: Prints, b: int, partners: NDArray[np.uint8]
) -> NDArray[np.intp]:
    paired = np.flatnonzero(partners)
    mine = own.points[own.headers[a]["first"] + paired]
    theirs = other.points[other.headers[b]["first"] - 1 + partners[paired].astype(np.intp)]
    return np.column_stack([mine["number"], theirs["number"]]).astype(np.intp)
