"""Says what a file is, if it is nothing that Ridgeline reads."""

import re

_EXPORT = "give the image, or export ISO 19794-2 or ANSI 378 in the full record format"
_TEXT = rb"(\xef\xbb\xbf)?\s{0,80}"
_REFUSED = {  # by how the file starts
    rb"\Z": "the file is empty",
    rb"\x7f\x2e|\x5f\x2e": f"this is a compact-card record; {_EXPORT}",
    rb"%PDF": "this is a PDF document; export its prints as PNG or TIFF images",
    rb"PK\x03\x04|\x1f\x8b": "this is an archive; unpack it first",
    rb"GIF8|RIFF....WEBP|....ftyp": "GIF, WebP and HEIF are not supported; save the print as PNG",
    _TEXT + rb"<": "this is XML or HTML, and not CBEFF; export ANSI/NIST's traditional encoding",
    _TEXT + rb'[\[{]\s*["{]': "this is JSON; give the base64 value in it alone",
    rb"(FAC|IIR)\0": "this is a face or iris record, not a fingerprint",
    rb"\xff\xfe|\xfe\xff": "this is UTF-16 text; save it as UTF-8",
}
_COMPACT_SIZES = range(3 * 12, 3 * 128 + 1, 3)  # bytes, at three to a minutia
_LARGEST_TEMPLATE = 16_384  # bytes; a raw image of a finger takes more


def why_unreadable(data: bytes) -> str:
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
