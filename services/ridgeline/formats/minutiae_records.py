"""Finger minutiae records: ISO 19794-2 (2005, 2011) and ANSI 378 (2004, 2009, Amendment 1)."""

import struct
from collections.abc import Sequence

import numpy as np

from ridgeline.formats.contents import CM_PER_INCH, IMPRESSIONS, Contents, View, resolution
from ridgeline.formats.cursor import Cursor
from ridgeline.template import ANGLE_STEPS, PPI, Impression, Template
from ridgeline_client.errors import BadInput

MAGIC = b"FMR\0"
_WHAT = "minutiae record"
_ISO_STEPS, _ANSI_STEPS = 256, 180  # to a full turn
_ANSI_HEADER = 26
_ISO_2011_HEADER = 15
_COORDINATE_BITS = 14
_MINUTIA = np.dtype([("x", ">u2"), ("y", ">u2"), ("angle", "u1"), ("quality", "u1")])


def read(data: bytes, contents: Contents) -> None:
    record = Cursor(data, _WHAT, at=len(MAGIC))
    version = record.take(4)
    if version in (b" 20\0", b"020\0"):
        _read_2005(record, contents)
    elif version == b"030\0" and _is_iso_2011(data):
        _read_iso_2011(record, contents)
    elif version in (b"030\0", b"035\0"):
        _read_ansi_2009(record, contents)
    else:
        raise BadInput("the minutiae record has an unknown version; export ISO 19794-2 or ANSI 378")
    # Some ANSI records, the 2004 standard's own example among them, have ISO's angles.
    if any(view.minutiae[:, 2].max(initial=0) > 360 for view in contents.views):
        for view in contents.views:
            view.minutiae[:, 2] = view.minutiae[:, 2] * _ANSI_STEPS / _ISO_STEPS


def write(templates: Sequence[Template], *, ansi: bool) -> bytes:
    """One record with a view per template: ANSI 378-2004, or else ISO 19794-2:2005."""
    per_cm = round(PPI / CM_PER_INCH)
    width, height = max(t.width for t in templates), max(t.height for t in templates)
    body = struct.pack(">2xHHHHBx", width, height, per_cm, per_cm, len(templates))
    positions = [template.position for template in templates]
    for index, template in enumerate(templates):
        number = positions[:index].count(template.position)
        if number > 15:
            raise BadInput("a record holds at most 16 prints of one position; split the file")
        body += _pack_view(template, number, _ANSI_STEPS if ansi else _ISO_STEPS)
    length = 12 + len(body)
    if not ansi:
        lengths = struct.pack(">I", length)
    elif length + 2 < 2**16:
        lengths = struct.pack(">H4x", length + 2)
    else:
        lengths = struct.pack(">2xI4x", length + 6)
    return MAGIC + b" 20\0" + lengths + body


def _read_2005(record: Cursor, contents: Contents) -> None:
    """ISO 2005 and ANSI 2004 share a version, and differ in how they give their length."""
    first, second = record.fields("HH")
    if first >= _ANSI_HEADER:
        length, steps = first, _ANSI_STEPS
        record.take(2)
    elif first == 0 and second < _ANSI_HEADER:
        length, steps = second << 16 | record.number(2), _ANSI_STEPS
        record.take(4)
    else:
        length, steps = first << 16 | second, _ISO_STEPS
    width, height, *per_cm, views = record.fields("2xHHHHBx")
    if length > len(record.data):
        raise record.damaged()
    if views == 0 and length > record.at:
        raise BadInput("the minutiae record has data but no views, so it breaks the standard")
    for _ in range(views):
        position, impression, count = record.fields("BBxB")
        geometry = width, height, *per_cm
        _read_view(record, contents, position, impression & 15, geometry, count, steps)


def _is_iso_2011(data: bytes) -> bool:
    """ISO 2011 shares a version with ANSI 2009, but its views' lengths add up to its own."""
    length, views = Cursor(data, _WHAT, at=8).fields("IH")
    end = _ISO_2011_HEADER
    for _ in range(min(views, len(data) // _ISO_2011_HEADER)):
        end += int.from_bytes(data[end : end + 4])
    return end == length


def _read_iso_2011(record: Cursor, contents: Contents) -> None:
    views, certified = record.fields("4xHB")
    for _ in range(views):
        view = record.representation(certified)
        position, *per_cm, impression, width, height, flags, count = view.fields("BxHHBHHBB")
        geometry = width, height, *per_cm
        _read_view(view, contents, position, impression, geometry, count, _ISO_STEPS, flags >> 4)


def _read_ansi_2009(record: Cursor, contents: Contents) -> None:
    (views,) = record.fields("11xBx")
    for _ in range(views):
        position, impression, *geometry, count = record.fields("BxB5xHHHHB")
        _read_view(record, contents, position, impression, geometry, count, _ANSI_STEPS)


def _read_view(
    record: Cursor,
    contents: Contents,
    position: int,
    impression: int,
    geometry: Sequence[int],  # width, height, and pixels per cm across and down
    count: int,
    steps: int,
    minutia_size: int = _MINUTIA.itemsize,
) -> None:
    contents.admit_minutiae(count)
    if minutia_size not in (5, 6):  # without or with a quality
        raise record.damaged()
    raw = np.frombuffer(record.take(count * minutia_size), np.uint8).reshape(count, minutia_size)
    record.take(record.number(2))  # extensions: ridge counts, cores and deltas
    packed = np.pad(raw, ((0, 0), (0, _MINUTIA.itemsize - minutia_size))).view(_MINUTIA).ravel()
    kind, x = np.divmod(packed["x"], 1 << _COORDINATE_BITS)
    y = packed["y"] % (1 << _COORDINATE_BITS)
    minutiae = np.column_stack([x, y, packed["angle"] * (360 / steps), kind, packed["quality"]])
    width, height, across, down = geometry
    # Some devices write 500 where pixels per cm belong; no sensor has 1270 ppi.
    ppi = resolution(across, down, per_cm=across != PPI)
    if contents.admit_position(position):
        taken = IMPRESSIONS.get(impression, Impression.UNKNOWN)
        contents.views.append(View(minutiae, (width, height), ppi, position, taken))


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
