"""Recognises a file by its content, and reads the prints in it."""

import re
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from numpy.typing import NDArray

from ridgeline.formats import (
    base64_text,
    cbeff,
    image_records,
    images,
    minutiae_records,
    raw,
    transactions,
    xyt,
)
from ridgeline.formats.contents import Contents, Scan
from ridgeline.formats.limits import MAX_PARTS, MAX_WRAPPERS
from ridgeline.formats.refusals import why_unreadable
from ridgeline.formats.signatures import IMAGES, format_of
from ridgeline.template import Template
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_SCAN_BYTES

Size = tuple[int, int]  # a raw buffer's width and height

_RECORDS = {b"FMR": minutiae_records.read, b"FIR": image_records.read}
_RECORD_START = re.compile(rb"F[MI]R\0[ 0][123][05]\0")
_CBEFF = {"PIV": cbeff.read_piv, "TLV": cbeff.read_tlv, "BIR": cbeff.read_xml}


def read(
    source: bytes | NDArray[Any], size: Size | None = None, small_only: bool = False
) -> Contents:
    """The prints in a file or an array."""
    contents = Contents(small_only=small_only)
    if not isinstance(source, bytes):
        contents.scans.append(Scan(images.from_array(source, contents)))
    elif len(source) > MAX_SCAN_BYTES:
        raise LimitExceeded(f"the file is larger than {MAX_SCAN_BYTES >> 20} MiB")
    else:
        _read_file(source, size, contents, wrappers=0)
    if not contents.count:
        raise BadInput("; ".join(["the file holds no finger that can be read", *contents.notes]))
    return contents


def _read_file(data: bytes, size: Size | None, contents: Contents, wrappers: int) -> None:
    if wrappers > MAX_WRAPPERS:
        raise LimitExceeded(f"the print is inside more than {MAX_WRAPPERS} wrappers; unwrap it")
    name = format_of(data)
    # A raw buffer can start with any bytes, so an exact fit outranks a signature.
    if size and (not name or size[0] * size[1] in (len(data), 2 * len(data))):
        contents.scans.append(Scan(raw.read(data, *size, contents)))
    elif name in IMAGES:
        for scan in images.decode(data, name, contents):
            contents.scans.append(scan)  # one by one, so that the limits count each page
    elif name == "RLT":
        contents.admit_print()
        contents.templates.append(Template.from_bytes(data))
    elif name in ("FMR", "FIR"):
        _read_records(data, contents)
    elif name == "NIST":
        transactions.read(data, contents)
    elif name == "XYT":
        xyt.read(data, contents)
    elif name == "BASE64":
        _read_base64(data, size, contents, wrappers + 1)
    elif name in _CBEFF:
        for block in _CBEFF[name](data):
            _read_block(block, contents, wrappers + 1)
    else:
        raise BadInput(why_unreadable(data))


def _read_records(data: bytes, contents: Contents) -> None:
    """One record, or several end to end. Their stated lengths are too often off to split by."""
    starts = [found.start() for found in islice(_RECORD_START.finditer(data, 1), MAX_PARTS)]
    if not starts:
        _RECORDS[data[:3]](data, contents)
        return
    for number, (start, end) in enumerate(pairwise([0, *starts, len(data)]), 1):
        with contents.part(f"record {number}"):
            _RECORDS[data[start : start + 3]](data[start:end], contents)
    contents.note(f"read {len(starts) + 1} records that are joined in the file, as one person's")


def _read_base64(text: bytes, size: Size | None, contents: Contents, wrappers: int) -> None:
    data = base64_text.decode(text)
    if not (size or format_of(data)):
        raise BadInput(f"decoded as base64: {why_unreadable(data)}")
    _read_file(data, size, contents, wrappers)


def _read_block(block: cbeff.Block, contents: Contents, wrappers: int) -> None:
    """The wrapper's position stands in where the record inside has none."""
    scans, views = len(contents.scans), len(contents.views)
    with contents.part("a block of the CBEFF wrapper"):
        _read_file(block.data, None, contents, wrappers)
    contents.scans[scans:] = [
        replace(scan, position=scan.position or block.position) for scan in contents.scans[scans:]
    ]
    contents.views[views:] = [
        replace(view, position=view.position or block.position) for view in contents.views[views:]
    ]
