"""A probe as the search needs it, with the budget that it may spend."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching.fusion import COMPARABLE
from ridgeline.matching.lanes import aligned
from ridgeline.matching.options import Effort, Positions
from ridgeline.matching.prints import Prints
from ridgeline.matching.screen import SLACK, lane_table
from ridgeline.template import ANGLE_STEPS
from ridgeline_client.errors import BadInput

ONE_PASS = 45.0  # degrees: the most rotation that a pass of the screen covers


class Budget(NamedTuple):
    glance: int  # cylinders of each flat gallery print, screened; a rolled one gets more
    cylinders: int  # the same, for the prints that lead after the glance
    fingers: float  # clear ones, screened for each subject; poor ones count for less
    checked: float  # the share of screened prints, for a probe of good quality
    compared: int  # subjects, in a search of the whole gallery that finds no match


BUDGETS = {
    Effort.FAST: Budget(8, 24, 1.5, 0.003, 64),
    Effort.DEFAULT: Budget(12, 32, 2.0, 0.01, 200),
    Effort.THOROUGH: Budget(255, 255, math.inf, 0.15, 4096),
    Effort.EXACT: Budget(0, 0, math.inf, 1.0, 2**62),
}


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    prints: Prints  # best first
    fingers: NDArray[np.intp]  # which of them are impressions of one finger
    tables: NDArray[np.uint32]  # for the screen, one for each print
    turns: NDArray[np.uint8]  # rotations at which the screen is run
    turn: int  # the most rotation that the check allows, in steps
    comparable: NDArray[np.bool_]  # by probe print, and position of the gallery's
    threshold: float
    top: int
    budget: Budget

    def among(self, slices: int) -> Self:
        """For one of so many slices, which share the budget."""
        return replace(self, budget=self.budget._replace(compared=self.budget.compared // slices))

    @classmethod
    def of(
        cls,
        prints: Prints,
        fingers: NDArray[np.intp],
        threshold: float,
        top: int,
        rotation: float,
        effort: Effort,
        positions: Positions,
    ) -> Self:
        if not 0 <= rotation <= 180:
            raise BadInput(f"the rotation must be from 0 to 180 degrees, not {rotation}")
        turn, passes = rotation * ANGLE_STEPS / 360, max(math.ceil(rotation / ONE_PASS), 1)
        turns = np.rint((2 * np.arange(passes) + 1 - passes) * turn / passes).astype(int)
        runs = [slice(h["first"], h["first"] + h["count"]) for h in prints.headers]
        tables = [lane_table(prints.codes[r], prints.angles[r], round(turn / passes)) for r in runs]
        return cls(
            prints,
            fingers,
            aligned(np.array(tables, np.uint32).ravel()),
            turns.astype(np.uint8),
            round(turn) + SLACK,
            COMPARABLE[positions][prints.headers["position"]],
            threshold,
            top,
            BUDGETS[effort],
        )
