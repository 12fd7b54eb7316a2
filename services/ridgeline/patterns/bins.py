"""The bin that a subject is filed in, as one integer.

Keys are stored, so their layout is fixed. From the lowest bit: a 3-bit symbol for each of the ten
positions, then, for the prints of unknown position, a 4-bit count of each symbol from A to ?.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.template import CLASSES, Template
from ridgeline_client.errors import BadInput
from ridgeline_client.texts import quoted

SYMBOLS = f"-{CLASSES}?"  # no print, the classes, and a print that shows too little to tell
ABSENT, UNSURE = 0, len(SYMBOLS) - 1
POSITIONS = 10
FLAT = (1 / len(CLASSES),) * len(CLASSES)
MIN_FILING_PROBABILITY = 0.4

_POSITION_SHIFTS = 3 * np.arange(POSITIONS)
_COUNT_SHIFTS = 3 * POSITIONS + 4 * np.arange(UNSURE)
_MAX_COUNT = 15

Finger = tuple[int, NDArray[np.float64]]  # position and class probabilities


def with_class(template: Template, pattern: str) -> Template:
    """The template with an examiner's class, which no classifier will overrule."""
    letter = pattern.strip().upper()
    if letter not in tuple(CLASSES):
        raise BadInput(f"{quoted(pattern)} is not a pattern class; use one of {', '.join(CLASSES)}")
    return replace(template, classes=tuple(float(c == letter) for c in CLASSES), examined=True)


def fingers_of(templates: Sequence[Template]) -> list[Finger]:
    """One entry for each known position, its impressions averaged, and one for each other print."""
    fingers = [(0, np.array(t.classes or FLAT)) for t in templates if not t.position]
    for position in sorted({t.position for t in templates} - {0}):
        impressions = [t for t in templates if t.position == position]
        trusted = [t for t in impressions if t.examined] or impressions
        fingers.append((position, np.array([t.classes or FLAT for t in trusted]).mean(axis=0)))
    return fingers


def symbol_of(probabilities: ArrayLike) -> NDArray[np.intp]:
    """Where a finger is filed, as an index into SYMBOLS. The last axis is the classes'."""
    sure = np.max(probabilities, axis=-1) >= MIN_FILING_PROBABILITY
    return np.where(sure, np.argmax(probabilities, axis=-1) + 1, UNSURE)


def bin_key(templates: Sequence[Template]) -> int:
    """The bin of a subject with these prints: from 0 (no prints) to below 2 ** 54."""
    return key_of((position, int(symbol_of(p))) for position, p in fingers_of(templates))


def key_of(filed: Iterable[tuple[int, int]]) -> int:
    """The key for pairs of position and symbol."""
    return sum(
        symbol << int(_POSITION_SHIFTS[position - 1])
        if position
        else min(count, _MAX_COUNT) << int(_COUNT_SHIFTS[symbol - 1])
        for (position, symbol), count in Counter(filed).items()
    )


def keys_of(symbols: ArrayLike) -> NDArray[np.int64]:
    """The keys for rows of ten symbols: the inverse of `placed`."""
    return (np.asarray(symbols, np.int64) << _POSITION_SHIFTS).sum(axis=-1)


def placed(keys: ArrayLike) -> NDArray[np.int64]:
    """The symbol at each of the ten positions, along a new last axis."""
    return np.asarray(keys, np.int64)[..., None] >> _POSITION_SHIFTS & 7


def unplaced(keys: ArrayLike) -> NDArray[np.int64]:
    """How many prints of unknown position have each symbol from A to ?, along a new last axis."""
    return np.asarray(keys, np.int64)[..., None] >> _COUNT_SHIFTS & _MAX_COUNT


def bin_label(key: int) -> str:
    """`W` for one print, `2:WRRR` for a run of positions from 2, `2:W 7:L` where it breaks."""
    text = "".join(SYMBOLS[symbol] for symbol in placed(key))
    runs, position = [], 1
    for run in text.split(SYMBOLS[ABSENT]):
        runs.append(run and f"{position}:{run}")
        position += len(run) + 1
    others = "".join(s * count for s, count in zip(SYMBOLS[1:], unplaced(key), strict=True))
    return " ".join(filter(None, [*runs, others])) or SYMBOLS[ABSENT]


def prints_by_class(keys: ArrayLike, subjects: ArrayLike) -> dict[str, int]:
    """How many fingers are filed under each symbol, given the number of subjects in each bin."""
    at_positions = (placed(keys)[..., None] == np.arange(1, UNSURE + 1)).sum(axis=-2)
    counts = np.asarray(subjects, np.int64) @ (at_positions + unplaced(keys))
    return dict(zip(SYMBOLS[1:], counts.tolist(), strict=True))
