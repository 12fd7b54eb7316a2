"""The report's charts. Each function draws on one pair of axes."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from ridgeline.lab.evaluation import Evaluation, Scores, by_scoring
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


def curves(results: Sequence[Evaluation]) -> dict[str, list[Evaluation]]:
    """What each curve pools, by its name: a database or, if there are several, a scoring."""
    scorings = by_scoring(results)
    return scorings if len(scorings) > 1 else {result.database: [result] for result in results}


def colour(number: int) -> str:
    """Of a curve."""
    return to_hex(f"C{number}")


def _scores(results: Sequence[Evaluation], same: bool) -> Scores:
    return np.concatenate([result.scores[result.same == same] for result in results])


def _reaching(scores: Scores, levels: Scores) -> Scores:
    return 1 - np.searchsorted(np.sort(scores), levels) / len(scores)


def errors(axes: Axes, results: Sequence[Evaluation]) -> None:
    for own in curves(results).values():
        genuine, impostor = _scores(own, True), _scores(own, False)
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
    for own in curves(results).values():
        found = np.concatenate([result.ranks for result in own])
        axes.plot(places, (found <= places[:, None]).mean(axis=1), marker=".")
    axes.set(xlabel="Rank", ylabel="Mates at this rank or better", xticks=[1, 5, 10, 15, MAX_RANK])
    _percent_of_probes(axes)


def promises(axes: Axes, results: Sequence[Evaluation]) -> None:
    for own in curves(results).values():
        impostor = _scores(own, False)
        levels = np.linspace(0, impostor.max(), 200)
        axes.plot(levels, _reaching(impostor, levels))
    levels = np.array([0, max(axes.get_xlim()[1], 30)])
    axes.plot(levels, 10 ** (-levels / 10), "k--", label="Promised")
    axes.set(yscale="log", xlabel="Score", ylabel="Strangers that reach it")
    axes.legend(frameon=False)


def penetration(axes: Axes, results: Sequence[Evaluation]) -> None:
    for number, own in enumerate(curves(results).values()):
        replayed = []
        for replay in map(Replay, own):
            outcomes = [replay.stopping_at(score) for score in (*STOP_SCORES, replay.threshold)]
            replayed.append([(outcome.found.mean(), outcome.penetration) for outcome in outcomes])
        found, searched = np.average(replayed, 0, [len(result.probes) for result in own]).T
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
    against, counts = class_confusion(by_scoring(results)[results[0].scoring])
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
    def milliseconds(own: list[Evaluation], stage: str, items: str) -> float:
        return 1000 * sum(r.seconds[stage] for r in own) / sum(len(getattr(r, items)) for r in own)

    scorings = by_scoring(results)
    first = scorings[results[0].scoring]
    each = {"Extract and classify\na print": milliseconds(first, "extract", "samples")}
    for scoring, own in scorings.items():
        name = f"\n{scoring}" if len(scorings) > 1 else ""
        each[f"Compare a pair{name}"] = milliseconds(own, "compare", "pairs")
        each[f"Search a database{name}"] = milliseconds(own, "search", "probes")
    axes.bar_label(axes.barh(list(each), list(each.values()), 0.5), fmt="{:.2f} ms", padding=4)
    axes.set(xlabel="Milliseconds, with all cores at work", xlim=(0, 1.25 * max(each.values())))
    axes.invert_yaxis()
    axes.grid(False)
