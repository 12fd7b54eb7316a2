"""Draws what was read from prints, and how two of them pair up."""

import colorsys
import io
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ridgeline.classifier.analysis import Print
from ridgeline.extraction import assess
from ridgeline.extraction.quality import RELIABLE
from ridgeline.formats.positions import CLASS_NAMES, NAMES
from ridgeline.patterns.pieces import Pieces
from ridgeline.template import CELL, CLASSES, Kind, RidgeField, Template, radians

SIGNATURE = b"tEXtSoftware\0Ridgeline"  # in every picture, and in no scan

_ZOOM = 2
_CAPTION, _GAP, _MIN_WIDTH = 64, 16, 600  # pixels of the picture
_COLUMNS = 5
_FONT = ImageFont.load_default(20)
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_KINDS = {Kind.ENDING: "#d55e00", Kind.BIFURCATION: "#0072b2", Kind.OTHER: "#555555"}
_FLOW, _MASK, _SINGULAR, _UNPAIRED = "#009e73", "#e69f00", "#cc33a7", "#777777"
_LEGEND = {
    "ending": _KINDS[Kind.ENDING],
    "bifurcation": _KINDS[Kind.BIFURCATION],
    "flow": _FLOW,
    "mask": _MASK,
    "core (ring), delta (triangle)": _SINGULAR,
}

Point = tuple[float, float]


def prints_picture(prints: Sequence[Print]) -> bytes:
    """A PNG of each print under its mask, ridge flow, cores, deltas and minutiae."""
    panels = []
    for found in prints:
        panel, template = _panel(found), found.template
        pen = ImageDraw.Draw(panel)
        if template.field is not None:
            _draw_field(pen, template.field)
            _draw_singular_points(pen, template)
        _draw_minutiae(pen, template, [_KINDS.get(k, _UNPAIRED) for k in template.minutiae["kind"]])
        panels.append(panel)
    return _png(_grid(panels, _COLUMNS), _LEGEND)


def pairs_picture(
    pairings: Sequence[tuple[Print, Print, NDArray[np.integer]]], title: str
) -> bytes:
    """A PNG with a row for each two prints, side by side, with their paired minutiae joined."""
    rows = []
    for first, second, pairs in pairings:
        hues = np.arange(len(pairs)) * 0.618 % 1  # neighbours in the list get distant hues
        colours = [
            "#" + bytes(round(255 * c) for c in colorsys.hsv_to_rgb(h, 1, 0.8)).hex() for h in hues
        ]
        panels = [_panel(first), _panel(second)]
        for found, panel, paired in zip((first, second), panels, pairs.T.tolist(), strict=True):
            colour_of = dict(zip(paired, colours, strict=True))
            marks = [colour_of.get(n, _UNPAIRED) for n in range(len(found.template.minutiae))]
            _draw_minutiae(ImageDraw.Draw(panel), found.template, marks)
        row = _grid(panels, 2)
        pen, shift = ImageDraw.Draw(row), panels[0].width + _GAP
        for (a, b), colour in zip(pairs.tolist(), colours, strict=True):
            here, there = first.template.minutiae[a], second.template.minutiae[b]
            x, y = _at(there["x"], there["y"])
            pen.line([_at(here["x"], here["y"]), (x + shift, y)], colour)
        rows.append(row)
    return _png(_grid(rows, 1), {title: "black", "grey minutiae are unpaired": _UNPAIRED})


def _at(x: float, y: float) -> Point:
    return float(x) * _ZOOM, float(y) * _ZOOM + _CAPTION


def _along(start: Point, angle: float, length: float) -> Point:
    return start[0] + length * math.cos(angle), start[1] - length * math.sin(angle)


def _panel(found: Print) -> Image.Image:
    """The print, paled so that marks stand out, under a caption."""
    template = found.template
    size = template.width * _ZOOM, template.height * _ZOOM
    panel = Image.new("RGB", (max(size[0], _MIN_WIDTH), size[1] + _CAPTION), "white")
    if found.pixels is not None:
        pale = Image.fromarray(found.pixels // 2 + 128)
        panel.paste(pale.resize(size, Image.Resampling.BICUBIC), (0, _CAPTION))
    likeliest = int(np.argmax(template.classes))
    pattern = f"{CLASS_NAMES[CLASSES[likeliest]]} ({template.classes[likeliest]:.0%})"
    finger = f"{NAMES[template.position]}: " if template.position else ""
    quality = ", ".join([f"quality {template.quality}", *assess(template).reasons])
    caption = f"{finger}{pattern}\n{len(template.minutiae)} minutiae, {quality}"
    ImageDraw.Draw(panel).multiline_text((8, 8), caption, "black", _FONT)
    return panel


def _draw_field(pen: ImageDraw.ImageDraw, field: RidgeField) -> None:
    for (row, column), angle in zip(
        np.argwhere(field.mask), field.orientation[field.mask], strict=True
    ):
        centre = _at((column + 0.5) * CELL, (row + 0.5) * CELL)
        pen.line([_along(centre, angle, side * CELL * _ZOOM / 3) for side in (-1, 1)], _FLOW, 2)
    mask = field.mask.astype(np.uint8).repeat(CELL, axis=0).repeat(CELL, axis=1)
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        pen.polygon([_at(x, y) for x, y in outline.reshape(-1, 2)], outline=_MASK, width=3)


def _draw_singular_points(pen: ImageDraw.ImageDraw, template: Template) -> None:
    cores, deltas = Pieces(template).singular_points
    for core in cores:
        pen.circle(_at(core.real, -core.imag), 22, outline=_SINGULAR, width=5)
    for delta in deltas:
        pen.regular_polygon((_at(delta.real, -delta.imag), 28), 3, outline=_SINGULAR, width=5)


def _draw_minutiae(pen: ImageDraw.ImageDraw, template: Template, colours: Sequence[str]) -> None:
    """A ring with a tail in the minutia's direction; thin if the minutia is doubtful."""
    minutiae = template.minutiae
    for minutia, angle, colour in zip(minutiae, radians(minutiae), colours, strict=True):
        centre = _at(minutia["x"], minutia["y"])
        width = 3 if minutia["reliability"] >= RELIABLE else 1
        pen.circle(centre, 8, outline=colour, width=width)
        pen.line([_along(centre, angle, 8), _along(centre, angle, 26)], colour, width)


def _grid(panels: Sequence[Image.Image], columns: int) -> Image.Image:
    rows = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    heights = [max(panel.height for panel in row) + _GAP for row in rows]
    width = max(sum(panel.width + _GAP for panel in row) for row in rows)
    sheet = Image.new("RGB", (width - _GAP, sum(heights) - _GAP), "white")
    for number, row in enumerate(rows):
        left = 0
        for panel in row:
            sheet.paste(panel, (left, sum(heights[:number])))
            left += panel.width + _GAP
    return sheet


def _png(sheet: Image.Image, legend: dict[str, str]) -> bytes:
    picture = Image.new("RGB", (sheet.width, sheet.height + 2 * _GAP + 8), "white")
    picture.paste(sheet)
    pen, left = ImageDraw.Draw(picture), 8.0
    for text, colour in legend.items():
        pen.text((left, sheet.height + 8), text, colour, _FONT)
        left += pen.textlength(text, _FONT) + _GAP
    file, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_text("Software", "Ridgeline")
    picture.save(file, "PNG", pnginfo=info, compress_level=3)
    return file.getvalue()
