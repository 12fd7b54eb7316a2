"""The second stage: the support for each candidate's best pose, from the codes in the lists."""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import pose
from ridgeline.matching.index import SEGMENT_SHIFT, Numbers, Segments
from ridgeline.matching.lanes import (
    LANES,
    at_least,
    load,
    popcount64,
    popcounts,
    prefetch,
    splat,
    store,
)
from ridgeline.matching.packing import ENTRY, angle_of, x_of, y_of
from ridgeline.matching.parameters import CHANCE, NEAR_DESCRIPTOR
from ridgeline.matching.pose import ROOM
from ridgeline.matching.prints import UNIT, WORDS, Prints
from ridgeline.matching.segment import CAPACITY, CODE_MASK, Segment

AHEAD = 2  # prints between each step of fetching: the header, the minutiae, their entries
LINE = 8  # minutiae to a cache line
NEAREST = WORDS  # the row of scratch space that follows the codes' words


@kernel(fastmath=True, error_model="numpy")
def check(
    segments: Segments, probe: Prints, probes: NDArray[np.int64], prints: Numbers, rotation: int
) -> NDArray[np.float32]:
    """For each probes[k], prints[k], with at most `rotation` steps between them.

    It is quickest when the pairs are in order of probe print and then of gallery print.
    """
    supports, pairs = np.zeros(len(prints), np.float32), pose.new_pairs()
    scratch, start = np.zeros((NEAREST + 1, ROOM), np.uint32), 0
    while start < len(prints):
        a, number, end = probes[start], prints[start] >> SEGMENT_SHIFT, start
        while end < len(prints) and probes[end] == a and prints[end] >> SEGMENT_SHIFT == number:
            end += 1
        segment, own, header = segments[number], prints[start:end] & CAPACITY, probe.headers[a]
        codes = probe.codes[header["first"] : header["first"] + header["count"]].copy()
        codes[:, WORDS - 1] &= CODE_MASK
        for k in range(-3 * AHEAD, len(own)):
            _fetch_ahead(segment, own, k)
            if k >= 0 and len(codes):
                columns = _find_nearest(segment, own[k], codes, scratch)
                _fill_pairs(segment, own[k], probe, a, scratch, rotation, pairs)
                supports[start + k] = pose.best_support(pairs, columns)
        start = end
    return supports


@kernel(inline="always")
def _fetch_ahead(segment: Segment, prints: Numbers, k: int) -> None:
    headers, minutiae = segment.packed.headers, segment.packed.minutiae
    if 0 <= k + 3 * AHEAD < len(prints):
        prefetch(headers, prints[k + 3 * AHEAD])
        prefetch(segment.labels, prints[k + 3 * AHEAD])
    if 0 <= k + 2 * AHEAD < len(prints):
        which = prints[k + 2 * AHEAD]
        first = headers[which]["first"]
        for minutia in range(first, first + segment.labels[which]["filed"] + LINE, LINE):
            prefetch(minutiae, minutia)
    if 0 <= k + AHEAD < len(prints):
        which = prints[k + AHEAD]
        first, described = headers[which]["first"], headers[which]["extractor"] != 0
        for minutia in range(np.uintp(first), np.uintp(first + segment.labels[which]["filed"])):
            prefetch(segment.entries, (minutiae[minutia] >> ENTRY) * WORDS)
            if described:
                prefetch(segment.descriptors, minutiae[minutia] >> ENTRY)


@kernel(inline="always")
def _find_nearest(
    segment: Segment, which: int, codes: NDArray[np.uint32], scratch: NDArray[np.uint32]
) -> int:
    """For each filed minutia, the nearest of `codes`: its weight times ROOM, plus its number.

    Gives the columns that they take, in whole lanes.
    """
    first, count = segment.packed.headers[which]["first"], np.intp(segment.labels[which]["filed"])
    for j in range(np.uintp(count)):
        entry = np.uintp(segment.packed.minutiae[np.uintp(first) + j] >> ENTRY)
        for word in range(WORDS - 1):
            scratch[word, j] = segment.entries[entry, word]
        scratch[WORDS - 1, j] = segment.entries[entry, WORDS - 1] & CODE_MASK
    for at in range(0, count, LANES):
        a, b = load(scratch, at), load(scratch, at + ROOM)
        c, d = load(scratch, at + 2 * ROOM), load(scratch, at + 3 * ROOM)
        best = splat(0)
        for i in range(np.uintp(len(codes))):
            apart = popcounts(
                a ^ splat(codes[i, 0]),
                b ^ splat(codes[i, 1]),
                c ^ splat(codes[i, 2]),
                d ^ splat(codes[i, 3]),
            )
            best = at_least(splat(ROOM * CHANCE + np.intp(i)) - apart * splat(ROOM), best, best)
        store(scratch, NEAREST * ROOM + at, best)
    return int(-(-count // LANES) * LANES)


@kernel(fastmath=True, inline="always")
def _fill_pairs(
    segment: Segment,
    which: int,
    probe: Prints,
    a: int,
    scratch: NDArray[np.uint32],
    rotation: int,
    pairs: NDArray[np.float32],
) -> None:
    """A pair that needs more than `rotation` has no weight. Descriptors add to it, or take away."""
    own, other = probe.headers[a], segment.packed.headers[which]
    own_first, first = np.uintp(own["first"]), np.uintp(other["first"])
    described = own["extractor"] != 0 and own["extractor"] == other["extractor"]
    count = np.uintp(segment.labels[which]["filed"])
    for j in range(count):
        word, nearest = segment.packed.minutiae[first + j], np.uintp(scratch[NEAREST, j])
        i, weight = own_first + nearest % np.uintp(ROOM), np.int64(nearest // np.uintp(ROOM))
        turn = np.uint8(angle_of(word) - probe.angles[i])
        if described:
            descriptor = segment.descriptors[np.uintp(word >> ENTRY)]
            apart = np.int64(popcount64(probe.descriptors[i] ^ descriptor))
            weight = max(weight + NEAR_DESCRIPTOR - apart, np.int64(0)) * (weight > 0)
        weight *= abs(np.int64(np.int8(turn))) <= rotation
        pairs[pose.PROBE_X, j], pairs[pose.PROBE_Y, j] = probe.points[i]["x"], -probe.points[i]["y"]
        pairs[pose.COSINE, j], pairs[pose.SINE, j] = UNIT[turn].real, UNIT[turn].imag
        pairs[pose.WEIGHT, j] = pairs[pose.WAITING, j] = weight
    for j in range(count):
        word = segment.packed.minutiae[first + j]
        pairs[pose.X, j], pairs[pose.Y, j] = np.int32(x_of(word)), np.int32(-y_of(word))
    for row in (pose.WEIGHT, pose.WAITING):
        store(pairs, row * ROOM + np.intp(count), splat(0.0))
