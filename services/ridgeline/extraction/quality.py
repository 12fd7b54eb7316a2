"""How likely a print is to match its mate, and why not."""

from dataclasses import dataclass

import numpy as np

from ridgeline.template import CELL, Template

RELIABLE = 50  # a minutia's reliability, from which it is more likely real than not
HALF_QUALITY = 16.0  # sure minutiae, with no doubtful ones, that give a quality of 50
POOR = 40  # under this, a reason is always given
SMALL_AREA = 200**2  # pixels
CLEAR = 0.6
MIN_CLEAR_SHARE = 0.7


@dataclass(frozen=True)
class Quality:
    score: int  # 0-100
    reasons: tuple[str, ...]  # what an operator can mend; none for a good print


def assess(template: Template) -> Quality:
    certainty = (template.minutiae["reliability"] / 100) ** 2
    # Doubtful minutiae are a sign that the sure ones may be misread too.
    sure = float(certainty.sum() ** 2 / max(len(certainty), 1))
    reasons = []
    if template.field is not None:
        clarity = template.field.clarity[template.field.mask]
        if clarity.size * CELL**2 < SMALL_AREA:
            reasons.append("too small")
        if np.count_nonzero(clarity >= CLEAR) < MIN_CLEAR_SHARE * clarity.size:
            reasons.append("faint or smudged")
    score = round(100 * sure**2 / (sure**2 + HALF_QUALITY**2))
    if score < POOR and not reasons:
        reasons.append("few minutiae")
    return Quality(score, tuple(reasons))
