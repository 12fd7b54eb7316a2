"""A probe as the search needs it, with the budget that it may spend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import parameters
from ridgeline.matching.options import ANY_ROTATION, Effort, Positions
from ridgeline.matching.prints import Prints
from ridgeline.matching.vote import Visits
from ridgeline.template import ANGLE_STEPS, Template
from ridgeline_client.errors import BadInput

MILLION = 1_000_000


class Budget(NamedTuple):
    lists: int  # that each probe minutia visits
    checked: int  # gallery prints, for each probe print
    compared: int  # subjects, unless more match
    hopeless: float  # the support under which a subject is not expected to reach the threshold


@dataclass(frozen=True)
class Terms:
    """What a search is asked for."""

    threshold: float
    top: int = 10
    rotation: float = ANY_ROTATION  # degrees
    effort: Effort = Effort.DEFAULT
    positions: Positions = Positions.PREFER_OWN
    exhaustive: bool = False  # go on after a match
    matches_only: bool = False  # no candidate under the threshold is wanted
    slices: int = 1  # that the gallery is dealt out to; they share the budget

    def __post_init__(self) -> None:
        if not 0 <= self.rotation <= ANY_ROTATION:
            raise BadInput(f"the rotation must be from 0 to 180 degrees, not {self.rotation}")

    @property
    def rotation_steps(self) -> int:
        return round((self.rotation + parameters.ROTATION_SLACK) * ANGLE_STEPS / 360)

    def budget(self, prints: int, minutiae: Sequence[int], mirrored: bool) -> Budget:
        """For a slice of so many prints, and probe prints with so many minutiae.

        The share that is checked falls as a gallery grows, but ever more slowly. Several probe
        prints are several chances to find a subject, so each of them gets less. A small probe has
        few chances, and costs little, so it gets more.
        """
        lists, checked, compared, hopeless = parameters.BUDGETS.get(self.effort, (1, 0, 0, 0))
        probe_prints, (lowest, highest) = len(minutiae), parameters.HOPELESS_BETWEEN
        depth = min(max(parameters.USUAL_PROBE / max(sum(minutiae), 1), 1), parameters.SMALL_PROBE)
        points = min(self.threshold, highest) - lowest
        lists_share = depth * probe_prints**-0.25
        if mirrored:
            depth, lists_share = (
                depth * parameters.MIRROR_DEPTH,
                lists_share * parameters.MIRROR_LISTS,
            )
            points -= 10 * math.log10(parameters.MIRROR_SHARE)
        size = math.sqrt(prints / self.slices / MILLION / probe_prints)
        return Budget(
            max(round(lists * lists_share), 1),
            max(round(checked * depth * size), parameters.FEWEST_CHECKED, 2 * self.top),
            max(math.ceil(compared * depth / self.slices), 1 if mirrored else 2),
            hopeless * max(points, 0),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    terms: Terms
    templates: Sequence[Template]  # as they were given, without repeats
    mirrored: bool  # the prints are the templates' mirror images
    prints: Prints
    fingers: NDArray[np.intp]  # a label for each print, shared by impressions of one finger
    visits: Sequence[Visits]  # one for each print
    budget: Budget
