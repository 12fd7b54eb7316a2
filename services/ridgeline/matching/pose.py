"""Whether two prints' similar cylinders agree on one rotation and shift."""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.parameters import CHANCE, CHECKED_ANCHORS, LIKENESS_SUPPORT, NEAR

ROOM = 256  # minutiae that scratch space holds
TOLERANCE = np.float32(parameters.TOLERANCE**2)
TOLERANCE_GROWTH = np.float32(parameters.TOLERANCE_GROWTH**2)
MIN_COSINE = np.float32(parameters.MIN_COSINE)

# The rows of a table of pairs: one column for each minutia of the gallery's print.
PROBE_X, PROBE_Y, X, Y, COSINE, SINE, WEIGHT, WAITING = range(8)


@kernel()
def new_pairs() -> NDArray[np.float32]:
    return np.zeros((WAITING + 1, ROOM), np.float32)


@kernel(fastmath=True, error_model="numpy", inline="always")
def support(pairs: NDArray[np.float32], columns: int, anchor: int) -> np.float32:
    """The weight of the pairs that the anchor's rotation and shift explain: one relaxation step."""
    cosine, sine = pairs[COSINE, anchor], pairs[SINE, anchor]
    probe_x, probe_y = pairs[PROBE_X, anchor], pairs[PROBE_Y, anchor]
    x, y = pairs[X, anchor], pairs[Y, anchor]
    zero, one, gathered = np.float32(0), np.float32(1), np.float32(0)
    for j in range(columns):
        u, v = pairs[PROBE_X, j] - probe_x, pairs[PROBE_Y, j] - probe_y
        miss = (pairs[X, j] - x - cosine * u + sine * v) ** 2
        miss += (pairs[Y, j] - y - sine * u - cosine * v) ** 2
        near = max(one - miss / (TOLERANCE + TOLERANCE_GROWTH * (u * u + v * v)), zero)
        turned = cosine * pairs[COSINE, j] + sine * pairs[SINE, j]
        gathered += pairs[WEIGHT, j] * near * max(turned - MIN_COSINE, zero)
    return gathered / (one - MIN_COSINE)


@kernel(fastmath=True, inline="always")
def next_anchor(pairs: NDArray[np.float32], columns: int) -> int:
    """The most similar pair not yet tried, or -1."""
    best = np.int32(0)
    for j in range(columns):
        best = max(best, np.int32(np.int32(pairs[WAITING, j]) * np.int32(ROOM) + np.int32(j)))
    pairs[WAITING, best % ROOM] = 0
    return int(best % ROOM) if best >= ROOM else -1


@kernel(fastmath=True, error_model="numpy", inline="always")
def best_support(pairs: NDArray[np.float32], columns: int) -> np.float32:
    """The support for the best pose of the most similar pairs, and for their likeness alone."""
    best = likeness = zero = np.float32(0)
    for j in range(columns):
        likeness += max(pairs[WEIGHT, j] - np.float32(CHANCE - NEAR), zero) ** 2
    for _ in range(CHECKED_ANCHORS):
        anchor = next_anchor(pairs, columns)
        if anchor >= 0:
            best = max(best, support(pairs, columns, anchor))
    return best + np.float32(LIKENESS_SUPPORT) * likeness
