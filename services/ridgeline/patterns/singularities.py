"""Cores, deltas and ridge paths in an orientation field.

A flow is exp(2i * orientation) for each cell of a ridge field, and 0 outside the print. Points are
complex, x - iy in pixels from the image's top left.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.template import CELL

Flow = NDArray[np.complex64]

MAX_SMOOTHING = 12  # passes, to remove false singular points
TRACE_STEP, TRACE_STEPS = 10.0, 40  # pixels, and steps each way along a pseudo-ridge
MAX_CREST = np.radians(111)  # R92's limit on the two slopes of a crest, added


class Peak(NamedTuple):
    point: complex
    response: complex  # its length is the certainty, and its argument gives the direction


class Path(NamedTuple):
    end: complex
    turning: float  # radians, in all


def filtered(flow: Flow, kernel: NDArray[np.floating]) -> Flow:
    pairs = flow[..., None].view(np.float32)
    return cv2.filter2D(pairs, -1, kernel, borderType=cv2.BORDER_CONSTANT).view(flow.dtype)[..., 0]


def smoothed(flow: Flow) -> Flow:
    """Averaged with the neighbouring cells, and of unit length again inside the print."""
    mean = filtered(flow, np.outer([1, 2, 1], [1, 2, 1]) / 16)
    return np.asarray((flow != 0) * mean / (np.abs(mean) + 1e-9), np.complex64)


def sample(flow: Flow, points: ArrayLike) -> Flow:
    """The flow between cells, for a 2-D array of points."""
    cells = (np.conj(np.atleast_2d(points)) / CELL - (0.5 + 0.5j)).astype(np.complex64)
    pairs = flow[..., None].view(np.float32)
    return cv2.remap(pairs, cells.real, cells.imag, cv2.INTER_LINEAR).view(flow.dtype)[..., 0]


def centre_of(rows: ArrayLike, columns: ArrayLike) -> NDArray[np.complex128]:
    return CELL * (np.add(columns, 0.5) - 1j * np.add(rows, 0.5))


def poincare(flow: Flow) -> tuple[list[complex], list[complex]]:
    """At most two cores, the higher first, and two deltas, the lower first."""
    for _ in range(MAX_SMOOTHING):
        flow = smoothed(flow)
        ring = np.array([flow[:-1, :-1], flow[1:, :-1], flow[1:, 1:], flow[:-1, 1:]])
        turns = np.angle(np.roll(ring, -1, axis=0) * ring.conj()).sum(axis=0) * ring.all(axis=0)
        cores, deltas = (centre_of(*np.add(np.nonzero(s * turns > np.pi), 0.5)) for s in (1, -1))
        if max(len(cores), len(deltas)) <= 2:
            break
    return cores[:2].tolist(), deltas[::-1][:2].tolist()


def complex_filters(flow: Flow, sigma: float) -> tuple[list[Peak], list[Peak]]:
    """The two strongest cores and deltas at a scale, in cells (Nilsson and Bigun)."""
    reach = int(2.5 * sigma)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    window = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    window /= (np.hypot(x, y) * window).sum()
    across, up = filtered(flow, x * window), filtered(flow, -y * window)
    return _peaks(across - 1j * up, flow), _peaks(across + 1j * up, flow)


def _peaks(response: NDArray[np.complexfloating], flow: Flow) -> list[Peak]:
    strength = np.abs(response) * (flow != 0)
    summits = strength * (strength >= cv2.dilate(strength, np.ones((3, 3), np.uint8)))
    rows, columns = np.unravel_index(np.argsort(-summits, axis=None)[:2], summits.shape)
    return list(map(Peak, centre_of(rows, columns).tolist(), response[rows, columns].tolist()))


def r92(flow: Flow) -> complex | None:
    """A point to register on, arches too: the sharpest crest that has another in the row above."""
    slopes = np.angle(flow) / 2
    a, b, c, d = (slopes[:, k : k - 3 or None] for k in range(4))
    sharpness = a + b - c - d
    crests = (b > 0) & (c < 0) & (a > 0) & (d < 0) & (b - c <= MAX_CREST)
    above = np.pad(crests, ((2, 0), (1, 1)))
    stacked = sum(above[r : r - 2, k : k - 2 or None].astype(int) for r in (0, 1) for k in range(3))
    scores = sharpness * crests * stacked
    if not scores.any():
        return None
    at = np.unravel_index(scores.argmax(), scores.shape)
    return complex(centre_of(at[0], at[1] + 1 + b[at] / (b[at] - c[at])))


def pseudo_ridge(flow: Flow, start: complex) -> list[Path]:
    """Follow the flow both ways from a point, first to the left, until it leaves the print."""
    here = np.full(2, start)
    heading = np.sqrt(sample(flow, here)[0]) * (-1, 1)
    turning = np.zeros(2)
    for _ in range(TRACE_STEPS):
        way = np.sqrt(sample(flow, here + heading * TRACE_STEP / 2)[0])
        way *= np.sign((way * heading.conj()).real) * (np.abs(way) > 0.5) / (np.abs(way) + 1e-9)
        turning += np.angle(way * heading.conj()) * (way != 0)
        here, heading = here + TRACE_STEP * way, way
    return list(map(Path, here.tolist(), turning.tolist()))
