"""ANSI/NIST-ITL transactions in the traditional encoding: Types 4, 9 and 14."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ridgeline.formats.contents import IMPRESSIONS, Contents, Resolution, View, resolution
from ridgeline.formats.cursor import Cursor, damaged
from ridgeline.formats.image_records import Wrapped
from ridgeline.formats.limits import MAX_PARTS, MAX_RECORD_MINUTIAE
from ridgeline.formats.positions import NAMES, finger_of
from ridgeline.template import PPI, Impression, Kind
from ridgeline_client.errors import LimitExceeded

_WHAT = "ANSI/NIST transaction"
_FS, _GS, _RS, _US = b"\x1c", b"\x1d", b"\x1e", b"\x1f"
_LENGTH = re.compile(rb"\d{1,3}\.0{0,8}1:(\d{1,12})")
_TAG = re.compile(rb"\d{1,3}\.(\d{1,9}):")
_BINARY_TYPES = range(3, 9)
_DATA = 999
_MM_PER_INCH = 25.4
_CENTIMILLIMETRES = (100 * _MM_PER_INCH,) * 2  # as a resolution
_KINDS = {b"A": Kind.ENDING, b"E": Kind.ENDING, b"B": Kind.BIFURCATION}
_WORST_QUALITY = 63
_UNPRINTED = (b"XX", b"UP")  # amputated, unable to print


@dataclass(frozen=True, repr=False)
class _Record:
    type: int
    image: int  # the IDC, which the records about one image share
    fields: dict[int, bytes] = field(default_factory=dict)  # a binary record is all _DATA

    def rows(self, tag: int, items: int = 1) -> list[list[bytes]]:
        """A field's subfields, each cut or padded to this many items."""
        value = self.fields.get(tag, b"")
        if value.count(_RS) >= MAX_RECORD_MINUTIAE:
            raise LimitExceeded(f"a field has more than {MAX_RECORD_MINUTIAE} minutiae or entries")
        rows = value.split(_RS) if value else []
        return [(row.split(_US, items) + [b""] * items)[:items] for row in rows]

    def number(self, tag: int, default: int = 0) -> int:
        rows = self.rows(tag)
        return _integer(rows[0][0]) if rows else default

    def resolution(self, units: int) -> Resolution | None:
        """From the field of units and the two after it."""
        across, down, code = self.number(units + 1), self.number(units + 2), self.number(units)
        return resolution(across, down, per_cm=code == 2) if code else None


def read(data: bytes, contents: Contents) -> None:
    header, *records = _records(Cursor(data, _WHAT))
    absent = frozenset(
        _integer(position)
        for record in records
        if record.type == 14
        for position, code in record.rows(18, 2)
        if code in _UNPRINTED
    ) & frozenset(range(1, 11))
    for position in sorted(absent):
        contents.note(f"passed over the {NAMES[position]}, marked amputated or unprintable")
    pictured = set()
    for record in records:
        if record.type in (4, 14) and record.fields.get(_DATA):
            image = _type_4(record, header) if record.type == 4 else _type_14(record, absent)
            if finger_of(image.position) not in absent:
                image.unwrap(contents)
                pictured.add(record.image)
        elif record.type not in (9, 14):
            contents.note(f"passed over Type-{record.type} records")
    for record in records:
        if record.type == 9 and record.image in pictured:
            contents.note("passed over Type-9 minutiae, since their image is in the file")
        elif record.type == 9:
            _read_type_9(record, contents)


def _records(file: Cursor) -> Iterator[_Record]:
    header = _Record(1, 0, _fields(file))
    yield header
    listed = header.rows(3, 2)[1:]
    if len(listed) > MAX_PARTS:
        raise LimitExceeded(f"the transaction has more than {MAX_PARTS} records")
    for kind, image in ((_integer(kind), _integer(image)) for kind, image in listed):
        binary = kind in _BINARY_TYPES
        fields = {_DATA: file.take(file.number(4) - 4)} if binary else _fields(file)
        yield _Record(kind, image, fields if kind in (4, 9, 14) else {})


def _fields(file: Cursor) -> dict[int, bytes]:
    """The next tagged record. Its last field may be an image, which can hold any byte."""
    length = _LENGTH.match(file.data, file.at)
    record = file.take(int(length[1])) if length else b""
    fields: dict[int, bytes] = {}
    at, last = 0, len(record) - 1
    while record.endswith(_FS) and (tag := _TAG.match(record, at)):
        number, end = int(tag[1]), record.find(_GS, at)
        if number in fields or len(fields) > MAX_PARTS:
            break
        if number == _DATA or end < 0:
            end = last
        fields[number], at = record[tag.end() : end], end + 1
        if at >= last:
            return fields
    raise file.damaged()


def _integer(text: bytes) -> int:
    if not re.fullmatch(rb"\s*\d{1,9}\s*", text):
        raise damaged(_WHAT)
    return int(text)


def _type_4(record: _Record, header: _Record) -> Wrapped:
    body = Cursor(record.fields[_DATA], _WHAT)
    impression, position, native, width, height, compression = body.fields("xBB5xBHHB")
    per_mm = re.fullmatch(rb"\d{1,3}\.\d{1,4}", header.fields.get(11, b""))
    ppi = float(per_mm[0]) * _MM_PER_INCH if native and per_mm else PPI
    data, raw = body.take(body.left), compression == 0
    position = 0 if position == 255 else position
    return Wrapped(data, raw, (width, height), 8, resolution(ppi, ppi), position, impression)


def _type_14(record: _Record, absent: frozenset[int]) -> Wrapped:
    return Wrapped(
        record.fields[_DATA],
        record.fields.get(11, b"NONE") == b"NONE",
        (record.number(6), record.number(7)),
        record.number(12, default=8),
        record.resolution(units=8),
        record.number(13),
        record.number(3),
        absent,
    )


def _read_type_9(record: _Record, contents: Contents) -> None:
    ppi: Resolution | None = _CENTIMILLIMETRES
    size = (0, 0)
    if 137 in record.fields:  # the INCITS 378 block
        rows = np.array([[_integer(item) for item in row[1:]] for row in record.rows(137, 6)])
        rows = rows.reshape(-1, 5) * [1, 1, 2, 1, 1]
        size, ppi = (record.number(128), record.number(129)), record.resolution(units=130)
        position = record.number(134)
    elif 331 in record.fields:  # the extended feature set
        rows = np.array(
            [[*map(_integer, row[:3]), _KINDS.get(row[3], 0), 0] for row in record.rows(331, 4)]
        )
        position = record.number(302)
    elif 12 in record.fields:  # the legacy block, whose y runs up
        rows = np.array([_legacy_minutia(*row[1:]) for row in record.rows(12, 4)]).reshape(-1, 5)
        rows[:, 1] = rows[:, 1].max(initial=0) - rows[:, 1]
        position = record.number(6)
    else:
        contents.note("passed over Type-9 minutiae in a vendor's or the FBI's own block")
        return
    contents.admit_minutiae(len(rows))
    if contents.admit_position(position):
        taken = IMPRESSIONS.get(record.number(3), Impression.UNKNOWN)
        contents.views.append(View(rows.reshape(-1, 5).astype(float), size, ppi, position, taken))


def _legacy_minutia(place: bytes, quality: bytes, kind: bytes) -> list[float]:
    """`place` is XXXXYYYYTTT. Quality runs from 2 (best) to 63; below that it is unreported."""
    digits = (len(place) - 3) // 2
    x, y, theta = _integer(place[:digits]), _integer(place[digits:-3]), _integer(place[-3:])
    rank = min(_integer(quality), _WORST_QUALITY) if quality else 0
    percent = 100 * (1 - rank / (_WORST_QUALITY + 1)) if rank > 1 else 0
    return [x, y, (theta + 180) % 360, _KINDS.get(kind, 0), percent]
