"""Subjects on their way into a segment: packed, with their entries not yet filed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.packing import FILED_OF, Packed

Rows = NDArray[np.int64]


class Batch(NamedTuple):
    """A row for each subject, and an entry for each of a print's leading minutiae."""

    sizes: NDArray[np.int64]  # each row's number of prints
    packed: Packed
    codes: NDArray[np.uint32]  # (entries, WORDS)
    descriptors: NDArray[np.uint64]  # zero for a print that has none
    lists: NDArray[np.uint16]  # where each entry belongs


def leading_minutiae(headers: NDArray[np.void]) -> NDArray[np.int64]:
    """The indices of the minutiae that are filed."""
    return runs(headers["first"], FILED_OF[headers["count"]])


def joined(batches: Sequence[Batch]) -> Batch:
    sizes, packs, *entries = zip(*batches, strict=True)
    packed = Packed(*(_end_to_end(column) for column in zip(*packs, strict=True)))
    prints = minutiae = words = 0
    for part in packs:
        own = packed.headers[prints : prints + len(part.headers)]
        own["first"] += minutiae
        own["first_cell"] += words
        prints += len(part.headers)
        minutiae += len(part.minutiae)
        words += len(part.stream)
    return Batch(np.concatenate(sizes), packed, *map(np.concatenate, entries))


def selected(batch: Batch, rows: Rows) -> Batch:
    """These rows, in this order."""
    prints = runs(starts_of(batch.sizes)[rows], batch.sizes[rows])
    filed = FILED_OF[batch.packed.headers["count"]]
    entries = starts_of(filed)[prints], filed[prints]
    columns = (gathered(each, *entries) for each in (batch.codes, batch.descriptors, batch.lists))
    return Batch(batch.sizes[rows], selected_prints(batch.packed, prints), *columns)


def selected_prints(packed: Packed, prints: NDArray[np.int64]) -> Packed:
    headers = packed.headers[prints]
    counts = headers["count"].astype(np.int64)
    words = np.diff(packed.headers["first_cell"], append=len(packed.stream))[prints]
    minutiae = gathered(packed.minutiae, headers["first"].copy(), counts)
    stream = gathered(packed.stream, headers["first_cell"].copy(), words)
    headers["first"], headers["first_cell"] = starts_of(counts), starts_of(words)
    return Packed(headers, minutiae, stream)


def starts_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where runs of these lengths start, when laid end to end."""
    return lengths.cumsum() - lengths


def runs(firsts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ranges from each first, end to end."""
    return np.repeat(firsts - starts_of(lengths), lengths) + np.arange(lengths.sum())


def gathered(
    column: NDArray[Any], firsts: NDArray[np.int64], lengths: NDArray[np.int64]
) -> NDArray[Any]:
    """`column[runs(firsts, lengths)]`, with no indices that would outweigh the values."""
    result = np.empty((lengths.sum(), *column.shape[1:]), column.dtype)
    width = column.itemsize * int(np.prod(column.shape[1:]))
    source, target = (array.reshape(-1).view(np.uint8) for array in (column, result))
    _copy_runs(source, firsts * width, lengths * width, target)
    return result


@kernel()
def _copy_runs(
    source: NDArray[np.uint8],
    firsts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    target: NDArray[np.uint8],
) -> None:
    at = np.uintp(0)
    for run in range(len(firsts)):
        first, length = np.uintp(firsts[run]), np.uintp(lengths[run])
        for k in range(length):
            target[at + k] = source[first + k]
        at += length


def _end_to_end(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate(arrays, dtype=arrays[0].dtype)  # which keeps a record's padding
