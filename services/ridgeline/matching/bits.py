"""Small numbers in a stream of bits, by Exp-Golomb codes: the smaller, the shorter.

A place in the stream is counted in bits. Zeros read as zeros, and nothing is read past the end, so
a stream may be erased while it is being read.
"""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.lanes import popcount

WORD = 32  # bits
LONGEST = 15  # bits in a number that has an Exp-Golomb code

Stream = NDArray[np.uint32]


@kernel(inline="always")
def write_bits(stream: Stream, at: int, value: int, width: int) -> int:
    """Write up to a word into zeros that go on for a word more, and give the next place."""
    word, shifted = np.uintp(at >> 5), np.int64(value) << (at & 31)
    stream[word] |= np.uint32(shifted)
    stream[word + np.uintp(1)] |= np.uint32(shifted >> WORD)
    return at + width


@kernel(inline="always")
def read_bits(stream: Stream, at: int, width: int) -> int:
    word, last = at >> 5, len(stream) - 1
    low, high = stream[np.uintp(min(word, last))], stream[np.uintp(min(word + 1, last))]
    return int((np.int64(high) << WORD | np.int64(low)) >> (at & 31) & (1 << width) - 1)


@kernel(inline="always")
def write_number(stream: Stream, at: int, value: int, order: int) -> int:
    """Numbers under 2 ** order take order + 1 bits, and each doubling two more."""
    value += 1 << order
    smeared = value | value >> 1
    for shift in (2, 4, 8):
        smeared |= smeared >> shift
    width = popcount(smeared) - 1
    ones = width - order
    code = (value - (1 << width)) << ones + 1 | (1 << ones) - 1
    return write_bits(stream, at, code, ones + 1 + width)


@kernel(inline="always")
def read_number(stream: Stream, at: int, order: int) -> tuple[int, int]:
    """The number, and the next place."""
    code = read_bits(stream, at, WORD)
    ones = min(popcount(code & ~(code + 1)), LONGEST)
    width = ones + order
    value = (code >> ones + 1 & (1 << width) - 1) + (1 << width) - (1 << order)
    return value, at + ones + 1 + width


@kernel(inline="always")
def write_change(stream: Stream, at: int, change: int, width: int, order: int) -> int:
    """The difference between two fields of `width` bits, the shorter way round."""
    half = 1 << width - 1
    change = (change + half & 2 * half - 1) - half
    return write_number(stream, at, change << 1 ^ change >> 63, order)


@kernel(inline="always")
def read_changed(stream: Stream, at: int, old: int, width: int, order: int) -> tuple[int, int]:
    """The field after its change, and the next place."""
    number, at = read_number(stream, at, order)
    return old + (number >> 1 ^ -(number & 1)) & (1 << width) - 1, at
