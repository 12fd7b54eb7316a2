"""Finds the fingertips of a slap among its patches of skin.

The patches that lie in line are one finger, and its tip is the foremost. Lengths are pixels at
500 ppi, and a lean is an angle clockwise from upright, in radians.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ridgeline.extraction.patches import GRID, Patch
from ridgeline.extraction.touching import NARROWEST_PAIR, WIDEST, halved, parted

_MOST_PATCHES = 32  # four fingers have three joints each
_LEANS = np.radians(np.arange(-180, 180, 15)).tolist()  # that are tried for the hand
_MAX_SPREAD = np.radians(30)  # of a finger from its hand
_ROUNDNESS = 0.15  # the elongation at which a tip's own lean counts as much as the hand's

# What speaks for a lean, besides its fingertips' length and arching:
_FOUND = 0.3  # each fingertip as such
_UPRIGHT = 0.15  # pointing up
_FAN, _FAN_DEPTH = 0.3, 150  # inner fingers that reach this much beyond the outer ones
_TIP_AREA, _TIP_LENGTH = 300 * 400, 0.4  # more area or elongation makes no better a fingertip

_SHORTEST, _USUAL, _LONGEST = 380, 560, 720  # from a tip to its crease
_BREAK = 100  # the widest gap that a scar or a hole leaves in a fingertip
_WAIST = 0.8  # of a finger's width, at the crease
_PAIR = 1.3  # times the width of the next widest finger
_STAIN, _RESIDUE = 0.25, 0.25  # of the largest area, and of the highest contrast, in a finger
# Of a typical fingertip's area, under which a patch is:
_SPECK = 0.12  # nothing
_EXTRA = 0.3  # no finger, if there are too many
_SLIVER, _CUT_OFF = 0.5, 0.7  # doubtful, if it is straight, or if the image's side cuts it
TURNING = 0.65  # the straightness under which a patch is a fingertip; an arch is straighter
_STRAIGHT = 0.9  # the straightness of handwriting, and of most joints
_EDGE = 40  # from the image's side, for a patch to be cut off by it


@dataclass(frozen=True, eq=False, repr=False)
class Fingertip:
    patch: Patch
    lean: float
    place: float = 0.0  # across the hand
    doubtful: bool = False  # it may be a sliver of a neighbouring print, a joint, or no print


def find_fingertips(patches: list[Patch], shape: tuple[int, ...], count: int) -> list[Fingertip]:
    """From the left of the hand to its right, whichever way it points.

    `count` is the number that there should be, and `shape` the image's.
    """
    if not (patches := patches[:_MOST_PATCHES]):
        return []
    tips_at = partial(_tips, patches, thumbs=count == 2)
    lean = max(_LEANS, key=lambda lean: _hand_fitness(tips_at(lean), lean, shape))
    tips = tips_at(lean)
    lean = own_lean(np.average([t.axis for t in tips], weights=[t.area for t in tips]), lean)
    tips = tips_at(lean)
    typical = _typical_area(tips)
    sure = [tip for tip in tips if not _is_sliver(tip, typical, shape)]
    while len(sure) > count and (least := min(sure, key=_area)).area < _EXTRA * typical:
        sure.remove(least)
    doubtful = [tip for tip in tips if tip not in sure] + _hidden(patches, tips, typical)
    if len(sure) == count - 1 and not doubtful:
        sure = _without_pair(sure, lean)
    found = [
        Fingertip(tip, own_lean(tip.axis, lean), _place(tip, lean), tip in doubtful)
        for tip in sure + doubtful
    ]
    return sorted(found, key=lambda tip: tip.place)


def own_lean(axis: complex, hand: float) -> float:
    """A long finger shows its own lean; a round or misshapen tip takes the hand's."""
    spread = float(np.angle(axis * np.exp(-2j * hand) + _ROUNDNESS)) / 2
    return hand + (spread if abs(spread) < _MAX_SPREAD else 0)


def fitness(tips: list[Patch], lean: float) -> float:
    """How much these look like fingertips that point this way: long, with arching ridges."""
    total = 0.0
    for tip in tips:
        weight = min(tip.area, _TIP_AREA) * min(2 * (1 - tip.straightness), 1)
        length = min((tip.axis * np.exp(-2j * lean)).real, _TIP_LENGTH)
        total += weight * (_FOUND + tip.arching(lean) + length)
    return float(total * (1 + _UPRIGHT * np.cos(lean)))


def _hand_fitness(tips: list[Patch], lean: float, shape: tuple[int, ...]) -> float:
    tips = [tip for tip in tips if not _is_sliver(tip, _typical_area(tips), shape)]
    if len(tips) < 3:
        return fitness(tips, lean)
    first, *inner, last = (tip.span(lean)[:, 1].mean() for tip in tips)
    fan = np.clip(((first + last) / 2 - np.mean(inner)) / _FAN_DEPTH, -1, 1)
    return float(fitness(tips, lean) * (1 + _FAN * fan))


def _tips(patches: list[Patch], lean: float, thumbs: bool) -> list[Patch]:
    """From left to right."""
    fingers: list[list[Patch]] = []
    pieces = [piece for patch in patches for piece in parted(patch, lean, wide=thumbs)]
    # A fingertip's ridges turn, so the tips start the fingers and the joints join them.
    for piece in sorted(pieces, key=lambda piece: piece.area * (piece.straightness - 1.1)):
        if lined := [finger for finger in fingers if finger[0].in_line(piece, lean)]:
            offsets = [abs(_place(finger[0], lean) - _place(piece, lean)) for finger in lined]
            lined[int(np.argmin(offsets))].append(piece)
        else:
            fingers.append([piece])
    tips = [_tip(finger, lean) for finger in fingers]
    least = _SPECK * _typical_area(tips)
    return sorted((tip for tip in tips if tip.area >= least), key=lambda tip: _place(tip, lean))


def _tip(finger: list[Patch], lean: float) -> Patch:
    """The foremost piece that is no stain, with those that a scar or a hole has broken off it."""
    area, contrast = max(p.area for p in finger), max(p.contrast for p in finger)
    pieces = sorted(finger, key=lambda piece: piece.span(lean)[0, 1])
    solid = [p for p in pieces if p.area >= _STAIN * area and p.contrast >= _RESIDUE * contrast]
    # Writing is straight, and so is a poor fingertip, but that is larger than what follows it.
    turning = max((p.area for p in solid if p.straightness < _STRAIGHT), default=0)
    tip = next((p for p in solid if p.straightness < _STRAIGHT or p.area > turning), finger[0])
    pieces.remove(tip)
    for piece in pieces:
        near = max(tip.gap(piece, lean), piece.gap(tip, lean)) < _BREAK
        another = piece.straightness < TURNING and piece.area > _SLIVER * tip.area
        if near and not another and (whole := tip.joined(piece)).size(lean)[1] <= _USUAL:
            tip = whole
    return _above_crease(tip, lean)


def _above_crease(patch: Patch, lean: float) -> Patch:
    along = patch.upright(lean)[:, 1]
    along -= along.min()
    step = 3 * GRID
    widths = np.bincount((along / step).astype(int))
    widest_below = np.maximum.accumulate(widths[::-1])[::-1]
    waist = (widths / widest_below)[_SHORTEST // step : _LONGEST // step]
    if along.max() <= _USUAL or waist.min(initial=1) > _WAIST:
        return patch.keeping(along < _LONGEST)
    return patch.keeping(along < _SHORTEST + step * waist.argmin())


def _without_pair(tips: list[Patch], lean: float) -> list[Patch]:
    """With a finger lacking, one that is much wider than the others is two, seam or no seam."""
    *others, widest = sorted(tips, key=lambda tip: tip.size(lean)[0])
    least = max(_PAIR * others[-1].size(lean)[0], NARROWEST_PAIR) if others else _PAIR * WIDEST
    if widest.size(lean)[0] < least or widest.thickness < NARROWEST_PAIR:
        return tips
    _, left, right = halved(widest, lean)
    return [*others, left, right]


def _hidden(patches: list[Patch], tips: list[Patch], typical: float) -> list[Patch]:
    """What looks like a fingertip but lies behind another, as it would if the lean were wrong."""
    taken = np.vstack([tip.points for tip in tips]) @ [1, 1j]
    return [
        patch
        for patch in patches
        if patch.straightness < TURNING
        and patch.area > _SLIVER * typical
        and not np.isin(patch.points @ [1, 1j], taken).any()
    ]


def _is_sliver(patch: Patch, typical: float, shape: tuple[int, ...]) -> bool:
    """Small, and either straight or mostly beyond the image's side, where it is then longest."""
    x, y = patch.points.T
    at_side = (x < _EDGE) | (x > shape[1] - _EDGE)
    cut_off = at_side.any() and np.ptp(y[at_side]) > 0.75 * np.ptp(y)
    if cut_off:
        return patch.area < _CUT_OFF * typical
    return patch.area < _SLIVER * typical and patch.straightness > _STRAIGHT


def _area(patch: Patch) -> int:
    return patch.area


def _typical_area(tips: list[Patch]) -> float:
    return float(np.median(sorted(tip.area for tip in tips)[-3:]))


def _place(patch: Patch, lean: float) -> float:
    return float(patch.centre @ [np.cos(lean), np.sin(lean)])
