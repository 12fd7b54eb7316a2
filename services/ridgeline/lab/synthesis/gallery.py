"""Templates made with no image, quickly enough to fill a gallery of millions."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ridgeline.extraction import assess
from ridgeline.lab.synthesis.flow import Flow, draw_flow, flow_at
from ridgeline.lab.synthesis.pose import Pose, depth_at, draw_pose
from ridgeline.patterns.frequencies import frequencies
from ridgeline.template import (
    CELL,
    CLASSES,
    MAX_MINUTIAE,
    Impression,
    RidgeField,
    Template,
    minutiae_of,
)

FLAT_CELLS, ROLLED_CELLS = (25, 20), (32, 32)
FINGER_ORDER = (2, 3, 4, 5, 1, 7, 8, 9, 10, 6)  # the positions of a subject with that many fingers
PERIOD = 8.5  # pixels
DENSITY = 0.135  # minutiae to a cell where ridges run parallel
SURPLUS = 0.75  # of the minutiae that diverging ridges call for
SPACING = 7.0  # pixels between minutiae, at least
DOUBTFUL = 0.42  # the share that an extractor would not be sure of
TWINS = 0.12  # the share that are one end of a short ridge or lake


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
    period = PERIOD * math.exp(rng.normal(0, 0.07))
    flow = flow._replace(
        period=period, ripples=flow.ripples / 2, reach=0.7 * flow.reach, twists=2 * flow.twists
    )
    pose = pose._replace(shift=pose.shift + (0 if rolled else 25j))
    planes = _ridges(flow, pose, rows, columns)
    found = _minutiae(
        flow,
        pose,
        planes,
        DENSITY * math.exp(rng.normal(0, 0.2)),
        rng.random((4 * rows * columns, 2)),
    )
    planes[2] *= 1 - 0.6 * rng.random((rows, columns)) ** 6
    template = Template(
        minutiae_of(*found[:MAX_MINUTIAE].T),
        columns * CELL,
        rows * CELL,
        RidgeField.of(*planes),
        position=position,
        impression=Impression.ROLLED if rolled else Impression.FLAT,
    )
    return replace(template, quality=assess(template).score)


@njit(cache=True, nogil=True, fastmath=True)
def _ridges_at(flow: Flow, pose: Pose, point: complex) -> tuple[float, float]:
    angle, period = flow_at(flow, point * pose.turn + pose.shift)
    return angle - pose.turn.imag, period  # the turn is small


@njit(cache=True, nogil=True, fastmath=True)
def _ridges(flow: Flow, pose: Pose, rows: int, columns: int) -> NDArray[np.float64]:
    """Orientation, period and clarity, by cell."""
    planes = np.zeros((3, rows, columns))
    for row, column in np.ndindex(rows, columns):
        point = complex(column + 0.5 - columns / 2, rows / 2 - row - 0.5) * CELL
        depth = depth_at(pose, point)
        if depth > -CELL / 2:
            planes[0, row, column], planes[1, row, column] = _ridges_at(flow, pose, point)
            planes[2, row, column] = min(0.6 + depth / 20, 1)
    return planes


@njit(cache=True, nogil=True, fastmath=True)
def _minutiae(
    flow: Flow, pose: Pose, planes: NDArray[np.float64], density: float, dice: NDArray[np.float64]
) -> NDArray[np.float64]:
    """x, y, angle, kind and reliability.

    Where ridges diverge, new ones must start, so minutiae crowd there and mostly point one way.
    Real strangers resemble each other for the same reason.
    """
    _, rows, columns = planes.shape
    found, count = np.empty((2 * rows * columns, 5)), 0
    for row, column in np.ndindex(rows - 1, columns - 1):
        if (
            planes[2, row, column]
            * planes[2, row + 1, column + 1]
            * planes[2, row, column + 1]
            * planes[2, row + 1, column]
            == 0
        ):
            continue
        (chance, way), (right, down), (kind, doubt), (twin, length) = dice[
            4 * (row * columns + column) :
        ][:4]
        along = cmath.rect(1.0, planes[0, row, column])
        surplus = 0.0  # ridges that leave the square between four cells, less those that enter
        for r, c in ((0, 0), (0, 1), (1, 0), (1, 1)):
            flux = cmath.rect(CELL / planes[1, row + r, column + c], planes[0, row + r, column + c])
            flux *= np.sign((flux * along.conjugate()).real)
            surplus += flux.real * (c - 0.5) + flux.imag * (0.5 - r)
        surplus = SURPLUS * min(max(surplus, -0.8), 0.8)
        rate = math.hypot(density, surplus)
        if chance > rate:
            continue
        place = complex(column + 0.5 + right, -row - 0.5 - down) * CELL
        forward = 1 if way < (1 + surplus / rate) / 2 else -1
        for end in range(2 if twin < TWINS else 1):
            if (
                count
                and np.hypot(found[:count, 0] - place.real, found[:count, 1] + place.imag).min()
                < SPACING
            ):
                break
            angle = _ridges_at(flow, pose, place - complex(columns, -rows) * CELL / 2)[0]
            angle += 0.25 * (length - 0.5) + np.pi * (
                forward * (cmath.rect(1.0, angle) * along.conjugate()).real < 0
            )
            reliability = min(0.25 + 0.7 * doubt / DOUBTFUL, 0.92 + 0.08 * doubt)
            found[count, 0], found[count, 1], found[count, 2] = place.real, -place.imag, angle
            found[count, 3], found[count, 4] = 1 + (kind < 0.45), reliability
            count += 1
            place, forward = (
                place + along * complex(forward * (8 + 20 * length), 8 * (kind - 0.5) * (1 - end)),
                -forward,
            )
    return found[:count]
