"""Square views of a synthetic or a real print, at any angle, scale and wear."""

import cmath
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.lab.network.targets import Truth
from ridgeline.lab.synthesis.finger import all_minutiae, touch
from ridgeline.lab.synthesis.ink import abrade, creases, press, stain
from ridgeline.lab.synthesis.master import Master
from ridgeline.lab.synthesis.pose import draw_pose
from ridgeline.lab.synthesis.texture import Plane, blur, noise
from ridgeline.template import Pixels

SIDE = 256  # pixels
BLOCKS = SIDE // maps.STRIDE


@dataclass(frozen=True, eq=False, repr=False)
class View:
    ink: Plane  # from 0 to 1
    contact: Plane  # 1 where the finger touches
    truth: Truth
    wear: float  # that the capture may add


def synthetic_view(master: Master, place: complex, period: float, rng: np.random.Generator) -> View:
    """Around `place` on the finger, with ridges about `period` pixels apart."""
    pose = draw_pose(rng, rolled=rng.random() < 0.5, strain=rng.uniform(0.5, 2.8))
    turn = cmath.rect(master.flow.period / period, rng.uniform(0, 2 * np.pi))
    pose = pose._replace(
        centre=(complex(*rng.normal(0, 30, 2)) - place) / turn,
        turn=turn,
        shift=place,
        radii=pose.radii * rng.uniform(0.7, 1.3),
    )
    drawn = touch(master, pose, (SIDE, SIDE))
    certain = np.ones((BLOCKS, BLOCKS), np.float32)
    truth = Truth(
        drawn.ridges,
        drawn.depth[2 :: maps.STRIDE, 2 :: maps.STRIDE] > 3,
        drawn.orientation,
        drawn.period,
        certain,
        certain,
        *all_minutiae(master, pose, (SIDE, SIDE))[:2],
        master.endings,
        np.ones(len(master.points)),
    )
    abraded = rng.random() < 0.25
    wear = rng.uniform(0.15, 0.6 if abraded else 1)
    ink = drawn.inked(rng, wear)
    if abraded:
        ink = abrade(ink, np.clip(drawn.depth / rng.uniform(5, 50), 0, 1), rng)
    return View(ink, np.clip(drawn.depth / 12, 0, 1), truth, wear)


def real_view(
    pixels: Pixels, truth: Truth, place: complex, zoom: float, rng: np.random.Generator
) -> View:
    """Around `place` in the picture. A good print is worn further, with its answers known."""
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    axes = turn @ (np.eye(2) + rng.normal(0, 0.035, (2, 2))) / zoom
    origin = np.array([place.real, -place.imag]) - axes @ np.full(2, SIDE / 2)
    darkest, paper = np.quantile(pixels[::4, ::4], [0.01, 0.97]).tolist()
    margin = int(rng.choice([255, paper, np.median(pixels[0])]))
    grey = _warped(pixels, axes, origin, SIDE, margin, cv2.INTER_CUBIC).astype(np.float32)
    truth = _moved(truth, axes, origin)
    contact = cv2.resize(blur(truth.mask.astype(np.float32), 1.5), (SIDE, SIDE))
    if rng.random() < 0.25:
        return View(1 - grey / 255, contact, truth, 0.0)
    ink = (paper - grey) / max(paper - darkest, 1)
    wear = rng.uniform(0.2, 1) * (0.3 + 0.7 * truth.clarity)
    return View(_worn(ink, contact, rng, wear), contact, truth, wear)


def _worn(ink: Plane, contact: Plane, rng: np.random.Generator, wear: float) -> Plane:
    """As if the finger had been drier, wetter or more creased."""
    way = rng.random()
    if way < 0.45:
        detail = ink - blur(ink, 5)
        ridges = detail / (1.4 * blur(abs(detail), 6) + 0.02)
        pressed = press(ridges, np.full_like(ink, 50), rng, 0.8 * wear)
        ink = ink + (pressed - ink) * contact * rng.uniform(0.6, 1)
    elif way < 0.6:
        return abrade(ink, contact * rng.uniform(0.7, 1), rng) if wear > 0.4 else ink
    else:
        pressure = np.exp(wear * (rng.normal(0, 0.7) + 0.6 * noise(rng, ink.shape, 70)))
        grain = wear * rng.uniform(0, 0.2) * noise(rng, ink.shape, rng.uniform(2, 5))
        pressed = np.clip(ink + grain, 1e-3, 1) ** pressure * (1 - creases(ink.shape, rng, wear))
        ink = ink + (pressed - ink) * contact
    return stain(ink.astype(np.float32), contact, rng, wear)


def _moved(truth: Truth, axes: NDArray[np.float64], origin: NDArray[np.float64]) -> Truth:
    """The truth of the view whose pixel p is the picture's `axes @ p + origin`."""
    block_origin = (origin + (axes - np.eye(2)) @ np.full(2, maps.MIDDLE)) / maps.STRIDE

    def blocks(plane: Plane) -> Plane:
        return _warped(plane.astype(np.float32), axes, block_origin, BLOCKS)

    # Ridges are a wave, and its wave vector moves by the transpose. Here y runs down.
    doubled = blocks(np.cos(2 * truth.orientation)) + 1j * blocks(np.sin(2 * truth.orientation))
    old = np.angle(doubled) / 2
    across, down = np.tensordot(axes.T, np.array([np.sin(old), np.cos(old)]), 1)
    inverse = np.linalg.inv(axes)
    x, y = inverse @ (np.array([truth.points.real, -truth.points.imag]) - origin[:, None])
    right, below = inverse @ np.array([np.cos(truth.angles), -np.sin(truth.angles)])
    return replace(
        truth,
        ridges=_warped(truth.ridges, axes, origin, SIDE, 0, cv2.INTER_CUBIC),
        mask=blocks(truth.mask) > 0.75,
        orientation=np.arctan2(across, down),
        period=np.maximum(blocks(truth.period) / (blocks(truth.period > 0) + 1e-6), 1)
        / np.hypot(across, down),
        trust=blocks(truth.trust),
        ridge_trust=blocks(truth.ridge_trust),
        points=x - 1j * y,
        angles=np.arctan2(-below, right),
    )


def _warped(
    plane: Plane,
    axes: NDArray[np.float64],
    origin: NDArray[np.float64],
    side: int,
    margin: int = 0,
    method: int = cv2.INTER_LINEAR,
) -> Plane:
    matrix, flags = np.column_stack([axes, origin]), method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, matrix, (side, side), flags=flags, borderValue=[margin])
