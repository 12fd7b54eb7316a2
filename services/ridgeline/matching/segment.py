"""Up to 65,535 prints with their inverted lists. Nothing but erasure changes a segment."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.batch import Batch, Rows, runs, selected_prints
from ridgeline.matching.lanes import LANES, prefetch
from ridgeline.matching.lists import LISTS
from ridgeline.matching.packing import ENTRY, FILED_OF, Packed, unpack
from ridgeline.matching.parameters import FEW
from ridgeline.matching.prints import HEADER, WORDS, Prints

CAPACITY = 2**16 - 1  # of prints, and of rows, so that an entry names its print in two bytes
OWNER_SHIFT = 16  # of the print in an entry's last word, which leaves 112 bits of the code
CODE_MASK = np.uint32(2**OWNER_SHIFT - 1)  # of that word
ERASED_ENTRY = (0, 0, 0, CAPACITY << OWNER_SHIFT)  # no print has that number
LABEL = np.dtype([("row", "u2"), ("filed", "u1"), ("position", "u1")])


class Segment(NamedTuple):
    starts: NDArray[np.int32]  # each row's first print, and then the number of prints
    labels: NDArray[np.void]  # what a vote needs to know of each print
    damping: NDArray[np.float32]  # of its votes, since more entries gather more by chance
    packed: Packed
    offsets: NDArray[np.int32]  # each list's first entry, and then the number of entries
    entries: NDArray[np.uint32]  # (n, WORDS): a code, with its print in place of the last bits
    descriptors: NDArray[np.uint64]  # of the entries; empty if no print has any
    extractors: NDArray[np.uint32]  # that made the descriptors, and 0 if a print has none


def file(batch: Batch) -> Segment:
    """The segment of a batch, whose arrays it takes over."""
    headers = batch.packed.headers
    if max(len(headers), len(batch.sizes)) > CAPACITY:
        raise ValueError(f"a segment holds at most {CAPACITY} prints")
    labels = np.empty(len(headers), LABEL)
    labels["row"] = np.repeat(np.arange(len(batch.sizes)), batch.sizes)
    labels["filed"], labels["position"] = FILED_OF[headers["count"]], headers["position"]
    starts = np.append(0, batch.sizes.cumsum()).astype(np.int32)
    # Lanes read past the last print and the last entry.
    damping = np.pad((labels["filed"] + np.float32(FEW)) ** -0.5, (0, LANES))
    offsets = np.zeros(LISTS + 1, np.int32)
    entries = np.zeros((len(batch.codes) + LANES, WORDS), np.uint32)
    extractors = np.unique(headers["extractor"])
    descriptors = np.zeros(len(entries) if extractors.any() else 0, np.uint64)
    segment = Segment(
        starts, labels, damping, batch.packed, offsets, entries, descriptors, extractors
    )
    _file_entries(segment, batch)
    return segment


def unfile(segment: Segment, rows: Rows) -> Batch:
    """A batch of these rows, in this order."""
    sizes = np.diff(segment.starts).astype(np.int64)[rows]
    packed = selected_prints(segment.packed, _prints_of(segment, rows))
    entries = FILED_OF[packed.headers["count"]].sum()
    codes, lists = np.empty((entries, WORDS), np.uint32), np.empty(entries, np.uint16)
    batch = Batch(sizes, packed, codes, np.zeros(entries, np.uint64), lists)
    _fetch_entries(segment, batch)
    return batch


def erase(segment: Segment, rows: Rows) -> None:
    """Overwrite these rows' prints. Their sizes stay, since a search may be reading them."""
    headers, minutiae, stream = segment.packed
    ends = np.append(headers["first_cell"][1:], len(stream))
    for which in _prints_of(segment, rows):
        header = headers[which]
        own = minutiae[header["first"] :][: header["count"]]
        entries = own[: segment.labels[which]["filed"]] >> ENTRY
        segment.entries[entries] = ERASED_ENTRY
        if header["extractor"]:
            segment.descriptors[entries] = 0
        own[:] = stream[header["first_cell"] : ends[which]] = 0
        segment.labels[which]["filed"] = 0


def arrays_of(segment: Segment) -> dict[str, NDArray[Any]]:
    arrays = segment._asdict() | segment.packed._asdict()
    del arrays["packed"]
    return arrays


def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Segment:
    # A saved record type loses its alignment flag, and numba would compile everything again.
    packed = Packed(arrays["headers"].view(HEADER), arrays["minutiae"], arrays["stream"])
    lists = (arrays[name] for name in ("offsets", "entries", "descriptors", "extractors"))
    return Segment(arrays["starts"], arrays["labels"], arrays["damping"], packed, *lists)


@kernel()
def unpack_print(segment: Segment, which: int, prints: Prints, into: int) -> None:
    """Fill in one of some `blank_prints`, but for its codes and its minutiae's numbers."""
    unpack(segment.packed, which, prints, into)
    source, header = segment.packed.headers[which], prints.headers[into]
    for k in range(segment.labels[which]["filed"] if header["extractor"] else 0):
        entry = segment.packed.minutiae[source["first"] + k] >> ENTRY
        prints.descriptors[header["first"] + k] = segment.descriptors[entry]


def _prints_of(segment: Segment, rows: Rows) -> NDArray[np.int64]:
    starts = segment.starts.astype(np.int64)
    return runs(starts[rows], starts[rows + 1] - starts[rows])


@kernel()
def _file_entries(segment: Segment, batch: Batch) -> None:
    """A counting sort by list, which leaves each entry's place in its minutia's word."""
    offsets, minutiae = segment.offsets, segment.packed.minutiae
    codes, lists = batch.codes, batch.lists
    for chosen in lists:
        offsets[chosen + 1] += 1
    for chosen in range(LISTS):
        offsets[chosen + 1] += offsets[chosen]
    ends, entry = offsets.copy(), 0
    for which, header in enumerate(segment.packed.headers):
        for k in range(header["first"], header["first"] + segment.labels[which]["filed"]):
            prefetch(segment.entries, ends[lists[min(entry + 16, len(lists) - 1)]] * WORDS)
            place = np.int64(ends[lists[entry]])
            ends[lists[entry]] += 1
            for word in range(WORDS):
                segment.entries[place, word] = codes[entry, word]
            segment.entries[place, -1] = codes[entry, -1] & CODE_MASK | which << OWNER_SHIFT
            if len(segment.descriptors):
                segment.descriptors[place] = batch.descriptors[entry]
            minutiae[k] = minutiae[k] & (1 << ENTRY) - 1 | place << ENTRY
            entry += 1


@kernel()
def _fetch_entries(segment: Segment, batch: Batch) -> None:
    lists = np.empty(len(segment.entries), np.uint16)
    for chosen in range(LISTS):
        lists[segment.offsets[chosen] : segment.offsets[chosen + 1]] = chosen
    entry = 0
    for header in batch.packed.headers:
        for k in range(header["first"], header["first"] + FILED_OF[header["count"]]):
            place = batch.packed.minutiae[k] >> ENTRY
            for word in range(WORDS):
                batch.codes[entry, word] = segment.entries[place, word]
            batch.lists[entry] = lists[place]
            if header["extractor"]:
                batch.descriptors[entry] = segment.descriptors[place]
            entry += 1
