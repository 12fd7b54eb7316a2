"""The first stage of a search: XOR and popcount of each gallery code against 16 of the probe's."""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.lanes import (
    LANES,
    at_least,
    load,
    pair_products,
    popcounts,
    prefetch,
    splat,
    total,
)
from ridgeline.matching.prints import WORDS, Prints
from ridgeline.template import ANGLE_STEPS

SECTORS = 32  # of a gallery minutia's direction; each has its own 16 probe codes
SECTOR = ANGLE_STEPS // SECTORS
ROW = (WORDS + 1) * LANES  # a table's row: the codes' words, then the distance that still counts
NEAR = 44  # bits
SLACK = 8  # steps of angle: half a sector, and the error in a minutia's direction
TURN_COST = 0.6  # places in the probe's ranking that a minutia loses per step of rotation
FEW = 8  # cylinders added to a print's count, lest a tiny print score high by luck
FLAT_COUNT = 64  # minutiae
AHEAD = 6  # prints between fetching codes and using them


@kernel()
def lane_table(
    codes: NDArray[np.uint32], angles: NDArray[np.uint8], turn: int
) -> NDArray[np.uint32]:
    """For each sector, the probe's best codes within `turn` steps of it, transposed into lanes."""
    table, costs = np.zeros((SECTORS, WORDS + 1, LANES), np.uint32), np.empty(len(codes))
    for sector in range(SECTORS if len(codes) else 0):
        for k in range(len(codes)):
            gap = abs(np.int64(np.int8(angles[k] - sector * SECTOR - SECTOR // 2)))
            costs[k] = k + TURN_COST * gap if gap <= turn + SLACK else np.inf
        for lane in range(LANES):
            best = costs.argmin()
            if costs[best] == np.inf:
                break
            for word in range(WORDS):
                table[sector, word, lane] = codes[best, word]
            table[sector, WORDS, lane], costs[best] = NEAR, np.inf
    return table


@kernel(inline="always")
def distances(table: NDArray[np.uint32], at: int, codes: NDArray[np.uint32], k: int) -> object:
    """From code k to each of the 16 that lie transposed in `table` from `at`."""
    return popcounts(
        load(table, at) ^ splat(codes[k, 0]),
        load(table, at + LANES) ^ splat(codes[k, 1]),
        load(table, at + 2 * LANES) ^ splat(codes[k, 2]),
        load(table, at + 3 * LANES) ^ splat(codes[k, 3]),
    )


@kernel(inline="always")
def screened(count: int, cylinders: int) -> int:
    """A large print gets more than `cylinders`, since a flat probe covers only part of it."""
    return min(count, max(cylinders, count * cylinders // FLAT_COUNT))


@kernel(fastmath=True, error_model="numpy")
def screen(
    tables: NDArray[np.uint32],
    turns: NDArray[np.uint8],
    gallery: Prints,
    probes: NDArray[np.uint8],
    prints: NDArray[np.int64],
    done: int,
    cylinders: int,
    sums: NDArray[np.int32],
) -> NDArray[np.float32]:
    """A rough similarity for each probes[k], prints[k], from the print's leading cylinders.

    It is the best over `turns`: the rotations around which the tables are tried. sums[k] has a
    column for each, which comes with what the first `done` cylinders gave, and is added to.
    """
    headers, angles, codes = gallery.headers, gallery.angles, gallery.codes
    scores = np.empty(len(prints), np.float32)
    for k in range(len(prints)):
        prefetch(headers, prints[min(k + 3 * AHEAD, len(prints) - 1)])
        start, end = _span(headers[prints[min(k + AHEAD, len(prints) - 1)]], done, cylinders)
        prefetch(angles, start)
        prefetch(angles, end)
        for line in range(start * WORDS, end * WORDS + LANES, LANES):
            prefetch(codes, line)

        header = headers[prints[k]]
        start, end = _span(header, done, cylinders)
        table, best = np.intp(probes[k]) * SECTORS * ROW, 0
        for t in range(len(turns)):
            squares = splat(0)
            for minutia in range(np.uintp(start), np.uintp(end)):
                at = table + np.uint8(angles[minutia] + turns[t]) // SECTOR * ROW
                margin = load(tables, at + WORDS * LANES) - distances(tables, at, codes, minutia)
                margin = at_least(margin, splat(0), splat(0))
                squares = squares + pair_products(margin, margin)
            sums[k, t] += total(squares)
            best = max(best, sums[k, t])
        scores[k] = np.float32(best) / np.sqrt(np.float32(end - header["first"] + FEW))
    return scores


@kernel(inline="always")
def _span(header: np.void, done: int, cylinders: int) -> tuple[int, int]:
    first, count = header["first"], header["count"]
    return first + screened(count, done), first + screened(count, cylinders)
