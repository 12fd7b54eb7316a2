"""The images of a transaction: Types 4 and 14."""

import re
from dataclasses import replace

from ridgeline.formats.contents import Contents, Scan, plausible, resolution
from ridgeline.formats.cursor import Cursor
from ridgeline.formats.image_records import Wrapped
from ridgeline.formats.positions import NAMES, SLAPS, finger_of
from ridgeline.formats.transactions.records import (
    DATA,
    MM_PER_INCH,
    WHAT,
    Record,
    one_position,
)
from ridgeline.formats.transactions.segments import cut_segments
from ridgeline.template import PPI

_NATIVE, _TRANSMITTED = 11, 12  # the header's fields of resolution
_NO_POSITION = 255
_UNPRINTED, _AMPUTATED = b"UP", b"XX"  # unable to print; a partial print, due to amputation


def read(record: Record, header: Record, contents: Contents) -> list[Scan]:
    """The record's image or, where it says where a slap's fingers are, each of those."""
    image = _type_4(record, header, contents) if record.type == 4 else _type_14(record, contents)
    if not contents.admit_position(image.position):
        return []
    unprinted, amputated = _marked(record, _UNPRINTED), _marked(record, _AMPUTATED)
    if finger_of(image.position) in unprinted or not image.data:
        why = "marked amputated or unprintable" if unprinted | amputated else "which has no image"
        contents.note(f"passed over the {NAMES[image.position]} finger record, {why}")
        return []
    scan = replace(image.decode(contents), unprinted=unprinted, amputated=amputated)
    if scan.position in SLAPS or not scan.position:
        return cut_segments(record, scan, contents) or [scan]
    return [scan]


def _type_4(record: Record, header: Record, contents: Contents) -> Wrapped:
    body = Cursor(record.fields[DATA], WHAT)
    impression, positions, native, width, height, compression = body.fields("xB6sBHHB")
    position = one_position([code for code in positions if code != _NO_POSITION], contents)
    # The image has the resolution that it was sent at, whatever it was scanned at.
    ppi = _ppi(header, _TRANSMITTED) or (native and _ppi(header, _NATIVE)) or PPI
    data, bare = body.take(body.left), compression == 0
    return Wrapped(data, bare, (width, height), 8, resolution(ppi, ppi), position, impression)


def _ppi(header: Record, tag: int) -> float:
    """0 if the field has none."""
    per_mm = re.fullmatch(rb"\d{1,3}(\.\d{1,6})?", header.fields.get(tag, b"").strip())
    ppi = float(per_mm[0]) * MM_PER_INCH if per_mm else 0
    return ppi if plausible((ppi, ppi)) else 0


def _type_14(record: Record, contents: Contents) -> Wrapped:
    return Wrapped(
        record.fields.get(DATA, b""),
        record.fields.get(11, b"NONE").strip().upper() == b"NONE",
        (record.number(6), record.number(7)),
        record.number(12, default=8),
        record.resolution(units=8),
        one_position(record.numbers(13), contents),
        record.number(3),
    )


def _marked(record: Record, mark: bytes) -> frozenset[int]:
    """The fingers with this mark in field 14.018, which speaks of its own record alone."""
    return frozenset(
        int(finger)
        for finger, code in record.rows(18, 2)
        if code.strip().upper() == mark and re.fullmatch(rb"0?[1-9]|10", finger.strip())
    )
