"""An evaluation's tables, header first, for the terminal, the page and a spreadsheet."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ridgeline.lab.evaluation import Evaluation, by_scoring, figures, highest_stranger, promises

Table = list[list[Any]]

FIGURES = {"eer": "EER", "fnmr": "FNMR", "rank_1": "Rank-1", "fnir": "FNIR", "strong_mates": "90+"}
ABOUT_RATES = (
    "FNMR is at FMR 0.1%, FNIR at FPIR 1%, and 90+ is the share of mates scoring 90 or more.",
    "In brackets are 95% confidence intervals. With too few strangers, one runs to 100.",
)


def rates(results: Sequence[Evaluation]) -> Table:
    """A row for each database and scoring, then the means."""
    scorings = by_scoring(results)

    def row(name: str, own: list[Evaluation]) -> list[Any]:
        shares, scoring = figures(own), [own[0].scoring] if len(scorings) > 1 else []
        counts = sum(len(result.samples) for result in own), sum(r.unusable for r in own)
        return [name, *scoring, *counts, *(str(shares[figure]) for figure in FIGURES)]

    titles = ["Database", "Scoring"] if len(scorings) > 1 else ["Database"]
    return [
        [*titles, "Prints", "Unusable", *FIGURES.values()],
        *(row(result.database, [result]) for result in results),
        *(row("Mean", own) for own in scorings.values() if len(own) > 1),
    ]


def strangers(results: Sequence[Evaluation]) -> Table:
    """The pairs of different fingers that should reach each score, and those that did."""
    scorings = by_scoring(results)
    levels = zip(*map(promises, scorings.values()), strict=True)
    return [
        ["Score", "Promised", *(scorings if len(scorings) > 1 else ["Observed"])],
        *([*own[0][:2], *(observed for _, _, observed in own)] for own in levels),
        ["Highest", "", *map(highest_stranger, scorings.values())],
    ]


def pairs(results: Sequence[Evaluation]) -> Iterator[list[Any]]:
    """A row for each pair that was compared, and a column for each scoring."""
    yield ["database", "first", "second", "same_finger", *by_scoring(results)]
    for database, scorings in groupby(results, lambda result: result.database):
        own = list(scorings)
        files, scores = [str(s.path) for s in own[0].samples], (r.scores.round(3) for r in own)
        for (a, b), same, *values in zip(own[0].pairs, own[0].same, *scores, strict=True):
            yield [database, files[a], files[b], int(same), *map(float, values)]
