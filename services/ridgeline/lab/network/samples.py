"""Training samples: a worn picture, and what the network should say about it."""

import cmath
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.lab.synthesis.finger import Finger, Touch, touch
from ridgeline.lab.synthesis.ink import abrade, capture, write_on
from ridgeline.lab.synthesis.pose import draw_pose
from ridgeline.template import USUAL_PERIOD

SIDE = 256
IMPRESSIONS = 32  # drawn from each master, which costs as much as ten of them
TARGET_SCALE = 100  # targets travel as int8

Sample = tuple[NDArray[np.uint8], NDArray[np.int8]]


def synthetic_samples(rng: np.random.Generator) -> Iterator[Sample]:
    """Endless crops at any angle, scale and wear."""
    while True:
        master = Finger(int(rng.integers(2**32, 2**62))).master
        for _ in range(IMPRESSIONS):
            pose = draw_pose(rng, rolled=rng.random() < 0.6, strain=rng.uniform(0.5, 2))
            centre = complex(*rng.normal(0, 65, 2))
            turn = cmath.rect(np.exp(rng.normal(0.03, 0.17)), rng.uniform(0, 2 * np.pi))
            radii = pose.radii * rng.uniform(0.8, 1.4) * (0.01 if rng.random() < 0.02 else 1)
            shift = pose.shift + complex(*rng.normal(0, 25, 2)) - centre * turn
            pose = pose._replace(centre=centre, turn=turn, shift=shift, radii=radii)
            truth = touch(master, pose, (SIDE, SIDE))
            abraded = rng.random() < 0.3
            wear = rng.uniform(0.15, 0.6 if abraded else 1)
            ink = truth.inked(rng, wear)
            if abraded:
                ink = abrade(ink, np.clip(truth.depth / rng.uniform(5, 50), 0, 1), rng)
            if rng.random() < 0.12:
                ink = write_on(ink, rng)
            yield framed(capture(ink, rng, wear), targets(truth), rng)


def targets(truth: Touch) -> NDArray[np.float32]:
    """The network's channels, with probabilities in place of log-odds."""
    rows, columns = truth.orientation.shape
    wanted = np.zeros((maps.RIDGES.stop, rows, columns), np.float32)
    nearest = np.full((rows, columns), maps.REACH)
    y, x = np.ogrid[:rows, :columns]
    centres = maps.STRIDE * (x - 1j * y) + (maps.STRIDE - 1) / 2 * (1 - 1j)
    for point, angle, ending in zip(truth.points, truth.angles, truth.endings, strict=True):
        row, column = int(-point.imag // maps.STRIDE), int(point.real // maps.STRIDE)
        if not (-1 <= row <= rows and -1 <= column <= columns):
            continue
        near = np.s_[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
        offset = point - centres[near]
        own = np.abs(offset) < nearest[near]
        nearest[near][own] = np.abs(offset[own])
        block = wanted[:, *near]
        block[maps.PRESENCE, own], block[maps.ENDING, own] = 1, ending
        block[maps.OFFSET, own] = np.array([offset.real[own], offset.imag[own]]) / maps.REACH
        block[maps.DIRECTION, own] = [[np.cos(angle)], [np.sin(angle)]]
    wanted[maps.ORIENTATION] = np.cos(2 * truth.orientation), np.sin(2 * truth.orientation)
    wanted[maps.PERIOD] = np.log(truth.period / USUAL_PERIOD)
    wanted[maps.MASK] = truth.depth[2 :: maps.STRIDE, 2 :: maps.STRIDE] > 3
    blocks = truth.ridges.reshape(rows, maps.STRIDE, columns, maps.STRIDE).transpose(1, 3, 0, 2)
    wanted[maps.RIDGES] = blocks.reshape(-1, rows, columns)
    return wanted * wanted[maps.MASK]


def framed(
    pixels: NDArray[np.uint8], wanted: NDArray[np.float32], rng: np.random.Generator
) -> Sample:
    """Add what files do to a picture: a window's edge, compression, inverted grey levels."""
    for _ in range(rng.poisson(0.3)):
        y, x = np.ogrid[:SIDE, :SIDE]
        slant = np.pi / 2 * rng.integers(4) + rng.normal(0, 0.15) * rng.integers(2)
        beyond = (x - SIDE / 2) * np.cos(slant) + (y - SIDE / 2) * np.sin(slant) > rng.uniform(
            50, 128
        )
        pixels[beyond] = rng.choice([255, 255, 0, int(rng.integers(256))])
        wanted[:, beyond[2 :: maps.STRIDE, 2 :: maps.STRIDE]] = 0
    if rng.random() < 0.2:
        _, file = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 80))]
        )
        pixels = np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), np.uint8)
    if rng.random() < 0.02:
        pixels = np.where(pixels > pixels.mean(), 255, 0).astype(np.uint8)
    if rng.random() < 0.1:
        pixels = 255 - pixels
        wanted[maps.RIDGES] *= -1  # the enhanced image keeps the picture's polarity
    return pixels[None], np.rint(wanted.clip(-1.25, 1.25) * TARGET_SCALE).astype(np.int8)
