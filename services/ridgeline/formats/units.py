"""Checks a list of minutiae against its stated units, which writers often get wrong.

Minutiae are about as far apart on every adult's finger, and neighbours lie along parallel ridges.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats.contents import Contents, Resolution, View, plausible
from ridgeline.template import PPI
from ridgeline_client.errors import BadInput

ISO_STEPS, ANSI_STEPS = 256, 180  # to a full turn

_NEIGHBOURS = 3
_ENOUGH = 10  # minutiae, to judge by
# By how much ANSI's unit makes neighbours more parallel than ISO's. No true ISO record in FVC or
# MINEX gains over -0.07 at any rotation, and nearly every ANSI one gains.
_SURE_GAIN, _DOUBTFUL_GAIN = 0.02, -0.2
_TYPICAL_SPREAD = 64.0  # pixels at 500 ppi: flat prints have about 57, and rolled ones 75
# As multiples of that spread:
_POSSIBLE, _USUAL = (0.25, 2.2), (0.4, 1.5)
_ASSUMED = ((PPI, PPI), (2 * PPI, 2 * PPI))


def neighbours(points: NDArray[np.float64]) -> NDArray[np.intp]:
    """For each point, the nearest few others."""
    x, y = points[:, 0], points[:, 1]
    return np.hypot(x - x[:, None], y - y[:, None]).argsort(axis=1)[:, 1 : 1 + _NEIGHBOURS]


def angle_steps(views: Sequence[NDArray[np.float64]], stated: int, contents: Contents) -> int:
    """The steps to a full turn in a record's views, whose rows start x, y, angle."""
    highest = max((rows[:, 2].max(initial=0) for rows in views), default=0)
    if stated == ANSI_STEPS:
        if highest <= ANSI_STEPS:
            return ANSI_STEPS
        contents.note("read the angles in ISO's unit, since they are too large for ANSI's")
        return ISO_STEPS
    views = [rows for rows in views if len(rows) >= _ENOUGH]
    if highest > ANSI_STEPS or not views:
        return ISO_STEPS
    gain = np.mean([_parallel(rows, ANSI_STEPS) - _parallel(rows, ISO_STEPS) for rows in views])
    if gain > _SURE_GAIN:
        contents.note("read the angles in ANSI's unit of 2 degrees, which they fit and ISO's not")
        return ANSI_STEPS
    if gain > _DOUBTFUL_GAIN:
        contents.note("the angles may not be in ISO's unit; if so, the record will match nothing")
    return ISO_STEPS


def resolution_of(view: View, contents: Contents) -> Resolution:
    """The file's resolution as long as the minutiae allow it, or else 500 or 1000 ppi."""
    claims = [claim for claim in (plausible(view.ppi), plausible(view.other_ppi)) if claim]
    ppi = _likeliest(view, claims)
    if ppi is None:
        ppi = _likeliest(view, _ASSUMED)
        if ppi is None:
            raise BadInput("the minutiae fit no usual resolution; state the true one (ppi)")
        why = "the minutiae contradict its resolution" if claims else "it gives no resolution"
        contents.note(f"assumed {ppi[0]:.0f} ppi for the record, since {why}")
    elif ppi != view.ppi:
        contents.note(f"read at {ppi[0]:.0f} ppi, though the record's field is meant per cm")
    elif not _USUAL[0] <= (spread := _spread(view, ppi)) <= _USUAL[1]:
        contents.note(
            f"the minutiae are unusually {'far apart' if spread > 1 else 'close'} for "
            f"{ppi[0]:.0f} ppi; if that is not their resolution, state the true one (ppi)"
        )
    return ppi


def _likeliest(view: View, choices: Sequence[Resolution]) -> Resolution | None:
    spreads = {ppi: _spread(view, ppi) for ppi in choices}
    possible = [ppi for ppi in choices if _POSSIBLE[0] <= spreads[ppi] <= _POSSIBLE[1]]
    return min(possible, key=lambda ppi: abs(math.log(spreads[ppi])), default=None)


def _spread(view: View, ppi: Resolution) -> float:
    """The minutiae's spacing and, less so, their extent, over what is typical of a finger."""
    if len(view.minutiae) < _ENOUGH:
        return 1.0
    points = view.minutiae[:, :2] * PPI / ppi
    spacing = np.median(np.linalg.norm(points[neighbours(points)] - points[:, None], axis=2))
    extent = np.sqrt(np.ptp(points, axis=0).prod())
    return float(np.cbrt(spacing**2 * extent)) / _TYPICAL_SPREAD


def _parallel(rows: NDArray[np.float64], steps: int) -> float:
    """1 if neighbours always point the same way or opposite ways, and 0 if they are unrelated."""
    angles = rows[:, 2] * (2 * np.pi / steps)
    return float(np.cos(2 * (angles[neighbours(rows)] - angles[:, None])).mean())
