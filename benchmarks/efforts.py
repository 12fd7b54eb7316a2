"""What each effort costs and loses, and how mates rank among real strangers.

Give `--model` once for each fold, in order, to read each print with a model that has not seen it.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import repeated
from matplotlib.figure import Figure
from probes import REAL

from ridgeline.lab.datasets import Sample, extract_all, read_labelled
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Effort, Matcher, Terms, identify_threshold
from ridgeline.matching.index import Index
from ridgeline.matching.mirror import mirror
from ridgeline.matching.query import MILLION
from ridgeline.matching.segment import Segment, file
from ridgeline.matching.vote import NO_FLOOR, vote
from ridgeline.matching.whole import batch_of, search_whole, warm_up
from ridgeline.model import load_model
from ridgeline.template import Template

MATED = ("fvc200?/DB?_B", "uareu", "minex", "sd4")
DISTINCT = 50_000  # synthetic prints, which repeat to fill the gallery
SHARES = (0.001, 0.003, 0.01)
EFFORTS = (Effort.FAST, Effort.DEFAULT, Effort.THOROUGH)


class Fold(NamedTuple):
    matcher: Matcher
    samples: list[Sample]
    templates: list[Template]
    mates: list[tuple[int, int, float]]  # probe, enrolled and score, of those that pass


def read_fold(model_file: Path | None, fold: int | None, threshold: float) -> Fold:
    model, mated = load_model(model_file), [d for name in MATED for d in Path(REAL).glob(name)]
    cores = [s for s in read_labelled(Path(REAL, "sd4-cores")) if s.path.name.startswith("f")]
    samples = [s for folder in sorted(mated) for s in read_labelled(folder)] + cores
    samples = [sample for sample in samples if fold in (None, sample.fold)]
    usable = [pair for pair in zip(samples, extract_all(samples, model), strict=True) if pair[1]]
    samples, templates = map(list, zip(*usable, strict=True))
    matcher, by_finger, mates = Matcher(model), defaultdict(list), []
    for k, sample in enumerate(samples):
        by_finger[sample.database, sample.finger].append(k)
    for enrolled, probe in (pair for own in by_finger.values() for pair in combinations(own, 2)):
        score = matcher.compare([templates[probe]], [templates[enrolled]]).score
        if score >= threshold:
            mates.append((probe, enrolled, score))
    return Fold(matcher, samples, templates, mates)


def ranks_among_real_strangers(fold: Fold) -> tuple[list[float], int]:
    """For each mate, the share of other people's prints and mirror images that outvote it."""
    matcher, samples, templates, mates = fold
    segment = file(batch_of(matcher, [[t] for t in (*templates, *map(mirror, templates))]))
    index, everyone = Index([segment]), np.ones(2 * len(templates), bool)
    # A competition's databases share people under different numbers.
    people = np.array([s.population + s.person * (s.population[:3] != "fvc") for s in samples] * 2)
    shares = []
    for probe, enrolled, _ in mates:
        [visits] = matcher.query([templates[probe]], Terms(90), MILLION).visits
        only = np.arange(1)
        votes = vote(index.segments, index.first_rows, only, visits, everyone, NO_FLOOR, len(index))
        shares.append(np.mean(votes.votes[people != people[probe]] >= votes.votes[enrolled]))
    return shares, len(index)


def try_effort(
    fold: Fold, strangers: Sequence[Segment], found: set[int], terms: Terms
) -> list[float]:
    """Gives some strangers' seconds, and adds to the mates that a lesser effort has `found`."""
    matcher, _, templates, mates = fold
    index = Index([file(batch_of(matcher, [[t] for t in templates])), *strangers])
    visible, seconds = np.arange(len(index)) >= len(templates), []
    for number, (probe, enrolled, _) in enumerate(mates):
        if number % (len(mates) // 15) == 0:
            start = time.thread_time()
            search_whole(matcher, index, [templates[probe]], terms, visible)
            seconds.append(time.thread_time() - start)
        if number not in found:
            visible[enrolled] = True
            [best, *_] = search_whole(matcher, index, [templates[probe]], terms, visible)
            visible[enrolled] = False
            if best.subject == enrolled:
                found.add(number)
    return seconds


def plot(points: Sequence[tuple[float, float]], count: int, path: Path) -> None:
    axes = Figure((6, 3.4), layout="constrained").subplots()
    axes.semilogx(*zip(*points, strict=True), "o-")
    for effort, point in zip(EFFORTS, points, strict=True):
        axes.annotate(effort, point, (-12, -15), textcoords="offset points")
    axes.set(xlabel=f"ms for a stranger among {count:,}, one core", ylabel="Passing mates found, %")
    axes.margins(0.15)
    axes.figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=MILLION, help="prints in the gallery")
    parser.add_argument("--model", type=Path, action="append", help="one for each fold")
    parser.add_argument("--plot", type=Path, help="a PNG file to draw the trade-off in")
    options = parser.parse_args()
    if not REAL:
        parser.error("RIDGELINE_TEST_DATA must name the real prints")
    threshold = identify_threshold(1e-3, options.count)
    models = list(enumerate(options.model)) if options.model else [(None, None)]
    folds = [read_fold(model, fold, threshold) for fold, model in models]
    mates = sum(len(fold.mates) for fold in folds)

    ranked = list(map(ranks_among_real_strangers, folds))
    shares = np.concatenate([own for own, _ in ranked])
    print(
        f"{mates:,} mates pass {threshold:.0f}. Among {[size for _, size in ranked]} real prints:"
    )
    for share in SHARES:
        print(f"  in the top {share:.1%} by vote: {np.mean(shares <= share):.2%}", flush=True)

    distinct, points = list(synthetic_subjects(min(DISTINCT, options.count))), []
    copies = options.count // len(distinct)
    galleries = [repeated(fold.matcher, distinct, copies) for fold in folds]
    warm_up(folds[0].matcher)
    found = [set() for _ in folds]
    for effort in EFFORTS:
        terms = Terms(threshold, effort=effort)
        tried = [try_effort(*each, terms) for each in zip(folds, galleries, found, strict=True)]
        ms = 1000 * np.concatenate(tried).mean()
        points.append((ms, 100 * sum(map(len, found)) / mates))
        print(f"{effort}: {ms:.1f} ms for a stranger; {points[-1][1]:.2f}% found", flush=True)
    if options.plot:
        plot(points, options.count, options.plot)


if __name__ == "__main__":
    main()
