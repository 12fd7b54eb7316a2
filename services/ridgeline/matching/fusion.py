"""The last stage: one score for a subject, from the scores of several prints against several."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.matching import parameters
from ridgeline.matching.options import Positions

NATS = math.log(10) / 10  # to a point of score

_SCORE, _FINGER = attrgetter("score"), attrgetter("finger")
_OWN, _OTHER = np.ogrid[:11, :11]
_UNKNOWN = (_OWN == 0) | (_OTHER == 0)
# Whether a probe print is compared with an enrolled one, by their positions.
COMPARABLE = {
    Positions.PREFER_OWN: np.ones((11, 11), bool),
    Positions.OWN: _UNKNOWN | (_OWN == _OTHER),
    Positions.SWAPPED_HANDS: _UNKNOWN | (_OWN % 5 == _OTHER % 5),
    Positions.ANY: np.ones((11, 11), bool),
}


class Pair(NamedTuple):
    """One comparison of a probe print with a subject's."""

    score: float
    finger: int  # the same for a probe's impressions of one finger
    print: int  # the subject's
    positions: tuple[int, int] = (0, 0)  # of the two prints
    quality: int = 0  # the lower of theirs

    @property
    def crosses_positions(self) -> bool:
        return 0 not in self.positions and self.positions[0] != self.positions[1]


@dataclass(frozen=True)
class Fused:
    """A subject's score, and what its fingers say one by one."""

    score: float = 0.0
    matched: int = 0  # fingers that match on their own
    unmatched: int = 0  # clear ones that had a clear print to match, and did not
    differing: int = 0  # of those, the ones that are surely another finger than that print,
    contradicted: bool = False  # and whether any of these has the same stated position
    other_position: bool = False  # the match needs a print of another position
    mirrored: bool = False

    @property
    def notes(self) -> list[str]:
        """What should be said of a match."""
        remarks = {
            "the match is mirrored: a sensor or its driver may flip its images": self.mirrored,
            "the match is with a finger enrolled at another position": self.other_position,
            "another finger differs from the one enrolled at its position": self.contradicted,
        }
        return [remark for remark, holds in remarks.items() if holds]


def pairs_of(
    scores: NDArray[np.float64],
    fingers: NDArray[np.intp],
    own: NDArray[np.void],
    other: NDArray[np.void],
    prints: NDArray[np.int64],
) -> list[Pair]:
    """From a row for each comparison: `own` and `other` are its two prints' headers."""
    positions = zip(own["position"].tolist(), other["position"].tolist(), strict=True)
    qualities = np.minimum(own["quality"], other["quality"]).tolist()
    return list(map(Pair, scores.tolist(), fingers.tolist(), prints.tolist(), positions, qualities))


def fuse(pairs: Sequence[Pair], positions: Positions, mirrored: bool = False) -> Fused:
    """The better of two tries, as labelled and at any position, less what each try costs."""
    tries = [(pairs, 1.0)]
    if positions is Positions.PREFER_OWN:
        labelled = [pair for pair in pairs if not pair.crosses_positions]
        if 0 < len(labelled) < len(pairs):
            share = parameters.OTHER_POSITION_SHARE
            tries = [(labelled, 1 - share), (pairs, share)]
    side = parameters.MIRROR_SHARE if mirrored else 1 - parameters.MIRROR_SHARE
    outcomes = []
    for tried, share in tries:
        chosen = best_by_finger(tried)
        score = combined([pair.score for pair in chosen], len(set(map(_FINGER, tried))))
        outcomes.append((score + 10 * math.log10(share * side), chosen))
    score, chosen = max(outcomes, key=lambda outcome: outcome[0])
    return _described(max(score, 0.0), chosen, mirrored)


def best_by_finger(pairs: Sequence[Pair]) -> list[Pair]:
    """Each finger's best pair, each with a different print, less what it gained by its tries."""
    tries = Counter(map(_FINGER, pairs))
    chosen: dict[int, Pair] = {}
    taken = set()
    for pair in sorted(pairs, key=_SCORE, reverse=True):
        if pair.finger not in chosen and pair.print not in taken:
            score = max(pair.score - 10 * math.log10(tries[pair.finger]), 0.0)
            chosen[pair.finger] = Pair(score, *pair[1:])
            taken.add(pair.print)
            if len(chosen) == len(tries):
                break
    return list(chosen.values())


def combined(scores: Sequence[float], fingers: int) -> float:
    """Different fingers' scores, added up by Fisher's method. `fingers` were tried."""
    if fingers <= 1:
        return float(sum(scores))
    best = max(scores)
    total = (best + parameters.KINSHIP * (sum(scores) - best)) * NATS
    # -ln of the chance that so many unit exponentials add up to the total.
    together = total - math.log(sum(total**k / math.factorial(k) for k in range(fingers)))
    # Smudged fingers must not hide a clear one, so the best alone is a second, paid-for, try.
    return max(together / NATS, best - 10 * math.log10(fingers)) - 10 * math.log10(2)


def _described(score: float, chosen: Sequence[Pair], mirrored: bool) -> Fused:
    matched = [pair for pair in chosen if pair.score >= parameters.FINGER_MATCHES]
    unmatched = [
        pair
        for pair in chosen
        if pair.score < parameters.FINGER_MATCHES and pair.quality >= parameters.CLEAR_QUALITY
    ]
    differing = [pair for pair in unmatched if pair.score < parameters.FINGER_DIFFERS]
    return Fused(
        score,
        len(matched),
        len(unmatched),
        len(differing),
        contradicted=any(0 < pair.positions[0] == pair.positions[1] for pair in differing),
        other_position=any(pair.crosses_positions for pair in matched or chosen[:1]),
        mirrored=mirrored,
    )
