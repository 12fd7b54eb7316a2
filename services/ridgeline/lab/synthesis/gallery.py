"""Templates made with no image, quickly enough to fill a gallery of millions."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import assess
from ridgeline.kernels import kernel
from ridgeline.lab.synthesis.flow import Flow, draw_flow, flow_at
from ridgeline.lab.synthesis.pose import Pose, depth_at, draw_pose
from ridgeline.patterns.frequencies import frequencies
from ridgeline.template import (
    CELL,
    CLASSES,
    MAX_MINUTIAE,
    Impression,
    Kind,
    RidgeField,
    Template,
    minutiae_of,
)

FLAT_CELLS, ROLLED_CELLS = (25, 20), (32, 32)
FINGER_ORDER = (2, 3, 4, 5, 1, 7, 8, 9, 10, 6)  # the positions of a subject with that many fingers
PERIODS = {False: 8.5, True: 9.6}  # pixels, flat and rolled: skin spreads as it rolls
DENSITY = 0.08  # minutiae to a cell where ridges run parallel,
SURPLUS = 1.6  # more for each ridge that divergence calls for,
CURVED = 0.6  # and more where the flow turns
SATURATED = 0.25  # the divergence and the turn beyond which there are no more
POLARITY = 22.0  # how surely divergence decides which way a minutia points
SPACING = 0.7  # of their mean distance, within which sure minutiae repel each other
SURE = 0.9  # the least reliability of a sure minutia
DOUBTFUL = 0.2  # the share that an extractor would not be sure of, where ridges are clear
MURK = 0.4  # what that share gains where they are not
TWINS = 0.15  # the share of doubtful ones that are the two ends of a short ridge or lake
BIFURCATIONS = 0.37
DICE = 9  # for each place that is tried


def synthetic_subjects(
    count: int, fingers: int = 1, seed: int = 0, start: int = 0, rolled: bool = False
) -> Iterator[list[Template]]:
    """Unclassified templates, with classes in the combinations that real hands show.

    A subject depends only on the seed and its number, counted from `start`.
    A lone finger has no position.
    """
    for number in range(start, start + count):
        rng = np.random.default_rng([seed, number])
        patterns = frequencies().draw(rng, 1)[0]
        if fingers == 1:
            yield [synthetic_template(CLASSES[patterns[rng.integers(10)]], rng, rolled)]
        else:
            yield [
                synthetic_template(CLASSES[patterns[p - 1]], rng, rolled, p)
                for p in sorted(FINGER_ORDER[:fingers])
            ]


def synthetic_template(
    pattern: str, rng: np.random.Generator, rolled: bool = False, position: int = 0
) -> Template:
    rows, columns = ROLLED_CELLS if rolled else FLAT_CELLS
    flow, pose = draw_flow(pattern, rng), draw_pose(rng, rolled)
    # Images vary widely, to train on. A gallery should be as uniform as real prints are.
    period = PERIODS[rolled] * math.exp(rng.normal(0, 0.08))
    flow = flow._replace(period=period, ripples=flow.ripples / 2)
    pose = pose._replace(shift=pose.shift + (0 if rolled else 15j))
    planes = _ridges(flow, pose, rows, columns)
    planes[2] *= 1 - 0.6 * rng.random((rows, columns)) ** 12
    found = _minutiae(planes, math.exp(rng.normal(0, 0.25)), rng.random((rows * columns, DICE)))
    template = Template(
        minutiae_of(*found[:MAX_MINUTIAE].T),
        columns * CELL,
        rows * CELL,
        RidgeField.of(*planes),
        position=position,
        impression=Impression.ROLLED if rolled else Impression.FLAT,
    )
    return replace(template, quality=assess(template).score)


@kernel(fastmath=True)
def _ridges(flow: Flow, pose: Pose, rows: int, columns: int) -> NDArray[np.float64]:
    """Orientation, period and clarity, by cell."""
    planes = np.zeros((3, rows, columns))
    for row, column in np.ndindex(rows, columns):
        point = complex(column + 0.5 - columns / 2, rows / 2 - row - 0.5) * CELL
        depth = depth_at(pose, point)
        if depth > -CELL / 2:
            angle, planes[1, row, column] = flow_at(flow, point * pose.turn + pose.shift)
            planes[0, row, column] = angle - pose.turn.imag  # the turn is small
            planes[2, row, column] = min(0.6 + depth / 20, 1)
    return planes


@kernel(fastmath=True)
def _minutiae(
    planes: NDArray[np.float64], richness: float, dice: NDArray[np.float64]
) -> NDArray[np.float64]:
    """x, y, angle, kind and reliability.

    Where ridges diverge, new ones must start, so minutiae crowd there and mostly point one way.
    Real strangers resemble each other for the same reason.
    """
    _, rows, columns = planes.shape
    ways = np.exp(1j * planes[0])
    found, count = np.empty((2 * len(dice), 5)), 0
    for square, chance, way, right, down, kind, doubt, twin, length in dice:
        row, column = divmod(int(square * (rows - 1) * (columns - 1)), columns - 1)
        murk = 1 - planes[2, row : row + 2, column : column + 2].min()
        if murk == 1:
            continue
        along, surplus, turning = _square(ways, planes[1], row, column, right, down)
        rate = DENSITY + SURPLUS * min(abs(surplus), SATURATED) + CURVED * min(turning, SATURATED)
        rate *= richness
        x, y = (column + 0.5 + right) * CELL, (row + 0.5 + down) * CELL
        sure = doubt > DOUBTFUL + MURK * murk
        if sure and chance < rate:
            room = _gap_to_sure(found[:count], x, y) * rate / (SPACING * CELL) ** 2
            rate *= room / (1 + room)
        if chance > rate + (0 if sure else 0.3 * MURK * murk):
            continue
        if 2 * way - 1 > math.tanh(POLARITY * surplus * (1 if sure else 0.5)):
            along = -along
        for _ in range(2 if twin < TWINS and not sure else 1):
            found[count, 0], found[count, 1] = x, y
            found[count, 2] = cmath.phase(along) + 0.2 * (length - 0.5)
            found[count, 3] = Kind.BIFURCATION.value if kind < BIFURCATIONS else Kind.ENDING.value
            found[count, 4] = SURE + 0.1 * doubt if sure else 0.25 + 0.6 * length**2
            count += 1
            step = along * complex(8 + 20 * twin / TWINS, 8 * (kind - 0.5))
            x, y, along = x + step.real, y - step.imag, -along
    return found[:count]


@kernel(fastmath=True)
def _square(
    ways: NDArray[np.complex128],
    periods: NDArray[np.float64],
    row: int,
    column: int,
    right: float,
    down: float,
) -> tuple[complex, float, float]:
    """Between four cells: the flow at a point, the ridges gained along it, and how far it turns."""
    along, doubled, surplus = 0j, 0j, 0.0
    for r, c in ((0, 0), (0, 1), (1, 0), (1, 1)):
        way = ways[row + r, column + c]
        way *= np.sign((way * ways[row, column].conjugate()).real)
        along += way * abs(1 - r - down) * abs(1 - c - right)
        doubled += way * way / 4
        surplus += (way * complex(c - 0.5, r - 0.5)).real * CELL / periods[row + r, column + c]
    return along / (abs(along) + 1e-9), surplus, 1 - abs(doubled)


@kernel(fastmath=True)
def _gap_to_sure(found: NDArray[np.float64], x: float, y: float) -> float:
    """In square pixels."""
    gap = 1e9
    for other_x, other_y, _, _, reliability in found:
        if reliability >= SURE:
            gap = min(gap, (other_x - x) ** 2 + (other_y - y) ** 2)
    return gap
