"""What a JPEG file needs before Pillow decodes it."""

import re

from ridgeline.formats.limits import MAX_PARTS
from ridgeline_client.errors import LimitExceeded

_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # those with a length
_LOSSLESS, _HUFFMAN = 0xC3, 0xC4
_SCAN = b"\xff\xda\x00"
_AC_CLASS = 0x10  # a bit of a Huffman table's id


def for_pillow(data: bytes) -> bytes:
    """NBIS gives a lossless image's Huffman tables the AC class, where the standard has DC."""
    if data.count(_SCAN) > MAX_PARTS:
        raise LimitExceeded(f"the JPEG image has more than {MAX_PARTS} scans")
    mended, lossless, at = bytearray(data), False, 0
    for _ in range(MAX_PARTS):
        if not (marker := _MARKER.search(data, at)):
            break
        kind, body = marker[1][0], marker.end()
        lossless |= kind == _LOSSLESS
        if kind == _HUFFMAN and body < len(data):  # NBIS writes one table to a segment
            mended[body] &= ~_AC_CLASS
        at = max(body, body - 2 + int.from_bytes(marker[2]))
    return bytes(mended) if lossless else data
