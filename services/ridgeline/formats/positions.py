"""Finger positions and pattern classes as people write them."""

import re

from ridgeline_client.errors import BadInput

FINGERS = ("thumb", "index", "middle", "ring", "little")
NAMES = (  # by ANSI/NIST code
    "unknown",
    *(f"{hand} {finger}" for hand in ("right", "left") for finger in FINGERS),
    "plain right thumb",
    "plain left thumb",
    "right slap",
    "left slap",
    "both thumbs",
)
PLAIN_THUMBS = {11: 1, 12: 6}
SLAPS = {13: (2, 3, 4, 5), 14: (10, 9, 8, 7), 15: (6, 1)}  # fingers, left to right in the image
CLASS_NAMES = {"A": "arch", "T": "tented arch", "L": "left loop", "R": "right loop", "W": "whorl"}

_SYNONYMS = {"r": "right", "l": "left", "pinky": "little", "four": "slap", "two": "both"}


def _words(text: str) -> frozenset[str]:
    words = re.findall(r"[^\s_.,-]+", text.lower())
    return frozenset(_SYNONYMS.get(word, word) for word in words) - {"finger", "fingers", "hand"}


_CODES = {_words(name): code for code, name in enumerate(NAMES)} | {_words(""): 0}
_CLASSES = {_words(text): letter for letter, name in CLASS_NAMES.items() for text in (letter, name)}


def parse_position(text: str) -> int:
    """The code for `2`, `02`, `right index`, `Right_Index` and the like; 0 for no text."""
    number = re.fullmatch(r"0*(\d{1,2})(?:[.,]0+)?", text.strip())
    code = int(number[1]) if number else _CODES.get(_words(text))
    if code is None or code >= len(NAMES):
        raise BadInput(
            f"{text!r} is not a finger position; give 0-15, or a name such as 'right index', "
            "'left slap' or 'both thumbs'"
        )
    return code


def finger_of(position: int) -> int:
    """The one finger at a position, 1-10; 0 if it is unknown or there are several."""
    return position if position <= 10 else PLAIN_THUMBS.get(position, 0)


def parse_class(text: str) -> str | None:
    """The letter for `W`, `whorl`, `Left loop` and the like; None for no text."""
    if text.strip() and _words(text) not in _CLASSES:
        raise BadInput(f"{text!r} is not a pattern class; give A, T, L, R or W, or leave it empty")
    return _CLASSES.get(_words(text))
