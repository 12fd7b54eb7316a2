"""A print as the network sees it: directed points, drawn on a coarse grid from some viewpoint.

Points are complex, x - iy from the print's centre, so that arguments are the product's angles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.template import CELL, Template, radians

TRUST = 1.5  # the power of clarity: where ridges barely show, the extractor's guess misleads

Planes = NDArray[np.float32]  # (..., rows, columns, channels)


class Sketch(NamedTuple):
    points: NDArray[np.complex128]
    directions: NDArray[np.complex128]  # of unit length
    weights: NDArray[np.float64]
    signed: bool  # a minutia points one way; ridge flow runs both ways

    @property
    def channels(self) -> int:
        return 5 if self.signed else 3


class View(NamedTuple):
    """The affine map z -> turn * z + skew * conj(z) + shift. With a larger skew, it mirrors."""

    turn: complex
    skew: complex = 0j
    shift: complex = 0j

    def mirrored(self) -> "View":
        return View(-self.skew.conjugate(), -self.turn.conjugate(), -self.shift.conjugate())


def flow_sketch(template: Template) -> Sketch | None:
    if (field := template.field) is None:
        return None
    mask = field.mask
    rows, columns = np.nonzero(mask)
    weights = field.clarity[mask].astype(np.float64) ** TRUST
    return _centred(CELL * (columns - 1j * rows), field.orientation[mask], weights, signed=False)


def minutiae_sketch(template: Template) -> Sketch:
    """Reliability is left out, since every vendor means something else by it."""
    minutiae = template.minutiae
    points = minutiae["x"] - 1j * minutiae["y"]
    return _centred(points, radians(minutiae), np.ones(len(points)), signed=True)


def _centred(points: NDArray, angles: NDArray, weights: NDArray, signed: bool) -> Sketch:
    centre = points @ weights / max(weights.sum(), 1e-9)
    return Sketch(points - centre, np.exp(1j * angles, dtype=np.complex128), weights, signed)


def draw(sketch: Sketch, view: View, planes: Planes) -> None:
    """Add the weight, the doubled angle and, for minutiae, the angle to zeroed square planes."""
    turn, skew, shift = map(complex, view)
    _splat(sketch.points, sketch.directions, sketch.weights, turn, skew, shift, planes)


@kernel(fastmath=True)
def _splat(
    points: NDArray[np.complex128],
    directions: NDArray[np.complex128],
    weights: NDArray[np.float64],
    turn: complex,
    skew: complex,
    shift: complex,
    planes: Planes,
) -> None:
    side, middle = len(planes), (len(planes) - 1) / 2
    for k in range(len(points)):
        z = (turn * points[k] + skew * points[k].conjugate() + shift) * (1 / CELL)
        way = turn * directions[k] + skew * directions[k].conjugate()
        way *= 1 / np.sqrt(way.real**2 + way.imag**2)
        values = (1.0, (way * way).real, (way * way).imag, way.real, way.imag)
        x, y = middle + z.real, middle - z.imag
        left, top = int(np.floor(x)), int(np.floor(y))
        for row in range(max(top, 0), min(top + 2, side)):
            for column in range(max(left, 0), min(left + 2, side)):
                share = weights[k] * (1 - abs(y - row)) * (1 - abs(x - column))
                for channel in range(planes.shape[2]):
                    planes[row, column, channel] += share * values[channel]
