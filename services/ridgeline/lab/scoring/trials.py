"""Which real prints are compared with which, to fit or to test the matcher."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import Sample, Track, analyze_sample, in_parallel, untracked
from ridgeline.lab.scoring.views import mirrored, window
from ridgeline.model import Model
from ridgeline.template import Template
from ridgeline_client.errors import BadInput

R = TypeVar("R")
Pairs = NDArray[np.int64]  # (n, 2), in order of the first

VIEWED = 800  # prints of a database that give further views, about
WINDOWS = (96, 240)  # pixels to a side


class View(IntEnum):
    WHOLE = 0
    WINDOW = 1  # stands for a partial print
    MIRRORED = 2  # one more stranger with real statistics


class Trials(NamedTuple):
    """Templates, with numbers that are equal where they share a file, finger and so on."""

    templates: list[Template]
    files: NDArray[np.intp]
    fingers: NDArray[np.intp]
    databases: NDArray[np.intp]
    populations: NDArray[np.intp]
    views: NDArray[np.intp]

    @classmethod
    def of(cls, found: Sequence[tuple[Sample, View, Template]]) -> Self:
        if not found:
            raise BadInput("none of these prints can be used")
        samples, views, templates = zip(*found, strict=True)
        labels = ((s.path, f"{s.database}/{s.finger}", s.database, s.population) for s in samples)
        numbers = (np.unique(names, return_inverse=True)[1] for names in zip(*labels, strict=True))
        return cls._make([list(templates), *numbers, np.array(views)])

    def where(self, kept: NDArray[np.bool_]) -> "Trials":
        templates = [self.templates[k] for k in np.flatnonzero(kept)]
        return Trials(templates, *(labels[kept] for labels in self[1:]))

    def changed(self, change: Callable[[Template], Template]) -> "Trials":
        return self._replace(templates=list(map(change, self.templates)))

    def with_fields(self) -> "Trials":
        return self.where(np.array([t.field is not None for t in self.templates], bool))

    def with_descriptors(self) -> "Trials":
        return self.where(np.array([t.descriptors is not None for t in self.templates], bool))

    def mates(self) -> Pairs:
        """Different impressions of a finger, of which at least one is whole."""
        pairs = np.argwhere(np.triu(self.fingers[:, None] == self.fingers, 1))
        views = self.views[pairs]
        real = (views.min(1) == View.WHOLE) & (views.max(1) < View.MIRRORED)
        return pairs[real & np.not_equal(*self.files[pairs.T])]

    def alike(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Whether the two come from one sensor and are of one class."""
        return np.equal(*self._groups()[pairs.T])

    def strangers(self, count: int, rng: np.random.Generator) -> Pairs:
        """Up to `count` pairs of different fingers, each once, and `alike` while such are left.

        The databases get equal shares, as far as they can fill them.
        """
        groups, parts = self._groups(), []
        for database in np.unique(self.databases):
            own = np.unique(groups[self.databases == database])
            drawn = [self._drawn(np.flatnonzero(groups == group), count, rng) for group in own]
            parts.append(rng.permutation(np.concatenate(drawn)))
        others = rng.permutation(self._drawn(np.arange(len(groups)), count, rng))
        turns = np.concatenate([np.empty(0), *(np.arange(len(part)) for part in parts)])
        alike = np.concatenate([others[:0], *parts])[np.argsort(turns, kind="stable")]
        pairs = np.concatenate([alike, others[~self.alike(others)]])[:count]
        return pairs[np.argsort(pairs[:, 0], kind="stable")]

    def _groups(self) -> NDArray[np.intp]:
        classes = [np.argmax(t.classes or 0) for t in self.templates]
        labels = np.column_stack([self.databases, classes])
        return np.unique(labels, axis=0, return_inverse=True)[1].ravel()

    def _drawn(self, among: NDArray[np.intp], count: int, rng: np.random.Generator) -> Pairs:
        """All pairs of strangers among these, or a sample of about twice `count`."""
        if len(among) ** 2 <= 8 * count:
            pairs = among[np.column_stack(np.triu_indices(len(among), 1))]
        else:
            drawn = np.sort(rng.integers(len(among), size=(2 * count, 2)))
            numbers = np.unique(drawn[:, 0] * len(among) + drawn[:, 1])
            pairs = among[np.column_stack(np.divmod(numbers, len(among)))]
        finger, database, population = (
            np.equal(*labels[pairs.T])
            for labels in (self.fingers, self.databases, self.populations)
        )
        repeated = self.views[pairs].min(1) == View.MIRRORED  # they only mirror another pair
        return pairs[~finger & ~repeated & (database | ~population)]


def extract_trials(samples: Sequence[Sample], model: Model, track: Track = untracked) -> Trials:
    """Each usable print whole; and some through a window and in a mirror, extracted afresh."""
    analyzer, sizes = Analyzer(model), Counter(sample.database for sample in samples)

    def views_of(number: int) -> list[tuple[Sample, View, Template]]:
        sample, rng = samples[number], np.random.default_rng(number)
        if not (found := analyze_sample(analyzer, sample)):
            return []
        views: dict[View, Template | None] = {View.WHOLE: found.template}
        if rng.random() * sizes[sample.database] < VIEWED:
            minutia = rng.choice(found.template.minutiae)
            centre, side = (int(minutia["x"]), int(minutia["y"])), int(rng.integers(*WINDOWS))
            views[View.WINDOW] = window(analyzer, found, centre, side)
            views[View.MIRRORED] = mirrored(analyzer, found)
        return [(sample, view, replace(t, position=0)) for view, t in views.items() if t]

    found = in_parallel(views_of, range(len(samples)), "Extracting", track)
    return Trials.of([view for views in found for view in views])


def over_pairs(
    work: Callable[[int, NDArray[np.int64]], R], pairs: Pairs, doing: str, track: Track = untracked
) -> list[R]:
    """Call `work` with each first print and all its seconds."""
    runs = np.split(pairs, np.flatnonzero(np.diff(pairs[:, 0])) + 1) if len(pairs) else []
    return in_parallel(lambda run: work(int(run[0, 0]), run[:, 1].copy()), runs, doing, track)
