"""The settings that an evaluation recommends, each as a heading and its reason."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import poisson

from ridgeline.lab.evaluation import Evaluation, promises
from ridgeline.lab.report.binning import Replay
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold

GALLERY_SIZES = (1_000, 100_000, 1_000_000, 10_000_000)
TOLERATED_EXCESS, CONFIDENCE = 2, 0.99  # times as many strangers as promised, beyond chance
TOLERATED_LOSS = 0.005  # of the probes, by stopping early
WANTED_MATCHES = 0.95  # of the mates
RECAPTURED = 0.05  # of the prints

Advice = tuple[str, str]


def recommend(results: Sequence[Evaluation]) -> list[Advice]:
    return [_calibration(results), _stop_rule(results), _fingers(results), *_quality(results)]


def _calibration(results: Sequence[Evaluation]) -> Advice:
    for score, promised, observed in promises(results):
        if observed > poisson.ppf(CONFIDENCE, TOLERATED_EXCESS * promised):
            return "Check the labels, then run ridgeline calibrate", (
                f"{observed:,} pairs of different fingers scored {score} or more, where "
                f"{promised:,.1f} should. If the highest ones below are not one finger under two "
                "names, the scores are too generous on this sensor."
            )
    pairs = sum(int(np.sum(~result.same)) for result in results)
    return f"Keep --fpir {DEFAULT_FPIR}", (
        f"Among {pairs:,} pairs of different fingers, high scores were at most twice as frequent "
        f"as promised, within chance. That tests scores up to about {10 * math.log10(pairs):.0f}."
    )


def _stop_rule(results: Sequence[Evaluation]) -> Advice:
    probes, lost, searched = 0, 0, 0.0
    for result in results:
        replay = Replay(result)
        early = replay.stopping_at(replay.threshold)
        probes += len(result.probes)
        lost += replay.stopping_at(math.inf).found - early.found
        searched += early.penetration * len(result.probes)
    heading = (
        "Use --stop exhaustive" if lost > TOLERATED_LOSS * probes else "Keep --stop first-match"
    )
    return heading, (
        f"Stopping at the first match searched {searched / probes:.0%} of the gallery, and lost "
        f"{max(lost, 0):,} of {probes:,} probes against searching all of it."
    )


def _fingers(results: Sequence[Evaluation]) -> Advice:
    mates = np.concatenate([result.mate_scores for result in results])
    passing = {n: np.mean(mates >= identify_threshold(DEFAULT_FPIR, n)) for n in GALLERY_SIZES}
    enough = [size for size, share in passing.items() if share >= WANTED_MATCHES]
    heading = (
        f"One finger serves up to {max(enough):,} people" if enough else "Enrol several fingers"
    )
    shares = ", ".join(f"{share:.1%} among {size:,}" for size, share in passing.items())
    return heading, f"With one finger, these mates would reach the threshold: {shares}."


def _quality(results: Sequence[Evaluation]) -> list[Advice]:
    qualities = [np.array([t.quality for t in result.templates]) for result in results]
    floor = int(np.quantile(np.concatenate(qualities), RECAPTURED))
    good = np.concatenate(
        [q[r.pairs[r.same]].min(axis=1) >= floor for q, r in zip(qualities, results, strict=True)]
    )
    threshold = identify_threshold(DEFAULT_FPIR, GALLERY_SIZES[0])
    missed = np.concatenate([result.scores[result.same] for result in results]) < threshold
    if not good.any() or missed[good].mean() >= missed.mean():
        return []
    reason = (
        f"Without those prints (at most {RECAPTURED:.0%}), the pairs of one finger that score "
        f"under {threshold:.0f} fall from {missed.mean():.1%} to {missed[good].mean():.1%}."
    )
    return [(f"Capture again under quality {floor}", reason)]
