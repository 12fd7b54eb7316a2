"""The stages of extraction, in order."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.extraction.beside import MIN_BESIDE, on_plain_paper, overlooked
from ridgeline.extraction.field import Cells, read_cells
from ridgeline.extraction.foreground import foreground, is_residue
from ridgeline.extraction.margins import Window, without_margins
from ridgeline.extraction.minutiae import in_cells, read_minutiae
from ridgeline.extraction.network import Network
from ridgeline.extraction.quality import assess
from ridgeline.extraction.resolution import zoomed
from ridgeline.extraction.strength import faint_cells, strength_of
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import (
    CELL,
    MAX_SIDE,
    MIN_MINUTIAE,
    USUAL_PERIOD,
    Pixels,
    RidgeField,
    Template,
)
from ridgeline_client.errors import LimitExceeded, UnusablePrint

PLAUSIBLE = 35  # the reliability from which a minutia counts towards a usable print
# Ridge periods, in pixels, at which the network reads an image.
FINEST_GUESSED, FINEST_READ, COARSEST_READ = 6.8, 6.4, 11.8  # others are resized to the usual one
# Its time goes by the area, and clear ridges lose next to nothing by shrinking.
SHRUNK_PERIOD, COARSEST_UNSHRUNK = 8.0, 8.4
SMALL_WINDOW = 256**2  # pixels; shrinking it would save little time, and lose detail that it needs
MIN_ZOOM, MAX_ZOOM = 0.35, 2.5
# A print gives way to one that was overlooked beside it
WEAKER = 0.8  # if it has under this share of that one's strength,
SLIVER = 0.25  # unless that one has under this share of its area


@dataclass(frozen=True, eq=False, repr=False)
class _Reading:
    window: Window
    zoom: float  # the size at which the network read it
    said: NDArray[np.float32]
    cells: Cells
    mask: NDArray[np.bool_]  # the finger's cells

    @property
    def strength(self) -> float:
        return strength_of(self.cells, self.mask)


class Extractor:
    """Safe to share between threads. Each call uses one core, with the GIL released."""

    def __init__(self, model: Model = DEFAULT_MODEL) -> None:
        self.network = Network(model)
        self.version = model.digest("extraction")

    def extract(
        self, pixels: Pixels, period: float = USUAL_PERIOD, clear: bool = False
    ) -> Template:
        """The template of a grey image at 500 ppi, with ridges dark or light.

        Fine or coarse ridges are resized for the network, and the template keeps the image's
        size. `period` is a guess at the image's, which can save a reading. Ridges that are
        known to be `clear` are read smaller, which is quicker.
        """
        height, width = pixels.shape
        if max(height, width) > MAX_SIDE:
            raise LimitExceeded(
                f"at 500 ppi the image is over {MAX_SIDE} pixels a side, too large for one finger;"
                " crop it, or state its true resolution"
            )
        window = without_margins(Window.of(pixels))
        reading = self._read_finger(window, _first_zoom(window, period, clear))
        if is_residue(reading.window.pixels, reading.mask):
            raise UnusablePrint(
                "the image shows no finger, only a faint residue of one; clean the sensor, and "
                "capture the finger again"
            )
        template = _placed(self._template(reading), reading.window, width, height)
        quality = assess(template)
        if np.count_nonzero(template.minutiae["reliability"] >= PLAUSIBLE) < MIN_MINUTIAE:
            raise UnusablePrint(
                f"too few minutiae to match ({', '.join(quality.reasons)}); capture it again"
            )
        return replace(template, quality=quality.score)

    def warm_up(self) -> None:
        blank = np.zeros((maps.PADDING, maps.PADDING), np.uint8)
        self._template(self._read(Window.of(blank), 1.0))

    def _read_finger(self, window: Window, zoom: float) -> _Reading:
        reading = self._read_resized(window, zoom)
        if plain := on_plain_paper(window, reading.mask):
            reading = self._read_resized(plain, 1.0)
        if not reading.mask.any():
            raise UnusablePrint("the image shows no fingerprint ridges; capture the finger again")
        # Beside a clear residue, the network can take a smudged finger for the background.
        if beside := overlooked(reading.window, reading.mask):
            other = self._read(beside, reading.zoom)
            large = other.mask.sum() >= max(MIN_BESIDE, SLIVER * reading.mask.sum())
            if large and reading.strength < WEAKER * other.strength:
                return other
        return reading

    def _read_resized(self, window: Window, zoom: float) -> _Reading:
        reading = self._read(window, zoom)
        if reading.zoom != 1 and not reading.mask.any():  # the guess may be the paper's pattern
            reading = self._read(window, 1.0)
        if reading.mask.any():
            period = reading.cells.mean_period(reading.mask)
            if not FINEST_READ <= period * reading.zoom <= COARSEST_READ:
                reading = self._read(window, _possible(USUAL_PERIOD / period, window))
        return reading

    def _read(self, window: Window, zoom: float) -> _Reading:
        picture = zoomed(window.pixels, zoom)
        said = self.network.read(picture)
        cells = read_cells(said, picture, zoom)
        return _Reading(window, zoom, said, cells, foreground(cells))

    def _template(self, reading: _Reading) -> Template:
        height, width = reading.window.pixels.shape
        minutiae, poses = read_minutiae(reading.said, reading.mask, reading.zoom, width, height)
        faint = in_cells(faint_cells(reading.cells), minutiae["x"], minutiae["y"])
        descriptors = self.network.describe(reading.said, poses)
        return Template(
            minutiae,
            width,
            height,
            reading.cells.field(reading.mask),
            extractor=self.version,
            descriptors=descriptors,
            faint=None if descriptors is None else faint,  # the plain format has room for neither
        )


def _first_zoom(window: Window, guess: float, clear: bool) -> float:
    if clear and guess > COARSEST_UNSHRUNK and window.pixels.size > SMALL_WINDOW:
        return _possible(SHRUNK_PERIOD / guess, window)
    if FINEST_GUESSED <= guess <= COARSEST_READ:
        return 1.0
    return _possible(USUAL_PERIOD / guess, window)


def _possible(zoom: float, window: Window) -> float:
    return min(max(zoom, MIN_ZOOM), MAX_ZOOM, MAX_SIDE / max(window.pixels.shape))


def _placed(template: Template, window: Window, width: int, height: int) -> Template:
    """A window's template, in the whole image."""
    assert template.field is not None
    minutiae, top, left = template.minutiae.copy(), window.top, window.left
    minutiae["x"] += left
    minutiae["y"] += top
    cells = np.pad(template.field.cells, ((top // CELL, 0), (left // CELL, 0)))
    field = RidgeField(cells[: math.ceil(height / CELL), : math.ceil(width / CELL)])
    return replace(template, minutiae=minutiae, field=field, width=width, height=height)
