"""Fits the calibration: how much evidence real strangers give, and how rarely."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from ridgeline.lab.datasets import Track, untracked
from ridgeline.lab.scoring.trials import Pairs, Trials, over_pairs, partial
from ridgeline.lab.synthesis.variation import mirror
from ridgeline.matching import Matcher, published
from ridgeline.matching.calibration import KINDS, Curve, covariates
from ridgeline.matching.prints import lay_out
from ridgeline.model import Model, Section
from ridgeline.template import Template
from ridgeline_client.errors import BadInput

TAIL = 0.01  # the share of strangers from which the tail's place and width are fitted
MIN_STRANGERS = 2_000
PUBLISHED_SLOWNESS = 40  # how many fewer strangers the published scorings are fitted on
MIN_BEYOND = 20  # strangers above a level, for it to count as measured
CAUTION = 0.8  # on every score, as strangers of one class or sensor are more alike than most
MARGIN = 1.1  # on the evidence that each further 10 points ask, beyond what was measured


def calibrate(
    trials: Trials,
    model: Model,
    scorings: Sequence[str] = ("default",),
    strangers: int = 500_000,
    track: Track = untracked,
) -> Section:
    """The model's calibration, with these scorings' curves fitted afresh."""
    rng = np.random.default_rng(0)
    if (found := len(trials.strangers(MIN_STRANGERS, rng))) < MIN_STRANGERS:
        raise BadInput(
            f"calibration needs {MIN_STRANGERS:,} pairs of prints from different fingers,"
            f" and these give {found:,}; add more fingers"
        )
    # Mirror images are more strangers with real statistics, and windows stand for partial prints.
    trials = trials.plus(lambda t: mirror(partial(t, rng) if rng.random() < 0.5 else t))
    matcher, fitted = Matcher(model), {}
    if "default" in scorings:
        fields, minutiae = (f"default.{kind}" for kind in KINDS)
        if (fielded := trials.with_fields()).templates:
            fitted[fields] = _default(matcher, fielded, fielded.templates, strangers, rng, track)
        bare = [replace(t, field=None) for t in trials.templates]
        fitted[minutiae] = _default(matcher, trials, bare, strangers // 2, rng, track)
    for cylinders, names in groupby(
        sorted(set(scorings) - {"default"}), lambda name: published.variant(name)[:2]
    ):
        pairs = trials.strangers(strangers // PUBLISHED_SLOWNESS, rng)
        for name, curve in _published(trials, pairs, cylinders, list(names), track).items():
            fitted |= {f"{name}.{kind}": curve for kind in KINDS}
    parts = {
        f"{name}.{part}": v for name, curve in fitted.items() for part, v in asdict(curve).items()
    }
    return {**model["calibration"], **parts}


def _default(
    matcher: Matcher,
    trials: Trials,
    gallery: list[Template],
    count: int,
    rng: np.random.Generator,
    track: Track,
) -> Curve:
    pairs, others = trials.strangers(count, rng), matcher.prepare(gallery)
    probes = matcher.prepare(
        [both[rng.integers(2)] for both in zip(trials.templates, gallery, strict=True)]
    )
    raw = over_pairs(
        lambda a, b: matcher.scoring.weigh(probes, a, others, b)[0],
        pairs,
        "Comparing strangers",
        track,
    )
    return fit_curve(
        np.concatenate(raw), covariates(probes.headers[pairs[:, 0]], others.headers[pairs[:, 1]])
    )


def _published(
    trials: Trials, pairs: Pairs, cylinders: tuple[int, bool], names: list[str], track: Track
) -> dict[str, Curve]:
    """Scorings that differ only in consolidation, which share cylinders and similarities."""
    prints, methods = lay_out(trials.templates), [published.variant(name)[2] for name in names]
    made = cache(lambda k: published.cylinders_of(prints, k, *cylinders))
    raw = []
    for a, b in track(pairs.tolist(), len(pairs), "Comparing strangers"):
        gamma = published.similarities(made(a), made(b))
        raw.append(
            [published.consolidate(made(a), made(b), gamma, method)[0] for method in methods]
        )
    shifts = covariates(*prints.headers[pairs.T])
    return {
        name: fit_curve(values, shifts)
        for name, values in zip(names, np.transpose(raw), strict=True)
    }


def fit_curve(evidence: NDArray[np.float64], shifts: NDArray[np.float64]) -> Curve:
    def pinball(weights: NDArray[np.float64]) -> float:
        excess = evidence - np.einsum("nk,k", shifts, weights)
        return float(np.mean(np.maximum(excess, 0) - TAIL * excess))

    level = np.eye(shifts.shape[1])[0]
    centre = minimize(pinball, level * np.quantile(evidence, 1 - TAIL), method="Powell").x
    excess = evidence - shifts @ centre
    tail, excess = shifts[excess > 0], excess[excess > 0]

    def surprise(weights: NDArray[np.float64]) -> float:
        """Of an exponential tail, with a prior that the covariates do not change its width."""
        return float(
            np.sum(tail @ weights + excess / np.exp(tail @ weights))
            + 200 * np.sum(weights[1:] ** 2)
        )

    spread = minimize(surprise, level * np.log(excess.mean())).x
    curve = Curve(centre, spread, np.empty(0), np.empty(0))

    last = 10 * np.log10(len(evidence) / MIN_BEYOND)
    levels = np.concatenate([[0, 1], np.arange(last % 5 + 2.5, last - 2, 5), [last]])
    standard = curve.standardised(evidence, shifts)

    def knots_at(levels: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.quantile(standard, 1 - 10 ** (-levels / 10))

    # The step beyond the data is the wider of the last measured and the tail's mean.
    step = max(
        (knots_at(np.array(last)) - knots_at(np.array(last - span))) * 10 / span
        for span in (10, max(last - 20, 10))
    )
    knots = knots_at(levels) + 1e-9 * levels
    return replace(
        curve,
        knots=np.append(knots, knots[-1] + MARGIN * step / CAUTION),
        levels=np.append(CAUTION * levels, CAUTION * last + 10),
    )
