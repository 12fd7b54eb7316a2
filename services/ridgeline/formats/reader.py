"""Recognises a file by its content, and reads the prints in it."""

import re
from typing import Any

from numpy.typing import NDArray

from ridgeline.formats import image_records, images, minutiae_records, transactions, xyt
from ridgeline.formats.contents import Contents, Scan
from ridgeline.formats.signatures import IMAGES, format_of
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_SCAN_BYTES

_READERS = {
    "FMR": minutiae_records.read,
    "FIR": image_records.read,
    "NIST": transactions.read,
    "XYT": xyt.read,
}
_EXPORT = "give the image, or export ISO 19794-2 or ANSI 378 in the full record format"
_REFUSED = {  # by how the file starts
    rb"\Z": "the file is empty",
    rb"\x7f\x2e|\x7f\x60|\x5f\x2e": f"this is a compact-card record; {_EXPORT}",
    rb"%PDF": "this is a PDF document; export its prints as PNG or TIFF images",
    rb"PK\x03\x04|\x1f\x8b": "this is an archive; unpack it first",
    rb"GIF8|RIFF....WEBP|....ftyp": "GIF, WebP and HEIF are not supported; save the print as PNG",
    rb"(\xef\xbb\xbf)?\s{0,80}<": "this is XML or HTML; export ANSI/NIST's traditional encoding",
    rb"(FAC|IIR)\0": "this is a face or iris record, not a fingerprint",
    rb"\xff\xfe|\xfe\xff": "this is UTF-16 text; save an .xyt file as UTF-8",
}
_COMPACT_SIZES = range(3 * 12, 3 * 128 + 1, 3)  # bytes, at three to a minutia
_LARGEST_TEMPLATE = 16_384  # bytes; a raw image of a finger takes more


def read(source: bytes | NDArray[Any], size: tuple[int, int] | None = None) -> Contents:
    """The prints in a file or an array. `size` is a raw buffer's width and height."""
    contents = Contents()
    if isinstance(source, bytes):
        _read_file(source, size, contents)
    else:
        contents.scans.append(Scan(images.from_array(source, contents)))
    if not contents.scans and not contents.views:
        raise BadInput("; ".join(["the file holds no finger that can be read", *contents.notes]))
    return contents


def _read_file(data: bytes, size: tuple[int, int] | None, contents: Contents) -> None:
    if len(data) > MAX_SCAN_BYTES:
        raise LimitExceeded(f"the file is larger than {MAX_SCAN_BYTES >> 20} MiB")
    # A raw buffer can start with any bytes, so an exact fit outranks a signature.
    if size and size[0] * size[1] in (len(data), 2 * len(data)):
        contents.scans.append(Scan(images.from_buffer(data, *size, contents)))
    elif (name := format_of(data)) in IMAGES:
        for scan in images.decode(data, name, contents):
            contents.scans.append(scan)  # one by one, so that the limits count each page
    elif name in _READERS:
        _READERS[name](data, contents)
    elif size:
        contents.scans.append(Scan(images.from_buffer(data, *size, contents)))
    else:
        raise BadInput(_why_unreadable(data))


def _why_unreadable(data: bytes) -> str:
    for start, reason in _REFUSED.items():
        if re.match(start, data, re.DOTALL):
            return reason
    unknown = "not an image, minutiae record or container that Ridgeline reads"
    if len(data) > _LARGEST_TEMPLATE:
        return f"{unknown}; if it is a raw sensor buffer, state its size"
    # The top two bits of a compact minutia's last byte are its type, which is never 3.
    if len(data) in _COMPACT_SIZES and max(data[2::3]) < 0xC0 and not data.isascii():
        return f"this looks like a compact-card record; {_EXPORT}"
    return f"{unknown}; if it is a vendor's private template, {_EXPORT}"
