"""The one pipeline from a user's file to classified templates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from ridgeline.extraction import Extractor, assess
from ridgeline.extraction.quality import flows_like_skin
from ridgeline.extraction.resolution import Scaled, at_500_ppi
from ridgeline.extraction.slaps import cut_fingers, find_fingers, may_be_slap
from ridgeline.formats import wsq
from ridgeline.formats.contents import Contents, Scan, View, plausible
from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import CODES, NAMES, PLAIN_THUMBS, SLAPS, finger_of, print_name
from ridgeline.formats.reader import read
from ridgeline.formats.units import resolution_of
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.patterns.bins import with_class
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.template import MAX_SIDE, MIN_MINUTIAE, PPI, Impression, Pixels, Template
from ridgeline_client.errors import BadInput, LimitExceeded, UnusablePrint
from ridgeline_client.limits import MAX_PRINTS


@dataclass(frozen=True, eq=False, repr=False)
class Print:
    template: Template
    ppi: int  # the resolution that the file was read at
    pixels: Pixels | None = None  # at 500 ppi, in the template's coordinates


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    prints: tuple[Print, ...]  # at least one
    notes: tuple[str, ...]  # what was passed over or assumed


class Analyzer:
    """Safe to share between threads."""

    def __init__(self, model: Model = DEFAULT_MODEL) -> None:
        self.extractor = Extractor(model)
        self.classifier = PatternClassifier(model)

    def warm_up(self) -> None:
        wsq.warm_up()
        self.extractor.warm_up()
        self.classifier.warm_up()

    def analyze(
        self,
        source: bytes | NDArray[Any],
        *,
        ppi: float | None = None,
        position: int = 0,
        pattern: str | None = None,
        size: tuple[int, int] | None = None,
    ) -> Analysis:
        """Every usable print in a file, or in an array of pixels.

        `position` (an ANSI/NIST code) and `ppi` override the file's, `pattern` is an examiner's
        class, and `size` is the width and height of a raw buffer.
        """
        if ppi is not None and not MIN_PPI <= ppi <= MAX_PPI:
            raise BadInput(f"the resolution must be from {MIN_PPI} to {MAX_PPI} ppi, not {ppi:g}")
        if position not in NAMES:
            raise BadInput(f"the position must be {CODES}, not {position}")
        contents = read(source, size)
        prints = self._prints(contents, ppi, position)
        if pattern and len(prints) > 1:
            raise BadInput(f"one class was given, but the file holds {len(prints)} prints")
        classified = tuple(self._classified(found, pattern) for found in prints)
        return Analysis(classified, tuple(contents.notes))

    def _prints(self, contents: Contents, ppi: float | None, position: int) -> list[Print]:
        """The prints that can be used. The others are noted, and it is an error if all are."""
        parts: list[Scan | View | Template] = [
            *contents.scans,
            *contents.views,
            *contents.templates,
        ]
        prints: list[Print] = []
        failures = []
        for number, part in enumerate(parts, 1):
            if position and (len(parts) == 1 or not part.position):
                part = replace(part, position=position)
            try:
                if isinstance(part, Template):
                    prints.append(_stored(part))
                elif isinstance(part, View):
                    prints.append(_from_minutiae(part, ppi, contents))
                else:
                    prints.extend(self._from_image(part, ppi, contents))
            except BadInput as error:
                failures.append(error)
                contents.note(f"passed over {print_name(part.position, number)}: {error}")
            if len(prints) > MAX_PRINTS:
                raise LimitExceeded(f"the file holds more than {MAX_PRINTS} prints; split it")
        if not prints:
            raise failures[0]
        return prints

    def _from_image(self, scan: Scan, ppi: float | None, contents: Contents) -> list[Print]:
        scaled = at_500_ppi(scan.pixels, ppi, plausible(scan.ppi))
        if scaled.note:
            contents.note(scaled.note)
        if scan.position in SLAPS:
            return self._from_slap(scan, scaled, contents)
        pixels, too_large = scaled.pixels, max(scaled.pixels.shape) > MAX_SIDE
        if too_large or (not scan.position and may_be_slap(pixels)):
            fingers = find_fingers(pixels)
            if len(fingers) > 1 and (prints := list(self._fingers(fingers, scaled.ppi))):
                contents.note(
                    f"found {len(fingers)} fingers, whose positions stay unknown unless the "
                    "image's is stated: right slap, left slap or both thumbs"
                )
                return prints
            if fingers and too_large:
                pixels = fingers[0]
        impression = Impression.FLAT if scan.position in PLAIN_THUMBS else scan.impression
        if scaled.doubtful:
            template = self._extract_doubtful(pixels)
        else:
            template = self.extractor.extract(pixels, scaled.ridges.period)
        found = Print(template, scaled.ppi, pixels)
        return [_placed(found, finger_of(scan.position), impression)]

    def _extract_doubtful(self, pixels: Pixels) -> Template:
        """For what may be no finger (a cut, or an image with no ridge wave): it must be clear."""
        try:
            template = self.extractor.extract(pixels)
            if template.field is not None and not flows_like_skin(template.field):
                raise UnusablePrint("no ridges are clear; capture the finger again")
        except UnusablePrint as error:
            raise UnusablePrint(f"not a fingerprint, or a very poor one: {error}") from error
        return template

    def _from_slap(self, scan: Scan, scaled: Scaled, contents: Contents) -> list[Print]:
        positions = [
            finger
            for finger in SLAPS[scan.position]
            if finger not in scan.unprinted | scan.amputated
        ]
        fingers = cut_fingers(scaled.pixels, len(SLAPS[scan.position]))
        prints = list(self._fingers(fingers, scaled.ppi))
        if not prints:
            raise UnusablePrint("the slap shows no usable finger; capture it again")
        if len(prints) != len(positions):
            # A wrong position would hide a finger from its mate; an unknown one cannot.
            contents.note(
                f"found {len(prints)} of {len(positions)} fingers in the image of the "
                f"{NAMES[scan.position]}, so their positions stay unknown"
            )
            positions = [0] * len(prints)
        return [_placed(*pair, Impression.FLAT) for pair in zip(prints, positions, strict=True)]

    def _fingers(self, fingers: list[Pixels], ppi: int) -> Iterator[Print]:
        for pixels in fingers:
            try:
                template = self._extract_doubtful(pixels)
            except UnusablePrint:
                continue
            yield Print(replace(template, impression=Impression.FLAT), ppi, pixels)

    def _classified(self, found: Print, pattern: str | None) -> Print:
        template = with_class(found.template, pattern) if pattern else found.template
        if template.classes and template.classifier == self.classifier.version:
            return Print(template, found.ppi, found.pixels)
        return Print(self.classifier.classify(template, found.pixels), found.ppi, found.pixels)


def _placed(found: Print, position: int, impression: Impression) -> Print:
    template = replace(found.template, position=position, impression=impression)
    return replace(found, template=template)


def _stored(template: Template) -> Print:
    return Print(_usable(replace(template, position=finger_of(template.position))), PPI)


def _from_minutiae(view: View, ppi: float | None, contents: Contents) -> Print:
    resolution = (ppi, ppi) if ppi else resolution_of(view, contents)
    template = _usable(view.template(resolution))
    return Print(replace(template, quality=assess(template).score), round(resolution[0]))


def _usable(template: Template) -> Template:
    if len(template.minutiae) < MIN_MINUTIAE:
        raise UnusablePrint(
            f"too few minutiae to match: {len(template.minutiae)}, where {MIN_MINUTIAE} are needed"
        )
    return template
