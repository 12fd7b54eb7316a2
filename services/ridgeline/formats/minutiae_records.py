"""Finger minutiae records: ISO 19794-2 (2005, 2011) and ANSI 378 (2004, 2009, Amendment 1)."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats import units
from ridgeline.formats.contents import CM_PER_INCH, IMPRESSIONS, Contents, View, resolution
from ridgeline.formats.cursor import Cursor
from ridgeline.formats.limits import MAX_PARTS
from ridgeline.formats.units import ANSI_STEPS, ISO_STEPS
from ridgeline.template import ANGLE_STEPS, MIN_MINUTIAE, PPI, Impression, Template
from ridgeline_client.errors import BadInput, LimitExceeded

MAGIC = b"FMR\0"
_WHAT = "minutiae record"
_ANSI_HEADER = 26
_ISO_2011_HEADER = 15
_COORDINATE_BITS = 14
_MINUTIA = np.dtype([("x", ">u2"), ("y", ">u2"), ("angle", "u1"), ("quality", "u1")])
_UNKNOWN_VENDOR = 0x0103  # ANSI 378 forbids a product owner of 0
# Devices write ppi where pixels per cm belong. No sensor has this many to a cm.
_SURELY_PPI = range(401, 601)
# Bytes by which writers miscount extended data; 4 is the header of a block.
_MISCOUNTS = (0, -1, 1, -2, 2, -4, 4, -8, 8)
_LARGEST = 4096  # pixels to a side of a finger, at any resolution
_FAULTY_EXTENSION = "passed over faulty extended data; the minutiae before it are intact"


@dataclass(frozen=True, eq=False, repr=False)
class _Entry:
    """A view as the record has it."""

    position: int
    impression: int
    geometry: Sequence[int]  # width, height, and pixels per cm across and down
    minutiae: NDArray[np.void]  # of _MINUTIA

    def within(self, width: int, height: int) -> bool:
        """Whether its minutiae lie in such an image, as bytes from a wrong place would not."""
        x = self.minutiae["x"] % (1 << _COORDINATE_BITS)
        return bool(np.all((x <= width) & (self.minutiae["y"] <= height)))

    def view(self) -> View:
        """Its angles are still in the record's steps."""
        kind, x = np.divmod(self.minutiae["x"], 1 << _COORDINATE_BITS)
        y = self.minutiae["y"] % (1 << _COORDINATE_BITS)
        rows = np.column_stack([x, y, self.minutiae["angle"], kind, self.minutiae["quality"]])
        width, height, across, down = self.geometry
        return View(
            rows.astype(float),
            (width, height),
            resolution(across, down, per_cm=across not in _SURELY_PPI),
            self.position,
            IMPRESSIONS.get(self.impression, Impression.UNKNOWN),
            resolution(across, down) if across >= _SURELY_PPI.stop else None,
        )


def read(data: bytes, contents: Contents) -> None:
    record = Cursor(data, _WHAT, at=len(MAGIC))
    version = record.take(4)
    if version in (b" 20\0", b"020\0"):
        steps, entries = _read_2005(record, contents)
    elif version == b"030\0" and _is_iso_2011(data):
        steps, entries = ISO_STEPS, _read_iso_2011(record, contents)
    elif version in (b"030\0", b"035\0"):
        steps, entries = ANSI_STEPS, _read_ansi_2009(record, contents)
    else:
        raise BadInput("the minutiae record has an unknown version; export ISO 19794-2 or ANSI 378")
    views = [entry.view() for entry in entries if contents.admit_position(entry.position)]
    steps = units.angle_steps([view.minutiae for view in views], steps, contents)
    for view in views:
        contents.admit_minutiae(len(view.minutiae))
        contents.views.append(replace(view, minutiae=view.minutiae * [1, 1, 360 / steps, 1, 1]))


def write(templates: Sequence[Template], *, ansi: bool) -> bytes:
    """One record with a view per template: ANSI 378-2004, or else ISO 19794-2:2005."""
    per_cm = round(PPI / CM_PER_INCH)
    width = max(int(t.minutiae["x"].max(initial=t.width - 1)) + 1 for t in templates)
    height = max(int(t.minutiae["y"].max(initial=t.height - 1)) + 1 for t in templates)
    body = struct.pack(">2xHHHHBx", width, height, per_cm, per_cm, len(templates))
    positions = [template.position for template in templates]
    for index, template in enumerate(templates):
        number = positions[:index].count(template.position)
        if number > 15:
            raise BadInput("a record holds at most 16 prints of one position; split the file")
        body += _pack_view(template, number, ANSI_STEPS if ansi else ISO_STEPS)
    length = 12 + len(body)
    if not ansi:
        lengths = struct.pack(">I", length)
    elif length + 2 < 2**16:
        lengths = struct.pack(">HH2x", length + 2, _UNKNOWN_VENDOR)
    else:
        lengths = struct.pack(">2xIH2x", length + 6, _UNKNOWN_VENDOR)
    return MAGIC + b" 20\0" + lengths + body


def _read_2005(record: Cursor, contents: Contents) -> tuple[int, Iterator[_Entry]]:
    """ISO 2005 and ANSI 2004 share a version, and differ in how they give their length."""
    first, second = record.fields("HH")
    if first >= _ANSI_HEADER:
        length, steps = first, ANSI_STEPS
        record.take(2)
    elif first == 0 and second < _ANSI_HEADER:
        length, steps = second << 16 | record.number(2), ANSI_STEPS
        record.take(4)
    else:
        length, steps = first << 16 | second, ISO_STEPS
    *geometry, views = record.fields("2xHHHHBx")
    if views == 0 and length > record.at:
        raise BadInput("the minutiae record has data but no views, so it breaks the standard")

    def entry(view: Cursor) -> _Entry:
        position, impression, count = view.fields("BBxB")
        return _Entry(position, impression & 15, geometry, _minutiae(view, count))

    return steps, _entries(record, views, entry, contents)


def _is_iso_2011(data: bytes) -> bool:
    """ISO 2011 shares a version with ANSI 2009, but its views' lengths add up to its own."""
    length, views = Cursor(data, _WHAT, at=8).fields("IH")
    end = _ISO_2011_HEADER
    for _ in range(min(views, len(data) // _ISO_2011_HEADER)):
        end += int.from_bytes(data[end : end + 4])
    return end == length


def _read_iso_2011(record: Cursor, contents: Contents) -> Iterator[_Entry]:
    views, certified = record.fields("4xHB")
    if views > MAX_PARTS:
        raise LimitExceeded(f"the minutiae record has more than {MAX_PARTS} views")
    for _ in range(views):
        view = record.representation(certified)
        position, *per_cm, impression, width, height, flags, count = view.fields("BxHHBHHBB")
        minutiae = _minutiae(view, count, size=flags >> 4)
        _pass_extension(view, contents)
        yield _Entry(position, impression, (width, height, *per_cm), minutiae)


def _read_ansi_2009(record: Cursor, contents: Contents) -> Iterator[_Entry]:
    def entry(view: Cursor) -> _Entry:
        position, impression, *geometry, count = view.fields("BxB5xHHHHB")
        return _Entry(position, impression, geometry, _minutiae(view, count))

    (views,) = record.fields("11xBx")
    return _entries(record, views, entry, contents)


def _entries(
    record: Cursor, views: int, entry: Callable[[Cursor], _Entry], contents: Contents
) -> Iterator[_Entry]:
    """Views that give no length of their own, so that each starts where extended data ends."""
    for number in range(1, views + 1):
        yield entry(record)
        if number == views:
            _pass_extension(record, contents)
        elif length := record.number(2):
            if (start := _next_view(record, record.at + length, entry)) is None:
                contents.note(f"passed over the views after view {number}: {record.damaged()}")
                return
            if start != record.at + length:
                contents.note(_FAULTY_EXTENSION)
            record.at = start


def _next_view(record: Cursor, stated: int, entry: Callable[[Cursor], _Entry]) -> int | None:
    """Where it starts: at the stated place, or a few bytes off."""
    found = {}
    for start in (stated + miscount for miscount in _MISCOUNTS if stated + miscount >= record.at):
        with suppress(BadInput):
            found[start] = entry(Cursor(record.data, _WHAT, start))
    for start, view in found.items():
        if len(view.minutiae) >= MIN_MINUTIAE and view.within(*view.geometry[:2]):
            return start
    # Some encoders write a size that their own minutiae lie outside.
    return stated if stated in found and found[stated].within(_LARGEST, _LARGEST) else None


def _pass_extension(view: Cursor, contents: Contents) -> None:
    """Ridge counts, cores and deltas are not used, so a fault in them costs nothing."""
    try:
        view.take(view.number(2))
    except BadInput:
        contents.note(_FAULTY_EXTENSION)


def _minutiae(view: Cursor, count: int, size: int = _MINUTIA.itemsize) -> NDArray[np.void]:
    if size not in (5, 6):  # without or with a quality
        raise view.damaged()
    rows = np.frombuffer(view.take(count * size), np.uint8).reshape(count, size)
    return np.pad(rows, ((0, 0), (0, _MINUTIA.itemsize - size))).view(_MINUTIA).ravel()


def _pack_view(template: Template, number: int, steps: int) -> bytes:
    minutiae = template.minutiae
    packed = np.empty(len(minutiae), _MINUTIA)
    packed["x"] = minutiae["kind"].astype(int) << _COORDINATE_BITS | minutiae["x"].clip(0)
    packed["y"] = minutiae["y"].clip(0)
    packed["angle"] = np.rint(minutiae["angle"] * (steps / ANGLE_STEPS)) % steps
    packed["quality"] = minutiae["reliability"]
    rolled = template.impression == Impression.ROLLED
    header = bytes([template.position, number << 4 | rolled, template.quality, len(packed)])
    return header + packed.tobytes() + b"\0\0"
