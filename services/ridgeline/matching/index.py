"""Segments end to end, as the kernels take them.

Rows are numbered through all the segments. A print's number has its segment's in the high bits.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.typed import List
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.batch import Rows
from ridgeline.matching.packing import blank_prints
from ridgeline.matching.prints import HEADER, Prints
from ridgeline.matching.segment import CAPACITY, Segment, unpack_print

SEGMENT_SHIFT = CAPACITY.bit_length()

Segments = Any  # a numba list of Segment
Numbers = NDArray[np.int64]  # of prints


class Index:
    """Safe to share between threads."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.first_rows = np.cumsum([0, *(len(segment.starts) - 1 for segment in segments)])
        self.sizes = np.array([len(segment.labels) for segment in segments], np.int64)  # in prints
        self.prints = int(self.sizes.sum())
        self.segments = _list_of(segments[0]) if segments else None
        for segment in segments[1:]:
            _append(self.segments, segment)

    def __len__(self) -> int:
        return int(self.first_rows[-1])

    def prints_of_so_many(self, rows: int) -> int:
        """On average."""
        return self.prints * rows // max(len(self), 1)

    def holding(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which segments hold any of the chosen rows."""
        return _holding(self.first_rows, chosen)

    def prints_of(self, rows: Rows) -> tuple[Numbers, NDArray[np.int64], NDArray[np.uint8]]:
        """These rows' prints; for each its place in `rows`, and its position."""
        return _prints_of(self.segments, self.first_rows, rows)

    def headers(self, prints: Numbers) -> NDArray[np.void]:
        headers = np.empty(len(prints), HEADER)
        _copy_headers(self.segments, prints, headers)
        return headers

    def unpacked(self, prints: Numbers) -> Prints:
        """Without their codes."""
        result = blank_prints(self.headers(prints))
        _unpack_all(self.segments, prints, result)
        return result


# numba would compile its list's own methods in every process, while these two are cached.
@kernel()
def _list_of(segment: Segment) -> Segments:
    segments = List()
    segments.append(segment)
    return segments


@kernel()
def _append(segments: Segments, segment: Segment) -> None:
    segments.append(segment)


@kernel()
def _holding(first_rows: Rows, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    held, flags = np.zeros(len(first_rows) - 1, np.bool_), chosen.view(np.uint8)
    for number in range(len(held)):
        found = np.uint8(0)
        for row in range(np.uintp(first_rows[number]), np.uintp(first_rows[number + 1])):
            found = np.uint8(found | flags[row])
        held[number] = found
    return held


@kernel()
def _prints_of(
    segments: Segments, first_rows: Rows, rows: Rows
) -> tuple[Numbers, NDArray[np.int64], NDArray[np.uint8]]:
    prints, owners, positions = [], [], []
    for owner, row in enumerate(rows):
        number = 0
        while first_rows[number + 1] <= row:
            number += 1
        segment, own = segments[number], row - first_rows[number]
        for which in range(segment.starts[own], segment.starts[own + 1]):
            prints.append(number << SEGMENT_SHIFT | which)
            owners.append(owner)
            positions.append(segment.labels[which]["position"])
    return np.array(prints), np.array(owners), np.array(positions)


@kernel()
def _copy_headers(segments: Segments, prints: Numbers, headers: NDArray[np.void]) -> None:
    for k, number in enumerate(prints):
        headers[k] = segments[number >> SEGMENT_SHIFT].packed.headers[number & CAPACITY]


@kernel()
def _unpack_all(segments: Segments, prints: Numbers, result: Prints) -> None:
    for k, number in enumerate(prints):
        unpack_print(segments[number >> SEGMENT_SHIFT], number & CAPACITY, result, k)
