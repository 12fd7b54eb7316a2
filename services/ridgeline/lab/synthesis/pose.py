"""How a finger lies on the sensor: shift, rotation, stretch of the skin, and contact area."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.lab.synthesis.flow import Flow, flow_at, scatter

NO_SLIP = 70.0  # pixels around the centre of pressure where the skin sticks
SLIP = 170.0  # pixels beyond that over which it gives way
SWELLS = 3


class Pose(NamedTuple):
    """Maps image points, x - iy from the image's centre, to points on the finger."""

    shift: complex
    turn: complex  # rotation and scale
    centre: complex  # of the contact area, in the image
    radii: complex  # of the contact area: across and along
    squareness: float  # 2 is an ellipse
    outline: NDArray[np.complex128]  # harmonics that make the outline uneven
    twist: complex  # the slipping skin's rotation and stretch, less one
    drag: complex  # and its shift
    waves: NDArray[np.complex128]  # smooth irregular stretch: wave vectors,
    swells: NDArray[np.complex128]  # displacements
    phases: NDArray[np.float64]


def draw_pose(rng: np.random.Generator, rolled: bool, strain: float = 1.0) -> Pose:
    def offset(spread: float) -> complex:
        return complex(*rng.normal(0, spread, 2))

    radii = (225, 225) if rolled else (122, 165)
    return Pose(
        offset(18 if rolled else 24) - 15j,
        cmath.rect(1 + rng.normal(0, 0.012), rng.normal(0, 0.1 if rolled else 0.14)),
        offset(8),
        complex(*(radii * rng.uniform(0.85, 1.12, 2))),
        rng.uniform(2.6, 4.0) if rolled else rng.uniform(2.0, 2.7),
        scatter(rng, 0.016, 4),
        strain * complex(rng.normal(0, 0.012), rng.normal(0, 0.035)),
        strain * offset(4.5),
        scatter(rng, 0.009, SWELLS),
        scatter(rng, strain * (2.2 if rolled else 1.4), SWELLS),
        rng.uniform(0, 2 * np.pi, SWELLS),
    )


@kernel(fastmath=True)
def _stretch(pose: Pose, point: complex) -> complex:
    """Cappelli's plastic distortion, plus gentle swells."""
    arm = point - pose.centre
    slipped = min(max((abs(arm) - NO_SLIP) / SLIP, 0.0), 1.0)
    moved = (pose.twist * arm + pose.drag) * slipped**2 * (3 - 2 * slipped)
    for k in range(SWELLS):
        moved += pose.swells[k] * math.sin((pose.waves[k] * point).real + pose.phases[k])
    return moved


@kernel(fastmath=True)
def on_finger(pose: Pose, point: complex) -> complex:
    return (point + _stretch(pose, point)) * pose.turn + pose.shift


@kernel(fastmath=True)
def in_image(pose: Pose, skin: complex) -> complex:
    """The inverse of `on_finger`."""
    point = rigid = (skin - pose.shift) / pose.turn
    for _ in range(6):
        point = rigid - _stretch(pose, point)
    return point


@kernel(fastmath=True)
def depth_at(pose: Pose, point: complex) -> float:
    """About how many pixels inside the contact area a point is."""
    arm = (point - pose.centre) * pose.turn
    power = pose.squareness
    radius = abs(arm.real / pose.radii.real) ** power + abs(arm.imag / pose.radii.imag) ** power
    edge, way = 1.0, arm / (abs(arm) + 1e-6)
    harmonic = way
    for amplitude in pose.outline:
        harmonic *= way
        edge += (amplitude * harmonic).real
    return (edge - radius ** (1 / power)) * pose.radii.real


@kernel(fastmath=True)
def seen_as(pose: Pose, point: complex, orientation: float, period: float) -> tuple[float, float]:
    """How ridges of this orientation and period on the finger appear at an image point."""
    here, normal = on_finger(pose, point), cmath.rect(1.0, -orientation - math.pi / 2)
    slope = complex(
        ((on_finger(pose, point + 1) - here) * normal).real,
        ((on_finger(pose, point + 1j) - here) * normal).real,
    )
    return cmath.phase(slope) - math.pi / 2, period / abs(slope)


@kernel(fastmath=True)
def view(
    pose: Pose, flow: Flow, points: NDArray[np.complex128]
) -> tuple[NDArray[np.complex128], NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """For image points: the place on the finger, depth in the contact area, orientation, period."""
    skin = np.empty_like(points)
    depth, orientation, period = (
        np.empty(points.shape),
        np.empty(points.shape),
        np.empty(points.shape),
    )
    for at in np.ndindex(points.shape):
        point = points[at]
        skin[at], depth[at] = on_finger(pose, point), depth_at(pose, point)
        angle, spacing = flow_at(flow, skin[at])
        orientation[at], period[at] = seen_as(pose, point, angle, spacing)
    return skin, depth, orientation, period


@kernel()
def place_minutiae(
    pose: Pose, points: NDArray[np.complex128], directions: NDArray[np.complex128]
) -> tuple[NDArray[np.complex128], NDArray[np.float64], NDArray[np.float64]]:
    """For minutiae of the finger: the place in the image, angle, and depth in the contact area."""
    placed = np.array([in_image(pose, point) for point in points])
    ahead = np.array([in_image(pose, point) for point in points + directions])
    return placed, np.angle(ahead - placed), np.array([depth_at(pose, p) for p in placed])
