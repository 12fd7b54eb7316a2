"""Which of a transaction's records are the person's own prints."""

import re

from ridgeline.formats.contents import Contents
from ridgeline.formats.cursor import Cursor
from ridgeline.formats.transactions import images, minutiae
from ridgeline.formats.transactions.records import DATA, WHAT, Record, read_records

_NEXT = re.compile(rb"[\0\s]*+(?=1\.0{0,8}1:\d)")
_LATENT_IMAGE = 13
_LATENT_IMPRESSIONS = {*range(4, 8), *range(12, 16), *range(32, 40)}  # fingers, palms, others
_LATENT = "passed over a latent print, which may be anybody's"


def read(data: bytes, contents: Contents) -> None:
    """One transaction, or several end to end."""
    file = Cursor(data, WHAT)
    _read_one(file, contents)
    while joined := _NEXT.match(data, file.at):
        file.at = joined.end()
        _read_one(file, contents)


def _read_one(file: Cursor, contents: Contents) -> None:
    header, *records = read_records(file)
    contents.admit_part()
    latents = {record.image for record in records if record.type == _LATENT_IMAGE}
    pictured = set()
    for record in sorted(records, key=lambda record: record.type == 9):  # images come first
        with contents.part(f"the Type-{record.type} record with IDC {record.image}"):
            if record.type not in (4, 9, 14):
                contents.note(f"passed over Type-{record.type} records")
            elif _is_latent(record) or (record.type == 9 and record.image in latents):
                contents.note(_LATENT)
            elif record.type != 9:
                if scans := images.read(record, header, contents):
                    pictured.add(record.image)
                for scan in scans:
                    contents.admit_print()
                    contents.scans.append(scan)
            elif record.image in pictured:
                contents.note("passed over Type-9 minutiae, since their image is in the file")
            else:
                minutiae.read(record, contents)


def _is_latent(record: Record) -> bool:
    impression = int.from_bytes(record.fields[DATA][1:2]) if record.type == 4 else record.number(3)
    return impression in _LATENT_IMPRESSIONS
