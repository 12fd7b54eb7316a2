"""How often each class and combination of classes occurs in a population."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ridgeline.model import DEFAULT_MODEL, Model, Section
from ridgeline.patterns.bins import ABSENT, POSITIONS, SYMBOLS, UNSURE, placed, prints_by_class
from ridgeline.template import CLASSES
from ridgeline_client.errors import BadInput


@dataclass(frozen=True, eq=False)
class Frequencies:
    """The number of subjects in each occupied bin."""

    keys: NDArray[np.int64]
    subjects: NDArray[np.int64]

    def section(self) -> Section:
        return {"keys": self.keys, "subjects": self.subjects}

    @cached_property
    def symbols(self) -> NDArray[np.int64]:
        return placed(self.keys)

    def combinations(self, positions: Sequence[int]) -> NDArray[np.float64]:
        """Subjects by their classes at these positions, one axis each."""
        counts = np.zeros((len(SYMBOLS),) * len(positions))
        np.add.at(counts, tuple(self.symbols[:, p - 1] for p in positions), self.subjects)
        return counts[(slice(1, len(CLASSES) + 1),) * len(positions)]

    @cached_property
    def priors(self) -> NDArray[np.float64]:
        """Each class's share of all fingers (row 0) and at each position. None is 0."""
        overall = prints_by_class(self.keys, self.subjects)
        by_position = [self.combinations([p]) for p in range(1, POSITIONS + 1)]
        counts = np.array([[overall[c] for c in CLASSES], *by_position]) + 1
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def cards(self) -> NDArray[np.int64]:
        """Ten indices into CLASSES for each subject whose fingers all have a class."""
        full = ((self.symbols != ABSENT) & (self.symbols != UNSURE)).all(axis=1)
        if not full.any():
            raise BadInput("the model's class frequencies include nobody with ten fingers")
        return np.repeat(self.symbols[full] - 1, self.subjects[full], axis=0)

    def draw(self, rng: np.random.Generator, count: int) -> NDArray[np.int64]:
        """The cards of `count` random people."""
        return self.cards[rng.integers(len(self.cards), size=count)]


@cache
def frequencies(model: Model = DEFAULT_MODEL) -> Frequencies:
    """The model's population. The shipped one is NIST Special Database 14's unscarred cards."""
    return Frequencies(**model["frequencies"])
