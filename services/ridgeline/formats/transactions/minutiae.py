"""The minutiae of a transaction: Type 9, in its INCITS 378, extended and legacy blocks."""

import numpy as np

from ridgeline.formats.contents import IMPRESSIONS, Contents, Resolution, View
from ridgeline.formats.transactions.records import MM_PER_INCH, Record, integer, one_position
from ridgeline.template import Impression, Kind

_CENTIMILLIMETRES = (100 * MM_PER_INCH,) * 2  # as a resolution
_KINDS = {b"A": Kind.ENDING, b"E": Kind.ENDING, b"B": Kind.BIFURCATION}
_WORST_QUALITY = 63


def read(record: Record, contents: Contents) -> None:
    ppi: Resolution | None = _CENTIMILLIMETRES
    size = (0, 0)
    if 137 in record.fields:  # the INCITS 378 block
        rows = np.array([[integer(item) for item in row[1:]] for row in record.rows(137, 6)])
        rows = rows.reshape(-1, 5) * [1, 1, 2, 1, 1]
        size, ppi = (record.number(128), record.number(129)), record.resolution(units=130)
        positions = record.numbers(134)
    elif 331 in record.fields:  # the extended feature set
        rows = np.array(
            [[*map(integer, row[:3]), _KINDS.get(row[3], 0), 0] for row in record.rows(331, 4)]
        )
        positions = record.numbers(302)
    elif 12 in record.fields:  # the legacy block, whose y runs up
        rows = np.array([_legacy_minutia(*row[1:]) for row in record.rows(12, 4)]).reshape(-1, 5)
        rows[:, 1] = rows[:, 1].max(initial=0) - rows[:, 1]
        positions = record.numbers(6)
    else:
        contents.note("passed over Type-9 minutiae in a vendor's or the FBI's own block")
        return
    contents.admit_minutiae(len(rows))
    if contents.admit_position(position := one_position(positions, contents)):
        taken = IMPRESSIONS.get(record.number(3), Impression.UNKNOWN)
        contents.views.append(View(rows.reshape(-1, 5).astype(float), size, ppi, position, taken))


def _legacy_minutia(place: bytes, quality: bytes, kind: bytes) -> list[float]:
    """`place` is XXXXYYYYTTT. Quality runs from 2 (best) to 63; below that it is unreported."""
    digits = (len(place) - 3) // 2
    x, y, theta = integer(place[:digits]), integer(place[digits:-3]), integer(place[-3:])
    rank = min(integer(quality), _WORST_QUALITY) if quality else 0
    percent = 100 * (1 - rank / (_WORST_QUALITY + 1)) if rank > 1 else 0
    return [x, y, (theta + 180) % 360, _KINDS.get(kind, 0), percent]
