"""From ridges to a picture: skin and pressure, then stains, then the sensor or card.

`wear` runs from 0, a perfect capture, to 1, the worst that operators still accept.
"""

import string

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.lab.synthesis.texture import Plane, blur, noise, patches, streaks, strokes


def press(ridges: Plane, depth: Plane, rng: np.random.Generator, wear: float) -> Plane:
    """The ink, from 0 to 1, that ridges leave inside the contact area."""
    shape, uniform = ridges.shape, rng.uniform
    roughness = (0.14 + wear * uniform(0, 0.6)) * np.exp(0.4 * wear * noise(rng, shape, 70))
    height = ridges + roughness * noise(rng, shape, uniform(2, 5.5))
    height += uniform(0.03, 0.12 + 0.2 * wear) * noise(rng, shape, uniform(6, 14))
    if rng.random() < 0.6:  # pores
        pores = np.maximum(noise(rng, shape, uniform(2, 3.5)) - uniform(0.6, 1.4), 0)
        height -= uniform(1, 3) * pores * np.maximum(ridges, 0) ** 2
    if rng.random() < 0.2 * wear + 0.05:  # incipient ridges
        height += uniform(2, 6) * np.maximum(-0.65 - ridges, 0) * patches(rng, shape, 7, -0.3)
    height -= 2.6 * creases(shape, rng, wear)

    pressure = rng.normal(-0.05, 0.12 + 0.3 * wear)
    level = pressure + (0.08 + wear * uniform(0, 0.45)) * noise(rng, shape, uniform(40, 130))
    edge = uniform(4, 45)
    rim = np.clip(1 - (depth + uniform(0, 5) * noise(rng, shape, 16)) / edge, 0, None)
    height -= np.clip(level, -0.95, 1.15) + 1.1 * rim**2 + np.maximum(-depth, 0) / 3
    ink = 0.5 + 0.5 * np.tanh(height * np.float32(np.exp(uniform(0, 1.6))))
    return ink.astype(np.float32)


def creases(shape: tuple[int, ...], rng: np.random.Generator, wear: float) -> Plane:
    """Folds, wrinkles and cuts, from 0 to 1."""
    area = shape[0] * shape[1] / 256**2
    lines = np.zeros(shape, np.float32)
    if rng.random() < 0.25 + 0.4 * wear:
        count = rng.poisson(area * (0.5 + 2 * wear))
        lines += strokes(rng, shape, count, 170, rng.uniform(2, 4 + 9 * wear), 0.5)
    for _ in range(rng.poisson(0.6 * wear)):
        count = rng.poisson(area * rng.uniform(4, 45) * wear)
        lines += strokes(rng, shape, count, rng.uniform(30, 130), rng.uniform(1, 4), 0.15)
    return np.minimum(lines, 1) * (0.85 + 0.25 * noise(rng, shape, 12))


def stain(ink: Plane, contact: Plane, rng: np.random.Generator, wear: float) -> Plane:
    """Smears, blots, faint patches and ghosts. It serves real prints too."""
    shape, uniform = ink.shape, rng.uniform
    if rng.random() < 0.5 * wear:  # the finger slipped
        streak = np.zeros((13, 13), np.float32)
        x, y = rng.integers(-6, 7, 2).tolist()
        cv2.line(streak, (6 - x, 6 - y), (6 + x // 2, 6 + y // 2), 1.0)
        smeared = blur(cv2.filter2D(ink, -1, streak / streak.sum()), uniform(0.6, 2.5))
        ink = ink + (smeared - ink) * patches(rng, shape, uniform(40, 110), uniform(-0.3, 0.9))
    if rng.random() < 0.3 * wear:  # left by an earlier touch
        turn = cv2.getRotationMatrix2D(uniform(0, shape[::-1]).tolist(), uniform(-90, 90), 1)
        ghost: Plane = cv2.warpAffine(ink, turn, shape[::-1], borderMode=cv2.BORDER_REFLECT)
        ghost *= patches(rng, shape, 120, -0.7) * (1 - uniform(0.4, 1) * contact)
        ink = ink + uniform(0.05, 0.3) * ghost * (1 - ink)
    for tone, chance in ((uniform(0.6, 1), 0.7), (uniform(0, 0.3), 0.6)):  # blotted, faint
        if rng.random() < chance * wear:
            cover = patches(rng, shape, uniform(35, 140), uniform(-1.2, 0.8)) * contact
            ink = ink + (tone - ink) * cover * uniform(0.1, 0.3 + 0.67 * wear)
    if rng.random() < 0.7 * wear:  # grain of ink and paper, or worn skin
        grain = noise(rng, shape, uniform(1.5, 3)) + uniform(0, 1) * noise(
            rng, shape, uniform(3, 7)
        )
        ink = ink + uniform(0.02, 0.15) * grain * contact * np.exp(0.5 * noise(rng, shape, 80))
    if rng.random() < 0.5 * wear:  # dust and droplets
        specks = patches(rng, shape, uniform(3, 14), uniform(1.2, 2.2))
        ink = ink + (rng.integers(2) - ink) * specks
    return ink.astype(np.float32)


def abrade(ink: Plane, contact: Plane, rng: np.random.Generator) -> Plane:
    """Worn skin rolled on a card: ridges that barely show through streaks, wrinkles and grain."""
    shape, uniform = ink.shape, rng.uniform
    ink = blur(ink, uniform(0.5, 1.3))
    showing = np.minimum(uniform(0.08, 0.4) * np.exp(uniform(0.3, 0.8) * noise(rng, shape, 60)), 1)
    grain = streaks(rng, shape, uniform(1.3, 3), uniform(1, 4))
    grain += uniform(0, 1) * noise(rng, shape, uniform(1.5, 4))
    grain += uniform(0, 0.7) * noise(rng, shape, uniform(4, 12))
    for _ in range(rng.integers(3)):
        wrinkles = np.maximum(streaks(rng, shape, uniform(2, 4), uniform(5, 14)) - uniform(0, 1), 0)
        grain -= uniform(1, 3) * wrinkles * patches(rng, shape, 90, -0.3)
    tone = uniform(0.3, 0.75) + uniform(0.03, 0.15) * noise(rng, shape, uniform(40, 120))
    worn = tone + showing * (ink - 0.5) + uniform(0.02, 0.07) * grain
    return (ink + (worn - ink) * contact).astype(np.float32)


def flood(ink: Plane, contact: Plane, rng: np.random.Generator) -> Plane:
    """Sweat in drops on a dry finger, or so much ink that the valleys fill."""
    shape, uniform = ink.shape, rng.uniform
    if rng.random() < 0.5:
        wet = blur(ink, uniform(1, 2.5)) + 0.35 * noise(rng, shape, uniform(8, 25))
        wet += 0.25 * noise(rng, shape, 90) - uniform(0.7, 1.2)
        dry = ink * uniform(0.25, 0.8)
        return (dry + (1 - dry) * np.clip(8 * wet, 0, 1) * contact).astype(np.float32)
    excess = uniform(0.1, 0.6) + uniform(0.1, 0.3) * noise(rng, shape, uniform(50, 130))
    excess += uniform(0.03, 0.15) * noise(rng, shape, uniform(3, 8))
    filled = np.minimum(blur(ink, uniform(0.6, 1.5)) + np.maximum(excess, 0) * contact, 1)
    return (filled + uniform(0, 0.08) * (ink - 1) * contact).astype(np.float32)


def write_on(ink: Plane, rng: np.random.Generator) -> Plane:
    """A card's printed words, rules and pen marks."""
    rows, columns = ink.shape
    marks = np.zeros(ink.shape, np.uint8)
    for _ in range(rng.integers(0, 3)):
        words = "".join(rng.choice(list(string.ascii_uppercase + "123456789.   "), 14))
        origin = (int(rng.integers(-100, columns)), int(rng.integers(0, rows)))
        size, weight = rng.uniform(0.6, 1.5), int(rng.integers(1, 5))
        cv2.putText(marks, words, origin, int(rng.integers(0, 5)), size, 255, weight)
    for _ in range(rng.integers(0, 3)):
        at, thickness = int(rng.integers(min(rows, columns))), rng.integers(2, 16)
        (marks if rng.random() < 0.5 else marks.T)[at : at + thickness] = 255
    pen = strokes(rng, ink.shape, rng.poisson(0.9), 160, rng.uniform(3, 9), 1.0, bend=0.6)
    cover = np.maximum(blur(marks / np.float32(255), 1.0), pen)
    return (ink + (1.1 - ink) * cover * rng.uniform(0.5, 1)).astype(np.float32)


def capture(ink: Plane, rng: np.random.Generator, wear: float) -> NDArray[np.uint8]:
    """The grey image that a sensor or scanner makes of the ink."""
    shape, uniform = ink.shape, rng.uniform
    ink = blur(ink, uniform(0.35, 0.8 + 0.7 * wear))
    if rng.random() < 0.3 * wear:  # thermal and capacitive sensors sharpen
        ink = ink + uniform(0.3, 2) * (ink - blur(ink, uniform(2, 9)))
    paper = uniform(245 - 130 * wear, 275)
    contrast = paper * uniform(0.85 - 0.6 * wear, 1.05)
    shade = uniform(0, 0.02 + 0.12 * wear) * noise(rng, shape, uniform(80, 250))
    shade += uniform(0, 0.01 + 0.05 * wear) * noise(rng, shape, rng.choice([1, 1.6, 2.5]))
    if rng.random() < 0.2 * wear:  # a sensor's uneven rows or columns
        lines = (1, shape[1]) if rng.random() < 0.5 else (shape[0], 1)
        shade += uniform(0, 0.05) * noise(rng, lines, uniform(0.5, 4))
    return np.clip(paper - contrast * (ink + shade), 0, 255).astype(np.uint8)
