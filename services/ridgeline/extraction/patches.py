"""Divides skin at its necks into patches, each a fingertip or a joint, and cuts them out.

Lengths are pixels at 500 ppi. A lean is an angle clockwise from upright, in radians.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ridgeline.extraction.skin import BLOCK, Skin, opened
from ridgeline.kernels import kernel
from ridgeline.template import Pixels

GRID = 2 * BLOCK  # between the points of a patch

_THINNEST = 40  # half the width of a child's fingertip
_SPUR = 60  # the width of a rule or a pen stroke, as the map of skin shows it
_NECK = 0.72  # of the width of the narrower of the two patches that it joins
_IN_LINE = 0.5  # the share of the narrower patch's width that lies behind the other
_CLEAR_FLOW = 0.75  # the length of the flow where ridges are clear
_MAX_PATCHES = 256
_MARGIN = 28  # kept around a cut, where ridges fade


@dataclass(frozen=True, eq=False, repr=False)
class Patch:
    points: NDArray[np.float64]  # x, y
    flow: NDArray[np.complex64]  # the ridges there, as in `Skin`
    contrast: float

    @property
    def area(self) -> int:
        return len(self.points) * GRID**2

    @cached_property
    def centre(self) -> NDArray[np.float64]:
        return self.points.mean(axis=0)

    @cached_property
    def axis(self) -> complex:
        """Its angle is twice the patch's lean; its size is 0 if round, and 1 if a line."""
        x, y = (self.points - self.centre).T
        return complex(np.sum((y - 1j * x) ** 2) / (np.sum(x**2 + y**2) + 1))

    @cached_property
    def straightness(self) -> float:
        """Near 1 if its clear ridges are parallel, as a joint's are. A fingertip's turn."""
        return float(1 - (abs(self.flow).mean() - abs(self.flow.mean())) / _CLEAR_FLOW)

    @property
    def thickness(self) -> float:
        """Its width, whichever way it lies."""
        return float(np.ptp(self.span(float(np.angle(self.axis)) / 2)[:, 0]))

    def upright(self, lean: float) -> NDArray[np.float64]:
        """Its points across a finger that leans by this angle, and along it from the tip."""
        return self.points @ _turn(lean).T

    def size(self, lean: float) -> NDArray[np.float64]:
        """Its width and length."""
        return np.ptp(self.upright(lean), axis=0) + GRID

    def span(self, lean: float) -> NDArray[np.float64]:
        """Where it starts and ends, across and along, as an ellipse: a spur counts for little."""
        points = self.upright(lean)
        return points.mean(axis=0) + np.outer([-2, 2], points.std(axis=0))

    def in_line(self, other: "Patch", lean: float) -> bool:
        """Whether one lies behind the other, as the parts of a finger do."""
        (left, right), (start, end) = self.span(lean)[:, 0], other.span(lean)[:, 0]
        return bool(min(right, end) - max(left, start) > _IN_LINE * min(right - left, end - start))

    def gap(self, behind: "Patch", lean: float) -> float:
        return float(behind.span(lean)[0, 1] - self.span(lean)[1, 1])

    def arching(self, lean: float) -> float:
        """How far the ridges bow in that direction: positive if the fingertip points there."""
        across = self.upright(lean)[:, 0]
        across = across - across.mean()
        slope = (self.flow * np.exp(2j * lean)).imag
        return float(-np.mean(slope * across) / (across.std() + 1))

    def keeping(self, chosen: NDArray[np.bool_]) -> "Patch":
        return Patch(self.points[chosen], self.flow[chosen], self.contrast)

    def joined(self, other: "Patch") -> "Patch":
        points, flow = np.vstack([self.points, other.points]), np.append(self.flow, other.flow)
        return Patch(points, flow, max(self.contrast, other.contrast))


def find_patches(skin: Skin) -> list[Patch]:
    """The largest first. What is thinner than any finger is left out."""
    every = np.s_[:: GRID // BLOCK, :: GRID // BLOCK]
    solid = opened(skin.mask, _SPUR // BLOCK)[every].astype(np.uint8)
    # The image's edge is no edge of the skin, so a sliver there is thick enough to stand apart.
    depth = np.pad(cv2.distanceTransform(solid, cv2.DIST_L2, 5), 1)
    inside = np.flatnonzero(depth)
    deepest_first = inside[np.argsort(-depth.ravel()[inside], kind="stable")]
    peaks = _basins(depth.ravel(), deepest_first, depth.shape[1], _THINNEST / GRID)
    basins = ndimage.value_indices(peaks.reshape(depth.shape)[1:-1, 1:-1], ignore_value=0)
    thick = [cells for peak, cells in basins.items() if depth.flat[peak] * GRID >= _THINNEST]
    return [
        Patch(
            np.column_stack(cells[::-1]) * GRID + BLOCK / 2,
            skin.flow[every][cells],
            float(np.median(skin.contrast[every][cells])),
        )
        for cells in sorted(thick, key=lambda cells: -len(cells[0]))[:_MAX_PATCHES]
    ]


def cut(pixels: Pixels, patch: Patch, lean: float, zoom: float) -> Pixels:
    """The patch turned upright, with blank paper in place of all around it.

    The patch was found in `zoom` times these pixels' size, and is cut at theirs.
    """
    points = patch.upright(lean) / zoom
    corner = points.min(axis=0) - _MARGIN
    width, height = (points.max(axis=0) + _MARGIN - corner).astype(int)
    outline = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(outline, cv2.convexHull((points - corner).astype(np.int32)), [1])
    warp = np.column_stack([_turn(lean), -corner.round()])
    finger = cv2.warpAffine(pixels, warp, (width, height), None, cv2.INTER_CUBIC)
    frame = cv2.warpAffine(np.ones_like(pixels), warp, (width, height), None, cv2.INTER_NEAREST)
    scanned = cv2.erode(frame, _disc(2)) > 0  # interpolation darkens the image's edge
    inside = cv2.dilate(outline, _disc(_MARGIN - GRID)) > 0
    around = finger[scanned & ~inside]
    paper = np.median(around) if around.size else 255
    return np.where(scanned & inside, finger, paper).astype(np.uint8)


def warm_up() -> None:
    one = np.ones((1, 1), np.float32)
    find_patches(Skin(one > 0, one.astype(np.complex64), one))


@kernel()
def _basins(
    depth: NDArray[np.float32], deepest_first: NDArray[np.intp], width: int, thinnest: float
) -> NDArray[np.int64]:
    """A watershed of the distance from the edge: for each point, its basin's deepest point.

    Two basins that meet become one, unless both are thick and they meet at a neck.
    """
    parent = np.zeros(len(depth), np.int64)
    for point in deepest_first:
        parent[point] = point
        steepest = point
        for near in (point - width, point - 1, point + 1, point + width):
            if parent[near] and (steepest == point or depth[near] > depth[steepest]):
                steepest = near
        parent[point] = _root(parent, steepest)
        for near in (point - width, point - 1, point + 1, point + width):
            if parent[near]:
                one, other = _root(parent, point), _root(parent, near)
                lower, higher = (one, other) if depth[one] < depth[other] else (other, one)
                if depth[lower] < thinnest or depth[point] > _NECK * depth[lower]:
                    parent[lower] = higher
    for point in deepest_first:
        parent[point] = _root(parent, point)
    return parent


@kernel()
def _root(parent: NDArray[np.int64], point: int) -> int:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point


def _turn(lean: float) -> NDArray[np.float64]:
    return np.array([[np.cos(lean), np.sin(lean)], [-np.sin(lean), np.cos(lean)]])


def _disc(radius: int) -> Pixels:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2), np.uint8)
