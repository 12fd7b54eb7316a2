"""The stages of extraction, in order."""

from dataclasses import replace

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.extraction.field import read_field
from ridgeline.extraction.minutiae import read_minutiae
from ridgeline.extraction.quality import assess
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import CELL, MAX_SIDE, MIN_MINUTIAE, Template
from ridgeline_client.errors import LimitExceeded, UnusablePrint

PLAUSIBLE = 35  # the reliability from which a minutia counts towards a usable print
BLANK_RANGE = 6  # grey levels; a row or column that varies less is margin


class Extractor:
    """Safe to share between threads. Each call uses one core, with the GIL released."""

    def __init__(self, model: Model = DEFAULT_MODEL) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every size of image
        graph = model["extraction"]["network"].tobytes()
        self._network = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.version = model.digest("extraction")

    def extract(self, pixels: NDArray[np.uint8]) -> Template:
        """The template of a grey image at 500 ppi, with ridges dark or light."""
        height, width = pixels.shape
        if max(height, width) > MAX_SIDE:
            raise LimitExceeded(
                f"at 500 ppi the image is over {MAX_SIDE} pixels a side, too large for one finger;"
                " crop it, or state its true resolution"
            )
        top, left, window = _without_margins(pixels)
        said = self.read(window)
        field = read_field(said, window, top // CELL, left // CELL)
        minutiae = read_minutiae(said, top, left, field, width, height)
        if not field.mask.any():
            raise UnusablePrint("the image shows no fingerprint ridges; capture the finger again")
        template = Template(minutiae, width, height, field, extractor=self.version)
        quality = assess(template)
        if np.count_nonzero(minutiae["reliability"] >= PLAUSIBLE) < MIN_MINUTIAE:
            raise UnusablePrint(
                f"too few minutiae to match ({', '.join(quality.reasons)}); capture it again"
            )
        return replace(template, quality=quality.score)

    def read(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The network's channels, as `maps` describes them."""
        below, right = (-side % maps.PADDING for side in pixels.shape)
        padded = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=[255])
        (said,) = self._network.run(None, {"pixels": padded.astype(np.float32)[None, None]})
        return np.asarray(said[0])

    def warm_up(self) -> None:
        blank = np.zeros((maps.PADDING, maps.PADDING), np.uint8)
        said = self.read(blank)
        read_minutiae(said, 0, 0, read_field(said, blank, 0, 0), *blank.shape)


def _without_margins(pixels: NDArray[np.uint8]) -> tuple[int, int, NDArray[np.uint8]]:
    """The part that is not blank, and its corner, which lies on the grid of cells."""
    rows, columns = (np.flatnonzero(np.ptp(pixels, axis) >= BLANK_RANGE) for axis in (1, 0))
    if not (rows.size and columns.size):
        raise UnusablePrint("the image is blank; capture the finger again")
    top, left = int(rows[0]) // CELL * CELL, int(columns[0]) // CELL * CELL
    return top, left, pixels[top : rows[-1] + 1, left : columns[-1] + 1]
