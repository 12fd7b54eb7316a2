"""What a file holds, gathered within the limits and in the product's own conventions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats import limits
from ridgeline.formats.positions import NAMES, finger_of
from ridgeline.template import (
    MAX_MINUTIAE,
    MAX_SIDE,
    PPI,
    Impression,
    Pixels,
    Template,
    minutiae_of,
)
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_PRINTS

CM_PER_INCH = 2.54
UNREPORTED_RELIABILITY = 0.6
# The impression codes that ANSI/NIST and ISO share.
IMPRESSIONS = {
    **dict.fromkeys([0, 2, 20, 22, 24, 26, 41], Impression.FLAT),
    **dict.fromkeys([1, 3, 21, 23, 25, 27, 42], Impression.ROLLED),
}

Resolution = tuple[float, float]  # pixels per inch, across and down


class NotSmall(LimitExceeded):
    """The file is within the limits, but its reader has memory only for a small one."""


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """A grey image of one finger or several, at the file's own scale."""

    pixels: Pixels
    ppi: Resolution | None = None  # as the file claims it
    position: int = 0  # a key of positions.NAMES
    impression: Impression = Impression.UNKNOWN
    unprinted: frozenset[int] = frozenset()  # a slap's fingers that could not be printed
    amputated: frozenset[int] = frozenset()  # those that left a partial print, or none


@dataclass(frozen=True, eq=False, repr=False)
class View:
    """One finger's minutiae, at the file's own scale."""

    # A row each: x, y (down), degrees as in ISO 19794-2, a Kind, quality (1-100 if reported).
    minutiae: NDArray[np.float64]
    size: tuple[float, float] = (0, 0)
    ppi: Resolution | None = None
    position: int = 0
    impression: Impression = Impression.UNKNOWN
    other_ppi: Resolution | None = None  # a second way to read the file's resolution

    def template(self, ppi: Resolution) -> Template:
        """The view at 500 ppi, given its true resolution."""
        scale = PPI / np.array(ppi)
        best = np.argsort(-self.minutiae[:, 4], kind="stable")[:MAX_MINUTIAE]
        rows = self.minutiae[np.sort(best)]
        points = rows[:, :2] * scale
        # Some encoders write a size that their own minutiae lie outside.
        size = np.maximum(np.multiply(self.size, scale), points.max(axis=0, initial=0) + 1)
        if size.max() > MAX_SIDE and len(points):
            points -= points.min(axis=0)
            size = points.max(axis=0) + 1
        if size.max() > MAX_SIDE:
            raise BadInput("the minutiae cover more than a finger; state the resolution (ppi)")
        degrees, kind, quality = rows[:, 2:].T
        reported = quality.any() & (quality <= 100)
        reliability = np.where(reported, quality / 100, UNREPORTED_RELIABILITY)
        x, y = points.T
        return Template(
            minutiae_of(x, y, np.radians(degrees), np.where(kind > 2, 0, kind), reliability),
            round(size[0]),
            round(size[1]),
            position=finger_of(self.position),
            impression=self.impression,
        )


@dataclass(eq=False, repr=False)
class Contents:
    """The prints in one file, and notes on what else was in it."""

    scans: list[Scan] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    templates: list[Template] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    small_only: bool = False  # raise `NotSmall` before decoding many pixels
    _pixels: int = 0  # admitted so far, whether or not they could be decoded
    _parts: int = 0

    @property
    def count(self) -> int:
        return len(self.scans) + len(self.views) + len(self.templates)

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """Around the reading of one part of a file, whose damage must not lose the others."""
        self.admit_part()
        try:
            yield
        except LimitExceeded:
            raise
        except BadInput as error:
            self.note(f"passed over {name}: {error}")

    def admit_part(self) -> None:
        self._parts += 1
        if self._parts > limits.MAX_PARTS:
            raise LimitExceeded(f"the file has more than {limits.MAX_PARTS} records; split it")

    def admit_image(self, width: int, height: int) -> None:
        """Refuse an image that is past a limit, before it is decoded."""
        self.admit_print()
        if width <= 0 or height <= 0:
            raise BadInput("the image has no pixels")
        self._pixels += width * height
        share = max(width * height / limits.MAX_IMAGE_PIXELS, self._pixels / limits.MAX_FILE_PIXELS)
        if share > 1:
            raise LimitExceeded(
                f"a {width} x {height} image is past the limit of {limits.MAX_IMAGE_PIXELS:,} "
                f"pixels an image and {limits.MAX_FILE_PIXELS:,} a file; crop it to the fingers"
            )
        if self.small_only and share > limits.SMALL_SHARE:
            raise NotSmall

    def admit_minutiae(self, count: int) -> None:
        self.admit_print()
        if count > limits.MAX_RECORD_MINUTIAE:
            raise LimitExceeded(f"a print has more than {limits.MAX_RECORD_MINUTIAE} minutiae")

    def admit_position(self, position: int) -> bool:
        """Whether this is a finger or a slap; a palm or a foot is noted."""
        if position not in NAMES:
            self.note(f"passed over position {position}, which is not a finger")
        return position in NAMES

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def admit_print(self) -> None:
        if self.count >= MAX_PRINTS:
            raise LimitExceeded(f"the file holds more than {MAX_PRINTS} prints; split it")


def plausible(ppi: Resolution | None, least: float = limits.MIN_PPI) -> Resolution | None:
    """The resolution, unless it is a placeholder such as 1, 72 or 96."""
    sound = ppi and all(least <= side <= limits.MAX_PPI for side in ppi)
    return ppi if sound else None


def resolution(across: float, down: float, *, per_cm: bool = False) -> Resolution:
    """Pixels per inch. 197 per cm and 499.999 per inch both stand for 500."""

    def per_inch(value: float) -> float:
        value *= CM_PER_INCH if per_cm else 1
        return next((ppi for ppi in (PPI, 2 * PPI) if abs(value / ppi - 1) < 0.01), value)

    return per_inch(across), per_inch(down)
