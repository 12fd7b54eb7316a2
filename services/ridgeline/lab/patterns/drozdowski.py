"""The experiments of Drozdowski et al., on a labelled corpus and a population of cards."""

from collections.abc import Callable, Iterator

import numpy as np

from ridgeline.lab.patterns.figures import Figures, Percent, runs_of_fingers
from ridgeline.lab.patterns.penetration import several_fingers
from ridgeline.lab.patterns.study import Study
from ridgeline.patterns.drozdowski import FOUR_CLASSES, MERGED, merge_arches
from ridgeline.patterns.ordering import Ordering

PROBES = 1000  # cards searched for, in each row
SYSTEMS = (
    ("drozdowski", Ordering.CORRECTED),
    ("drozdowski", Ordering.SUMMED),
    ("default", Ordering.CORRECTED),
    ("default", Ordering.LIKELIHOOD),
)


def class_rates(study: Study) -> Iterator[Figures]:
    single = study.corpus.single
    labels = MERGED[study.corpus.labels[single]]
    rows = []
    for name in ("drozdowski", "default"):
        right = np.equal([merge_arches(p).argmax() for p in study.held_out(name)[single]], labels)
        by_class = [right[labels == label].mean() for label in range(len(FOUR_CLASSES))]
        rows.append([name, *map(Percent, by_class)])
    yield Figures("Table 7: accuracy in each of four classes", ["Classifier", *FOUR_CLASSES], rows)


def _binning(title: str, study: Study, counts: range) -> Figures:
    rows = []
    for count in counts:
        for fingers, positions in runs_of_fingers(count):
            found = [
                several_fingers(study.pairs(name), study.population, positions, ordering, PROBES)
                for name, ordering in SYSTEMS
            ]
            shares = [*(each.by_bins for each in found), found[0].ideal]
            rows.append([fingers, float(found[0].bins), *map(Percent, shares)])
    return Figures(title, ["Fingers", "Bins visited", *map(", ".join, SYSTEMS), "Ideal"], rows)


def one_finger(study: Study) -> Iterator[Figures]:
    yield _binning("Table 8: penetration with one finger", study, range(1, 2))


def more_fingers(study: Study) -> Iterator[Figures]:
    yield _binning("Table 9: penetration with several fingers", study, range(2, 6))


TABLES: dict[int, Callable[[Study], Iterator[Figures]]] = {
    7: class_rates,
    8: one_finger,
    9: more_fingers,
}
