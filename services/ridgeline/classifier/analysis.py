"""The one pipeline from a user's file to classified templates."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from ridgeline.classifier.fingers import Print, read_image
from ridgeline.extraction import Extractor, assess, patches
from ridgeline.formats import wsq
from ridgeline.formats.contents import Contents, Scan, View
from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import CODES, NAMES, finger_of, print_name
from ridgeline.formats.reader import read
from ridgeline.formats.units import resolution_of
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.patterns.bins import with_class
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.template import MIN_MINUTIAE, PPI, Template
from ridgeline_client.errors import BadInput, LimitExceeded, UnusablePrint
from ridgeline_client.limits import MAX_PRINTS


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
        patches.warm_up()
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
        small_only: bool = False,
    ) -> Analysis:
        """Every usable print in a file, or in an array of pixels.

        `position` (an ANSI/NIST code) and `ppi` override the file's, `pattern` is an examiner's
        class, and `size` is the width and height of a raw buffer. With `small_only`, a file of
        many pixels raises `NotSmall`.
        """
        if ppi is not None and not MIN_PPI <= ppi <= MAX_PPI:
            raise BadInput(f"the resolution must be from {MIN_PPI} to {MAX_PPI} ppi, not {ppi:g}")
        if position not in NAMES:
            raise BadInput(f"the position must be {CODES}, not {position}")
        contents = read(source, size, small_only)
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
                    prints.extend(read_image(self.extractor, part, ppi, contents.note))
            except BadInput as error:
                failures.append(error)
                contents.note(f"passed over {print_name(part.position, number)}: {error}")
            if len(prints) > MAX_PRINTS:
                raise LimitExceeded(f"the file holds more than {MAX_PRINTS} prints; split it")
        if not prints:
            raise failures[0]
        return prints

    def _classified(self, found: Print, pattern: str | None) -> Print:
        template = with_class(found.template, pattern) if pattern else found.template
        if template.classes and template.classifier == self.classifier.version:
            return Print(template, found.ppi, found.pixels)
        return Print(self.classifier.classify(template, found.pixels), found.ppi, found.pixels)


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
