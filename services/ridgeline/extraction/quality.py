"""How likely a print is to match its mate, and why not."""

from dataclasses import dataclass

import numpy as np

from ridgeline.template import CELL, RidgeField, Template

RELIABLE = 50  # a minutia's reliability, from which it is more likely real than not
HALF_QUALITY = 16.0  # sure minutiae, with no doubtful ones, that give a quality of 50
POOR = 40  # under this, a reason is always given
SMALL_AREA = 200**2  # pixels
CLEAR = 0.6
MIN_CLEAR_SHARE = 0.7
# Photographs have passed any two of these; the poorest real prints have 0.39 and 0.96.
MIN_CLARITY, MIN_SMOOTHNESS, MAX_STRAIGHTNESS = 0.37, 0.945, 0.85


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


def flows_like_skin(field: RidgeField) -> bool:
    """Whether the ridges are clear, or else turn (unlike wood grain) smoothly (unlike gravel)."""
    clarity = field.clarity[field.mask].mean()
    flow = np.exp(2j * field.orientation) * field.clarity
    turns = np.append(flow[1:] * flow[:-1].conj(), flow[:, 1:] * flow[:, :-1].conj())
    smooth = turns.real.sum() > MIN_SMOOTHNESS * abs(turns).sum()
    straight = abs(flow.sum()) > MAX_STRAIGHTNESS * abs(flow).sum()
    return bool(clarity >= CLEAR or (clarity >= MIN_CLARITY and smooth and not straight))
