"""Base64 text and data URLs, as scanner SDKs for the web hand prints over."""

import binascii
import re
from base64 import b64decode
from codecs import BOM_UTF8

from ridgeline.formats.cursor import damaged
from ridgeline_client.errors import BadInput

_AROUND = b" \t\r\n\"'"  # a value copied from JSON or source code keeps its quotation marks
_BLANKS = b" \t\r\n"
# A web form turns "+" into a space. The pattern starts with that, which is quick to look for.
_LOST_PLUS = re.compile(rb" (?<=[\w+/-] )[\w+/-]")


def decode(text: bytes, *, cut: bool = False) -> bytes:
    """In either alphabet, on one line or many, padded or not. A `cut` text may end anywhere."""
    text = text.removeprefix(BOM_UTF8).strip(_AROUND)
    if text[:5].lower() == b"data:":
        header, _, text = text.partition(b",")
        if not header.lower().endswith(b";base64"):
            raise BadInput("the data URL is not in base64; encode the print that way")
    if _LOST_PLUS.search(text):
        raise BadInput("the base64 text has spaces in it; a web form may have replaced each '+'")
    digits = text.replace(b"\\/", b"/").translate(None, _BLANKS).rstrip(b"=")
    if cut:
        digits = digits[: max(len(digits) - 1, 0) // 4 * 4]
    try:
        return b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True)
    except binascii.Error:
        raise damaged("base64 text") from None
