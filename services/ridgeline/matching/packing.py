"""Prints as a shard holds them: in about a third of the memory, and with nothing lost.

A minutia is one 64-bit word, which the check reads. The rest is a stream of bits, in which a cell
is its difference from its neighbours. The leading minutiae are filed: the lists hold their
descriptors, and enough of their codes for the check. A comparison derives all the codes again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import bits
from ridgeline.matching.parameters import FILED, FLAT_COUNT
from ridgeline.matching.prints import POINT, WORDS, Prints, fill_crowding
from ridgeline.template import MAX_MINUTIAE

# Where each field starts in a minutia's word. ENTRY is the place of its code in the lists.
X, Y, ANGLE, KIND, RELIABILITY, ENTRY = 0, 11, 22, 30, 32, 39
ORIENTATION_ORDER = 1  # of its Exp-Golomb code
MOST_WORDS = 2  # that a cell takes in the stream, or a minutia on average

_COUNTS = np.arange(MAX_MINUTIAE + 1)
# By a print's number of minutiae, how many are filed. A flat probe covers only part of a large one.
FILED_OF = np.minimum(_COUNTS, np.maximum(FILED, _COUNTS * FILED // FLAT_COUNT))


class Packed(NamedTuple):
    """Prints end to end. A header's `first_cell` is the word at which its stream starts."""

    headers: NDArray[np.void]
    minutiae: NDArray[np.int64]
    stream: bits.Stream


def blank_prints(headers: NDArray[np.void]) -> Prints:
    """Room for prints with these headers, whose `first` and `first_cell` it sets."""
    minutiae, cells = _lay_end_to_end(headers)
    return Prints(
        headers,
        np.zeros(minutiae, POINT),
        np.zeros(minutiae, np.uint8),
        np.zeros((minutiae, WORDS), np.uint32),
        np.zeros(cells, np.uint16),
        np.zeros(minutiae, np.uint64),
    )


@kernel()
def _lay_end_to_end(headers: NDArray[np.void]) -> tuple[int, int]:
    minutiae = cells = 0
    for header in headers:
        header["first"], header["first_cell"] = minutiae, cells
        minutiae += header["count"]
        cells += np.intp(header["rows"]) * header["columns"]
    return minutiae, cells


@kernel()
def pack(prints: Prints) -> Packed:
    headers, minutiae = prints.headers.copy(), np.empty(len(prints.points), np.int64)
    for k, point in enumerate(prints.points):
        minutiae[k] = (
            np.int64(point["x"]) << X
            | np.int64(point["y"]) << Y
            | np.int64(prints.angles[k]) << ANGLE
            | np.int64(point["kind"]) << KIND
            | np.int64(point["reliability"]) << RELIABILITY
        )
    room = MOST_WORDS * (len(minutiae) + len(prints.cells)) + 1
    stream, words = np.zeros(room, np.uint32), 0
    for header in headers:
        end = _write_stream(prints, header, stream, words * bits.WORD)
        header["first_cell"], words = words, -(-end // bits.WORD)
    return Packed(headers, minutiae, stream[:words].copy())


@kernel(inline="always")
def x_of(word: int) -> int:
    return word >> X & (1 << Y - X) - 1


@kernel(inline="always")
def y_of(word: int) -> int:
    return word >> Y & (1 << ANGLE - Y) - 1


@kernel(inline="always")
def angle_of(word: int) -> int:
    return word >> ANGLE & (1 << KIND - ANGLE) - 1


@kernel()
def unpack(packed: Packed, which: int, prints: Prints, into: int) -> None:
    """Fill in one of some `blank_prints`, but for its codes, numbers and filed descriptors."""
    source, header = packed.headers[which], prints.headers[into]
    for k in range(header["count"]):
        word, point = packed.minutiae[source["first"] + k], prints.points[header["first"] + k]
        point["x"], point["y"] = x_of(word), y_of(word)
        point["kind"] = word >> KIND & (1 << RELIABILITY - KIND) - 1
        point["reliability"] = word >> RELIABILITY & (1 << ENTRY - RELIABILITY) - 1
        prints.angles[header["first"] + k] = angle_of(word)
    fill_crowding(prints.points[header["first"] : header["first"] + header["count"]])
    _read_stream(packed.stream, source["first_cell"] * bits.WORD, prints, header)


@kernel()
def _write_stream(prints: Prints, header: np.void, stream: bits.Stream, at: int) -> int:
    for k in range(header["first"], header["first"] + header["count"]):
        at = bits.write_bits(stream, at, prints.points[k]["faint"], 1)
    if header["extractor"]:
        for k in _unfiled(header):
            descriptor = np.int64(prints.descriptors[k])
            at = bits.write_bits(stream, at, descriptor & 0xFFFFFFFF, bits.WORD)
            at = bits.write_bits(stream, at, descriptor >> bits.WORD & 0xFFFFFFFF, bits.WORD)
    cells, columns = prints.cells[header["first_cell"] :], np.intp(header["columns"])
    for k in range(header["rows"] * columns):
        cell, guess = np.int64(cells[k]), _guess(cells, k, columns)
        at = bits.write_change(stream, at, (cell & 7) - (guess & 7), 3, 0)
        if cell & 7:
            at = bits.write_change(stream, at, (cell >> 3 & 63) - (guess >> 3 & 63), 6, 0)
            at = bits.write_change(stream, at, (cell >> 9) - (guess >> 9), 7, ORIENTATION_ORDER)
    return at


@kernel()
def _read_stream(stream: bits.Stream, at: int, prints: Prints, header: np.void) -> None:
    for k in range(header["first"], header["first"] + header["count"]):
        prints.points[k]["faint"] = bits.read_bits(stream, at, 1)
        at += 1
    if header["extractor"]:
        for k in _unfiled(header):
            high = bits.read_bits(stream, at + bits.WORD, bits.WORD)
            prints.descriptors[k] = high << bits.WORD | bits.read_bits(stream, at, bits.WORD)
            at += 2 * bits.WORD
    cells, columns = prints.cells[header["first_cell"] :], np.intp(header["columns"])
    for k in range(header["rows"] * columns):
        guess = _guess(cells, k, columns)
        clarity, at = bits.read_changed(stream, at, guess & 7, 3, 0)
        if clarity:
            period, at = bits.read_changed(stream, at, guess >> 3 & 63, 6, 0)
            orientation, at = bits.read_changed(stream, at, guess >> 9, 7, ORIENTATION_ORDER)
            cells[k] = orientation << 9 | period << 3 | clarity


@kernel(inline="always")
def _unfiled(header: np.void) -> range:
    return range(header["first"] + FILED_OF[header["count"]], header["first"] + header["count"])


@kernel(inline="always")
def _guess(cells: NDArray[np.uint16], k: int, columns: int) -> np.int64:
    """Cell k, as those before it suggest: the ridges go on turning as in the row above."""
    left = np.int64(cells[np.uintp(k - 1)] if k else 0)
    above = np.int64(cells[np.uintp(k - columns)] if k >= columns else 0)
    corner = np.int64(cells[np.uintp(k - columns - 1)] if k > columns else 0)
    if not left & 7:
        return above if above & 7 else np.int64(0)
    if not (above & 7 and corner & 7):
        return left
    return ((left >> 9) + (above >> 9) - (corner >> 9) & 127) << 9 | left & 511
