"""Fits the calibration: how much evidence real strangers give, and how rarely.

The scores describe the strangers who are hardest to tell from a mate: those of its own class, on
its own sensor.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ridgeline.lab.datasets import Track, untracked
from ridgeline.lab.scoring.trials import Pairs, Trials, View, over_pairs
from ridgeline.matching import Matcher, published, weighing
from ridgeline.matching.calibration import Curve, Kind, covariates
from ridgeline.matching.prints import Prints, lay_out
from ridgeline.matching.scoring import weights_of
from ridgeline.model import Model, Section
from ridgeline.template import Template
from ridgeline_client.errors import BadInput

STRANGERS = 800_000
MIN_STRANGERS = 2_000
PUBLISHED_SLOWNESS = 60  # how many fewer strangers the published scorings are fitted on
IN_TAIL = 1_000  # strangers from which the tail's place and width are fitted,
TAIL_SHARES = (0.001, 0.05)  # as far as these shares of them all allow
MIN_BEYOND = 20  # strangers above a level, for it to count as measured
MARGIN = 1.1  # on the evidence that each further 10 points ask, beyond what was measured
# The network was trained to tell these very prints apart, so other people's descriptors are a
# little more alike. Their tail is widened by this factor, from the score at which it starts.
DESCRIPTOR_CAUTION, TAIL_LEVEL = 1.15, 20
CENTRE_PRIOR, SPREAD_PRIOR = 1, 40  # penalties on the covariates' squared weights

Values = NDArray[np.float64]


def calibrate(
    trials: Trials,
    model: Model,
    scorings: Sequence[str] = ("default",),
    strangers: int = STRANGERS,
    track: Track = untracked,
) -> Section:
    """The model's calibration, with these scorings' curves fitted afresh."""
    rng, whole = np.random.default_rng(0), trials.where(trials.views == View.WHOLE)
    if (found := len(whole.strangers(MIN_STRANGERS, rng))) < MIN_STRANGERS:
        raise BadInput(
            f"calibration needs {MIN_STRANGERS:,} pairs of prints from different fingers,"
            f" and these give {found:,}; add more fingers"
        )
    fitted = {}
    if "default" in scorings:
        for kind, (own, gallery) in _kinds(trials, len(weights_of(model)), rng).items():
            pairs = own.strangers(strangers // 2 if kind == Kind.MINUTIAE else strangers, rng)
            if len(pairs) >= MIN_STRANGERS:
                fitted["default", kind] = _default(model, own, gallery, pairs, track)
        if described := fitted.get(("default", Kind.DESCRIPTORS)):
            fitted["default", Kind.DESCRIPTORS] = _widened(described, DESCRIPTOR_CAUTION)
    for cylinders, names in groupby(
        sorted(set(scorings) - {"default"}), lambda name: published.variant(name)[:2]
    ):
        pairs = trials.strangers(max(strangers // PUBLISHED_SLOWNESS, MIN_STRANGERS), rng)
        for name, curve in _published(trials, pairs, cylinders, list(names), track).items():
            fitted |= {(name, kind): curve for kind in (Kind.FIELDS, Kind.MINUTIAE)}
    parts = {
        f"{name}.{kind.name.lower()}.{part}": values
        for (name, kind), curve in fitted.items()
        for part, values in curve._asdict().items()
    }
    return {**model["calibration"], **parts}


def _kinds(
    trials: Trials, count: int, rng: np.random.Generator
) -> dict[Kind, tuple[Trials, list[Template]]]:
    """The probes and the gallery for each of a model's kinds that these prints can stand for."""
    plain = trials.changed(lambda t: replace(t, descriptors=None))
    fielded, described = plain.with_fields(), trials.with_descriptors()
    half_bare = plain.changed(lambda t: replace(t, field=None) if rng.random() < 0.5 else t)
    kinds = {
        Kind.FIELDS: (fielded, fielded.templates),
        Kind.MINUTIAE: (half_bare, [replace(t, field=None) for t in plain.templates]),
        Kind.DESCRIPTORS: (described, described.templates),
    }
    return {kind: sides for kind, sides in kinds.items() if kind < count and sides[1]}


def _default(
    model: Model, trials: Trials, gallery: list[Template], pairs: Pairs, track: Track
) -> Curve:
    matcher, weights = Matcher(model), weights_of(model)
    probes, others = matcher.prepare(trials.templates), matcher.prepare(gallery)
    evidence = over_pairs(
        lambda a, b: weighing.weigh(weights, probes, a, others, b)[0],
        pairs,
        "Comparing strangers",
        track,
    )
    return fit_curve(np.concatenate(evidence), _shifts(probes, others, pairs), trials.alike(pairs))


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
    shifts, alike = _shifts(prints, prints, pairs), trials.alike(pairs)
    return {
        name: fit_curve(values, shifts, alike)
        for name, values in zip(names, np.transpose(raw), strict=True)
    }


def _shifts(probes: Prints, others: Prints, pairs: Pairs) -> Values:
    rows = over_pairs(lambda a, b: covariates(probes.headers[a], others.headers[b]), pairs, "")
    return np.concatenate(rows)


def fit_curve(evidence: Values, shifts: Values, alike: NDArray[np.bool_]) -> Curve:
    """From strangers' evidence and covariates. Those not `alike` count as if they were."""
    share = float(np.clip(IN_TAIL / len(evidence), *TAIL_SHARES))
    *weights, unlike = _quantile(evidence, np.column_stack([shifts, ~alike]), share)
    centre = np.array(weights)
    if unlike > 0:  # by chance, among few
        centre[0], unlike = centre[0] + unlike, 0
    excess = evidence - shifts @ centre - unlike * ~alike
    spread = _width(excess, shifts)
    standard = excess / np.exp(shifts @ spread)

    def knots_at(levels: Values) -> Values:
        return np.quantile(standard, 1 - 10 ** (-levels / 10))

    last = 10 * np.log10(len(evidence) / MIN_BEYOND)
    levels = np.concatenate([[0, 1], np.arange(last % 5 + 2.5, last - 2, 5), [last]])
    knots = knots_at(levels) + 1e-9 * levels
    # The step beyond the data is the wider of the last measured and the tail's mean.
    step = max(
        (knots[-1] - np.interp(last - span, levels, knots)) * 10 / span
        for span in (10, max(last - TAIL_LEVEL, 10))
    )
    return Curve(
        centre, spread, np.append(knots, knots[-1] + MARGIN * step), np.append(levels, last + 10)
    )


def _widened(curve: Curve, factor: float) -> Curve:
    start = np.interp(TAIL_LEVEL, curve.levels, curve.knots)
    return curve._replace(knots=curve.knots + (factor - 1) * np.maximum(curve.knots - start, 0))


def _quantile(evidence: Values, shifts: Values, share: float) -> Values:
    """The covariates' weights for the evidence that this share of strangers exceeds."""
    start, lower = np.quantile(evidence, [1 - share, 1 - 4 * share])
    unit, softness = max(start - lower, 1e-6), 0.1
    scaled = (evidence - start) / unit
    prior = CENTRE_PRIOR * (np.arange(shifts.shape[1]) > 0)

    def pinball(weights: Values) -> tuple[float, Values]:
        excess = scaled - shifts @ weights
        loss = np.sum(softness * np.logaddexp(0, excess / softness) - share * excess)
        slope = (share - expit(excess / softness)) @ shifts
        return float(loss + prior @ weights**2), slope + 2 * prior * weights

    weights = unit * minimize(pinball, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
    weights[0] += start
    return np.asarray(weights)


def _width(excess: Values, shifts: Values) -> Values:
    """The covariates' weights for the logarithm of an exponential tail's width."""
    tail, excess = shifts[excess > 0], excess[excess > 0]
    prior = SPREAD_PRIOR * (np.arange(shifts.shape[1]) > 0)

    def surprise(weights: Values) -> float:
        widths = tail @ weights
        return float(np.sum(widths + excess / np.exp(widths)) + prior @ weights**2)

    return np.asarray(minimize(surprise, (prior == 0) * np.log(excess.mean())).x)
