"""A synthetic finger's ridge flow: a zero-pole model under the arch of the fingertip.

Points are complex, x - iy in pixels from the finger's centre, so that their arguments are angles
in the product's convention. The constants for loops and whorls are a least-squares fit of the mean
orientation and divergence around the core to those of NIST SD4.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.template import CLASSES

NATURAL_SHARES = (0.037, 0.029, 0.338, 0.317, 0.279)  # of CLASSES, as in Peralta et al.
DOMES = {"A": 1.05, "T": 1.1, "L": 0.98, "R": 0.98, "W": 0.7}  # cores add their own arch
RIPPLES = 5  # plane waves that make each of orientation and period irregular


class Flow(NamedTuple):
    cores: NDArray[np.complex128]
    deltas: NDArray[np.complex128]
    twists: NDArray[np.float64]  # radians by which the flow turns around each core
    softness: float  # above 1, the core and delta leave only an arch's hump
    base: float  # height of the joint's crease, where ridges lie flat
    reach: float  # the radius of the ridges that arch over the core; it grows with height
    lean: float  # pixels by which the arches' crest moves right, for each pixel of height
    dome: float  # how strongly the ridges follow the fingertip
    period: float  # pixels
    waves: NDArray[np.complex128]  # (2, RIPPLES) wave vectors, for orientation and for period
    ripples: NDArray[np.complex128]  # their amplitudes and phases


def scatter(rng: np.random.Generator, spread: float, *shape: int) -> NDArray[np.complex128]:
    """Normally distributed points."""
    return rng.normal(0, spread, (*shape, 2)).view(np.complex128)[..., 0]


def draw_pattern(rng: np.random.Generator) -> str:
    return CLASSES[int(np.searchsorted(np.cumsum(NATURAL_SHARES)[:-1], rng.random()))]


def draw_flow(pattern: str, rng: np.random.Generator) -> Flow:
    core = complex(rng.normal(0, 12), rng.normal(20, 18))
    side = {"L": 1, "R": -1}.get(pattern, 0)  # a left loop's delta is on the right
    cores, twists, softness = [core], [rng.normal(0.24 * side, 0.1)], 0.0
    reach, drop = 44.0, 105.0  # from the lowest singular point to the crease
    if pattern == "A":
        deltas = [core - 1j * cmath.rect(rng.uniform(50, 130), rng.normal(0, 0.15))]
        softness, reach = rng.uniform(1.1, 2.2), 70.0
    elif pattern == "T":
        deltas = [core - 1j * cmath.rect(rng.uniform(25, 110), rng.normal(0, 0.08))]
    elif side:
        deltas = [core - 1j * cmath.rect(rng.uniform(70, 220), side * rng.uniform(0.2, 1.0))]
    else:
        axis = 1j * cmath.rect(rng.triangular(10, 70, 190), rng.normal(0, 0.55))
        cores, twists = [core + axis / 3, core - 2 * axis / 3], [rng.normal(0, 0.06)] * 2
        deltas = [
            sum(cores) / 2 - 1j * cmath.rect(rng.uniform(135, 235), s * rng.uniform(0.7, 1.1))
            for s in (-1, 1)
        ]
        reach, drop = 34.0, 55.0
    return Flow(
        np.array(cores),
        np.array(deltas),
        np.array(twists),
        softness,
        min(point.imag for point in deltas + cores) - drop * rng.uniform(0.7, 1.3),
        reach * rng.uniform(0.6, 1.4),
        0.25 * side,
        DOMES[pattern] * rng.uniform(0.8, 1.2),
        9.2 * math.exp(min(rng.normal(0, 0.1), 0.18)),
        scatter(rng, 0.013, 2, RIPPLES),
        scatter(rng, 0.03, 2, RIPPLES),
    )


@kernel(fastmath=True)
def _ripple(flow: Flow, which: int, point: complex) -> float:
    total = 0.0
    for wave, ripple in zip(flow.waves[which], flow.ripples[which]):  # noqa: B905
        # Two parabolas stand in for a sine, at a tenth of the cost.
        turns = (wave.real * point.real + wave.imag * point.imag) / math.tau + 50 * ripple.imag
        turns -= np.rint(turns)
        total += ripple.real * 11 * turns * (1 - 2 * abs(turns))
    return total


@kernel(fastmath=True)
def flow_at(flow: Flow, point: complex) -> tuple[float, float]:
    """The ridges' orientation and period."""
    z = complex(point.real, max(point.imag, flow.base))
    crease = 1j * flow.base
    doubled, turn = 1 + 0j, _ripple(flow, 0, point)
    for k in range(len(flow.cores)):
        core, delta = flow.cores[k], flow.deltas[k]
        # Their mirror images under the crease keep the ridges flat along it.
        mirrored = (z - core.conjugate() - 2 * crease) * (z.conjugate() - delta + 2 * crease)
        doubled *= (z - core) * (z - delta).conjugate() * mirrored
        turn += flow.twists[k] / (1 + ((z - core) * (z - core).conjugate()).real / 140**2)
    doubled = doubled / (abs(doubled) + 1e-9) + flow.softness
    height = point.imag - flow.cores[0].imag
    across = z.real - flow.cores[0].real - flow.lean * height
    risen = (z.imag - flow.base) / (flow.cores[0].imag - flow.base)
    tip = -2 * math.atan(across / (flow.reach + 0.4 * max(height, 0)))
    tip *= risen**2 / (risen**2 + 0.85)
    widening = 0.2 / (1 + math.exp((height + 170) / 35)) - 0.07 * height / math.sqrt(
        250**2 + height**2
    )
    return (
        (cmath.phase(doubled) + flow.dome * tip) / 2 + turn,
        flow.period * math.exp(widening + _ripple(flow, 1, point)),
    )


@kernel()
def flow_over(
    flow: Flow, points: NDArray[np.complex128]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """`flow_at` for an array of points."""
    orientation, period = np.empty(points.shape), np.empty(points.shape)
    for at in np.ndindex(points.shape):
        orientation[at], period[at] = flow_at(flow, points[at])
    return orientation, period


def grid(rows: int, columns: int, step: float) -> NDArray[np.complex128]:
    """Points `step` apart, centred on 0, laid out as an image."""
    y, x = np.ogrid[:rows, :columns]
    return step * np.asarray(x - (columns - 1) / 2 - 1j * (y - (rows - 1) / 2), np.complex128)
