"""The experiments of Peralta et al., section 4, on a labelled corpus."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import ridgeline
from ridgeline.lab.patterns.figures import Figures, Percent
from ridgeline.lab.patterns.penetration import estimated_rates
from ridgeline.lab.patterns.study import Study
from ridgeline.patterns.hierarchy import Described
from ridgeline.template import CELL, CLASSES, RidgeField
from ridgeline_client.errors import BadInput
from ridgeline_client.inputs import Enrollment, Stop

METHODS = ("cappelli", "leung", "li", "liu", "nyongesa", "cao", "hong", "le")
CLASSIFIERS = (*METHODS, "peralta-b")
FUSIONS = (
    "hong+liu+nyongesa+leung",
    "hong+liu+leung",
    "hong+liu+leung+li",
    "hong+liu+nyongesa+leung+li",
    "hong+liu+nyongesa",
    "hong+liu",
    "hong+liu+cappelli+li",
    "liu+nyongesa+leung",
    "liu+cappelli+leung+li",
    "liu+cappelli+nyongesa+leung+li",
    "liu+leung",
    "liu+cappelli+nyongesa+li",
    "liu+cappelli+nyongesa+leung",
    "liu+cappelli+leung",
)
OPTIONS = {"A": (FUSIONS[0], FUSIONS[7]), "B": (FUSIONS[0], FUSIONS[9])}
KEPT_PERCENTS = (5, 20, 50, 60, 100)
STOPS: tuple[Stop | float, ...] = ("first-bin", 20, 30, 40, 50, "first-match", 150, "exhaustive")


def _by_learner(title: str, fusions: tuple[str, ...], study: Study) -> Figures:
    rows = []
    for methods in fusions:
        second = methods if methods == "cao" else f"{methods}:svm"
        accuracies = map(study.accuracy, (f"{methods}:forest", second))
        rows.append([methods, *accuracies, study.rejection(second)])
    return Figures(title, ["Features", "Forest", "SVM", "Rejected"], rows)


def methods(study: Study) -> Iterator[Figures]:
    yield _by_learner("Table 4: accuracy of each method on the prints it takes", METHODS, study)


def fusions(study: Study) -> Iterator[Figures]:
    yield _by_learner("Table 5: accuracy of fused methods on the prints they take", FUSIONS, study)


def hierarchies(study: Study) -> Iterator[Figures]:
    yield Figures(
        "Figure 8: accuracy of the SVM by the share of features kept",
        ["Features", *(f"{percent}%" for percent in KEPT_PERCENTS)],
        [
            [fused, *(study.accuracy(f"{fused}:svm:{percent}") for percent in KEPT_PERCENTS)]
            for fused in dict.fromkeys(OPTIONS["A"] + OPTIONS["B"])
        ],
    )
    yield Figures(
        "Table 6: accuracy of the hierarchies",
        ["Option", "All features", "Selected features"],
        [
            [name, study.accuracy(",".join(levels)), study.accuracy(f"peralta-{name}")]
            for name, levels in OPTIONS.items()
        ],
    )


def class_positions(study: Study) -> Iterator[Figures]:
    yield Figures(
        "Table 7: the place of the true class in the order",
        ["Classifier", *(str(place + 1) for place in range(len(CLASSES)))],
        [[name, *study.places(name)] for name in ("peralta-b", "default")],
    )


def _rates(study: Study, name: str) -> list[Percent]:
    single = study.corpus.single
    rates = estimated_rates(study.held_out(name)[single], study.corpus.labels[single])
    return list(map(Percent, rates))


def penetration(study: Study) -> Iterator[Figures]:
    yield Figures(
        "Table 8: ideal and optimal penetration",
        ["Classifier", "Ideal", "Basic", "Incremental"],
        [[name, *_rates(study, name)] for name in (*CLASSIFIERS, "default")],
    )


def segmentation(study: Study) -> Iterator[Figures]:
    whole = [_unsegmented(print_) for print_ in study.corpus.prints]
    without = replace(study, corpus=replace(study.corpus, prints=whole))
    yield Figures(
        "Table 9: with the print segmented from its background, and without",
        [
            "Classifier",
            "Accuracy",
            "Basic",
            "Incremental",
            "Accuracy without",
            "Basic without",
            "Incremental without",
        ],
        [
            [name, *(v for s in (study, without) for v in (s.accuracy(name), *_rates(s, name)[1:]))]
            for name in CLASSIFIERS
        ],
    )


def _unsegmented(print_: Described) -> Described:
    """With the background taken for ridges, oriented by its gradients."""
    template, pixels = print_.template, print_.pixels
    if template.field is None or pixels is None:
        return print_
    rows, columns = np.array(pixels.shape) // CELL
    down, across = np.gradient(cv2.blur(pixels[: rows * CELL, : columns * CELL], (3, 3)))
    doubled = ((down + 1j * across) ** 2).reshape(rows, CELL, columns, CELL).sum(axis=(1, 3))
    cells = RidgeField.of(np.angle(doubled) / 2, 9, 0.5).cells
    inside = template.field.cells[:rows, :columns]
    np.copyto(cells[: len(inside), : len(inside.T)], inside, where=inside > 0)
    return Described(replace(template, field=RidgeField(cells)), pixels)


def stop_rules(study: Study) -> Iterator[Figures]:
    """Each finger's first impression is enrolled and its second searched for, without positions."""
    templates = study.classified("default")
    pairs = study.corpus.pairs()
    if not pairs:
        raise BadInput("these tables need two impressions of some fingers")
    usable = [(filed, probe) for filed, probe in pairs if len(templates[probe].minutiae)]
    rows = []
    with TemporaryDirectory() as folder, ridgeline.open(folder, model=study.model) as gallery:
        firsts = study.corpus.first_impressions().values()
        list(gallery.enroll_many(Enrollment(str(row), templates[row]) for row in firsts))
        for stop in STOPS:
            found = [gallery.identify(templates[probe], stop=stop) for _, probe in usable]
            right = sum(
                bool(each.candidates) and each.candidates[0].subject == str(filed)
                for each, (filed, _) in zip(found, usable, strict=True)
            )
            matches = sum(each.match is not None for each in found)
            time = np.mean([each.timing_ms.search for each in found])
            searched = Percent(np.mean([each.penetration for each in found]))
            rows.append([str(stop), right, len(pairs) - right, matches, float(time), searched])
    header = ["Stop", "Mate first", "Missed", "Matches", "Search ms", "Penetration"]
    yield Figures("Tables 10 and 11: identification by stop rule", header, rows)


TABLES: dict[int, Callable[[Study], Iterator[Figures]]] = {
    4: methods,
    5: fusions,
    6: hierarchies,
    7: class_positions,
    8: penetration,
    9: segmentation,
    10: stop_rules,
    11: stop_rules,
}
