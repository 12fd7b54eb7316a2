"""Gives a print its class probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeline.model import DEFAULT_MODEL, Model, Section
from ridgeline.patterns import network
from ridgeline.patterns.bins import FLAT
from ridgeline.patterns.hierarchy import NETWORK, Described, Level, parse_level
from ridgeline.patterns.learners import LEARNERS, Table, standardised
from ridgeline.template import CELL, RidgeField, Template, minutiae_of
from ridgeline_client.errors import BadInput

MIN_AREA, FULL_AREA = 100.0**2, 180.0**2  # square pixels between which a class becomes credible
MINUTIA_AREA = 50.0**2  # the most that one minutia speaks for


class Stage:
    """A level of the hierarchy, fitted."""

    def __init__(self, level: Level, fitted: Section, voters: int | None = None) -> None:
        self.level, self.fitted, self._mirror = level, fitted, voters != 1
        self._networks = network.unpack(fitted)[:voters] if level.learner == NETWORK else []

    def probabilities(self, features: Sequence[Any]) -> Table:
        if self._networks:
            return network.vote(self._networks, features, self._mirror)
        table = standardised(self.fitted, np.array(features))
        return LEARNERS[self.level.learner](self.fitted, table)


def pack_stages(stages: Sequence[Stage]) -> Section:
    """A model's `patterns` section."""
    arrays = {f"{n}/{key}": a for n, stage in enumerate(stages) for key, a in stage.fitted.items()}
    return {"levels": np.array([str(stage.level) for stage in stages]), **arrays}


def unpack_stages(section: Section, voters: int | None = None) -> list[Stage]:
    return [
        Stage(
            parse_level(text),
            {key.partition("/")[2]: a for key, a in section.items() if key.startswith(f"{n}/")},
            voters,
        )
        for n, text in enumerate(section["levels"].tolist())
    ]


def run_hierarchy(stages: Sequence[Stage], prints: Sequence[Described]) -> Table:
    """Each print's probabilities from the first stage that takes it, or NaN if none does."""
    probabilities = np.full((len(prints), len(FLAT)), np.nan)
    for stage in stages:
        waiting = np.flatnonzero(np.isnan(probabilities[:, 0])).tolist()
        taken = {n: f for n in waiting if (f := stage.level.features(prints[n])) is not None}
        if taken:
            probabilities[list(taken)] = stage.probabilities(list(taken.values()))
    credence = np.array([_credence(print_.template) for print_ in prints]).reshape(-1, 1)
    return credence * probabilities + (1 - credence) * FLAT


def _credence(template: Template) -> float:
    """From 0, for a print too small to show a pattern, to 1."""
    if template.field is not None:
        area = float(np.count_nonzero(template.field.cells) * CELL**2)
    else:  # as if the minutiae filled an ellipse evenly
        places = np.array([template.minutiae["x"], template.minutiae["y"]])
        area = 4 * np.pi * abs(np.linalg.det(np.cov(places))) ** 0.5 if places.size > 4 else 0
        area = min(area, MINUTIA_AREA * len(template.minutiae))
    return min(max((area - MIN_AREA) / (FULL_AREA - MIN_AREA), 0), 1)


class PatternClassifier:
    """Thread-safe. Probabilities assume equally frequent classes, so they are likelihoods too.

    A print that lacks what the model's levels read, such as an image, goes to the shipped levels.
    `voters` limits how many networks vote, for speed; a lone one skips the mirror image too.
    """

    def __init__(self, model: Model = DEFAULT_MODEL, voters: int | None = None) -> None:
        self.version = model.digest("patterns")
        try:
            self._stages = unpack_stages(model["patterns"], voters)
        except (KeyError, IndexError) as error:
            raise BadInput("the model's pattern classifier is damaged; train it again") from error
        if "patterns" in model.own:
            self._stages += unpack_stages(DEFAULT_MODEL["patterns"], voters)

    def classify(self, template: Template, pixels: NDArray[np.uint8] | None = None) -> Template:
        """The template with its `classes`, unless an examiner gave them."""
        return self._classified([Described(template, pixels)])[0]

    def classify_all(self, templates: Sequence[Template]) -> list[Template]:
        """As `classify`, and faster for each."""
        return self._classified([Described(template) for template in templates])

    def warm_up(self) -> None:
        field = RidgeField.of(np.zeros((20, 20)), 9, 1)
        self.classify(Template(minutiae_of([], [], [], [], []), 20 * CELL, 20 * CELL, field))

    def _classified(self, prints: Sequence[Described]) -> list[Template]:
        rows = run_hierarchy(self._stages, prints).tolist()
        return [
            t if t.examined else replace(t, classes=tuple(row), classifier=self.version)
            for t, row in zip((print_.template for print_ in prints), rows, strict=True)
        ]
