"""Other impressions that a sketched finger could have left: turned, stretched, partial, noisy."""

import cmath
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.learners import Table
from ridgeline.patterns.network import MIRRORED
from ridgeline.patterns.sketch import Planes, Sketch, View, draw

BATCH, SIDE = 32, 32  # prints, and cells
FLAT_RADII = (125, 165)  # pixels: the area of a plain impression
FLAT_SHARE, FRAGMENT_SHARE, ANY_ANGLE_SHARE = 0.35, 0.06, 0.15
TURN, SCALE, SKEW, SHIFT = 0.27, 0.1, 0.04, 25.0  # standard deviations
BEND = 2e-4  # of the quadratic stretch, per pixel


def batches(
    sketches: Sequence[Sketch], targets: Table, weights: NDArray, rng: np.random.Generator
) -> Iterator[tuple[Planes, Table]]:
    """Endless planes and their classes, each print drawn in proportion to its weight."""
    while True:
        chosen = rng.choice(len(sketches), BATCH, p=weights / weights.sum())
        planes = np.zeros((BATCH, SIDE, SIDE, sketches[0].channels), np.float32)
        mirrored = rng.random(BATCH) < 0.5
        for index, mirror, canvas in zip(chosen, mirrored, planes, strict=True):
            sketch = _bent(_noisy(_cropped(sketches[index], rng), rng), rng)
            view = _view(rng)
            draw(sketch, view.mirrored() if mirror else view, canvas)
        yield planes, np.where(mirrored[:, None], targets[chosen][:, MIRRORED], targets[chosen])


def _normal(rng: np.random.Generator, count: int = 1) -> NDArray[np.complex128]:
    return rng.standard_normal(2 * count).view(np.complex128)


def _part(sketch: Sketch, kept: NDArray[np.bool_]) -> Sketch:
    return Sketch(sketch.points[kept], sketch.directions[kept], sketch.weights[kept], sketch.signed)


def _cropped(sketch: Sketch, rng: np.random.Generator) -> Sketch:
    """Fragments keep their finger's class, which teaches the network to doubt them."""
    kind = rng.random()
    if kind > FLAT_SHARE + FRAGMENT_SHARE:
        return sketch
    spread, sizes = (110, (0.3, 0.8)) if kind < FRAGMENT_SHARE else (30, (0.85, 1.25))
    z = sketch.points - spread * _normal(rng)
    inside = np.hypot(z.real / FLAT_RADII[0], z.imag / FLAT_RADII[1]) < rng.uniform(*sizes)
    return _part(sketch._replace(points=z), inside)


def _noisy(sketch: Sketch, rng: np.random.Generator) -> Sketch:
    if sketch.signed:
        sketch = _part(sketch, rng.random(len(sketch.points)) < rng.uniform(0.5, 1.1))
        count = len(sketch.points)
        return sketch._replace(
            points=sketch.points + 7 * _normal(rng, count),
            directions=sketch.directions * np.exp(0.12j * rng.standard_normal(count)),
        )
    wave = np.sin((0.015 * _normal(rng) * sketch.points).real + rng.uniform(0, 2 * np.pi))
    return sketch._replace(
        directions=sketch.directions * (1 + 1j * rng.normal(0, 0.07) * wave),
        weights=sketch.weights * (1 + rng.normal(0, 0.15) * wave),
    )


def _bent(sketch: Sketch, rng: np.random.Generator) -> Sketch:
    a, b, c = BEND * _normal(rng, 3)
    z, way = sketch.points, sketch.directions
    along, across = 2 * a * z + b * z.conj(), b * z + 2 * c * z.conj()
    return sketch._replace(
        points=z + (along * z + across * z.conj()) / 2,
        directions=way + along * way + across * way.conj(),
    )


def _view(rng: np.random.Generator) -> View:
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < ANY_ANGLE_SHARE else rng.normal(0, TURN)
    turn = cmath.rect(np.exp(rng.normal(0, SCALE)), angle)
    skew, shift = _normal(rng, 2)
    return View(turn, turn * SKEW * skew, SHIFT * shift)
