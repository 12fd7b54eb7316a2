"""The page itself. It runs no script and loads nothing."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import analyze_sample
from ridgeline.lab.evaluation import Evaluation, by_scoring
from ridgeline.lab.pictures import pairs_picture
from ridgeline.lab.report import charts, tables
from ridgeline.lab.report.advice import recommend
from ridgeline.matching import Matcher
from ridgeline.model import Model

WORST = 4  # pairs of each kind
PICTURE_WIDTH = 1000
CHARTS = (
    (charts.errors, "Errors in verification (DET)", "Lower and further left is better."),
    (charts.ranks, "Ranks in identification (CMC)", "Each finger's first file is enrolled."),
    (charts.promises, "False matches, promised and observed", "Under the dashes is safe."),
    (charts.penetration, "Accuracy against penetration", "A dot marks the default stop rule."),
    (charts.classes, "Pattern classes", "Arch, tented arch, left loop, right loop, whorl."),
    (charts.times, "Time by stage", "Elapsed time, divided by the work done."),
)


def page(results: Sequence[Evaluation], model: Model) -> str:
    """The advice and the pictures are the first scoring's. `model` pairs the pictures' minutiae."""
    scorings = by_scoring(results)
    scoring, first = next(iter(scorings.items()))
    analyzer, matcher = Analyzer(model), Matcher(model, scoring)
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        prints=f"{sum(len(result.samples) for result in first):,}",
        scorings=escape(", ".join(scorings)),
        scoring=escape(scoring),
        advice="".join(f"<dt>{escape(a)}</dt><dd>{escape(b)}</dd>" for a, b in recommend(first)),
        rates=_table(tables.rates(results)),
        about_rates=escape(" ".join(tables.ABOUT_RATES)),
        legend=" ".join(
            f'<span style="border-color: {charts.colour(n)}">{escape(name)}</span>'
            for n, name in enumerate(charts.curves(results))
        ),
        charts="".join(
            _figure(title, about, _image(charts.svg(chart, results), "svg+xml", title))
            for chart, title, about in CHARTS
        ),
        promises=_table(tables.strangers(results)),
        mates="".join(_worst(first, True, analyzer, matcher)),
        strangers="".join(_worst(first, False, analyzer, matcher)),
    )


def _table(rows: tables.Table) -> str:
    return _row(rows[0], "th") + "".join(map(_row, rows[1:]))


def _row(cells: Sequence[Any], tag: str = "td") -> str:
    def text(cell: Any) -> str:
        if isinstance(cell, int | float):
            return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.1f}"
        return str(cell)

    return "<tr>" + "".join(f"<{tag}>{escape(text(cell))}</{tag}>" for cell in cells) + "</tr>"


def _image(content: bytes, kind: str, about: str) -> str:
    return (
        f'<img alt="{escape(about)}" src="data:image/{kind};base64,{b64encode(content).decode()}">'
    )


def _figure(title: str, about: str, body: str) -> str:
    return (
        f"<figure><figcaption><b>{escape(title)}</b><br>{escape(about)}</figcaption>{body}</figure>"
    )


def _worst(
    results: Sequence[Evaluation], same: bool, analyzer: Analyzer, matcher: Matcher
) -> Iterator[str]:
    """The lowest mates or the highest strangers. No print appears twice."""
    sign, candidates = 1 if same else -1, []
    for result in results:
        chosen = np.flatnonzero(result.same == same)
        for at in chosen[np.argsort(sign * result.scores[chosen])[: 50 * WORST]]:
            candidates.append((result.scores[at], [result.samples[n] for n in result.pairs[at]]))
    shown: set[object] = set()
    for score, samples in sorted(candidates, key=lambda candidate: sign * candidate[0]):
        if len(shown) < 2 * WORST and shown.isdisjoint(samples):
            shown.update(samples)
            first, second = (analyze_sample(analyzer, sample) for sample in samples)
            body = "<p>One of the two shows too little of a finger to be used.</p>"
            if first and second:
                compared = matcher.compare([first.template], [second.template]).prints
                pairs = compared[0].pairs if compared else np.empty((0, 2), np.intp)
                body = _image(
                    _jpeg(pairs_picture([(first, second, pairs)], "")), "jpeg", "Two prints"
                )
            names = " and ".join(sample.path.name for sample in samples)
            yield _figure(f"Score {score:.1f}", f"{names}, in {samples[0].database}", body)


def _jpeg(png: bytes) -> bytes:
    picture, file = Image.open(io.BytesIO(png)), io.BytesIO()
    picture.thumbnail((PICTURE_WIDTH, PICTURE_WIDTH))
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()
