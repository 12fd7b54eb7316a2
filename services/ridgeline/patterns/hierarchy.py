"""A hierarchy of classifiers: a print that one level rejects falls to the next.

It is described as levels between commas, each `METHOD+METHOD:LEARNER:PERCENT`.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.learners import LEARNERS
from ridgeline.patterns.methods import METHODS, Vector
from ridgeline.patterns.pieces import Pieces
from ridgeline.patterns.sketch import Sketch, flow_sketch, minutiae_sketch
from ridgeline.template import Template
from ridgeline_client.errors import BadInput

NETWORK = "network"
SKETCHES = {"flow": flow_sketch, "minutiae": minutiae_sketch}
PRESETS = {
    "default": "flow, minutiae",
    "peralta-a": "hong+liu+nyongesa+leung:svm:50, liu+nyongesa+leung:svm:60",
    "peralta-b": "hong+liu+nyongesa+leung:svm:50, liu+cappelli+nyongesa+leung+li:svm:60",
    "drozdowski": "pcasys:perceptron",
}
_USUAL_LEARNER = {"flow": NETWORK, "minutiae": NETWORK, "cao": "cascade", "pcasys": "perceptron"}
_LEVEL = re.compile(r"([a-z+]+)(?::([a-z]+))?(?::(\d{1,3})%?)?")

Features = Vector | Sketch


class Described(Pieces):
    """A print, with each method's features computed at most once."""

    def __init__(self, template: Template, pixels: NDArray[np.uint8] | None = None) -> None:
        super().__init__(template, pixels)
        self.vectors: dict[str, Vector | None] = {}

    def vector(self, method: str) -> Vector | None:
        if method not in self.vectors:
            self.vectors[method] = METHODS[method](self)
        return self.vectors[method]


@dataclass(frozen=True)
class Level:
    methods: tuple[str, ...]
    learner: str
    keep: int = 100  # percent of the features, chosen by a random forest

    def __str__(self) -> str:
        return f"{'+'.join(self.methods)}:{self.learner}:{self.keep}"

    @property
    def may_reject(self) -> bool:
        return any(METHODS[name].may_reject for name in self.methods if name in METHODS)

    @property
    def needs_pixels(self) -> bool:
        return any(METHODS[name].needs_pixels for name in self.methods if name in METHODS)

    def features(self, print_: Described) -> Features | None:
        """The methods' vectors end to end, or None as soon as one of them rejects the print."""
        if self.learner == NETWORK:
            return SKETCHES[self.methods[0]](print_.template)
        doubtful_first = sorted(self.methods, key=lambda name: not METHODS[name].may_reject)
        if any(print_.vector(name) is None for name in doubtful_first):
            return None
        return np.concatenate([print_.vector(name) for name in self.methods])


def parse_levels(description: str) -> list[Level]:
    """The levels of a preset, or of a user's own description."""
    description = "".join(description.lower().split())
    return [parse_level(text.strip()) for text in PRESETS.get(description, description).split(",")]


def parse_hierarchy(description: str) -> list[Level]:
    """As `parse_levels`, for a hierarchy that must classify every print."""
    levels = parse_levels(description)
    if levels[-1].may_reject:
        raise BadInput(f"the last level, {levels[-1]}, may reject a print; add one that cannot")
    return levels


def parse_level(text: str) -> Level:
    parts = _LEVEL.fullmatch(text)
    if not parts or not set(parts[1].split("+")) <= {*METHODS, *SKETCHES}:
        raise BadInput(
            f"{text!r} is neither a preset ({', '.join(PRESETS)}) nor a level, "
            f"METHOD+METHOD:LEARNER:PERCENT, with methods from {', '.join([*METHODS, *SKETCHES])}"
        )
    learner = parts[2] or _USUAL_LEARNER.get(parts[1], "svm")
    level = Level(tuple(parts[1].split("+")), learner, int(parts[3] or 100))
    if learner not in (*LEARNERS, NETWORK):
        raise BadInput(f"{text!r}: the learners are {', '.join(LEARNERS)} and {NETWORK}")
    if not 0 < level.keep <= 100:
        raise BadInput(f"{text!r}: keep from 1 to 100 percent of the features")
    own_input = learner in (NETWORK, "cascade") or SKETCHES.keys() & set(level.methods)
    if own_input and (learner != _USUAL_LEARNER.get(parts[1]) or level.keep < 100):
        raise BadInput(f"{text!r}: use flow:network, minutiae:network and cao:cascade only as such")
    return level
