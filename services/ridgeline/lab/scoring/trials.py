"""Which real prints are compared with which, to fit or to test the matcher."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import assess
from ridgeline.lab.datasets import Sample, Track, in_parallel, untracked
from ridgeline.template import CELL, RidgeField, Template

R = TypeVar("R")
Pairs = NDArray[np.int64]  # (n, 2), in order of the first


class Trials(NamedTuple):
    """Templates, with numbers that are equal where they share a finger, database or population."""

    templates: list[Template]
    fingers: NDArray[np.intp]
    databases: NDArray[np.intp]
    populations: NDArray[np.intp]

    @classmethod
    def of(cls, samples: Sequence[Sample], templates: Sequence[Template | None]) -> Self:
        usable = [(s, t) for s, t in zip(samples, templates, strict=True) if t]
        labels = zip(
            *((f"{s.database}/{s.finger}", s.database, s.population) for s, _ in usable),
            strict=True,
        )
        return cls(
            [t for _, t in usable], *(np.unique(names, return_inverse=True)[1] for names in labels)
        )

    def plus(self, change: Callable[[Template], Template]) -> "Trials":
        """With a changed copy of each template, after them all."""
        return Trials(
            [*self.templates, *map(change, self.templates)], *(np.tile(n, 2) for n in self[1:])
        )

    def with_fields(self) -> "Trials":
        kept = [k for k, template in enumerate(self.templates) if template.field]
        return Trials([self.templates[k] for k in kept], *(labels[kept] for labels in self[1:]))

    def mates(self) -> Pairs:
        return np.argwhere(np.triu(self.fingers[:, None] == self.fingers, 1))

    def strangers(self, count: int, rng: np.random.Generator) -> Pairs:
        """Up to `count` pairs of different fingers, each once.

        Two databases of one population may share a finger, so they never meet.
        """
        if len(self.templates) ** 2 <= 40 * count:
            pairs = np.argwhere(~np.tri(len(self.templates), dtype=bool))
        else:
            pairs = np.unique(
                np.sort(rng.integers(len(self.templates), size=(4 * count, 2))), axis=0
            )
        finger, database, population = (np.equal(*labels[pairs.T]) for labels in self[1:])
        pairs, database = (
            column[~finger & (database | ~population)] for column in (pairs, database)
        )
        # Prints from one sensor are the more alike, so they are the more often taken.
        chosen = np.argsort(rng.random(len(pairs)) / np.where(database, 4, 1))[:count]
        return pairs[np.sort(chosen)]


def over_pairs(
    work: Callable[[int, NDArray[np.int64]], R], pairs: Pairs, doing: str, track: Track = untracked
) -> list[R]:
    """Call `work` with each first print and all its seconds."""
    runs = np.split(pairs, np.flatnonzero(np.diff(pairs[:, 0])) + 1) if len(pairs) else []
    return in_parallel(lambda run: work(int(run[0, 0]), run[:, 1].copy()), runs, doing, track)


def partial(template: Template, rng: np.random.Generator) -> Template:
    """What a small sensor would see of the print: a window around one of its minutiae."""
    minutiae, field = template.minutiae, template.field
    centre, reach = rng.choice(minutiae), rng.uniform(70, 130)

    def inside(x: NDArray[np.number], y: NDArray[np.number]) -> NDArray[np.bool_]:
        return np.asarray(np.maximum(abs(x - centre["x"]), abs(y - centre["y"])) < reach)

    if field is not None:
        rows, columns = (np.indices(field.cells.shape) + 0.5) * CELL
        field = RidgeField(field.cells * inside(columns, rows))
    cut = replace(template, minutiae=minutiae[inside(minutiae["x"], minutiae["y"])], field=field)
    return replace(cut, quality=assess(cut).score)
