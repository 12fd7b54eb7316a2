"""Synthetic fingers and their impressions, in the manner of SFinGe."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.lab.synthesis.flow import draw_flow, draw_pattern, grid
from ridgeline.lab.synthesis.ink import capture, press, stain
from ridgeline.lab.synthesis.master import Master, grow_master
from ridgeline.lab.synthesis.pose import Pose, draw_pose, place_minutiae, view
from ridgeline.lab.synthesis.texture import Plane

FLAT_SHAPE = (400, 320)
ROLLED_SHAPE = (512, 512)
COARSE = 4  # pixels between the points at which smooth fields are computed


@dataclass(frozen=True)
class Touch:
    """The truth about one impression, before any ink."""

    ridges: Plane
    depth: Plane  # pixels inside the contact area
    orientation: NDArray[np.float64]  # every COARSE pixels, as is the period
    period: NDArray[np.float64]
    points: NDArray[np.complex128]  # minutiae, x - iy from the top left pixel
    angles: NDArray[np.float64]
    endings: NDArray[np.bool_]

    def inked(self, rng: np.random.Generator, wear: float) -> Plane:
        contact = np.clip(self.depth / 12, 0, 1)
        return stain(press(self.ridges, self.depth, rng, wear), contact, rng, wear)


def touch(master: Master, pose: Pose, shape: tuple[int, int]) -> Touch:
    rows, columns = shape
    skin, depth, orientation, period = view(
        pose, master.flow, grid(rows // COARSE, columns // COARSE, COARSE)
    )
    middle = (len(master.ridges) - 1) / 2
    x, y = middle + skin.real / master.step, middle - skin.imag / master.step
    depth = np.minimum(
        depth, (middle - 8 - np.maximum(abs(x - middle), abs(y - middle))) * master.step
    )
    fine_x, fine_y, fine_depth = (
        cv2.resize(a.astype(np.float32), shape[::-1]) for a in (x, y, depth)
    )
    ridges = cv2.remap(master.ridges, fine_x, fine_y, cv2.INTER_CUBIC)
    points, angles, inside = all_minutiae(master, pose, shape)
    seen = inside > 0
    return Touch(
        np.asarray(ridges, np.float32),
        np.asarray(fine_depth, np.float32),
        orientation,
        period,
        points[seen],
        angles[seen],
        master.endings[seen],
    )


def all_minutiae(
    master: Master, pose: Pose, shape: tuple[int, int]
) -> tuple[NDArray[np.complex128], NDArray[np.float64], NDArray[np.float64]]:
    """Place, angle and depth in the contact area, also of those that do not touch."""
    points, angles, depths = place_minutiae(pose, master.points, master.directions)
    return points + complex(shape[1] - 1, 1 - shape[0]) / 2, angles, depths


class Finger:
    """The same seed always gives the same finger, and the same number the same impression."""

    def __init__(self, seed: int, pattern: str | None = None) -> None:
        self.seed = seed
        rng = np.random.default_rng([seed, 0])
        natural = draw_pattern(rng)
        self.pattern = pattern or natural
        self.flow = draw_flow(self.pattern, rng)

    @cached_property
    def master(self) -> Master:
        return grow_master(self.flow, np.random.default_rng([self.seed, 1]))

    def impression(self, number: int, rolled: bool = False, wear: float = 0.3) -> NDArray[np.uint8]:
        """A grey image at 500 ppi. `wear` runs from 0 (perfect) to 1 (barely usable)."""
        rng = np.random.default_rng([self.seed, 2, number])
        truth = touch(self.master, draw_pose(rng, rolled), ROLLED_SHAPE if rolled else FLAT_SHAPE)
        return capture(truth.inked(rng, wear), rng, wear)
