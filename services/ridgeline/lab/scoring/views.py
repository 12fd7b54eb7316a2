"""What another sensor would have seen of a print. Each view is None if it is unusable."""

from dataclasses import replace

import cv2
import numpy as np

from ridgeline.classifier.analysis import Analyzer, Print
from ridgeline.extraction import assess
from ridgeline.matching.mirror import mirror
from ridgeline.template import CELL, MIN_MINUTIAE, Pixels, Template
from ridgeline_client.errors import BadInput


def window(analyzer: Analyzer, found: Print, centre: tuple[int, int], side: int) -> Template | None:
    """A square of the print around (x, y)."""
    left, top = (max(middle - side // 2, 0) for middle in centre)
    if found.pixels is not None:
        return _extracted(analyzer, found.pixels[top : top + side, left : left + side])
    x, y = found.template.minutiae["x"] - left, found.template.minutiae["y"] - top
    cut = found.template.keeping((np.minimum(x, y) >= 0) & (np.maximum(x, y) < side))
    cut = replace(cut, field=None)
    return replace(cut, quality=assess(cut).score) if len(cut.minutiae) >= MIN_MINUTIAE else None


def central(analyzer: Analyzer, found: Print, side: int) -> Template | None:
    """The square in the middle of an image's ridges."""
    if found.template.field is None:
        return None
    y, x = ((cells.mean() + 0.5) * CELL for cells in np.nonzero(found.template.field.mask))
    return window(analyzer, found, (round(x), round(y)), side)


def mirrored(analyzer: Analyzer, found: Print) -> Template | None:
    if found.pixels is None:
        return analyzer.classifier.classify(mirror(found.template), None)
    return _extracted(analyzer, found.pixels[:, ::-1])


def resized(analyzer: Analyzer, found: Print, factor: float) -> Template | None:
    """The image at another scale, with nothing to say so."""
    if found.pixels is None:
        return None
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(found.pixels, None, fx=factor, fy=factor, interpolation=method)
    return _extracted(analyzer, np.asarray(pixels, np.uint8))


def _extracted(analyzer: Analyzer, pixels: Pixels) -> Template | None:
    try:
        return analyzer.analyze(np.ascontiguousarray(pixels)).prints[0].template
    except BadInput:
        return None
