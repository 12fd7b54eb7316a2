"""The settings that an evaluation recommends, each as a heading and its reason.

Advice rests on a confidence interval. Where the interval allows either answer, it says so.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import fisher_exact, poisson

from ridgeline.lab.evaluation import Evaluation, promises
from ridgeline.lab.intervals import CONFIDENCE, pooled_share
from ridgeline.lab.report.binning import Replay
from ridgeline.matching.thresholds import DEFAULT_FPIR, identify_threshold

MIN_PEOPLE = 20  # fewer cannot show how much people differ
GALLERY_SIZES = (1_000, 100_000, 1_000_000, 10_000_000)
TOLERATED_EXCESS, EXCESS_CONFIDENCE = 2, 0.99  # times as many strangers as promised, beyond chance
TESTED = 10  # strangers promised at a score, for it to count as tested
TOLERATED_LOSS = 0.005  # of the probes, by stopping early
WANTED_MATCHES = 0.95  # of the mates
RECAPTURED = 0.05  # of the prints

Advice = tuple[str, str]


def recommend(results: Sequence[Evaluation]) -> list[Advice]:
    """For one scoring's results."""
    if warning := _too_generous(results):
        return [warning]
    people = sum(len(np.unique(result.people[result.probes])) for result in results)
    if people < MIN_PEOPLE:
        reason = (
            f"Advice needs two impressions from each of at least {MIN_PEOPLE} people, and these "
            f"prints have {people}. The intervals below show how little the figures say."
        )
        return [("Too few people to recommend any setting", reason)]
    return [_tested(results), _stop_rule(results), _fingers(results), *_quality(results)]


def _too_generous(results: Sequence[Evaluation]) -> Advice | None:
    for score, promised, observed in promises(results):
        if observed > poisson.ppf(EXCESS_CONFIDENCE, TOLERATED_EXCESS * promised):
            return "Check the labels, then run ridgeline calibrate", (
                f"{observed:,} pairs of different fingers scored {score} or more, where "
                f"{promised:,.1f} should. If the highest ones below are not one finger under two "
                "names, the scores are too generous on this sensor. Other advice rests on the "
                "scores, so evaluate again afterwards."
            )
    return None


def _tested(results: Sequence[Evaluation]) -> Advice:
    pairs = sum(int(np.sum(~result.same)) for result in results)
    tested = 10 * math.log10(pairs / TESTED)
    return f"The scores hold up to {tested:.0f}; higher ones are untested", (
        f"Among {pairs:,} pairs of different fingers, high scores were at most twice as frequent "
        "as promised, within chance. Testing 10 points more takes ten times the pairs."
    )


def _stop_rule(results: Sequence[Evaluation]) -> Advice:
    losses, searched = [], 0.0
    for result in results:
        replay = Replay(result)
        early = replay.stopping_at(replay.threshold)
        losses.append(result.of_probes(replay.stopping_at(math.inf).found & ~early.found))
        searched += early.penetration * len(result.probes)
    lost, probes = pooled_share(losses), sum(len(result.probes) for result in results)
    heading = "Too few searches to choose a stop rule"
    if lost.low > TOLERATED_LOSS:
        heading = "Use --stop exhaustive"
    elif lost.high <= TOLERATED_LOSS:
        heading = "Keep --stop first-match"
    return heading, (
        f"Stopping at the first match searched {searched / probes:.0%} of the gallery, and lost "
        f"{lost} of {probes:,} probes against searching all of it."
    )


def _fingers(results: Sequence[Evaluation]) -> Advice:
    passing = {
        size: pooled_share(
            [r.of_probes(r.mate_scores >= identify_threshold(DEFAULT_FPIR, size)) for r in results]
        )
        for size in GALLERY_SIZES
    }
    enough = [size for size, share in passing.items() if share.low >= WANTED_MATCHES]
    too_large = [size for size, share in passing.items() if share.high < WANTED_MATCHES]
    heading = "Too few people to say whether one finger is enough"
    if enough:
        heading = f"One finger finds {WANTED_MATCHES:.0%} of people among up to {max(enough):,}"
    elif too_large:
        heading = f"Enrol several fingers for {min(too_large):,} people or more"
    shares = ", ".join(f"{share} among {size:,}" for size, share in passing.items())
    return heading, (
        f"With one finger, these mates would reach the threshold: {shares}. That counts misses "
        "only: these prints cannot test the false matches of such galleries."
    )


def _quality(results: Sequence[Evaluation]) -> list[Advice]:
    qualities = [np.array([t.quality for t in result.templates]) for result in results]
    floor = int(np.quantile(np.concatenate(qualities), RECAPTURED))
    threshold = identify_threshold(DEFAULT_FPIR, GALLERY_SIZES[0])
    counts = np.zeros((2, 2), int)  # of fingers: poor or good, by missed or found
    for quality, result in zip(qualities, results, strict=True):
        first = np.unique(result.mates, return_index=True)[1]  # one probe for each finger
        good = np.minimum(quality[result.probes], quality[result.mates]) >= floor
        np.add.at(counts, (1 * good[first], 1 * (result.mate_scores[first] >= threshold)), 1)
    if fisher_exact(counts, alternative="greater").pvalue > 1 - CONFIDENCE:
        return []
    poor, good = (f"{missed:,} of {missed + found:,}" for missed, found in counts)
    reason = (
        f"At most {RECAPTURED:.0%} of the prints are so poor. Of the fingers with such a print, "
        f"{poor} scored under {threshold:.0f}; of the others, {good}."
    )
    return [(f"Capture again under quality {floor}", reason)]
