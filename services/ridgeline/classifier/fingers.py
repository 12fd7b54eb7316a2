"""From an image to the templates of its fingers: one, a slap's, or all those on a page."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ridgeline.classifier.slap_positions import positions_of
from ridgeline.extraction import Extractor
from ridgeline.extraction.bilevel import softened
from ridgeline.extraction.foreground import RESIDUE_STRENGTH
from ridgeline.extraction.minutiae import in_cells
from ridgeline.extraction.pages import find_prints, page_at_500_ppi
from ridgeline.extraction.patches import Patch, cut, find_patches
from ridgeline.extraction.quality import flows_like_skin
from ridgeline.extraction.resolution import MAX_SCALED_PIXELS, Scaled, at_500_ppi, zoomed
from ridgeline.extraction.skin import find_skin
from ridgeline.extraction.slaps import Fingertip, find_fingertips
from ridgeline.formats.contents import Scan, plausible
from ridgeline.formats.positions import NAMES, PLAIN_THUMBS, SLAPS, finger_of
from ridgeline.template import CELL, MAX_SIDE, USUAL_PERIOD, Impression, Pixels, Template
from ridgeline_client.errors import BadInput, LimitExceeded, UnusablePrint
from ridgeline_client.limits import MAX_PRINTS

Note = Callable[[str], None]

# In pixels:
_PAGE_SIDE = 1100  # an image with a longer side is not of one finger alone
_LARGEST_FINGER = 1600
_ROOM_FOR_TWO, _WIDEST = 560, 440  # an image's width, and a flat finger's
_CHILD_PERIOD = 7.0  # of ridges; under it, the fingers are smaller too

_COARSEST_SCAN = 199  # ppi; office scanners start at 200, where ridges just show
_SHOWN = 0.5  # of a patch, for a template to show it
_FAINT = 0.85  # of its minutiae, over which a patch is a residue; a light finger has two thirds
_ALIKE = 0.4  # of the largest print's area, under which one is a piece of a neighbour


@dataclass(frozen=True, eq=False, repr=False)
class Print:
    template: Template
    ppi: int  # the resolution that the file was read at
    pixels: Pixels | None = None  # at 500 ppi, in the template's coordinates


def read_image(extractor: Extractor, scan: Scan, ppi: float | None, note: Note) -> list[Print]:
    """Its usable prints, of which there is at least one."""
    scaled = _scaled(extractor, replace(scan, pixels=softened(scan.pixels)), ppi)
    if scaled.note:
        note(scaled.note)
    if scan.position in SLAPS:
        return _slap(extractor, scan, scaled, note)
    side = max(scaled.pixels.shape)
    if side > MAX_SIDE or (side > _PAGE_SIDE and not scan.position):
        prints = _page(extractor, scaled, note)
    else:
        prints = [_whole(extractor, scaled)]
        if not scan.position and _may_be_two(prints[0].template):
            prints = _several(extractor, scaled, prints[0].template) or prints
    if len(prints) == 1:
        impression = Impression.FLAT if scan.position in PLAIN_THUMBS else scan.impression
        return [_placed(prints[0], finger_of(scan.position), impression)]
    note(
        f"found {len(prints)} prints, whose positions stay unknown; if the image is a slap, state "
        "its position: right slap, left slap or both thumbs"
    )
    return prints


def _scaled(extractor: Extractor, scan: Scan, ppi: float | None) -> Scaled:
    """Where a large image's resolution is in doubt, a print on it decides."""
    tagged = plausible(scan.ppi, _COARSEST_SCAN)
    may_be_page = max(scan.pixels.shape) > _PAGE_SIDE
    try:
        scaled = at_500_ppi(scan.pixels, ppi, tagged)
    except BadInput:
        if may_be_page and (page := page_at_500_ppi(extractor.network, scan.pixels, ppi, tagged)):
            return page
        raise
    if may_be_page and (scaled.note or (scaled.doubtful and not (ppi or tagged))):
        return page_at_500_ppi(extractor.network, scan.pixels, ppi, tagged) or scaled
    return scaled


def _whole(extractor: Extractor, scaled: Scaled) -> Print:
    if scaled.doubtful:
        template = _extract_doubtful(extractor, scaled.pixels)
    else:
        template = extractor.extract(
            scaled.pixels, scaled.ridges.likely_period, scaled.ridges.clear
        )
    return Print(template, scaled.ppi, scaled.pixels)


def _may_be_two(template: Template) -> bool:
    """Whether the image has room for two fingers."""
    assert template.field is not None
    skin = CELL * int(np.ptp(np.flatnonzero(template.field.mask.any(axis=0))))
    return template.width >= _ROOM_FOR_TWO and (skin > _WIDEST or template.height >= _ROOM_FOR_TWO)


def _several(extractor: Extractor, scaled: Scaled, whole: Template) -> list[Print]:
    """The prints in an image that is small enough to be of one; [] unless two are alike.

    What the `whole` image's template has left out is residue. Cut out alone, it would be read.
    """
    patches, zoom, shape = _patches(extractor, scaled)
    tips = _strong([tip for tip in find_prints(patches, shape) if _shows(whole, tip.patch, zoom)])
    areas = sorted(tip.patch.area for tip in tips)
    if len(tips) < 2 or areas[-2] < _ALIKE * areas[-1]:
        return []
    return [found for tip in tips if (found := _finger(extractor, scaled, tip, zoom))]


def _shows(template: Template, patch: Patch, zoom: float) -> bool:
    """Whether the template holds most of the patch, and not just as faint minutiae."""
    assert template.field is not None
    mask, (x, y) = template.field.mask, (patch.points.T / zoom // CELL).astype(int)
    inside = (y < mask.shape[0]) & (x < mask.shape[1])
    if template.faint is not None:
        covered = np.zeros_like(mask)
        covered[y[inside], x[inside]] = True
        faint = template.faint[in_cells(covered, template.minutiae["x"], template.minutiae["y"])]
        if faint.sum() > _FAINT * len(faint):
            return False
    return bool(mask[y[inside], x[inside]].sum() >= _SHOWN * len(x))


def _page(extractor: Extractor, scaled: Scaled, note: Note) -> list[Print]:
    patches, zoom, shape = _patches(extractor, scaled)
    tips = find_prints(patches, shape)
    if len(tips) > MAX_PRINTS:
        raise LimitExceeded(f"the page shows more than {MAX_PRINTS} prints; split it")
    alone, tips = len(tips) < 2, _without_residue(tips, 1, note)
    prints = [found for tip in tips if (found := _finger(extractor, scaled, tip, zoom))]
    # One print alone keeps the image's coordinates where it can.
    if max(scaled.pixels.shape) <= MAX_SIDE and alone:
        with suppress(UnusablePrint):
            return [_whole(extractor, scaled)]
    if not prints:
        raise UnusablePrint(
            "the image is not a fingerprint, and shows none that can be used; scan it at 500 ppi"
        )
    if len(prints) < len(tips):
        note(f"passed over {len(tips) - len(prints)} of {len(tips)} prints, as too poor to use")
    return prints


def _slap(extractor: Extractor, scan: Scan, scaled: Scaled, note: Note) -> list[Print]:
    patches, zoom, shape = _patches(extractor, scaled)
    slap, count = NAMES[scan.position], len(SLAPS[scan.position])
    tips = _without_residue(find_fingertips(patches, shape, count), count, note)
    sure = [tip for tip in tips if not tip.doubtful]
    if positions := positions_of([tip.place for tip in sure], scan):
        tips = sure
    else:  # a wrong position would hide a finger from its mate; an unknown one cannot
        positions = [0] * len(tips)
        note(
            f"found {len(sure)} of {count} fingers in the image of the {slap}, so their "
            "positions stay unknown"
        )
    prints = []
    for tip, position in zip(tips, positions, strict=True):
        if found := _finger(extractor, scaled, tip, zoom):
            prints.append(_placed(found, position, Impression.FLAT))
        elif not tip.doubtful:
            finger = f"the {NAMES[position]}" if position else "a finger"
            note(f"passed over {finger} in the image of the {slap}, as too poor to use")
    if not prints:
        raise UnusablePrint("the slap shows no usable finger; capture it again")
    return prints


def _strong(tips: list[Fingertip]) -> list[Fingertip]:
    """Those that are too strong to be an earlier finger's residue."""
    largest = max((tip.patch.area for tip in tips), default=0)
    strongest = max((t.patch.contrast for t in tips if t.patch.area >= _ALIKE * largest), default=0)
    return [tip for tip in tips if tip.patch.contrast >= RESIDUE_STRENGTH * strongest]


def _without_residue(tips: list[Fingertip], expected: int, note: Note) -> list[Fingertip]:
    """Faint prints are dropped only if just the expected number are strong.

    One real slap in four has a finger that is as faint as a residue.
    """
    strong = _strong(tips)
    if len(strong) != expected or len(tips) == expected:
        return tips
    note(
        f"passed over {len(tips) - expected} of {len(tips)} prints, as faint enough to be an "
        "earlier finger's residue; clean the sensor, and press every finger evenly"
    )
    return strong


def _patches(extractor: Extractor, scaled: Scaled) -> tuple[list[Patch], float, tuple[int, ...]]:
    """The skin at an adult's size, the zoom that gives it that size, and the image's shape then."""
    zoom, period = 1.0, scaled.ridges.period
    if not scaled.ridges.faint and period < _CHILD_PERIOD:
        zoom = min(USUAL_PERIOD / period, (MAX_SCALED_PIXELS / scaled.pixels.size) ** 0.5)
    pixels = zoomed(scaled.pixels, zoom)
    return find_patches(find_skin(extractor.network, pixels)), zoom, pixels.shape


def _finger(extractor: Extractor, scaled: Scaled, tip: Fingertip, zoom: float) -> Print | None:
    """None if it cannot be used."""
    if tip.patch.size(tip.lean).max() > _LARGEST_FINGER:
        return None
    pixels = cut(scaled.pixels, tip.patch, tip.lean, zoom)
    try:
        return Print(_extract_doubtful(extractor, pixels), scaled.ppi, pixels)
    except UnusablePrint:
        return None


def _extract_doubtful(extractor: Extractor, pixels: Pixels) -> Template:
    """For what may be no finger (a cut, or an image with no ridge wave): it must be clear."""
    try:
        template = extractor.extract(pixels)
        if template.field is not None and not flows_like_skin(template.field):
            raise UnusablePrint("no ridges are clear; capture the finger again")
    except UnusablePrint as error:
        raise UnusablePrint(f"not a fingerprint, or a very poor one: {error}") from error
    return template


def _placed(found: Print, position: int, impression: Impression) -> Print:
    template = replace(found.template, position=position, impression=impression)
    return replace(found, template=template)
