"""What a caller can choose about matching."""

import zlib
from enum import StrEnum

from ridgeline.matching import parameters
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline_client.errors import BadInput

ANY_ROTATION = 180.0  # degrees

PUBLISHED = tuple(
    f"{cells}-{side}-{consolidation}"
    for cells in ("real", "bit")
    for side in (8, 16)
    for consolidation in ("lss", "lsa", "lss-r", "lsa-r")
)
SCORINGS = ("default", *PUBLISHED)


class Effort(StrEnum):
    """How deep a search goes. EXACT compares everyone in full."""

    FAST = "fast"
    DEFAULT = "default"
    THOROUGH = "thorough"
    EXACT = "exact"


class Positions(StrEnum):
    """What a print of known position is compared with, besides those of unknown position."""

    PREFER_OWN = "prefer-own"  # every position, but a match at another must be stronger
    OWN = "own"
    SWAPPED_HANDS = "swapped-hands"
    ANY = "any"


class Stopped(Exception):
    """The search was told to stop before it had finished."""


def scoring_version(model: Model = DEFAULT_MODEL, scoring: str = "default") -> int:
    """Equal for two matchers only if their scores and indexes are interchangeable."""
    if scoring not in SCORINGS:
        raise BadInput(f"unknown scoring {scoring!r}; choose from {', '.join(SCORINGS)}")
    weights = model.digest("codes", "centroids", "evidence", "calibration")
    return zlib.crc32(f"{parameters.digest()} {scoring} {weights}".encode())
