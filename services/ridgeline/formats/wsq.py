"""A decoder for WSQ, the FBI's wavelet compression for fingerprints (IAFIS-IC-0110).

The `wsq` package holds the GIL, can exit the process and accepts truncated files, so it serves only
as the tests' reference.
"""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats import wavelet
from ridgeline.formats.contents import Contents, Resolution, Scan, resolution
from ridgeline.formats.cursor import Cursor, damaged
from ridgeline.formats.limits import MAX_PARTS
from ridgeline.kernels import kernel
from ridgeline.template import PPI, Pixels
from ridgeline_client.errors import BadInput

_END, _FRAME, _BLOCK, _FILTERS, _QUANTISERS, _HUFFMAN, _RESTART, _COMMENT = range(0xFFA1, 0xFFA9)
_NEXT_MARKER = re.compile(rb"\xff[^\x00]")
_PPI = re.compile(rb"\nPPI (\d{1,5})\b")
_WHAT = "WSQ image"
_SUBBANDS = 60
_MIN_SIDE = 64  # five halvings must leave two coefficients
_MAX_FILTER = 32
_CODE_BITS = 16


@dataclass
class _Segments:
    tables: dict[int, Cursor] = field(default_factory=dict)  # by marker
    blocks: list[tuple[Cursor, bytes]] = field(default_factory=list)  # Huffman table, coded data
    ppi: Resolution | None = None


def decode(data: bytes, contents: Contents) -> Scan:
    segments = _split(Cursor(data, _WHAT, at=2))
    frame = segments.tables[_FRAME]
    height, width = frame.fields("2xHH")
    shift, scale = _decimal(frame), _decimal(frame)
    contents.admit_image(width, height)
    if min(width, height) < _MIN_SIDE:
        raise BadInput(f"the WSQ image is {width} x {height} pixels, too small for a finger")
    plane = np.zeros((height, width), np.float32)
    with np.errstate(all="ignore"):  # damaged tables can overflow
        _dequantise(segments, plane)
        low, high = _filters(segments.tables[_FILTERS])
        wavelet.reconstruct(plane, low, high)
        pixels: Pixels = np.clip(plane * scale + (shift + 0.5), 0, 255).astype(np.uint8)
    return Scan(pixels, segments.ppi or (PPI, PPI))  # the resolution that WSQ is made for


def warm_up() -> None:
    plane, one = np.zeros((_MIN_SIDE, _MIN_SIDE), np.float32), wavelet.Filter(1, (1.0,))
    _expand(np.frombuffer(b"", np.uint8), _lookup(bytes(_CODE_BITS)), plane.ravel(), 0)
    wavelet.reconstruct(plane, one, one)


def _split(file: Cursor) -> _Segments:
    segments = _Segments()
    codes: dict[int, Cursor] = {}
    for _ in range(MAX_PARTS):
        marker = file.number(2)
        if marker == _END and {_FRAME, _FILTERS, _QUANTISERS} <= segments.tables.keys():
            return segments
        body = file.part(file.number(2) - 2)
        if marker == _BLOCK:
            end, table = _NEXT_MARKER.search(file.data, file.at), body.number(1)
            if end is None or table not in codes:
                break
            coded = file.take(end.start() - file.at).replace(b"\xff\x00", b"\xff")
            segments.blocks.append((codes[table], coded))
        elif marker == _HUFFMAN:
            while body.left:
                table, counts = body.number(1), body.take(_CODE_BITS)
                codes[table] = Cursor(counts + body.take(sum(counts)), _WHAT)
        elif marker == _COMMENT:
            if body.data.startswith(b"NIST_COM") and (ppi := _PPI.search(body.data)):
                segments.ppi = resolution(int(ppi[1]), int(ppi[1]))
        elif _FRAME <= marker <= _RESTART:
            segments.tables[marker] = body
        else:
            break
    raise file.damaged()


def _decimal(table: Cursor, size: int = 2) -> float:
    exponent = table.number(1)
    return table.number(size) / 10**exponent


def _filters(table: Cursor) -> list[wavelet.Filter]:
    lengths = table.fields("BB")
    if sum(lengths) % 2 or not all(0 < length <= _MAX_FILTER for length in lengths):
        raise table.damaged()

    def coefficient() -> float:
        return (-1 if table.number(1) else 1) * _decimal(table, 4)

    return [wavelet.Filter(n, tuple(coefficient() for _ in range((n + 1) // 2))) for n in lengths]


def _dequantise(segments: _Segments, plane: wavelet.Plane) -> None:
    table = segments.tables[_QUANTISERS]
    centre = _decimal(table)
    decimals = np.frombuffer(table.take(6 * _SUBBANDS), [("exponent", "u1"), ("digits", ">u2")])
    widths = (decimals["digits"] / 10.0 ** decimals["exponent"]).reshape(-1, 2).tolist()
    sent = [
        (band, *pair)
        for band, pair in zip(wavelet.subbands(plane), widths, strict=False)
        if pair[0]
    ]
    bins = np.zeros(sum(band.size for band, _, _ in sent), np.float32)
    filled = 0
    for codes, coded in segments.blocks:
        filled = _expand(np.frombuffer(coded, np.uint8), _lookup(codes.data), bins, filled)
        if filled < 0:
            break
    if filled != len(bins):
        raise table.damaged()
    for band, step, zero_width in sent:
        values, bins = bins[: band.size].reshape(band.shape), bins[band.size :]
        band[:] = step * values + np.sign(values) * (zero_width / 2 - step * centre)


def _lookup(table: bytes) -> NDArray[np.int32]:
    """For each 16 bits, the code that they start with, as length << 8 | symbol; 0 for none."""
    lengths = np.repeat(np.arange(1, _CODE_BITS + 1, dtype=np.int32), list(table[:_CODE_BITS]))
    spans = 1 << (_CODE_BITS - lengths)
    if spans.sum() > 1 << _CODE_BITS:
        raise damaged(_WHAT)
    entries = np.repeat(lengths << 8 | np.frombuffer(table, np.uint8, offset=_CODE_BITS), spans)
    return np.concatenate([entries, np.zeros((1 << _CODE_BITS) - len(entries), np.int32)])


@kernel(boundscheck=True)
def _expand(
    coded: NDArray[np.uint8], lookup: NDArray[np.int32], bins: wavelet.Plane, filled: int
) -> int:
    """Decode one block into `bins`, and return how far they are filled, or -1 if it is damaged.

    Symbols 1-100 are runs of zeros, 107-254 small values. 101-104 announce a value (+8, -8, +16,
    -16 bits), 105 and 106 a run (8, 16 bits).
    """
    bits = held = read = 0
    left = 8 * len(coded)
    padding = 0  # ones fill the last byte, and some encoders add whole bytes of them
    while padding < left and coded[len(coded) - 1 - padding // 8] == 0xFF:
        padding += 8
    while True:
        while held < 2 * _CODE_BITS:
            bits = (bits << 8 | (coded[read] if read < len(coded) else 0xFF)) & (1 << 48) - 1
            held, read = held + 8, read + 1
        entry = lookup[bits >> (held - _CODE_BITS) & 0xFFFF]
        length, symbol = entry >> 8, entry & 0xFF
        extra = 0
        if 100 < symbol <= 106:
            extra = 8 if symbol in (101, 102, 105) else 16
        if symbol == 0 or length + extra > left:
            return filled if left < 8 + padding else -1
        held, left = held - length - extra, left - length - extra
        operand = bits >> held & (1 << extra) - 1
        is_run = symbol <= 100 or symbol in (105, 106)
        count = (operand if extra else symbol) if is_run else 1
        if filled + count > len(bins):
            return -1
        if not is_run:
            bins[filled] = (operand if symbol % 2 else -operand) if extra else symbol - 180
        filled += count
