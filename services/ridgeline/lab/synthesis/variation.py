"""Another impression of a template, with no image in between."""

import cmath
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import assess
from ridgeline.kernels import kernel
from ridgeline.lab.synthesis.flow import grid
from ridgeline.lab.synthesis.pose import (
    Pose,
    depth_at,
    draw_pose,
    on_finger,
    place_minutiae,
    seen_as,
)
from ridgeline.lab.synthesis.texture import noise
from ridgeline.matching.prints import UNIT, Prints, lay_out
from ridgeline.matching.ridges import ridges_at
from ridgeline.template import (
    CELL,
    MAX_MINUTIAE,
    USUAL_PERIOD,
    RidgeField,
    Template,
    minutiae_of,
    radians,
)

ROLLED_AREA = 560  # cells


def vary(
    template: Template, rng: np.random.Generator, wear: float = 0.4
) -> tuple[Template, NDArray[np.intp]]:
    """Moved, stretched, cropped and misread. Also each minutia's index in `template`, or -1."""
    prints = lay_out([template], true_size=True)
    rows, columns = int(prints.headers["rows"][0]), int(prints.headers["columns"][0])
    pose = draw_pose(
        rng,
        int(np.count_nonzero(prints.cells)) > ROLLED_AREA and rng.random() < 0.8,
        0.5 + 1.5 * wear,
    )
    pose = pose._replace(
        shift=pose.shift + complex(columns, -rows) * CELL / 2,
        radii=pose.radii * rng.uniform(1.25 - 0.6 * wear, 1.3),
    )
    shape = (rows + 6, columns + 6)
    orientation, period, clarity = _resampled(prints, pose, grid(*shape, CELL))
    damage = np.clip(noise(rng, shape, 4) + 2.0 * wear - 1.9, 0, 1)
    clarity *= np.clip(1 - 0.8 * damage + rng.normal(0, 0.06, shape), 0.1, 1.2)
    orientation += rng.normal(0, 0.02 + 0.12 * damage)
    period *= np.exp(0.03 * noise(rng, shape, 3))

    points = prints.points
    directions = UNIT[prints.angles].astype(np.complex128)
    places, angles, _ = place_minutiae(pose, points["x"] - 1j * points["y"], directions)
    count = len(places)
    places += np.exp(1j * angles) * (rng.standard_t(4, (count, 2)) @ (1.3 + 1.2 * wear, 0.9j))
    places += complex(shape[1], -shape[0]) * CELL / 2
    angles += rng.standard_t(4, count) * 0.05
    cell = (
        np.clip(-places.imag // CELL, 0, shape[0] - 1).astype(int),
        np.clip(places.real // CELL, 0, shape[1] - 1).astype(int),
    )
    reliability = points["reliability"] / 100
    kept = (clarity[cell] > 0) & (
        rng.random(count) < (0.2 + 0.77 * reliability) * (1 - 0.7 * damage[cell])
    )
    kept &= (places.real >= 0) & (places.imag <= 0)
    doubted = rng.random(count) < 0.12 + damage[cell] + (1 - reliability) / 2
    reliability = np.where(doubted, rng.uniform(0.3, 1, count), reliability)
    kinds = np.where(rng.random(count) < 0.2, rng.integers(1, 3, count), points["kind"])
    true = minutiae_of(places.real, -places.imag, angles, kinds, reliability)[kept]

    field = RidgeField.of(orientation, period, clarity)
    false = false_minutiae(field, (0.01 + 0.03 * wear + 0.25 * damage) * field.mask, rng)
    minutiae = np.concatenate([true, false])[:MAX_MINUTIAE]
    origins = np.append(points["number"][kept], np.full(len(false), -1))[:MAX_MINUTIAE]
    varied = replace(
        template,
        minutiae=minutiae,
        field=field,
        width=shape[1] * CELL,
        height=shape[0] * CELL,
        descriptors=None,
        faint=None,
    )
    return replace(varied, quality=assess(varied).score), origins


def false_minutiae(
    field: RidgeField, chances: NDArray[np.floating], rng: np.random.Generator
) -> NDArray[np.void]:
    """Misreadings, which follow the ridges as true minutiae do."""
    row, column = np.nonzero(rng.random(chances.shape) < chances)
    right, down, way, kind, doubt = rng.random((5, len(row)))
    angles = field.orientation[row, column] + np.pi * (way < 0.5)
    return minutiae_of(
        (column + right) * CELL - 0.5,
        (row + down) * CELL - 0.5,
        angles,
        1 + (kind < 0.5),
        0.3 + 0.7 * doubt**2,
    )


def as_vendor(template: Template, rng: np.random.Generator) -> Template:
    """Minutiae alone, placed and rated as another extractor might: it keeps their order."""
    minutiae, angles = template.minutiae, radians(template.minutiae)
    count = len(minutiae)
    slide = rng.uniform(-1, 4) * rng.choice([-1, 1], count) + rng.normal(1, 1, count)
    rating = (
        minutiae["reliability"] / 100 + rng.normal(0, 0.2, count) if rng.random() < 0.5 else 0.8
    )
    x, y = minutiae["x"] + slide * np.cos(angles), minutiae["y"] - slide * np.sin(angles)
    kinds = minutiae["kind"] * (rng.random() < 0.6)
    moved = minutiae_of(x, y, angles + rng.normal(0, 0.08, count), kinds, rating)
    return replace(template, minutiae=moved, field=None, descriptors=None, faint=None)


@kernel()
def _resampled(prints: Prints, pose: Pose, points: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Orientation, period and clarity."""
    planes = np.full((3, *points.shape), 0.0)
    for row, column in np.ndindex(points.shape):
        point = points[row, column]
        doubled, period, clarity = ridges_at(
            prints.cells, prints.headers[0], on_finger(pose, point)
        )
        angle, spacing = seen_as(
            pose, point, cmath.phase(doubled) / 2, USUAL_PERIOD * np.exp(period / (clarity + 1e-6))
        )
        planes[0, row, column], planes[1, row, column] = angle, spacing
        planes[2, row, column] = clarity if clarity > 0.25 and depth_at(pose, point) > 0 else 0
    return planes
