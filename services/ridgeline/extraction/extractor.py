"""The stages of extraction, in order."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.extraction.field import Cells, read_cells
from ridgeline.extraction.foreground import foreground, is_residue
from ridgeline.extraction.margins import without_margins
from ridgeline.extraction.minutiae import read_minutiae
from ridgeline.extraction.network import Network, padded
from ridgeline.extraction.quality import assess
from ridgeline.extraction.resolution import zoomed
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import (
    CELL,
    MAX_SIDE,
    MIN_MINUTIAE,
    Pixels,
    RidgeField,
    Template,
)
from ridgeline_client.errors import LimitExceeded, UnusablePrint

PLAUSIBLE = 35  # the reliability from which a minutia counts towards a usable print
# Ridge periods, in pixels. Coarser ridges are read no better, and take time by their square.
READ_PERIOD = 8.0  # to which an image is resized
FINEST_KEPT, COARSEST_KEPT = 6.8, 8.4  # guesses at which it is not
FINEST_READ, COARSEST_READ = 6.4, 11.8  # measures at which it need not be read again
MIN_ZOOM, MAX_ZOOM = 0.35, 2.5


@dataclass(frozen=True, eq=False, repr=False)
class _Reading:
    zoom: float  # the size at which the network read the image
    said: NDArray[np.float32]
    cells: Cells
    mask: NDArray[np.bool_]  # the finger's cells


class Extractor:
    """Safe to share between threads. Each call uses one core, with the GIL released."""

    def __init__(self, model: Model = DEFAULT_MODEL) -> None:
        self.network = Network(model)
        self.version = model.digest("extraction")

    def extract(self, pixels: Pixels, period: float = READ_PERIOD) -> Template:
        """The template of a grey image at 500 ppi, with ridges dark or light.

        Fine or coarse ridges are resized for the network, and the template keeps the image's
        size. `period` is a guess at the image's, which can save a reading.
        """
        height, width = pixels.shape
        if max(height, width) > MAX_SIDE:
            raise LimitExceeded(
                f"at 500 ppi the image is over {MAX_SIDE} pixels a side, too large for one finger;"
                " crop it, or state its true resolution"
            )
        top, left, window = without_margins(pixels)
        reading = self._read_resized(window, period)
        if is_residue(window, reading.mask):
            raise UnusablePrint(
                "the image shows no finger, only a faint residue of one; clean the sensor, and "
                "capture the finger again"
            )
        template = _placed(self._template(reading, window), top, left, width, height)
        quality = assess(template)
        if np.count_nonzero(template.minutiae["reliability"] >= PLAUSIBLE) < MIN_MINUTIAE:
            raise UnusablePrint(
                f"too few minutiae to match ({', '.join(quality.reasons)}); capture it again"
            )
        return replace(template, quality=quality.score)

    def warm_up(self) -> None:
        blank = np.zeros((maps.PADDING, maps.PADDING), np.uint8)
        self._template(self._read(blank, 1.0), blank)

    def _read_resized(self, pixels: Pixels, guess: float) -> _Reading:
        kept = FINEST_KEPT <= guess <= COARSEST_KEPT
        reading = self._read(pixels, 1.0 if kept else _zoom_for(guess, pixels))
        if reading.zoom != 1 and not reading.mask.any():  # the guess may be the paper's pattern
            reading = self._read(pixels, 1.0)
        if reading.mask.any():
            period = reading.cells.mean_period(reading.mask)
            if not FINEST_READ <= period * reading.zoom <= COARSEST_READ:
                reading = self._read(pixels, _zoom_for(period, pixels))
        if not reading.mask.any():
            raise UnusablePrint("the image shows no fingerprint ridges; capture the finger again")
        return reading

    def _read(self, pixels: Pixels, zoom: float) -> _Reading:
        picture = padded(zoomed(pixels, zoom))
        said = self.network.read(picture)
        cells = read_cells(said, picture, zoom)
        return _Reading(zoom, said, cells, foreground(cells))

    def _template(self, reading: _Reading, pixels: Pixels) -> Template:
        height, width = pixels.shape
        minutiae, poses = read_minutiae(reading.said, reading.mask, reading.zoom, width, height)
        return Template(
            minutiae,
            width,
            height,
            reading.cells.field(reading.mask),
            extractor=self.version,
            descriptors=self.network.describe(reading.said, poses),
        )


def _zoom_for(period: float, pixels: Pixels) -> float:
    return min(max(READ_PERIOD / period, MIN_ZOOM), MAX_ZOOM, MAX_SIDE / max(pixels.shape))


def _placed(template: Template, top: int, left: int, width: int, height: int) -> Template:
    """A window's template, in the whole image."""
    assert template.field is not None
    minutiae = template.minutiae.copy()
    minutiae["x"] += left
    minutiae["y"] += top
    cells = np.pad(template.field.cells, ((top // CELL, 0), (left // CELL, 0)))
    field = RidgeField(cells[: math.ceil(height / CELL), : math.ceil(width / CELL)])
    return replace(template, minutiae=minutiae, field=field, width=width, height=height)
