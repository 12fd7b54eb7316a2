"""Minutiae from the network's blocks, each of which votes for the one nearest to it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.kernels import kernel
from ridgeline.template import CELL, MAX_MINUTIAE, Kind, minutiae_of

MIN_VOTE = 0.08
MIN_RELIABILITY = 0.25
SAME_PLACE = 6.5  # pixels within which votes of one direction are for one minutia
SAME_PLACE_OPPOSED = 3.0  # the two ends of a short ridge lie close, but point opposite ways
FULL_SUPPORT = 6.0  # votes; about 7 blocks lie within reach of a minutia


def read_minutiae(
    said: NDArray[np.float32], mask: NDArray[np.bool_], zoom: float, width: int, height: int
) -> tuple[NDArray[np.void], NDArray[np.float64]]:
    """The minutiae in the mask's cells, most reliable first, at 1 / `zoom` of the size read.

    Also their x, y and angle as read, for `Network.describe`.
    """
    rows, columns = np.nonzero(said[maps.PRESENCE] > math.log(MIN_VOTE / (1 - MIN_VOTE)))
    votes = said[:, rows, columns].astype(np.float64)
    (right, up), (cosine, sine) = maps.REACH * votes[maps.OFFSET], votes[maps.DIRECTION]
    places = maps.STRIDE * (columns + 1j * rows) + maps.MIDDLE * (1 + 1j) + right - 1j * up
    chances = 1 / (1 + np.exp(-votes[maps.PRESENCE]))
    place, direction, ending, reliability = _tally(
        places, cosine + 1j * sine, np.ascontiguousarray(votes[maps.ENDING]), chances
    )
    poses = np.column_stack([place.real, place.imag, np.angle(direction)])
    x, y = ((poses[:, :2] + 0.5) / zoom - 0.5).clip(0, [width - 1, height - 1]).T
    inside = in_cells(mask, x, y)
    kind = np.where(ending > 0, Kind.ENDING, Kind.BIFURCATION)
    order = np.argsort(-reliability, kind="stable")
    kept = order[(inside & (reliability >= MIN_RELIABILITY))[order]][:MAX_MINUTIAE]
    return minutiae_of(x, y, poses[:, 2], kind, reliability)[kept], poses[kept]


def in_cells(mask: NDArray[np.bool_], x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each of these places, in pixels, lies in one of the mask's cells."""
    rows = np.minimum(y // CELL, len(mask) - 1).astype(int)
    columns = np.minimum(x // CELL, mask.shape[1] - 1).astype(int)
    return np.asarray(mask[rows, columns])


@kernel()
def _tally(
    places: NDArray[np.complex128],
    directions: NDArray[np.complex128],
    endings: NDArray[np.float64],
    chances: NDArray[np.float64],
) -> tuple[
    NDArray[np.complex128], NDArray[np.complex128], NDArray[np.float64], NDArray[np.float64]
]:
    """Gather the votes, which come row by row, around the surest of them."""
    place, direction = np.zeros_like(places), np.zeros_like(directions)
    ending, reliability = np.zeros_like(chances), np.zeros_like(chances)
    counted = np.zeros(len(places), np.bool_)
    ceiling = places.imag.copy()  # rising, so that the votes near one can be found by bisection
    for vote in range(1, len(places)):
        ceiling[vote] = max(ceiling[vote], ceiling[vote - 1])
    found = 0
    for best in np.argsort(-chances):
        if counted[best]:
            continue
        support = 0.0
        for vote in range(np.searchsorted(ceiling, places[best].imag - SAME_PLACE), len(places)):
            gap = places[vote] - places[best]
            if gap.imag > SAME_PLACE + 2 * maps.REACH:
                break
            agrees = (directions[vote] * directions[best].conjugate()).real >= 0
            limit = SAME_PLACE if agrees else SAME_PLACE_OPPOSED
            if not counted[vote] and gap.real**2 + gap.imag**2 < limit**2:
                counted[vote] = True
                support += chances[vote]
                place[found] += chances[vote] * gap
                direction[found] += chances[vote] * directions[vote]
                ending[found] += chances[vote] * endings[vote]
        place[found] = places[best] + place[found] / support
        reliability[found] = math.sqrt(chances[best] * min(support / FULL_SUPPORT, 1.0))
        found += 1
    return place[:found], direction[:found], ending[:found], reliability[:found]
