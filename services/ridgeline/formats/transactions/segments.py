"""Where a Type-14 record says that its slap's fingers are: boxes (14.021) or outlines (14.025)."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.formats.contents import Contents, Scan
from ridgeline.formats.positions import NAMES, SLAPS, finger_of
from ridgeline.formats.transactions.records import Record, integer
from ridgeline.template import Impression, Pixels
from ridgeline_client.errors import BadInput

Outline = NDArray[np.int32]  # x, y of each corner

_BOXES, _OUTLINES = 21, 25
_MAX_CORNERS = 99
_SMALLEST = 64  # pixels to a side
_MOST_OVERLAP = 0.7  # of a finger's box, with another's


def cut_segments(record: Record, slap: Scan, contents: Contents) -> list[Scan]:
    """A scan for each finger; none if the record has no segments, or they cannot be right."""
    for tag in (_OUTLINES, _BOXES):
        if not record.fields.get(tag):
            continue
        if outlines := _sound_outlines(record, tag, slap):
            missing = set(SLAPS.get(slap.position, ())) - set(outlines)
            for finger in sorted(missing - slap.unprinted - slap.amputated):
                contents.note(f"field 14.0{tag} of the slap leaves out the {NAMES[finger]}")
            flat = replace(slap, impression=Impression.FLAT)
            return [
                replace(flat, pixels=_cut(slap.pixels, outline), position=finger)
                for finger, outline in outlines.items()
            ]
        contents.note(f"passed over field 14.0{tag}, which does not fit the slap")
    return []


def _sound_outlines(record: Record, tag: int, slap: Scan) -> dict[int, Outline]:
    """By finger. An empty box stands for a finger that is not there."""
    height, width = slap.pixels.shape
    rows = record.rows(tag, 2 + 2 * _MAX_CORNERS)
    try:
        numbers = [[integer(item) for item in row if item] for row in rows]
        listed = [(finger_of(finger), _corners(tag, rest)) for finger, *rest in numbers]
    except (BadInput, ValueError):
        return {}
    listed = [(f, corners.clip(0, [width, height])) for f, corners in listed if np.ptp(corners)]
    outlines = {finger: corners.astype(np.int32) for finger, corners in listed}
    sound = (
        len(outlines) == len(listed)
        and set(outlines) <= set(SLAPS.get(slap.position, range(1, 11)))
        and all(np.ptp(corners, axis=0).min() >= _SMALLEST for corners in outlines.values())
        and not any(
            _coincide(outlines[a], outlines[b]) for a in outlines for b in outlines if a < b
        )
    )
    return outlines if sound else {}


def _corners(tag: int, numbers: list[int]) -> Outline:
    """Raises ValueError if there are too few numbers or too many."""
    if tag == _BOXES:
        left, right, top, bottom = numbers
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.int32)
    count, *coordinates = numbers
    return np.array(coordinates, np.int32).reshape(max(count, 3), 2)


def _coincide(a: Outline, b: Outline) -> bool:
    shared = np.minimum(a.max(axis=0), b.max(axis=0)) - np.maximum(a.min(axis=0), b.min(axis=0))
    smaller = min(np.ptp(a, axis=0).prod(), np.ptp(b, axis=0).prod())
    return bool(shared.clip(0).prod() > _MOST_OVERLAP * smaller)


def _cut(pixels: Pixels, outline: Outline) -> Pixels:
    (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
    window = pixels[top:bottom, left:right]
    inside = np.zeros(window.shape, np.uint8)
    cv2.fillPoly(inside, [outline - np.array([left, top], np.int32)], [1])
    return np.where(inside, window, np.uint8(np.median(pixels[::8, ::8])))
