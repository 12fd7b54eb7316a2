"""Which cells show the finger that is present, and not dirt or an earlier finger's residue.

The network leaves out residue that lies near the finger. What lies farther off than it sees is
fainter than the finger. It is apart from it, or joined by cells of which the network is unsure, or
it juts out of the convex shape in which a finger touches.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction.field import Cells
from ridgeline.extraction.strength import smoothed
from ridgeline.template import CELL, Pixels

MIN_ISLAND = 0.15  # of the largest piece; smaller ones are dirt, or a neighbouring finger's edge
CERTAINTIES = (0, 3, 5, 6, 7)  # log-odds, above each of which the print may fall into pieces
SURE = 3  # log-odds
MIN_PIECE = 6  # cells
RESIDUE_STRENGTH = 0.65  # of the strongest piece's
CONVEX = 0.87  # of its convex hull, which 98 real prints in 100 fill
BODY_STRENGTH = 0.75  # of a print's stronger cells'; from this, cells are surely the finger's
MIN_BODY = 0.3  # of the largest piece of such cells
_SMOOTHING = 1.5  # cells over which the strength is averaged
_NEIGHBOURS = np.ones((3, 3), np.uint8)
MIN_RANGE = 0.18  # of the print's brightest grey; the faintest real prints have 0.26
_SAMPLES = 4  # pixels to a side of a cell that show its grey levels


def foreground(cells: Cells) -> NDArray[np.bool_]:
    mask = cells.is_print
    for certainty in CERTAINTIES:
        mask = _without_residue(cells, mask, certainty)
    return _without_lobes(cells, np.any(_large_pieces(mask, MIN_ISLAND), axis=0))


def _without_residue(cells: Cells, mask: NDArray[np.bool_], certainty: float) -> NDArray[np.bool_]:
    """Each cell goes with the nearest piece of this certainty, unless that piece is faint."""
    pieces = _pieces(mask & (cells.certainty > certainty), MIN_PIECE)
    if len(pieces) < 2:
        return mask
    strengths = np.array([_strong(cells.strength[piece]) for piece in pieces])
    # A blot or a stamp can make a piece look strong that is small, or of which none is sure.
    areas, sure = pieces.sum((1, 2)), (pieces & (cells.certainty > SURE)).sum((1, 2))
    strongest = strengths[(areas >= MIN_ISLAND * areas.max()) & (sure >= MIN_PIECE)].max(initial=0)
    distances = [cv2.distanceTransform((~p).astype(np.uint8), cv2.DIST_L2, 3) for p in pieces]
    return mask & (strengths >= RESIDUE_STRENGTH * strongest)[np.argmin(distances, axis=0)]


def _without_lobes(cells: Cells, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A print that is not convex is cut back to the hulls of its strong parts.

    Strength alone cannot decide, since half of a real print is often as faint as a residue.
    """
    if mask.sum() >= CONVEX * _hull(mask).sum():
        return mask
    # Writing and blots are stronger than any ridges.
    strength = np.minimum(cells.strength, np.quantile(cells.strength[mask], 0.95))
    smooth = smoothed(strength, mask * cells.clarity, _SMOOTHING)
    strong = mask & (smooth >= BODY_STRENGTH * np.quantile(smooth[mask], 0.85))
    strong = cv2.morphologyEx(strong.astype(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS) > 0
    if not strong.any():
        return mask
    hulls = np.any([_hull(body) for body in _large_pieces(strong, MIN_BODY)], axis=0)
    return mask & (cv2.dilate(hulls.astype(np.uint8), _NEIGHBOURS) > 0)


def _hull(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    hull = mask.astype(np.uint8)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(hull)), [1])
    return hull > 0


def _large_pieces(mask: NDArray[np.bool_], share: float) -> NDArray[np.bool_]:
    """Those with at least this share of the largest one's area."""
    pieces = _pieces(mask, 1)
    areas = pieces.sum((1, 2))
    return np.asarray(pieces[areas >= share * areas.max(initial=0)])


def _pieces(mask: NDArray[np.bool_], least: int) -> NDArray[np.bool_]:
    """A mask for each connected piece of at least this many cells."""
    labels = cv2.connectedComponents(mask.astype(np.uint8))[1]
    return np.asarray(labels == np.flatnonzero(np.bincount(labels[mask]) >= least)[:, None, None])


def is_residue(pixels: Pixels, mask: NDArray[np.bool_]) -> bool:
    """Whether the print's grey levels are too close together for skin that touches."""
    sampled = pixels[:: CELL // _SAMPLES, :: CELL // _SAMPLES]
    inside = mask.repeat(_SAMPLES, 0).repeat(_SAMPLES, 1)[: len(sampled), : sampled.shape[1]]
    greys = np.sort(sampled[: len(inside), : inside.shape[1]][inside], kind="stable")
    outliers = len(greys) // 100
    return not len(greys) or bool(greys[outliers] > (1 - MIN_RANGE) * greys[-1 - outliers])


def _strong(values: NDArray[np.float32]) -> float:
    return float(np.sort(values)[len(values) * 4 // 5])
