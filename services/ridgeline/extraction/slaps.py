"""Cuts an image of several fingers, at 500 ppi, into upright fingertips.

Skin is textured all over, where writing and rules are thin. So the thick parts of the textured area
are fingers and their lower joints, and the fingertips are those with nothing ahead of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.template import Pixels

# In pixels at 500 ppi.
_SHRINK = 4  # to a side of a pixel of the map
_THINNEST, _THICKEST = 52, 160  # half a fingertip's width
_NARROWEST_PAIR = 420  # of fingers that touch
_SPARE_WIDTH = 1.25  # one finger's width, as a multiple of the largest disc in it
_COLUMN = 150  # parts closer than this across the hand are one finger
_SHORTEST, _LONGEST = 380, 720  # from a tip to its crease, if the next joint shows
_WAIST = 0.8  # of a finger's width, at that crease
_TWO_FINGERS, _SLAP_SIDE = 560, 900
_MARGIN = 20
_ROUNDNESS = 0.15  # the elongation at which a tip's own lean counts as much as the hand's
_LARGEST_BLOT, _LARGEST_GAP = 200**2, 40**2  # smooth areas that still count as skin
_FAINTEST, _BLOT_CONTRAST = 6, 60  # grey levels from the paper's
_VALLEY = 4  # half the widest
_TEXTURE = 0.2  # of a typical ridge's contrast
_MAX_LEAN, _MAX_SPREAD = np.radians([60, 30])  # of the hand, and of a finger from it
_FRAGMENT = 0.3  # of the largest part in its column, under which a part is a stain
_SLIVER = 0.35  # of the largest finger
_MAX_PARTS = 64


@dataclass(frozen=True, eq=False)
class _Part:
    """A fingertip or a joint, on the map."""

    points: NDArray[np.float32]  # x, y
    axis: complex  # twice its direction, clockwise from upright; longer if it is more elongated

    @classmethod
    def of(cls, mask: Pixels) -> "_Part":
        moments = cv2.moments(mask, binaryImage=True)
        axis = complex(moments["mu02"] - moments["mu20"], -2 * moments["mu11"])
        points = np.argwhere(mask)[:, ::-1].astype(np.float32)
        return cls(points, axis / (moments["mu02"] + moments["mu20"] + 1))

    def upright(self, lean: float) -> NDArray[np.floating]:
        """Its points in pixels, across and along a finger that leans by this angle."""
        return (self.points + 0.5) * _SHRINK @ _turn(lean).T


def may_be_slap(pixels: Pixels) -> bool:
    """Whether the image is too large or too wide to have been meant for one finger."""
    height, width = pixels.shape
    return width >= _TWO_FINGERS and (max(height, width) >= _SLAP_SIDE or width > 1.4 * height)


def find_fingers(pixels: Pixels) -> list[Pixels]:
    """The fingers in an image of unknown content, less any sliver of a neighbouring print."""
    fingers = cut_fingers(pixels, 4)
    return [one for one in fingers if all(one.size >= _SLIVER * other.size for other in fingers)]


def cut_fingers(pixels: Pixels, most: int) -> list[Pixels]:
    """The `most` largest fingertips, from left to right. The hand may lean by 60 degrees."""
    parts = _parts(_skin(pixels))
    standing = [part for part in parts if abs(np.angle(part.axis)) < 2 * _MAX_LEAN]
    lean = float(np.angle(sum(part.axis * len(part.points) for part in standing))) / 2
    centres = {part: part.upright(lean).mean(axis=0) for part in parts}

    def is_tip(part: _Part) -> bool:
        column = [p for p in parts if abs(centres[p][0] - centres[part][0]) < _COLUMN]
        enough = _FRAGMENT * max(len(p.points) for p in column)
        return part is min(
            (p for p in column if len(p.points) >= enough), key=lambda p: centres[p][1]
        )

    tips = filter(is_tip, parts)
    largest = sorted(tips, key=lambda part: -len(part.points))[:most]
    return [_cut(pixels, tip, lean) for tip in sorted(largest, key=lambda part: centres[part][0])]


def _turn(lean: float) -> NDArray[np.float64]:
    return np.array([[np.cos(lean), np.sin(lean)], [-np.sin(lean), np.cos(lean)]])


def _skin(pixels: Pixels) -> Pixels:
    """A map of where the image is textured."""
    ripple = cv2.absdiff(cv2.blur(pixels, (3, 3)), cv2.blur(pixels, (9, 9)))
    size = max(1, pixels.shape[1] // _SHRINK), max(1, pixels.shape[0] // _SHRINK)
    texture = cv2.resize(ripple, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    texture = np.asarray(cv2.blur(texture, (3, 3)))
    typical = cv2.medianBlur(texture.astype(np.uint8), 2 * _THINNEST // _SHRINK + 1).max()
    skin = (texture > max(1.0, _TEXTURE * typical)).astype(np.uint8)
    skin &= _inked(pixels, size)
    solid = cv2.morphologyEx(cv2.medianBlur(skin, 3), cv2.MORPH_OPEN, _disc(3))
    _, gaps = cv2.connectedComponents(1 - solid, connectivity=4)
    grey = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    unlike_paper = abs(grey - _paper(pixels)) > _BLOT_CONTRAST
    area, blotted = np.bincount(gaps.ravel()), np.bincount(gaps.ravel(), unlike_paper.ravel())
    largest = np.where(blotted > area / 2, _LARGEST_BLOT, _LARGEST_GAP) / _SHRINK**2
    return np.logical_or(solid, np.take(area < largest, gaps.astype(int))).astype(np.uint8)


def _inked(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Texture bleeds over a narrow gap between fingers, but ink does not."""
    ink = cv2.absdiff(pixels, np.full_like(pixels, _paper(pixels)))
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _disc(_VALLEY))
    return (cv2.resize(closed, size, interpolation=cv2.INTER_NEAREST) > _FAINTEST).astype(np.uint8)


def _paper(pixels: Pixels) -> float:
    return float(np.median(pixels[::8, ::8]))


def _parts(skin: Pixels) -> list[_Part]:
    framed = cv2.copyMakeBorder(skin, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[0])
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]
    return [_Part.of(mask & skin) for mask in _thick(depth, _THINNEST // _SHRINK)]


def _thick(depth: NDArray[np.number], level: int) -> Iterator[Pixels]:
    """The areas that a disc of this radius can roam. Touching fingers part for a larger one."""
    count, labels = cv2.connectedComponents((depth > level).astype(np.uint8))
    for label in range(1, min(count, _MAX_PARTS)):
        core = (labels == label).astype(np.uint8)
        own = depth * core
        touching = level * _SHRINK < _THICKEST and _several(core, level, float(own.max()))
        inner = list(_thick(own, level + 2)) if touching else []
        if len(inner) > 1:
            yield from inner
        else:
            yield (cv2.distanceTransform(1 - core, cv2.DIST_L2, 5) <= level).astype(np.uint8)


def _several(core: Pixels, level: int, radius: float) -> bool:
    """Whether an area is wider than one finger, or lies across the hand."""
    shorter, longer = sorted(cv2.minAreaRect(cv2.findNonZero(core))[1])
    lying = abs(np.angle(_Part.of(core).axis)) > 2 * _MAX_LEAN
    width = (longer if lying else shorter) + 2 * level
    return bool(width > max(_NARROWEST_PAIR / _SHRINK, _SPARE_WIDTH * 2 * radius))


def _cut(pixels: Pixels, tip: _Part, hand_lean: float) -> Pixels:
    """A long finger shows its own lean; a round or misshapen tip takes the hand's."""
    spread = float(np.angle(tip.axis * np.exp(-2j * hand_lean) + _ROUNDNESS)) / 2
    lean = hand_lean + (spread if abs(spread) < _MAX_SPREAD else 0)
    points = tip.upright(lean)
    points = points[_above_crease(points[:, 1] - points[:, 1].min())]
    corner = points.min(axis=0) - _MARGIN
    width, height = (points.max(axis=0) + _MARGIN - corner).astype(int)
    warp = np.column_stack([_turn(lean), -corner])
    outline = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(outline, cv2.convexHull((points - corner).astype(np.int32)), [1])
    inside = cv2.dilate(outline, _disc(_MARGIN)) > 0
    paper = _paper(pixels)
    finger = cv2.warpAffine(pixels, warp, (width, height), None, cv2.INTER_CUBIC, 0, [paper])
    return np.where(inside, finger, paper).astype(np.uint8)


def _above_crease(along: NDArray[np.floating]) -> NDArray[np.bool_]:
    step = 3 * _SHRINK
    widths = np.bincount((along / step).astype(int))
    widest_below = np.maximum.accumulate(widths[::-1])[::-1]
    waist = (widths / widest_below)[_SHORTEST // step : _LONGEST // step]
    if waist.min(initial=1) > _WAIST:
        return along < _LONGEST
    return along < _SHORTEST + step * waist.argmin()


def _disc(radius: int) -> Pixels:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2), np.uint8)
