"""The second stage: the support for each candidate's best pose, from the codes in the lists."""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import pose
from ridgeline.matching.index import SEGMENT_SHIFT, Numbers, Segments
from ridgeline.matching.lanes import popcount64, prefetch
from ridgeline.matching.packing import ENTRY, blank_prints, unpack_minutia
from ridgeline.matching.parameters import NEAR_DESCRIPTOR
from ridgeline.matching.prints import HEADER, WORDS, Prints
from ridgeline.matching.segment import CAPACITY, CODE_MASK, Segment

AHEAD = 2  # prints between each step of fetching: the header, the minutiae, their codes
LINE = 8  # minutiae to a cache line


def check(
    segments: Segments, probe: Prints, probes: NDArray[np.int64], prints: Numbers, rotation: int
) -> NDArray[np.float32]:
    """For each probes[k], prints[k], with at most `rotation` steps between them.

    It is quickest when the pairs are in order of probe print and then of gallery print.
    """
    header = np.zeros(1, HEADER)
    header["count"] = pose.ROOM
    return _check_all(segments, probe, probes, prints, rotation, blank_prints(header))


@kernel()
def _check_all(
    segments: Segments,
    probe: Prints,
    probes: NDArray[np.int64],
    prints: Numbers,
    rotation: int,
    scratch: Prints,
) -> NDArray[np.float32]:
    supports, pairs = np.zeros(len(prints), np.float32), pose.new_pairs()
    start = 0
    while start < len(prints):
        a, number, end = probes[start], prints[start] >> SEGMENT_SHIFT, start
        while end < len(prints) and probes[end] == a and prints[end] >> SEGMENT_SHIFT == number:
            end += 1
        segment, own = segments[number], prints[start:end] & CAPACITY
        blocks, first = pose.probe_blocks(probe, a), probe.headers[a]["first"]
        blocks[:, WORDS - 1] &= CODE_MASK
        extractor = probe.headers[a]["extractor"]
        for k in range(-3 * AHEAD, len(own) if len(blocks) else -3 * AHEAD):
            _fetch_ahead(segment, own, k)
            if k >= 0:
                _unpack_filed(segment, own[k], scratch)
                columns = pose.pair_up(blocks, probe, first, scratch, 0, rotation, pairs)
                if extractor and segment.packed.headers[own[k]]["extractor"] == extractor:
                    _weigh_descriptors(segment, own[k], probe.descriptors[first:], pairs)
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
        for minutia in range(0, segment.labels[which]["filed"] + LINE, LINE):
            prefetch(minutiae, headers[which]["first"] + minutia)
    if 0 <= k + AHEAD < len(prints):
        which = prints[k + AHEAD]
        for minutia in range(segment.labels[which]["filed"]):
            word = minutiae[np.uintp(headers[which]["first"] + minutia)]
            prefetch(segment.entries, (word >> ENTRY) * WORDS)
            if len(segment.descriptors):
                prefetch(segment.descriptors, word >> ENTRY)


@kernel(inline="always")
def _unpack_filed(segment: Segment, which: int, scratch: Prints) -> None:
    first, count = segment.packed.headers[which]["first"], segment.labels[which]["filed"]
    scratch.headers[0]["count"] = count
    for k in range(np.uintp(count)):
        word = segment.packed.minutiae[np.uintp(first) + k]
        unpack_minutia(word, scratch, k)
        for part in range(WORDS):
            scratch.codes[k, part] = segment.entries[np.uintp(word >> ENTRY), part]
        scratch.codes[k, WORDS - 1] &= CODE_MASK


@kernel(inline="always")
def _weigh_descriptors(
    segment: Segment, which: int, descriptors: NDArray[np.uint64], pairs: NDArray[np.float32]
) -> None:
    """A pair gains weight if the image around its minutiae is alike, and loses it if not."""
    first = segment.packed.headers[which]["first"]
    for j in range(segment.labels[which]["filed"]):
        theirs = segment.descriptors[np.uintp(segment.packed.minutiae[first + j] >> ENTRY)]
        distance = np.int64(popcount64(descriptors[np.uintp(pairs[pose.PARTNER, j])] ^ theirs))
        weight = max(pairs[pose.WEIGHT, j] + NEAR_DESCRIPTOR - distance, 0)
        pairs[pose.WEIGHT, j] = pairs[pose.WAITING, j] = weight * (pairs[pose.WEIGHT, j] > 0)
