"""What each effort costs and loses, and whether synthetic strangers are as hard as real ones."""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from probes import Probe, people

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Effort, Index, Matcher, identify_threshold
from ridgeline.matching.screen import screen
from ridgeline.template import Template

SHARES = (0.1, 0.01, 0.001)


def compare_strangers(enrolled: dict[str, Template], probes: list[Probe]) -> None:
    """Real strangers here come from the probe's own sensor, which makes them the hardest."""
    drawn = matcher.prepare([t for (t,) in synthetic_subjects(200)])
    real, names = matcher.prepare(list(enrolled.values())), list(enrolled)
    found: dict[str, list[np.ndarray]] = {"real": [], "synthetic": []}
    leading = []
    for probe in probes:
        query, source = matcher.query([probe.template], threshold=90), probe.subject.split("/")[0]
        others = np.flatnonzero([n != probe.subject and n.startswith(source) for n in names])
        for name, gallery, prints in (("real", real, others), ("synthetic", drawn, np.arange(200))):
            first = np.zeros(len(prints), np.uint8)
            rough = screen(
                query.tables, query.turns, gallery, first, prints, query.budget.cylinders
            )
            found[name].append(np.array([rough, matcher.scores(query.prints, 0, gallery, prints)]))
        mate = np.array([names.index(probe.subject)])
        if matcher.scores(query.prints, 0, real, mate)[0] >= 90:
            own = screen(query.tables, query.turns, real, first[:1], mate, query.budget.cylinders)
            leading.append(np.mean(found["real"][-1][0] >= own) <= query.budget.checked)
    print(f"Mates of 90+ past the screen among real strangers: {sum(leading)} of {len(leading)}")
    print(f"Levels that {SHARES} of strangers pass")
    for name, parts in found.items():
        rough, full = np.quantile(np.hstack(parts), np.subtract(1, SHARES), axis=1).T.round(1)
        print(f"  {name}: screen {rough}, score {full}")


def trade_off(
    index: Index, enrolled: dict[str, Template], probes: list[Probe]
) -> list[tuple[float, float]]:
    """For each effort: ms for a stranger, and the share of passing mates that are found."""
    strangers = np.arange(options.count)
    rows = dict(zip(enrolled, index.add([[t] for t in enrolled.values()]), strict=True))
    threshold = identify_threshold(1e-3, options.count)
    passing = [
        p for p in probes if matcher.compare([p.template], [enrolled[p.subject]]).score >= threshold
    ]
    points = []
    for effort in Effort:
        queries = [matcher.query([p.template], threshold=threshold, effort=effort) for p in passing]
        timed, start = (
            queries[:: len(queries) // (1 if effort == Effort.EXACT else 20)],
            time.thread_time(),
        )
        for query in timed:
            index.search(query, strangers)
        spent, found = 1000 * (time.thread_time() - start) / len(timed), len(passing)
        if effort != Effort.EXACT:  # which finds them all by definition
            found = sum(
                rows[p.subject]
                in index.search(query, np.append(strangers, rows[p.subject])).rows[:1]
                for p, query in zip(passing, queries, strict=True)
            )
        print(
            f"  {effort}: {spent:.1f} ms for a stranger; finds {found} of {len(passing)}",
            flush=True,
        )
        points.append((spent, 100 * found / len(passing)))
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
        if kind == "flat":
            compare_strangers(firsts, others)
        print(f"{kind.capitalize()} probes among {options.count:,} prints, one core")
        curve = trade_off(gallery, firsts, others)
        axes.semilogx(*zip(*curve, strict=True), "o-", label=f"{kind} probes")
    for effort, point in zip(Effort, curve, strict=True):
        axes.annotate(effort, point, (4, -13), textcoords="offset points")
    axes.set(
        xlabel=f"ms for a stranger among {options.count:,}, one core",
        ylabel="Passing mates found, %",
    )
    axes.margins(0.12)
    axes.legend()
    if options.plot:
        axes.figure.savefig(options.plot, dpi=110)
