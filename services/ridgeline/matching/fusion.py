"""One score for a subject, from the scores of several prints against several."""

import math

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching.options import Positions

NATS = math.log(10) / 10  # to a point of score
SAME_FINGER = 40.0  # the score from which two probe prints count as impressions of one finger
KINSHIP = 0.8  # a person's fingers are alike, so each further one counts for this much

_OWN, _OTHER = np.ogrid[:11, :11]
_UNKNOWN = (_OWN == 0) | (_OTHER == 0)
COMPARABLE = {
    Positions.OWN: _UNKNOWN | (_OWN == _OTHER),
    Positions.SWAPPED_HANDS: _UNKNOWN | (_OWN % 5 == _OTHER % 5),
    Positions.ANY: np.ones((11, 11), bool),
}


def fuse(scores: NDArray[np.float64], fingers: NDArray[np.intp]) -> float:
    """`scores` is probe prints by the subject's, NaN where not compared; `fingers` groups the rows.

    A finger counts once, by its best comparison, less what it gained by having several tries.
    Different fingers add up by Fisher's method, each against a different print of the subject.
    """
    scores, tries = scores.copy(), np.bincount(fingers, np.isfinite(scores).sum(1))
    each = []
    while np.isfinite(scores).any():
        row, column = np.unravel_index(np.nanargmax(scores), scores.shape)
        each.append(max(scores[row, column] - 10 * math.log10(tries[fingers[row]]), 0.0))
        scores[fingers == fingers[row]] = scores[:, column] = np.nan
    count = int(np.count_nonzero(tries))
    if count <= 1:
        return float(sum(each))
    best = max(each)
    together = _fisher((best + KINSHIP * (sum(each) - best)) * NATS, count) / NATS
    # Smudged fingers must not hide a clear one, so the best alone is a second, paid-for, try.
    return max(together - 3, best - 10 * math.log10(count) - 3, 0.0)


def _fisher(total: float, count: int) -> float:
    """-ln of the chance that `count` unit exponentials add up to `total`."""
    return total - math.log(sum(total**k / math.factorial(k) for k in range(count)))
