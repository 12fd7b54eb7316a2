"""What needs the model: encoding prints, comparing them, and making them ready for an index."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import codes, parameters
from ridgeline.matching.batch import Batch, leading_minutiae
from ridgeline.matching.fusion import COMPARABLE, Fused, fuse, pairs_of
from ridgeline.matching.lists import Centroids, nearest_lists
from ridgeline.matching.mirror import mirror
from ridgeline.matching.options import ANY_ROTATION, Positions, scoring_version
from ridgeline.matching.packing import pack
from ridgeline.matching.prints import UNIT, Prints, distinct, lay_out
from ridgeline.matching.query import Query, Terms
from ridgeline.matching.scoring import scoring_of
from ridgeline.matching.thresholds import verify_threshold
from ridgeline.matching.vote import Visits
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template


@dataclass(frozen=True, eq=False, repr=False)
class PrintScore:
    probe: int  # indices into what was compared
    print: int
    score: float
    evidence: float  # before calibration: log-odds, or a published scoring's value from 0 to 1
    pairs: NDArray[np.intp]  # (n, 2) indices into the two templates' minutiae


@dataclass(frozen=True, eq=False)
class Comparison:
    fused: Fused
    prints: tuple[PrintScore, ...]  # best first

    @property
    def score(self) -> float:
        return self.fused.score


class Matcher:
    """Safe to share between threads."""

    def __init__(self, model: Model = DEFAULT_MODEL, scoring: str = "default") -> None:
        self.version = scoring_version(model, scoring)
        self.scoring = scoring_of(model, scoring)
        layers = (codes.panels(model["codes"][name]) for name in codes.Projection._fields)
        self._projection = codes.Projection(*layers)
        self._model = model

    def compare(
        self,
        probe: Sequence[Template],
        prints: Sequence[Template],
        positions: Positions = Positions.PREFER_OWN,
    ) -> Comparison:
        """One person's prints against another's, at any angle, and mirrored if that fails."""
        upright = self._compare(probe, prints, positions, mirrored=False)
        if upright.score >= verify_threshold() or not upright.prints:
            return upright
        # The same side is mirrored whichever comes first, so that a pair has one score.
        if _content(probe) <= _content(prints):
            probe = list(map(mirror, probe))
        else:
            prints = list(map(mirror, prints))
        mirrored = self._compare(probe, prints, positions, mirrored=True)
        return mirrored if mirrored.score > upright.score else upright

    def query(self, probe: Sequence[Template], terms: Terms, gallery_prints: int) -> Query:
        """A probe made ready to search an index of so many prints."""
        templates = [probe[k] for k in distinct(probe)]
        return self._query(templates, terms, gallery_prints, None)

    def mirrored(self, query: Query, gallery_prints: int) -> Query:
        """The query for its probe's mirror image, which is worth a look only for a match."""
        terms = replace(query.terms, matches_only=True)
        return self._query(list(map(mirror, query.templates)), terms, gallery_prints, query.fingers)

    def batch(self, subjects: Sequence[Sequence[Template]]) -> Batch:
        """Subjects made ready for a segment."""
        kept = [s if len(s) < 2 else [s[k] for k in distinct(s)] for s in subjects]
        prints = lay_out([template for subject in kept for template in subject])
        soft, filed = self.encode(prints), leading_minutiae(prints.headers)
        lists = nearest_lists(self._centroids, soft.take(filed, 0), 1, 1)[:, 0]
        sizes = np.fromiter(map(len, kept), np.int64, len(kept))
        entries = prints.codes.take(filed, 0), prints.descriptors[filed], lists
        return Batch(sizes, pack(prints), *entries)

    def prepare(self, templates: Sequence[Template]) -> Prints:
        prints = lay_out(templates)
        self.encode(prints)
        return prints

    def encode(self, prints: Prints) -> NDArray[np.int16]:
        """Fill in the prints' codes, and give the values whose signs they are."""
        return codes.encode(codes.SHAPE, self._projection, prints)

    def scores(
        self,
        probe: Prints,
        a: int,
        gallery: Prints,
        prints: NDArray[np.int64],
        rotation: float = ANY_ROTATION,
    ) -> NDArray[np.float64]:
        """Probe print `a` against each of `prints`; 0 where they align at a greater rotation."""
        scores, _, partners = self.scoring.compare(probe, a, gallery, prints)
        if rotation < ANY_ROTATION:
            limit = np.radians(rotation + parameters.ROTATION_SLACK)
            for k, b in enumerate(prints):
                own, other = _paired(probe, a, gallery, b, partners[k])
                turn = np.angle(UNIT[gallery.angles[other] - probe.angles[own]].sum())
                scores[k] *= abs(turn) <= limit
        return scores

    def fingers(self, probe: Prints) -> NDArray[np.intp]:
        """A label for each print, shared by those of one position and by those that match."""
        positions = probe.headers["position"]
        labels = np.arange(len(positions))
        for a in range(1, len(labels)):
            same = self.scores(probe, a, probe, np.arange(a)) >= parameters.SAME_FINGER
            same |= (positions[:a] == positions[a]) & (positions[a] > 0)
            labels[np.isin(labels, labels[:a][same])] = a
        return labels

    @cached_property
    def _centroids(self) -> Centroids:
        return Centroids.of(self._model["centroids"])

    def _compare(
        self,
        probe: Sequence[Template],
        prints: Sequence[Template],
        positions: Positions,
        mirrored: bool,
    ) -> Comparison:
        kept, other_kept = distinct(probe), distinct(prints)
        own = self.prepare([probe[k] for k in kept])
        other = self.prepare([prints[k] for k in other_kept])
        allowed = COMPARABLE[positions][np.ix_(own.headers["position"], other.headers["position"])]
        found = []
        for a in range(len(kept)):
            chosen = np.flatnonzero(allowed[a])
            compared = self.scoring.compare(own, a, other, chosen)
            for b, score, evidence, partners in zip(chosen.tolist(), *compared, strict=True):
                mine, theirs = _paired(own, a, other, b, partners)
                numbers = own.points["number"][mine], other.points["number"][theirs]
                pairs = np.column_stack(numbers).astype(np.intp)
                found.append(
                    PrintScore(kept[a], other_kept[b], float(score), float(evidence), pairs)
                )
        rows, columns = np.nonzero(allowed)
        scores, fingers = np.array([each.score for each in found]), self.fingers(own)[rows]
        tried = pairs_of(scores, fingers, own.headers[rows], other.headers[columns], columns)
        best_first = tuple(sorted(found, key=lambda each: -each.score))
        return Comparison(fuse(tried, positions, mirrored), best_first)

    def _query(
        self,
        templates: Sequence[Template],
        terms: Terms,
        gallery_prints: int,
        upright_fingers: NDArray[np.intp] | None,
    ) -> Query:
        mirrored = upright_fingers is not None
        prints = lay_out(templates)
        budget = terms.budget(gallery_prints, [len(each.minutiae) for each in templates], mirrored)
        beam = math.ceil(parameters.BEAM * budget.lists)
        lists = nearest_lists(self._centroids, self.encode(prints), beam, budget.lists)
        weights = prints.points["reliability"] / np.float32(100)
        visits = []
        for header in prints.headers:
            own = slice(header["first"], header["first"] + header["count"])
            minutiae = prints.codes[own], prints.descriptors[own], weights[own], lists[own]
            worth = _WORTH[terms.positions][header["position"]]
            visits.append(Visits(*minutiae, worth, int(header["extractor"])))
        fingers = self.fingers(prints) if upright_fingers is None else upright_fingers
        return Query(terms, templates, mirrored, prints, fingers, visits, budget)


# What a vote is worth, by the two prints' positions.
_WORTH = {positions: allowed.astype(np.float32) for positions, allowed in COMPARABLE.items()}
_WORTH[Positions.PREFER_OWN][~COMPARABLE[Positions.OWN]] = parameters.OTHER_POSITION_VOTE


def _paired(
    own: Prints, a: int, other: Prints, b: int, partners: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The paired minutiae, as indices into each side's arrays."""
    paired = np.flatnonzero(partners)
    theirs = other.headers[b]["first"] - 1 + partners[paired].astype(np.intp)
    return own.headers[a]["first"] + paired, theirs


def _content(templates: Sequence[Template]) -> list[bytes]:
    return sorted(template.minutiae.tobytes() for template in templates)
