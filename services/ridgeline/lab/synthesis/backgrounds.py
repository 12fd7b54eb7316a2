"""What looks like ridges and is not the finger: an earlier finger's residue, and printed paper."""

import cv2
import numpy as np

from ridgeline.lab.synthesis.texture import Plane, blur, noise

MAX_RESIDUE = 0.62  # of the finger's contrast


def contrast(ink: Plane, contact: Plane) -> float:
    """How far the stronger ridges inside the contact area stand out."""
    detail = blur(np.asarray(ink[::2, ::2]), 0.6) - blur(np.asarray(ink[::2, ::2]), 3)
    inside = blur(abs(detail), 3)[contact[::2, ::2] > 0.5]
    return float(np.quantile(inside, 0.75)) if inside.size else 0.0


def with_residue(ink: Plane, contact: Plane, earlier: Plane, rng: np.random.Generator) -> Plane:
    """A fainter copy of the `earlier` ink, beside the finger and perhaps in its valleys."""
    rows, columns = ink.shape
    move = np.column_stack([np.eye(2), rng.normal(0, 35, 2)])
    residue = blur(cv2.warpAffine(earlier, move, (columns, rows)), rng.uniform(0.3, 1))
    strength = MAX_RESIDUE * rng.uniform(0.03, 1) ** 0.6 * contrast(ink, contact)
    residue *= min(strength / (contrast(residue, blur(residue, 8) * 4) + 1e-6), 0.7)
    return _overlaid(ink, contact, residue, rng)


def on_patterned_paper(ink: Plane, contact: Plane, rng: np.random.Generator) -> Plane:
    """Security printing: waves, rings, guilloches, hatching or dots."""
    spacing = np.exp(rng.uniform(np.log(5), np.log(20)))
    pattern = _lines(ink.shape, spacing, rng)
    if rng.random() < 0.35:
        second = _lines(ink.shape, spacing * rng.uniform(0.8, 1.3), rng)
        pattern = pattern * second if rng.random() < 0.2 else np.maximum(pattern, second)
    pattern *= rng.uniform(0.15, 0.95) * (1 + rng.uniform(0, 0.1) * noise(rng, ink.shape, 3))
    return _overlaid(ink, contact, pattern, rng)


def _lines(shape: tuple[int, ...], spacing: float, rng: np.random.Generator) -> Plane:
    """One family of engraved lines, from 0 to 1."""
    y, x = np.indices(shape, np.float32)
    turn = rng.uniform(0, np.pi) if rng.random() < 0.6 else np.pi / 2 * rng.integers(2)
    cosine, sine = float(np.cos(turn)), float(np.sin(turn))
    along, across = x * cosine + y * sine, y * cosine - x * sine
    if rng.random() < 0.2:  # rings
        right, down = x - rng.uniform(-200, 450), y - rng.uniform(-200, 450)
        along, across = np.arctan2(down, right) * rng.uniform(100, 300), np.hypot(right, down)
    level = across
    for _ in range(rng.integers(4)):
        length, slant = np.exp(rng.uniform(np.log(6), np.log(70))).item(), rng.normal(0, 0.6)
        wave = np.sin((along + slant * across) / length + rng.uniform(0, 2 * np.pi))
        level = level + rng.uniform(0.1, 0.75) * length * wave
    slope = np.hypot(*np.gradient(level)) + 1e-3 if rng.random() < 0.5 else 1.0
    distance = abs((level / float(spacing)) % 1 - 0.5) * float(spacing) / slope
    width = max(rng.uniform(0.08, 0.45) * float(spacing), 1.0)
    return np.clip(width / 2 - distance + 0.5, 0, 1).astype(np.float32)


def _overlaid(ink: Plane, contact: Plane, background: Plane, rng: np.random.Generator) -> Plane:
    if rng.random() < 0.35:  # the finger hides what lies under it
        background = background * (1 - rng.uniform(0.4, 1) * contact)
    if rng.random() < 0.4:
        return np.maximum(ink, background)
    return np.asarray(ink + background * np.clip(1 - ink, 0, 1), np.float32)
