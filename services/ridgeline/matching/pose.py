"""Whether two prints' similar cylinders agree on one rotation and shift."""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.lanes import LANES, at_least, load, peak, popcounts, splat
from ridgeline.matching.parameters import CHANCE, CHECKED_ANCHORS, LIKENESS_SUPPORT, NEAR
from ridgeline.matching.prints import UNIT, WORDS, Prints

ROOM = 256  # minutiae that scratch space holds
BLOCK = (WORDS + 1) * LANES  # a probe's block: the codes' words, then their numbers
TOLERANCE = np.float32(parameters.TOLERANCE**2)
TOLERANCE_GROWTH = np.float32(parameters.TOLERANCE_GROWTH**2)
MIN_COSINE = np.float32(parameters.MIN_COSINE)

# The rows of a table of pairs: one column for each minutia of the gallery's print.
PROBE_X, PROBE_Y, X, Y, COSINE, SINE, WEIGHT, PARTNER, WAITING = range(9)


@kernel()
def probe_blocks(probe: Prints, which: int) -> NDArray[np.uint32]:
    """One print's minutiae, 16 to a block; the last repeats to fill its block."""
    first, count = probe.headers[which]["first"], probe.headers[which]["count"]
    blocks = np.empty(((count + LANES - 1) // LANES, WORDS + 1, LANES), np.uint32)
    for slot in range(len(blocks) * LANES):
        block, lane, k = slot // LANES, slot % LANES, min(slot, count - 1)
        for word in range(WORDS):
            blocks[block, word, lane] = probe.codes[first + k, word]
        blocks[block, WORDS, lane] = ROOM * CHANCE + k
    return blocks


@kernel(inline="always")
def distances(blocks: NDArray[np.uint32], at: int, codes: NDArray[np.uint32], k: int) -> object:
    """From code k to each of the 16 in the block that starts `at`."""
    return popcounts(
        load(blocks, at) ^ splat(codes[k, 0]),
        load(blocks, at + LANES) ^ splat(codes[k, 1]),
        load(blocks, at + 2 * LANES) ^ splat(codes[k, 2]),
        load(blocks, at + 3 * LANES) ^ splat(codes[k, 3]),
    )


@kernel()
def new_pairs() -> NDArray[np.float32]:
    return np.zeros((WAITING + 1, ROOM), np.float32)


@kernel(fastmath=True, inline="always")
def pair_up(
    blocks: NDArray[np.uint32],
    probe: Prints,
    probe_first: int,
    gallery: Prints,
    which: int,
    turn: int,
    pairs: NDArray[np.float32],
) -> int:
    """Give each minutia of a gallery print the probe's most similar one.

    Pairs that need more than `turn` steps of rotation get no weight. Returns the columns used.
    """
    first, count = gallery.headers[which]["first"], gallery.headers[which]["count"]
    for j in range(count):
        best = splat(0)
        for at in range(0, len(blocks) * BLOCK, BLOCK):
            apart = distances(blocks, at, gallery.codes, np.uintp(first + j))
            best = at_least(load(blocks, at + BLOCK - LANES) - apart * splat(ROOM), best, best)
        pairs[PARTNER, j] = peak(best)
    for j in range(count):
        found = np.uintp(pairs[PARTNER, j])
        i, k = np.uintp(probe_first) + found % np.uintp(ROOM), np.uintp(first + j)
        rotation = np.uint8(gallery.angles[k] - probe.angles[i])
        pairs[PROBE_X, j], pairs[PROBE_Y, j] = probe.points[i]["x"], -probe.points[i]["y"]
        pairs[X, j], pairs[Y, j] = gallery.points[k]["x"], -gallery.points[k]["y"]
        pairs[COSINE, j], pairs[SINE, j] = UNIT[rotation].real, UNIT[rotation].imag
        pairs[PARTNER, j] = found % np.uintp(ROOM)
        allowed = abs(np.int64(np.int8(rotation))) <= turn
        pairs[WEIGHT, j] = pairs[WAITING, j] = found // np.uintp(ROOM) * allowed
    columns = (count + LANES - 1) // LANES * LANES
    for j in range(count, columns):
        pairs[WEIGHT, j] = pairs[WAITING, j] = 0
    return columns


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
