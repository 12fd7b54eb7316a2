"""What each effort costs and loses, and whether synthetic strangers are as hard as real ones."""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from probes import Probe, people
from ridgeline.matching.screen import screen

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.gallery import synthetic_template
from ridgeline.matching import Effort, Index, Matcher, Query, identify_threshold
from ridgeline.matching.pose import check
from ridgeline.matching.prints import Prints
from ridgeline.matching.search import SECOND_LOOKS
from ridgeline.template import CLASSES, Template

SHARES = (0.1, 0.01, 0.001)


def stages(query: Query, gallery: Prints, prints: np.ndarray) -> np.ndarray:
    """What the glance and the screen give each print, and the screen and check together."""
    first = np.zeros(len(prints), np.uint8)
    sums = np.zeros((len(prints), len(query.turns)), np.int32)
    glance, rough = (
        screen(query.tables, query.turns, gallery, first, prints, *span, sums)
        for span in pairwise((0, query.budget.glance, query.budget.cylinders))
    )
    support = check(query.prints, gallery, first, prints, query.turn)
    return np.array([glance, rough, rough + support])


def compare_strangers(enrolled: dict[str, Template], probes: list[Probe], rolled: bool) -> None:
    """Real strangers are the other people's prints. Synthetic ones have the same classes."""
    rng = np.random.default_rng(0)
    patterns = [CLASSES[np.argmax(p.template.classes)] for p in probes]
    drawn = matcher.prepare([synthetic_template(pattern, rng, rolled) for pattern in patterns])
    real, persons = matcher.prepare([p.template for p in probes]), [p.person for p in probes]
    found: dict[str, list[np.ndarray]] = {"real": [], "synthetic": []}
    ahead = []
    for probe in probes:
        query = matcher.query([probe.template], threshold=90)
        others = np.flatnonzero(np.not_equal(persons, probe.person))
        for name, gallery in ("real", real), ("synthetic", drawn):
            scores = matcher.scores(query.prints, 0, gallery, others)
            found[name].append(np.vstack([stages(query, gallery, others), scores]))
        mate, only = matcher.prepare([enrolled[probe.subject]]), np.arange(1)
        if matcher.scores(query.prints, 0, mate, only)[0] >= 90:
            ahead.append((found["real"][-1][:3] >= stages(query, mate, only)).mean(axis=1))
    kept = np.array(ahead) <= np.multiply(query.budget.checked, (SECOND_LOOKS, 1, 0))
    _, screened, checked = np.logical_and.accumulate(kept, axis=1).sum(axis=0)
    print(
        f"Of {len(ahead)} mates that score 90, {screened} pass the screen among real strangers,"
        f" and {checked} lead them all after the check"
    )
    print(f"Levels that {SHARES} of strangers pass")
    for name, parts in found.items():
        levels = np.quantile(np.hstack(parts), np.subtract(1, SHARES), axis=1).T.round(1)[1:]
        print("  {}: screen {}, with the check {}, score {}".format(name, *levels))


def trade_off(
    index: Index, enrolled: dict[str, Template], probes: list[Probe]
) -> list[tuple[float, float]]:
    """For each effort: ms for a stranger, and the percentage of mates that come first."""
    strangers = np.arange(options.count)
    rows = dict(zip(enrolled, index.add([[t] for t in enrolled.values()]), strict=True))
    mates = [rows[p.subject] for p in probes]
    threshold = identify_threshold(1e-3, options.count)
    scores = [matcher.compare([p.template], [enrolled[p.subject]]).score for p in probes]
    passing, points = np.greater_equal(scores, threshold), []
    for effort in Effort:
        exact = effort == Effort.EXACT
        queries = [matcher.query([p.template], threshold=threshold, effort=effort) for p in probes]
        timed, start = queries[:: len(queries) // (2 if exact else 20)], time.thread_time()
        for query in timed:
            index.search(query, strangers)
        spent = 1000 * (time.thread_time() - start) / len(timed)
        first = passing & exact  # which finds those by definition
        for k in np.flatnonzero(~first):
            first[k] = mates[k] in index.search(queries[k], np.append(strangers, mates[k])).rows[:1]
        print(
            f"  {effort}: {spent:.1f} ms for a stranger; first are {first[passing].sum()} of the"
            f" {passing.sum()} mates that pass, and {first.sum()} of all {len(first)}",
            flush=True,
        )
        points.append((spent, 100 * first.mean()))
    return points


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="prints in the gallery")
    parser.add_argument("--plot", type=Path, help="a PNG file to draw the trade-off in")
    options = parser.parse_args()
    matcher, axes = Matcher(), Figure((6, 3.4), layout="constrained").subplots()
    matcher.warm_up()
    gallery = Index(matcher)
    gallery.add(list(synthetic_subjects(options.count)))
    for kind in ("flat", "rolled"):
        firsts, others = people(kind)
        others = [p for p in others if p.template and p.subject in firsts]
        compare_strangers(firsts, others, rolled=kind == "rolled")
        print(f"{kind.capitalize()} probes among {options.count:,} prints, one core")
        curve = trade_off(gallery, firsts, others)
        axes.semilogx(*zip(*curve, strict=True), "o-", label=f"{kind} probes")
    for effort, point in zip(Effort, curve, strict=True):
        axes.annotate(effort, point, (4, -13), textcoords="offset points")
    axes.set(
        xlabel=f"ms for a stranger among {options.count:,}, one core",
        ylabel="Mates ranked first, %",
    )
    axes.margins(0.12)
    axes.legend()
    if options.plot:
        axes.figure.savefig(options.plot, dpi=110)
