"""Finds every print on a scanned card or form, or in any image that says nothing of itself.

Lengths are pixels at 500 ppi, and a lean is an angle clockwise from upright, in radians.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ridgeline.extraction.network import Network
from ridgeline.extraction.patches import Patch, find_patches
from ridgeline.extraction.resolution import MAX_SCALED_PIXELS, Scaled, at_500_ppi, zoomed
from ridgeline.extraction.skin import find_skin
from ridgeline.extraction.slaps import TURNING, Fingertip, find_fingertips, fitness, own_lean
from ridgeline.extraction.touching import parted
from ridgeline.template import PPI, Pixels
from ridgeline_client.errors import BadInput

_SCANNERS_PPI = (PPI, 300, 1000)  # prints at any usual resolution show at one of these
_SAMPLES = 3  # patches that are tried for a page's resolution
_QUARTER_TURNS = np.radians([0, 90, 180, 270]).tolist()
_SMALLEST = 140**2  # area of a print
_LARGEST = 800  # side of a rolled print
_ROLLED = 440  # the width that no flat finger has
_SMALLEST_SLAP, _LARGEST_SLAP = 850, 2400  # longer side
_LONG = 0.2  # the elongation from which a print shows its own lean
_FRAGMENT, _NEAR = 0.35, 60  # of a print's area, and the distance at which it is a piece of it
_JOINT_GAP = 250  # the farthest that a joint lies behind its fingertip, or the joint before
_STRAIGHT = 0.85  # the straightness of nothing but joints and writing
_ARCH = 0.3  # the least arching of an arch, for its ridges' clarity


def find_prints(patches: list[Patch], shape: tuple[int, ...]) -> list[Fingertip]:
    """In reading order, without the lower joints. An image of one hand is read as a slap."""
    lean = max(_QUARTER_TURNS, key=lambda lean: fitness(patches, lean))
    prints = _whole([p for patch in patches for p in parted(patch, lean, wide=True)], lean)
    if hand := _as_slap(patches, prints, shape):
        return hand
    return [Fingertip(found, _lean_of(found, lean)) for found in _by_rows(prints, lean)]


def page_at_500_ppi(
    network: Network, pixels: Pixels, stated: float | None, tagged: tuple[float, float] | None
) -> Scaled | None:
    """As `at_500_ppi`, but judged on a print alone, since writing would mislead.

    None if the page shows no print.
    """
    claimed = stated or (tagged[0] if tagged else PPI)
    for ppi in dict.fromkeys([claimed, *_SCANNERS_PPI]):
        if not _has_room(pixels, ppi):
            continue
        patches = find_patches(find_skin(network, zoomed(pixels, PPI / ppi)))
        for patch in [p for p in patches if p.straightness < _STRAIGHT][:_SAMPLES]:
            corners = np.array([patch.points.min(axis=0), patch.points.max(axis=0)]) * ppi / PPI
            (left, top), (right, bottom) = corners.astype(int)
            sample = pixels[top:bottom, left:right]
            with suppress(BadInput):
                scaled = at_500_ppi(sample, stated if ppi == claimed else ppi, tagged)
                if scaled.ridges.faint or not _has_room(pixels, scaled.ppi):
                    continue
                if ppi != claimed:
                    note = f"read at {scaled.ppi} ppi, since the page's prints suggest about that"
                    scaled = replace(scaled, note=note)
                return replace(scaled, pixels=zoomed(pixels, PPI / scaled.ppi))
    return None


def _has_room(pixels: Pixels, ppi: float) -> bool:
    return pixels.size * (PPI / ppi) ** 2 <= MAX_SCALED_PIXELS


def _as_slap(patches: list[Patch], prints: list[Patch], shape: tuple[int, ...]) -> list[Fingertip]:
    """The fingertips, if the image shows three or four flat fingers and no other print."""
    if max(shape) > _LARGEST_SLAP:
        return []
    tips = [tip for tip in find_fingertips(patches, shape, 4) if not tip.doubtful]
    turning = sum(found.straightness < TURNING for found in prints)
    if not max(3, turning) <= len(tips) <= 4 or max(shape) < _SMALLEST_SLAP:
        return []
    lean = tips[1].lean
    pieces = (piece for patch in patches for piece in parted(patch, lean, wide=True))
    rolled = sum(piece.thickness > _ROLLED and piece.straightness < TURNING for piece in pieces)
    return [] if rolled > (len(prints) > 2) else tips


def _lean_of(found: Patch, page: float) -> float:
    """A rolled print's outline says nothing of its lean."""
    return own_lean(found.axis, page) if (found.axis * np.exp(-2j * page)).real > _LONG else page


def _whole(pieces: list[Patch], lean: float) -> list[Patch]:
    """Each print with its fragments."""
    prints: list[Patch] = []
    for piece in sorted(pieces, key=lambda piece: -piece.area):
        owner = next((n for n, p in enumerate(prints) if _is_fragment(piece, p, lean)), None)
        if owner is None:
            prints.append(piece)
        else:
            prints[owner] = prints[owner].joined(piece)
    prints = [found for found in prints if found.area >= _SMALLEST]
    return [found for found in prints if not _is_joint(found, prints, lean)]


def _is_fragment(piece: Patch, whole: Patch, lean: float) -> bool:
    if piece.area > _FRAGMENT * whole.area and piece.straightness < _STRAIGHT:
        return False
    return bool(
        np.linalg.norm(piece.centre - whole.centre) < _LARGEST
        and whole.joined(piece).size(lean).max() <= _LARGEST
        and KDTree(whole.points).query(piece.points)[0].min() < _NEAR
    )


def _is_joint(patch: Patch, others: list[Patch], lean: float) -> bool:
    arches = patch.arching(lean) > _ARCH * abs(patch.flow).mean()
    if patch.straightness < TURNING or patch.thickness > _ROLLED or arches:
        return False
    return any(
        other is not patch
        and other.in_line(patch, own := _lean_of(other, lean))
        and -_NEAR * 2 < other.gap(patch, own) < _JOINT_GAP
        for other in others
    )


def _by_rows(prints: list[Patch], lean: float) -> list[Patch]:
    rows: list[list[Patch]] = []
    for found in sorted(prints, key=lambda found: found.span(lean)[0, 1]):
        if not rows or rows[-1][0].gap(found, lean) > 0:
            rows.append([])
        rows[-1].append(found)
    return [found for row in rows for found in sorted(row, key=lambda p: p.span(lean)[0, 0])]
