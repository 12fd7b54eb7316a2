"""Training samples: two views of one finger, their targets, and the minutiae that they share."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.extraction import maps
from ridgeline.lab.network.targets import Truth, targets
from ridgeline.lab.network.views import SIDE, View, real_view, synthetic_view
from ridgeline.lab.synthesis.backgrounds import on_patterned_paper, with_residue
from ridgeline.lab.synthesis.finger import Finger
from ridgeline.lab.synthesis.ink import capture, flood, write_on
from ridgeline.lab.synthesis.texture import Plane
from ridgeline.template import USUAL_PERIOD, Pixels

SHARED = 24  # minutiae of a sample that teach the descriptor
SAMPLES_PER_MASTER = 12  # a master costs as much as five samples
REAL_SHARE = 0.55
SYNTHETIC = -1  # in place of a database or a fold
BOTH_FOLDS = -2  # in place of a fold
# The shares of views that get each of these.
RESIDUE, PATTERNED_PAPER, NO_FINGER = 0.22, 0.09, 0.015
FLOOD, WRITING, SMALL_SENSOR = 0.08, 0.08, 0.15


@dataclass(frozen=True, eq=False, repr=False)
class Labelled:
    """A real print. `mates` maps another print's number to the (n, 2) minutiae that they share."""

    pixels: Pixels
    truth: Truth
    database: int
    finger: int
    fold: int
    mates: dict[int, NDArray[np.intp]] = field(default_factory=dict)


class Sample(NamedTuple):
    pixels: NDArray[np.uint8]  # (2, 1, SIDE, SIDE)
    wanted: NDArray[np.int8]  # (2, channels, blocks, blocks)
    minutiae: NDArray[np.float32]  # (2, SHARED, 3): x, y and angle
    shared: NDArray[np.bool_]  # which of those are minutiae, and not padding
    database: int
    fold: int


class _Pair(NamedTuple):
    views: list[View]
    shared: NDArray[np.intp]  # (n, 2) indices into the views' minutiae
    database: int = SYNTHETIC
    fold: int = SYNTHETIC


def is_outside(folds: ArrayLike, without_fold: int | None) -> NDArray[np.bool_]:
    """Which samples the network that leaves out this fold may learn from."""
    return ~np.isin(folds, [] if without_fold is None else [without_fold, BOTH_FOLDS])


def samples(prints: Sequence[Labelled], rng: np.random.Generator) -> Iterator[Sample]:
    """Endless samples, of synthetic fingers and of these prints."""
    synthetic, real = _synthetic_pairs(rng), _real_pairs(prints, rng)
    earlier: deque[Plane] = deque(maxlen=8)
    while True:
        pair = next(real if prints and rng.random() < REAL_SHARE else synthetic)
        pictures = [_pictured(view, earlier, rng) for view in pair.views]
        earlier.append(pair.views[0].ink * pair.views[0].contact)
        truths = [truth for _, truth in pictures]
        yield Sample(
            np.array([pixels[None] for pixels, _ in pictures]),
            np.array([targets(truth) for truth in truths]),
            *_shared_minutiae(truths, pair.shared, rng),
            pair.database,
            pair.fold,
        )


def _synthetic_pairs(rng: np.random.Generator) -> Iterator[_Pair]:
    while True:
        master = Finger(int(rng.integers(2**32, 2**62))).master
        shared = np.tile(np.arange(len(master.points)), (2, 1)).T
        for _ in range(SAMPLES_PER_MASTER):
            place = complex(*rng.normal(0, 60, 2))
            views = [
                synthetic_view(master, place + _aside(rng), _period(rng), rng) for _ in range(2)
            ]
            yield _Pair(views, shared)


def _real_pairs(prints: Sequence[Labelled], rng: np.random.Generator) -> Iterator[_Pair]:
    # A finger with many impressions is drawn more often than one with two, but not in proportion.
    fingers = [each.finger for each in prints]
    weights = np.bincount(fingers)[fingers] ** -0.5
    # An unclear print with a sure mate has the most to teach.
    weights *= [1 + 3 * (1 - each.truth.clarity) * bool(each.mates) for each in prints]
    while True:
        first = second = prints[rng.choice(len(prints), p=weights / weights.sum())]
        shared = np.empty((0, 2), np.intp)
        places = [rng.choice(first.truth.points)] * 2
        if first.mates:
            number = int(rng.choice(list(first.mates)))
            second, shared = prints[number], first.mates[number]
            here, there = first.truth.points[shared[:, 0]], second.truth.points[shared[:, 1]]
            nearest = abs(here - places[0]).argmin()
            places = [(places[0] + here[nearest]) / 2, there[nearest]]
        views = []
        for each, place in zip((first, second), places, strict=True):
            zoom = _period(rng) / float(np.median(each.truth.period[each.truth.mask]))
            views.append(real_view(each.pixels, each.truth, place + _aside(rng), zoom, rng))
        yield _Pair(views, shared, first.database, first.fold)


def _aside(rng: np.random.Generator) -> complex:
    return complex(*rng.normal(0, 28, 2))


def _period(rng: np.random.Generator) -> float:
    """Mostly an adult's. At the others, the network need only tell by how much to resize."""
    if rng.random() < 0.06:
        return USUAL_PERIOD * float(np.exp(rng.uniform(-0.75, 0.85)))
    return USUAL_PERIOD * float(np.exp(rng.normal(0, 0.13)))


def _pictured(
    view: View, earlier: Sequence[Plane], rng: np.random.Generator
) -> tuple[Pixels, Truth]:
    """Add what lies around the finger, and capture it."""
    ink, contact, truth = view.ink, view.contact, view.truth
    empty = rng.random() < NO_FINGER
    if empty:
        ink, contact, truth = 0 * ink, 0 * contact, replace(truth, mask=np.zeros_like(truth.mask))
    elif rng.random() < FLOOD:
        ink = flood(ink, contact, rng)
    if earlier and rng.random() < RESIDUE and 0.12 < contact.mean() < 0.9:
        ink = with_residue(ink, contact, earlier[int(rng.integers(len(earlier)))], rng)
    elif rng.random() < (0.7 if empty else PATTERNED_PAPER):
        ink = on_patterned_paper(ink * min(rng.uniform(0.25, 1.6), 1), contact, rng)
    if rng.random() < WRITING:
        ink = write_on(ink * min(rng.uniform(0.2, 1.6), 1), rng)
    if view.wear:
        pixels = capture(ink, rng, view.wear)
    else:
        pixels = np.clip(255.5 - 255 * ink, 0, 255).astype(np.uint8)
    return _saved(*_framed(pixels, truth, rng), rng)


def _framed(pixels: Pixels, truth: Truth, rng: np.random.Generator) -> tuple[Pixels, Truth]:
    """Cut by the edges of a sensor's window."""
    y, x = np.ogrid[-SIDE // 2 : SIDE // 2, -SIDE // 2 : SIDE // 2]
    beyond = np.zeros(pixels.shape, np.bool_)
    if rng.random() < SMALL_SENSOR:
        half = rng.uniform(45, 90)
        beyond |= (abs(x - rng.normal(0, 20)) > half) | (abs(y - rng.normal(0, 20)) > half)
    for _ in range(rng.poisson(0.2)):
        slant = np.pi / 2 * rng.integers(4) + rng.normal(0, 0.15) * rng.integers(2)
        beyond |= x * np.cos(slant) + y * np.sin(slant) > rng.uniform(50, 128)
    pixels[beyond] = rng.choice([255, 255, 255, 0, int(rng.integers(256))])
    return pixels, replace(truth, mask=truth.mask & ~beyond[2 :: maps.STRIDE, 2 :: maps.STRIDE])


def _saved(pixels: Pixels, truth: Truth, rng: np.random.Generator) -> tuple[Pixels, Truth]:
    """What files do to a picture: a low resolution, compression, two levels, or inversion."""
    if rng.random() < 0.1:
        side = int(SIDE * rng.uniform(0.5, 0.8))
        small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
        pixels = np.asarray(cv2.resize(small, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))
    if rng.random() < 0.12:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 80))]
        file = cv2.imencode(".jpg", pixels, quality)[1]
        pixels = np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), np.uint8)
    if rng.random() < 0.025:
        level = pixels.mean() if rng.random() < 0.5 else cv2.blur(pixels, (15, 15)) - 4.0
        pixels = np.where(pixels > level, 255, 0).astype(np.uint8)
    if rng.random() < 0.08:  # the enhanced image keeps the picture's polarity
        return 255 - pixels, replace(truth, ridges=-truth.ridges)
    return pixels, truth


def _shared_minutiae(
    truths: Sequence[Truth], shared: NDArray[np.intp], rng: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Some that both views show, each misplaced about as much as the extractor would."""
    shown = truths[0].shows(3)[shared[:, 0]] & truths[1].shows(3)[shared[:, 1]]
    chosen = rng.permutation(shared[shown])[:SHARED]
    minutiae = rng.uniform(0.25 * SIDE, 0.75 * SIDE, (2, SHARED, 3)).astype(np.float32)
    for rows, truth, own in zip(minutiae, truths, chosen.T, strict=True):
        along, across, turn = rng.standard_t(5, (3, len(own)))
        angles = truth.angles[own]
        points = truth.points[own] + np.exp(1j * angles) * (1.3 * along + 0.7j * across)
        rows[: len(own)] = np.column_stack([points.real, -points.imag, angles + 0.04 * turn])
    return minutiae, np.arange(SHARED) < len(chosen)
