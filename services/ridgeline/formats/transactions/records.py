"""Splits a transaction into its records, and those into fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ridgeline.formats.contents import Contents, Resolution, resolution
from ridgeline.formats.cursor import Cursor, damaged
from ridgeline.formats.limits import MAX_PARTS, MAX_RECORD_MINUTIAE
from ridgeline.formats.positions import NAMES, finger_of
from ridgeline_client.errors import LimitExceeded

WHAT = "ANSI/NIST transaction"
DATA = 999  # the field that holds an image
MM_PER_INCH = 25.4

_FS, _GS, _RS, _US = b"\x1c", b"\x1d", b"\x1e", b"\x1f"
_LENGTH = re.compile(rb"\d{1,3}\.0{0,8}1:(\d{1,12})")
_TAG = re.compile(rb"\d{1,3}\.(\d{1,9}):")
_BINARY_TYPES = range(3, 9)
_READ_TYPES = (4, 9, 14)
_UNKNOWN_SKIN = 18  # a position: friction ridges of any kind


@dataclass(frozen=True, repr=False)
class Record:
    type: int
    image: int  # the IDC, which the records about one image share
    fields: dict[int, bytes] = field(default_factory=dict)  # a binary record is all DATA

    def rows(self, tag: int, items: int = 1) -> list[list[bytes]]:
        """A field's subfields, each cut or padded to this many items."""
        value = self.fields.get(tag, b"")
        if value.count(_RS) >= MAX_RECORD_MINUTIAE:
            raise LimitExceeded(f"a field has more than {MAX_RECORD_MINUTIAE} minutiae or entries")
        rows = value.split(_RS) if value else []
        return [(row.split(_US, items) + [b""] * items)[:items] for row in rows]

    def numbers(self, tag: int) -> list[int]:
        """The first item of each subfield."""
        return [integer(item) for (item,) in self.rows(tag) if item]

    def number(self, tag: int, default: int = 0) -> int:
        return next(iter(self.numbers(tag)), default)

    def resolution(self, units: int) -> Resolution | None:
        """From the field of units and the two after it."""
        across, down, code = self.number(units + 1), self.number(units + 2), self.number(units)
        return resolution(across, down, per_cm=code == 2) if code else None


def read_records(file: Cursor) -> Iterator[Record]:
    """The header and the records that it lists."""
    header = Record(1, 0, _fields(file))
    yield header
    listed = header.rows(3, 2)[1:]
    if len(listed) > MAX_PARTS:
        raise LimitExceeded(f"the transaction has more than {MAX_PARTS} records")
    for kind, image in ((integer(kind), integer(image)) for kind, image in listed):
        binary = kind in _BINARY_TYPES
        fields = {DATA: file.take(file.number(4) - 4)} if binary else _fields(file)
        yield Record(kind, image, fields if kind in _READ_TYPES else {})


def integer(text: bytes) -> int:
    if not re.fullmatch(rb"\s*\d{1,9}\s*", text):
        raise damaged(WHAT)
    return int(text)


def one_position(possible: list[int], contents: Contents) -> int:
    """A record lists the positions that it may be. With a choice of fingers, it is unknown."""
    codes = [0 if code == _UNKNOWN_SKIN else code for code in possible] or [0]
    if len({finger_of(code) or code for code in codes}) == 1 or not NAMES.keys() & codes:
        return codes[0]
    choices = " or ".join(dict.fromkeys(NAMES[code] for code in codes if code in NAMES))
    contents.note(f"a print's position stays unknown, since the file gives it as {choices}")
    return 0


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
        if number == DATA or end < 0:
            end = last
        fields[number], at = record[tag.end() : end], end + 1
        if at >= last:
            return fields
    raise file.damaged()
