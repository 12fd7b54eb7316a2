"""One spelling for text that looks alike: systems encode accents and spaces differently."""

import re
import unicodedata

_SPACES = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
# What copying from a file or a page leaves at either end: white space, and marks of no width.
_PADDING = " \t\r\n\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"


def normal(text: str) -> str:
    """A subject's name, or a metadata key or value, as it is stored."""
    if not text.isascii():
        text = _SPACES.sub(" ", unicodedata.normalize("NFC", text))
    return text.strip(_PADDING)
