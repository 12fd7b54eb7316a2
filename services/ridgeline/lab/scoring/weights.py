"""Fits what each term of the evidence is worth, by logistic regression."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ridgeline.lab.datasets import Track, untracked
from ridgeline.lab.scoring.trials import Trials, over_pairs
from ridgeline.lab.synthesis.variation import as_vendor
from ridgeline.matching import Matcher, weighing
from ridgeline.matching.evidence import AGAINST, Term
from ridgeline.matching.scoring import weights_of
from ridgeline.model import Model, Section
from ridgeline.template import Template

STRANGERS = 150_000
SHRINKAGE = 0.02  # the penalty on squared weights, for standardised terms
HOPELESS = 0.9  # a mate with less evidence than this share of strangers was not aligned
EASY = 0.7  # the share of strangers, the lowest, that are left out to save time


def fit_weights(
    trials: Trials, model: Model, rng: np.random.Generator, track: Track = untracked
) -> Section:
    """A row for each Kind. Whole mates are nearly all easy, so windows supply the hard ones."""
    matcher, start = Matcher(model), weights_of(model)

    def fitted(own: Trials, gallery: list[Template]) -> NDArray[np.float64]:
        pairs = np.concatenate([own.mates(), own.strangers(STRANGERS, rng)])
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        probes, others = matcher.prepare(own.templates), matcher.prepare(gallery)
        # The present weights only choose between a pair's two alignments.
        weights = start[[0, 1, -1 if len(start) > 2 else 0]]
        parts = over_pairs(
            lambda a, b: weighing.weigh(weights, probes, a, others, b)[2], pairs, "Weighing", track
        )
        return _regress(np.concatenate(parts), np.equal(*own.fingers[pairs.T]))

    plain = trials.changed(lambda t: replace(t, descriptors=None))
    fielded, described = plain.with_fields(), trials.with_descriptors()
    rows = [
        fitted(fielded, fielded.templates),
        fitted(plain, [as_vendor(t, rng) if t.field else t for t in plain.templates]),
    ]
    if described.templates:
        rows.append(fitted(described, described.templates))
    return {**model["evidence"], "weights": np.array(rows)}


def _regress(terms: NDArray[np.float64], same: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each weight keeps its term's sign, so that no odd template can turn a penalty into a gain."""
    aligned = terms[:, Term.CONSTANT] > 0
    terms, same = terms[aligned], same[aligned]
    scale = np.where(terms.std(0) > 1e-9, terms.std(0), 1)
    bounds = [(-np.inf, 0.0) if term in AGAINST else (0.0, np.inf) for term in Term]
    bounds[Term.CONSTANT] = (-np.inf, np.inf)

    def cost(weights: NDArray[np.float64], signed: NDArray[np.float64]) -> tuple[float, NDArray]:
        margins = signed @ weights
        loss = np.logaddexp(0, -margins).sum() + SHRINKAGE * weights @ weights
        return loss, 2 * SHRINKAGE * weights - expit(-margins) @ signed

    signed = np.where(same[:, None], terms, -terms) / scale
    weights, used = np.zeros(len(scale)), same | (np.arange(len(same)) % 10 == 0)
    for _ in range(3):
        weights = minimize(cost, weights, (signed[used],), jac=True, bounds=bounds).x
        # Mates that do not overlap, or were not aligned, look like strangers and teach nothing.
        odds = terms @ (weights / scale)
        used = odds >= np.where(same, *np.quantile(odds[~same], [HOPELESS, EASY]))
    return np.asarray(weights / scale)
