"""Finger positions and pattern classes as people write them."""

import re

from ridgeline_client.errors import BadInput
from ridgeline_client.texts import quoted

FINGERS = ("thumb", "index", "middle", "ring", "little")
NAMES = {  # by ANSI/NIST code
    0: "unknown",
    **{1 + number: f"right {finger}" for number, finger in enumerate(FINGERS)},
    **{6 + number: f"left {finger}" for number, finger in enumerate(FINGERS)},
    11: "plain right thumb",
    12: "plain left thumb",
    13: "right slap",
    14: "left slap",
    15: "both thumbs",
    16: "right extra digit",
    17: "left extra digit",
    40: "right index and middle",
    41: "right middle and ring",
    42: "right ring and little",
    43: "left index and middle",
    44: "left middle and ring",
    45: "left ring and little",
    46: "both index fingers",
    47: "right index, middle and ring",
    48: "right middle, ring and little",
    49: "left index, middle and ring",
    50: "left middle, ring and little",
}
CODES = "0-17 or 40-50"  # the keys of NAMES, for messages
PLAIN_THUMBS = {11: 1, 12: 6}
SLAPS = {  # their fingers, from left to right in the image
    13: (2, 3, 4, 5),
    14: (10, 9, 8, 7),
    15: (6, 1),
    40: (2, 3),
    41: (3, 4),
    42: (4, 5),
    43: (8, 7),
    44: (9, 8),
    45: (10, 9),
    46: (7, 2),
    47: (2, 3, 4),
    48: (3, 4, 5),
    49: (9, 8, 7),
    50: (10, 9, 8),
}
CLASS_NAMES = {"A": "arch", "T": "tented arch", "L": "left loop", "R": "right loop", "W": "whorl"}

_SYNONYMS = {
    "r": "right",
    "l": "left",
    "four": "slap",
    "two": "both",
    **dict.fromkeys(["pinky", "pinkie", "small"], "little"),
    **dict.fromkeys(["pointer", "forefinger"], "index"),
}
_FILLERS = {"finger", "fingers", "hand", "and"}


def _words(text: str) -> frozenset[str]:
    words = re.findall(r"[^\s_.,/+&()-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(_SYNONYMS.get(word, word) for word in words) - _FILLERS


def _spellings(code: int) -> list[str]:
    """A finger's name may also be run together, or cut to its initials."""
    if not 1 <= code <= 10:
        return [NAMES[code]]
    hand, finger = NAMES[code].split()
    return [NAMES[code], hand + finger, hand[0] + finger, hand[0] + finger[0]]


_CODES = {_words(text): code for code in NAMES for text in _spellings(code)} | {_words(""): 0}
_CLASSES = {_words(text): letter for letter, name in CLASS_NAMES.items() for text in (letter, name)}


def position_named(text: str) -> int | None:
    """The code for `2`, `02`, `right index`, `RightIndex`, `RI` and the like; 0 for no text."""
    number = re.fullmatch(r"0*(\d{1,2})(?:[.,]0+)?", text.strip())
    code = int(number[1]) if number else _CODES.get(_words(text))
    return code if code in NAMES else None


def parse_position(text: str) -> int:
    if (code := position_named(text)) is None:
        raise BadInput(
            f"{quoted(text)} is not a finger position; give {CODES}, or a name such as "
            "'right index', 'left slap' or 'both thumbs'"
        )
    return code


def finger_of(position: int) -> int:
    """The one finger at a position, 1-10; 0 if it is unknown or there are several."""
    return position if position <= 10 else PLAIN_THUMBS.get(position, 0)


def print_name(position: int, number: int) -> str:
    """What a note calls a file's print, counting from 1."""
    return f"the {NAMES[position]}" if position and position in NAMES else f"print {number}"


def parse_class(text: str) -> str | None:
    """The letter for `W`, `whorl`, `Left loop` and the like; None for no text."""
    if text.strip() and _words(text) not in _CLASSES:
        raise BadInput(
            f"{quoted(text)} is not a pattern class; give A, T, L, R or W, or leave it empty"
        )
    return _CLASSES.get(_words(text))
