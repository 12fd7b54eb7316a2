"""Random fields that skin, ink and sensors are drawn with."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]  # of float32, as far as numpy keeps it so


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Plane:
    """Smooth noise of about unit variance, with features `grain` pixels across."""
    rows, columns = shape
    if grain <= 1:
        return rng.standard_normal(shape, np.float32)
    if grain > 30:  # far quicker, and as smooth
        small = noise(rng, (rows // 8 + 1, columns // 8 + 1), grain / 8)
        return np.asarray(cv2.resize(small, (columns, rows)), np.float32)
    coarse = rng.standard_normal((int(rows / grain) + 3, int(columns / grain) + 3), np.float32)
    top, left = rng.integers(0, int(grain) + 1, 2)
    fine = cv2.resize(coarse, None, fx=grain, fy=grain, interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine[top : top + rows, left : left + columns], np.float32)


def streaks(
    rng: np.random.Generator, shape: tuple[int, ...], grain: float, stretch: float
) -> Plane:
    """Noise drawn out `stretch` times in one random direction."""
    rows, columns = shape
    side = int(np.hypot(rows, columns) / grain) + 4
    turn = rng.uniform(0, np.pi) if rng.random() < 0.5 else np.pi / 2 * rng.integers(2)
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    axes /= [[grain * stretch], [grain]]
    matrix = np.column_stack([axes, side / 2 - axes @ (columns / 2, rows / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    plane = cv2.warpAffine(noise(rng, (side, side), 1), matrix, (columns, rows), flags=flags)
    return np.asarray(plane, np.float32) * np.float32(1.5)


def patches(rng: np.random.Generator, shape: tuple[int, ...], grain: float, level: float) -> Plane:
    """Soft-edged patches from 0 to 1, where smooth noise exceeds `level`."""
    return np.clip((noise(rng, shape, grain) - level) * rng.uniform(0.7, 2.0), 0, 1)


def blur(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def strokes(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    count: int,
    length: float,
    width: float,
    spread: float,
    bend: float = 0.05,
) -> Plane:
    """Wavering lines from 0 to 1, within `spread` radians of one random heading."""
    canvas = np.zeros(shape, np.uint8)
    heading = rng.uniform(0, np.pi)
    for _ in range(count):
        turns = heading + rng.normal(0, spread) + np.cumsum(rng.normal(0, bend, 12))
        path = np.cumsum(np.exp(1j * turns)) * length * rng.uniform(0.3, 1.5) / 12
        path += complex(*rng.uniform(0, shape[::-1])) - path.mean()
        line = np.rint(np.column_stack([path.real, path.imag])).astype(np.int32)
        thickness = max(1, round(width * rng.uniform(0.4, 1.3)))
        cv2.polylines(canvas, [line], False, int(rng.integers(130, 256)), thickness)
    return blur(canvas / np.float32(255), 0.5 + width / 5)
