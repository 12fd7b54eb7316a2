"""Where two prints may meet: the pairs of minutiae that look alike, and the poses they agree on."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters, pose
from ridgeline.matching.lanes import LANES, popcount
from ridgeline.matching.pose import ROOM
from ridgeline.matching.prints import UNIT, WORDS, Prints

_F = np.float32
# The rows of a print's minutiae, a column for each. Y points up, and ANGLE is in ANGLE_STEPS.
X, Y, ANGLE, RELIABILITY, CROWDING, KIND, FAINT, CLUTTER = range(8)
DESCRIPTOR = WORDS  # the first of the two rows of words that follow the code's


class Minutiae(NamedTuple):
    """One print's, in columns that vector registers can take 16 at a time."""

    rows: NDArray[np.float32]
    words: NDArray[np.uint32]


@kernel()
def new_minutiae() -> Minutiae:
    return Minutiae(
        np.zeros((CLUTTER + 1, ROOM), np.float32), np.zeros((WORDS + 2, ROOM), np.uint32)
    )


@kernel(inline="always")
def padded(count: int) -> int:
    return -(-count // LANES) * LANES


@kernel(fastmath=True)
def unpack(prints: Prints, which: int, into: Minutiae) -> None:
    header, (rows, words) = prints.headers[which], into
    for k in range(header["count"]):
        at = np.uintp(header["first"] + k)
        point = prints.points[at]
        rows[X, k], rows[Y, k], rows[ANGLE, k] = point["x"], -point["y"], prints.angles[at]
        rows[RELIABILITY, k], rows[KIND, k] = point["reliability"] / 100, point["kind"]
        rows[FAINT, k] = point["faint"]
        rows[CROWDING, k] = crowding = point["crowding"] / 10
        rows[CLUTTER, k] = parameters.CLUTTER * max(crowding - parameters.MOST_CROWDED, 0)
        for word in range(WORDS):
            words[word, k] = prints.codes[at, word]
        words[DESCRIPTOR, k] = prints.descriptors[at]
        words[DESCRIPTOR + 1, k] = prints.descriptors[at] >> np.uint64(32)


@kernel(inline="always")
def distances(
    words: NDArray[np.uint32], i: int, others: NDArray[np.uint32], j: int
) -> tuple[np.int32, np.int32]:
    """The bits by which two minutiae's codes differ, and their descriptors."""
    code = descriptor = np.int32(0)
    for word in range(WORDS):
        code = np.int32(code + popcount(words[word, i] ^ others[word, j]))
    for word in range(DESCRIPTOR, DESCRIPTOR + 2):
        descriptor = np.int32(descriptor + popcount(words[word, i] ^ others[word, j]))
    return code, descriptor


@kernel(fastmath=True)
def fill_likeness(
    own: Minutiae,
    count: int,
    other: Minutiae,
    others: int,
    described: bool,
    room: NDArray[np.float32],
) -> NDArray[np.float32]:
    """The odds that each two minutiae are one, from their looks alone. It is a view of `room`."""
    wide = padded(others)
    likeness = room[: count * wide].reshape(count, wide)
    per_bit = _F(parameters.DESCRIPTOR_LIKENESS * described)
    usual = _F(parameters.LIKENESS * parameters.USUAL_DISTANCE - parameters.PAIR_COST)
    usual += per_bit * _F(parameters.USUAL_DESCRIPTOR_DISTANCE)
    for i in range(count):
        row, reliability, clutter = likeness[i], own.rows[RELIABILITY, i], own.rows[CLUTTER, i]
        for j in range(wide):
            code, descriptor = distances(own.words, i, other.words, j)
            odds = usual - _F(parameters.LIKENESS) * _F(code) - per_bit * _F(descriptor)
            odds += reliability * other.rows[RELIABILITY, j]
            row[j] = odds - max(clutter, other.rows[CLUTTER, j])
    return likeness


@kernel(fastmath=True)
def propose(
    own: NDArray[np.float32],
    other: NDArray[np.float32],
    others: int,
    likeness: NDArray[np.float32],
    zoom: float,
    pairs: NDArray[np.float32],
    proposed: NDArray[np.int32],
) -> int:
    """Fill `pose`'s table with each minutia's most similar one, from both sides.

    `zoom` takes the first print's size to the other's. `proposed` gets each column's two minutiae.
    Returns the columns used.
    """
    count, wide = likeness.shape
    best, column = proposed[2], 0
    best[:wide] = 0
    for i in range(count):
        row = likeness[i]
        for j in range(wide):
            best[j] = max(best[j], _keyed(row[j], i))
    for j in range(others):
        proposed[0, column], proposed[1, column] = best[j] % ROOM, j
        column += best[j] >= ROOM
    for i in range(count):
        row, found = likeness[i], np.int32(0)
        for j in range(others):
            found = max(found, _keyed(row[j], j))
        if found >= ROOM and best[found % ROOM] % ROOM != i and column < ROOM:
            proposed[0, column], proposed[1, column] = i, found % ROOM
            column += 1

    for k in range(column):
        i, j = proposed[0, k], proposed[1, k]
        unit = UNIT[np.uint8(np.int32(other[ANGLE, j] - own[ANGLE, i]))]
        pairs[pose.PROBE_X, k], pairs[pose.PROBE_Y, k] = own[X, i] * zoom, own[Y, i] * zoom
        pairs[pose.X, k], pairs[pose.Y, k] = other[X, j], other[Y, j]
        pairs[pose.COSINE, k], pairs[pose.SINE, k] = unit.real, unit.imag
        pairs[pose.WEIGHT, k] = pairs[pose.WAITING, k] = _keyed(likeness[i, j], 0) // ROOM
    for k in range(column, padded(column)):
        pairs[pose.WEIGHT, k] = pairs[pose.WAITING, k] = 0
    return padded(column)


@kernel(fastmath=True, inline="always")
def _keyed(likeness: float, index: int) -> np.int32:
    """A weight above the index's bits, so that one maximum finds both."""
    weight = np.int32((likeness - _F(parameters.LEAST_LIKENESS)) * _F(16))
    return np.int32(np.int32(weight * np.int32(ROOM)) + np.int32(index))


@kernel(fastmath=True, error_model="numpy")
def rotation_at(pairs: NDArray[np.float32], columns: int, anchor: int) -> complex:
    """The anchor's rotation, corrected and given a length by the pairs that agree with it."""
    cosine, sine = pairs[pose.COSINE, anchor], pairs[pose.SINE, anchor]
    own_x, own_y = pairs[pose.PROBE_X, anchor], pairs[pose.PROBE_Y, anchor]
    other_x, other_y = pairs[pose.X, anchor], pairs[pose.Y, anchor]
    along, across, total = _F(parameters.ANCHOR_TRUST), _F(0), _F(parameters.ANCHOR_TRUST)
    for j in range(columns):
        right, up = pairs[pose.PROBE_X, j] - own_x, pairs[pose.PROBE_Y, j] - own_y
        u, v = cosine * right - sine * up, sine * right + cosine * up
        x, y = pairs[pose.X, j] - other_x, pairs[pose.Y, j] - other_y
        room = pose.TOLERANCE + pose.TOLERANCE_GROWTH * (u * u + v * v)
        near = max(_F(1) - ((x - u) ** 2 + (y - v) ** 2) / room, _F(0))
        turned = cosine * pairs[pose.COSINE, j] + sine * pairs[pose.SINE, j]
        weight = pairs[pose.WEIGHT, j] * near * max(turned - pose.MIN_COSINE, _F(0)) / room
        along += weight * (x * u + y * v)
        across += weight * (y * u - x * v)
        total += weight * (u * u + v * v)
    return complex(cosine, sine) * complex(along / total, across / total)


@kernel(fastmath=True, error_model="numpy", inline="always")
def zoom_between(own: np.void, other: np.void) -> float:
    """What takes one print's laid-out size to the other's.

    Two prints whose periods differ little most likely have their true sizes, and the difference
    is noise. If the periods differ much, one was captured at another scale or another age.
    """
    difference = math.log(other["scale"] / own["scale"])
    if own["bare"] or other["bare"]:
        return math.exp(difference)
    belief = parameters.TRUE_SHARE / (1 + (difference / parameters.PERIOD_NOISE) ** 4)
    return math.exp(belief * difference)
