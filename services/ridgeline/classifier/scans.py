"""From a scan's message to its prints."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ridgeline.classifier.analysis import Analyzer
from ridgeline.extraction import assess
from ridgeline.template import Template
from ridgeline_client.errors import BadInput
from ridgeline_client.v1.types_pb2 import Print, Scan

PIXEL_TYPE = re.compile(r"\|[bui]1|[<>][uif][248]")
PNG_EFFORT = 3  # zlib's level; higher ones take several times as long on ridges


@dataclass(frozen=True, repr=False)
class Reading:
    templates: list[Template]
    prints: list[Print]
    notes: list[str]

    @property
    def size(self) -> int:
        """In a reply."""
        return sum(each.ByteSize() for each in self.prints)


def read_scan(
    analyzer: Analyzer, scan: Scan, name: str, images: bool, small_only: bool = False
) -> Reading:
    """Its notes and errors begin with the name, if there is one."""
    prefix = f"{name}: " if name else ""
    try:
        analysis = analyzer.analyze(
            _pixels(scan) if scan.pixel_type else scan.data,
            ppi=scan.ppi or None,
            position=scan.position,
            pattern=scan.pattern or None,
            size=(scan.width, scan.height) if scan.width or scan.height else None,
            small_only=small_only,
        )
    except BadInput as error:
        raise type(error)(f"{prefix}{error}") from None
    prints = [
        Print(
            position=found.template.position,
            quality=found.template.quality,
            minutiae=len(found.template.minutiae),
            classes=found.template.classes,
            ppi=found.ppi,
            reasons=assess(found.template).reasons,
            template=found.template.to_bytes(),
            image=_png(found.pixels) if images and found.pixels is not None else None,
        )
        for found in analysis.prints
    ]
    templates = [found.template for found in analysis.prints]
    return Reading(templates, prints, [prefix + note for note in analysis.notes])


def _pixels(scan: Scan) -> NDArray[Any]:
    if not PIXEL_TYPE.fullmatch(scan.pixel_type):
        raise BadInput("the pixels must be integers, floats or booleans")
    shape = (scan.height, scan.width, scan.channels)[: 3 if scan.channels else 2]
    try:
        return np.frombuffer(scan.data, scan.pixel_type).reshape(shape)
    except ValueError:
        raise BadInput("the number of pixels does not fit their stated size") from None


def _png(pixels: NDArray[np.uint8]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", dpi=(500, 500), compress_level=PNG_EFFORT)
    return file.getvalue()
