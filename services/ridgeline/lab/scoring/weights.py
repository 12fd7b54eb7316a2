"""Fits what each term of the evidence is worth, by logistic regression."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ridgeline.lab.datasets import Track, untracked
from ridgeline.lab.scoring.trials import Trials, over_pairs, partial
from ridgeline.lab.synthesis.variation import as_vendor, vary
from ridgeline.matching import Matcher, evidence
from ridgeline.model import Model, Section
from ridgeline.template import Template

STRANGERS = 30_000
SHRINKAGE = 0.05  # the penalty on squared weights, for standardised terms


def fit_weights(
    trials: Trials, model: Model, rng: np.random.Generator, track: Track = untracked
) -> Section:
    """The model's present weights choose each pair's alignment.

    Real mates are nearly all easy, so worn and partial copies supply the hard ones.
    """
    originals = np.arange(len(trials.templates))
    worn = trials.plus(
        lambda t: vary(t, rng, rng.uniform(0.3, 1))[0] if rng.random() < 0.6 else partial(t, rng)
    )
    mates = worn.mates()
    mates = mates[np.not_equal(*np.tile(originals, 2)[mates.T])]  # a copy is not another impression
    pairs = np.concatenate([mates, worn.strangers(STRANGERS, rng)])
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    same = np.equal(*worn.fingers[pairs.T])

    matcher, start = Matcher(model), model["evidence"]["weights"]
    probes = matcher.prepare(worn.templates)

    def fitted(gallery: list[Template]) -> NDArray[np.float64]:
        others = matcher.prepare(gallery)
        terms = np.concatenate(
            over_pairs(
                lambda a, b: evidence.weigh(start, probes, a, others, b)[1],
                pairs,
                "Weighing",
                track,
            )
        )
        return _regress(terms, same)

    return {
        "weights": np.array(
            [fitted(worn.templates), fitted([as_vendor(t, rng) for t in worn.templates])]
        )
    }


def _regress(terms: NDArray[np.float64], same: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each weight keeps its term's sign, so that no odd template can turn a penalty into a gain."""
    scale = np.append(terms[:, :-1].std(0) + 1e-9, 1)
    bounds = [(None, 0) if term in evidence.AGAINST else (0, None) for term in evidence.Term]
    bounds[evidence.Term.CONSTANT] = (None, None)

    def cost(weights: NDArray[np.float64], signed: NDArray[np.float64]) -> tuple[float, NDArray]:
        margins = signed @ weights
        loss = np.logaddexp(0, -margins).sum() + SHRINKAGE * weights @ weights
        return loss, 2 * SHRINKAGE * weights - expit(-margins) @ signed

    signed = np.where(same[:, None], terms, -terms) / scale
    weights, aligned = np.zeros(len(scale)), terms[:, -1] > 0
    used = aligned
    for _ in range(3):
        weights = minimize(cost, weights, (signed[used],), jac=True, bounds=bounds).x
        # Mates that do not overlap, or were not aligned, look like strangers and teach nothing.
        odds = terms @ (weights / scale)
        used = aligned & (~same | (odds > np.quantile(odds[~same], 0.97)))
    return np.asarray(weights / scale)
