"""The small tables that training and the statistics commands print."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats.positions import FINGERS
from ridgeline.patterns.bins import prints_by_class
from ridgeline.patterns.frequencies import Frequencies
from ridgeline.template import CLASSES

HANDS = {"right": 1, "left": 6}  # the thumb's position


class Percent(float):
    """A share, shown in percent to two decimals."""

    def __new__(cls, share: SupportsFloat) -> "Percent":
        return super().__new__(cls, round(100 * float(share), 2))

    def __format__(self, spec: str) -> str:
        return f"{float(self):.2f}%"


class Figures(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def confusion(labels: NDArray[np.intp], guesses: NDArray[np.intp]) -> NDArray[np.intp]:
    """Counts, with a row for each true class."""
    size = len(CLASSES)
    return np.bincount(labels * size + guesses, minlength=size**2).reshape(size, size)


def runs_of_fingers(count: int) -> Iterator[tuple[str, range]]:
    """The name and positions of each run of so many neighbouring fingers."""
    for hand, thumb in HANDS.items():
        for first in range(len(FINGERS) - count + 1):
            ends = dict.fromkeys([FINGERS[first], FINGERS[first + count - 1]])
            yield f"{hand} {' to '.join(ends)}", range(thumb + first, thumb + first + count)


def class_statistics(population: Frequencies, top: int) -> Iterator[Figures]:
    """Drozdowski et al.'s Tables 2 to 6: the classes of each finger, then of runs of fingers."""
    overall = prints_by_class(population.keys, population.subjects)
    counts = {name: population.combinations(at) for name, at in runs_of_fingers(1)}
    counts["all"] = np.array([overall[c] for c in CLASSES])
    yield Figures(
        "Classes by finger",
        ["Finger", "Prints", *CLASSES],
        [[name, int(n.sum()), *map(Percent, n / n.sum())] for name, n in counts.items() if n.any()],
    )
    for count in range(2, len(FINGERS) + 1):
        rows = []
        for name, positions in runs_of_fingers(count):
            subjects = population.combinations(positions)
            order = np.argsort(-subjects, axis=None, kind="stable")[: np.count_nonzero(subjects)]
            for at in zip(*np.unravel_index(order[:top], subjects.shape), strict=True):
                classes = "".join(CLASSES[c] for c in at)
                rows.append(
                    [name, classes, int(subjects[at]), Percent(subjects[at] / subjects.sum())]
                )
        if rows:
            title = f"The commonest classes of {count} neighbouring fingers"
            yield Figures(title, ["Fingers", "Classes", "Subjects", "Share"], rows)
