"""The report's charts. Each function draws on one pair of axes."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from ridgeline.lab.evaluation import Evaluation, Scores
from ridgeline.lab.report.binning import Replay, class_confusion
from ridgeline.template import CLASSES

Chart = Callable[[Axes, Sequence[Evaluation]], None]

MAX_RANK = 20
STOP_SCORES = (0, 10, 20, 30, 40, 50, 60, 90, 120, 180, np.inf)


def svg(chart: Chart, results: Sequence[Evaluation]) -> bytes:
    figure, file = Figure((5.2, 3.7), layout="constrained"), io.BytesIO()
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    chart(axes, results)
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def colour(number: int) -> str:
    """Of a database's curves."""
    return to_hex(f"C{number}")


def _reaching(scores: Scores, levels: Scores) -> Scores:
    return 1 - np.searchsorted(np.sort(scores), levels) / len(scores)


def errors(axes: Axes, results: Sequence[Evaluation]) -> None:
    for result in results:
        genuine, impostor = result.scores[result.same], result.scores[~result.same]
        levels = np.unique(np.quantile(impostor, 1 - np.geomspace(1 / len(impostor), 1, 200)))
        axes.plot(_reaching(impostor, levels), 1 - _reaching(genuine, levels))
    axes.set(xscale="log", xlabel="False-match rate", ylabel="False non-match rate")
    axes.set_yscale("symlog", linthresh=0.01)
    axes.set_ylim(-0.0005, 1)
    axes.set_yticks([0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def ranks(axes: Axes, results: Sequence[Evaluation]) -> None:
    places = np.arange(1, MAX_RANK + 1)
    for result in results:
        axes.plot(places, (result.ranks <= places[:, None]).mean(axis=1), marker=".")
    axes.set(xlabel="Rank", ylabel="Mates at this rank or better", xticks=[1, 5, 10, 15, MAX_RANK])
    _percent_of_probes(axes)


def promises(axes: Axes, results: Sequence[Evaluation]) -> None:
    for result in results:
        impostor = result.scores[~result.same]
        levels = np.linspace(0, impostor.max(), 200)
        axes.plot(levels, _reaching(impostor, levels))
    levels = np.array([0, max(axes.get_xlim()[1], 30)])
    axes.plot(levels, 10 ** (-levels / 10), "k--", label="Promised")
    axes.set(yscale="log", xlabel="Score", ylabel="Strangers that reach it")
    axes.legend(frameon=False)


def penetration(axes: Axes, results: Sequence[Evaluation]) -> None:
    for number, result in enumerate(results):
        replay = Replay(result)
        outcomes = [replay.stopping_at(score) for score in (*STOP_SCORES, replay.threshold)]
        found, searched = (np.array(outcomes) / (len(result.probes), 1)).T
        axes.plot(searched[:-1], found[:-1])
        axes.plot(searched[-1], found[-1], "o", color=colour(number))
    axes.set(xlim=(0, 1.02), xlabel="Share of the gallery searched", ylabel="Mates found first")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _percent_of_probes(axes)


def _percent_of_probes(axes: Axes) -> None:
    lowest = min(axes.get_ylim()[0], 0.95)
    axes.set_ylim(lowest, 1 + 0.04 * (1 - lowest))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def classes(axes: Axes, results: Sequence[Evaluation]) -> None:
    against, counts = class_confusion(results)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(CLASSES)), CLASSES)
    axes.set_yticks(range(len(CLASSES)), CLASSES)
    axes.set(xlabel="Class given", ylabel=against)
    axes.grid(False)


def times(axes: Axes, results: Sequence[Evaluation]) -> None:
    counts = {
        "extract": ("Extract and classify\na print", sum(len(r.samples) for r in results)),
        "compare": ("Compare a pair", sum(len(r.pairs) for r in results)),
        "search": ("Search a database", sum(len(r.probes) for r in results)),
    }
    each = {
        label: 1000 * sum(result.seconds[stage] for result in results) / count
        for stage, (label, count) in counts.items()
    }
    axes.bar_label(axes.barh(list(each), list(each.values()), 0.5), fmt="{:.2f} ms", padding=4)
    axes.set(xlabel="Milliseconds, with all cores at work", xlim=(0, 1.25 * max(each.values())))
    axes.invert_yaxis()
    axes.grid(False)
