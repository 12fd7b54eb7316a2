"""Whether prints are good enough for a non-match to mean anything. It needs no kernel.

A print's reach is the score that it can be relied on to get with a good print of its own finger.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ridgeline.matching import parameters
from ridgeline.matching.fusion import combined
from ridgeline.template import USUAL_PERIOD, Template

# What to do, for each reason that `extraction.assess` gives.
REMEDIES = {
    "too small": "lay the finger flat, in the middle of the sensor",
    "faint or smudged": "clean the sensor, and dry a wet finger or moisten a dry one",
    "few minutiae": "capture it again",
}


def reach_of(templates: Sequence[Template]) -> float:
    """Of one person's prints together. Those of unknown position may all be one finger."""
    fingers: dict[int, float] = {}
    for template in templates:
        fingers[template.position] = max(_reach(template), fingers.get(template.position, 0))
    unplaced = fingers.pop(0, 0.0)
    return max(unplaced, combined(list(fingers.values()), len(fingers)))


def shortfall(templates: Sequence[Template], reasons: Iterable[str], threshold: float) -> str:
    """Why these prints might miss their own mates, and what to do; empty if they would not.

    `reasons` are their quality reasons.
    """
    if reach_of(templates) >= threshold:
        return ""
    known = sorted(REMEDIES.keys() & reasons, reverse=True) or ["few minutiae"]
    return (
        f"too poor to be sure of a score of {threshold:.0f} even with the right person "
        f"({', '.join(known)}); {'; '.join(REMEDIES[reason] for reason in known)}, "
        "or give more fingers, with their positions"
    )


def _reach(template: Template) -> float:
    if template.field is None:  # vendors mean different things by a minutia's quality
        return float(np.interp(len(template.minutiae), *parameters.REACH_OF_MINUTIAE))
    sure = float(np.sum((template.minutiae["reliability"] / 100) ** 2))
    described = template.descriptors is not None
    table = parameters.REACH_WITH_DESCRIPTORS if described else parameters.REACH_WITH_FIELD
    # A small print may lie where the enrolled one is poor, or beyond its edge.
    periods = template.field.period[template.field.mask]
    area = float(np.sum((USUAL_PERIOD / periods) ** 2))
    return float(min(np.interp(sure, *table), np.interp(area, *parameters.REACH_OF_AREA)))
