"""Cross-validated results on one corpus, each level trained once however often it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ridgeline.lab.patterns.corpus import Corpus
from ridgeline.lab.patterns.figures import Figures, Percent, confusion
from ridgeline.lab.patterns.penetration import Pairs, one_finger, several_fingers, true_class_ranks
from ridgeline.lab.patterns.training import Progress, Recipe, train
from ridgeline.model import Model
from ridgeline.patterns.classifier import Stage, pack_stages, run_hierarchy
from ridgeline.patterns.frequencies import Frequencies, frequencies
from ridgeline.patterns.hierarchy import Level, parse_levels
from ridgeline.patterns.learners import Table
from ridgeline.patterns.ordering import Ordering
from ridgeline.template import CLASSES, Template

EVERYTHING = -1  # the fold that holds no print, so that leaving it out leaves them all


@dataclass(frozen=True)
class Study:
    """A hierarchy is named as in `parse_hierarchy`, but here its last level may reject."""

    corpus: Corpus
    model: Model
    recipe: Recipe
    progress: Progress = lambda done, total: None
    _stages: dict[tuple[int, Level], Stage] = field(default_factory=dict, init=False)
    _held_out: dict[str, Table] = field(default_factory=dict, init=False)

    @property
    def population(self) -> Frequencies:
        return frequencies(self.model)

    @property
    def folds(self) -> list[int]:
        return np.unique(self.corpus.folds).tolist()

    def stages(self, name: str, folds: list[int]) -> list[list[Stage]]:
        """The hierarchy, fitted without each of the folds in turn."""
        levels = parse_levels(name)
        wanted = [(f, level) for f in folds for level in levels if (f, level) not in self._stages]
        self._stages.update(train(self.corpus, wanted, self.recipe, self.progress))
        return [[self._stages[fold, level] for level in levels] for fold in folds]

    def fitted(self, name: str, without: int = EVERYTHING) -> Model:
        return self.model.replacing(patterns=pack_stages(self.stages(name, [without])[0]))

    def held_out(self, name: str) -> Table:
        """Each print's probabilities from the fold that has not seen it, or NaN if rejected."""
        if name not in self._held_out:
            probabilities = np.empty((len(self.corpus.prints), len(CLASSES)))
            for fold, stages in zip(self.folds, self.stages(name, self.folds), strict=True):
                rows = np.flatnonzero(self.corpus.folds == fold).tolist()
                probabilities[rows] = run_hierarchy(stages, [self.corpus.prints[r] for r in rows])
            self._held_out[name] = probabilities
        return self._held_out[name]

    def rejection(self, name: str) -> Percent:
        return Percent(np.isnan(self.held_out(name)[self.corpus.single, 0]).mean())

    def places(self, name: str) -> list[Percent]:
        """How often the true class is first, second..., on the singly labelled prints taken."""
        probabilities = self.held_out(name)
        scored = self.corpus.single & ~np.isnan(probabilities[:, 0])
        ranks = true_class_ranks(probabilities[scored], self.corpus.labels[scored])
        return list(map(Percent, np.bincount(ranks, minlength=len(CLASSES)) / len(ranks)))

    def accuracy(self, name: str) -> Percent:
        return self.places(name)[0]

    def pairs(self, name: str) -> Pairs:
        filed, probing = np.array(self.corpus.pairs(), np.intp).reshape(-1, 2).T
        probabilities = self.held_out(name)
        return Pairs(self.corpus.labels[filed], probabilities[filed], probabilities[probing])

    def classified(self, name: str) -> list[Template]:
        """Templates without positions, whose held-out classes a gallery on `model` will keep."""
        version = self.model.digest("patterns")
        return [
            replace(print_.template, position=0, classes=tuple(row), classifier=version)
            for print_, row in zip(self.corpus.prints, self.held_out(name).tolist(), strict=True)
        ]

    def report(self, name: str) -> Iterator[Figures]:
        """What a user needs to judge a hierarchy."""
        single = self.corpus.single
        levels = [str(level) for level in parse_levels(name)]
        yield Figures(
            f"Cross-validated by subject, on {single.sum():,} singly labelled prints",
            ["Classifier", "Accuracy", "In the first two", "Rejected"],
            [
                [
                    label,
                    self.accuracy(each),
                    Percent(sum(self.places(each)[:2]) / 100),
                    self.rejection(each),
                ]
                for label, each in [("whole hierarchy", name), *zip(levels, levels, strict=True)]
            ],
        )
        counts = confusion(self.corpus.labels[single], self.held_out(name)[single].argmax(axis=1))
        rows = [[pattern, *row] for pattern, row in zip(CLASSES, counts.tolist(), strict=True)]
        yield Figures("The class given to each true class", ["True", *CLASSES], rows)
        pairs = self.pairs(name)
        if len(set(pairs.labels)) == len(CLASSES):
            yield self._penetration(pairs)

    def _penetration(self, pairs: Pairs) -> Figures:
        order = Ordering.LIKELIHOOD
        found = {"one finger": one_finger(pairs, self.population, order)}
        for fingers, count in (("right hand", 5), ("ten fingers", 10)):
            found[fingers] = several_fingers(pairs, self.population, range(1, count + 1), order)
        return Figures(
            "Penetration with a natural mix of classes, if fingers err independently",
            ["Probe", "By whole bins", "By whole rounds", "Filed and probed by true class"],
            [
                [fingers, *map(Percent, (p.by_bins, p.by_rounds, p.ideal))]
                for fingers, p in found.items()
            ],
        )
