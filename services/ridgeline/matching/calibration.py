"""From raw evidence to a score: -10 log10 of the chance that a stranger's print gives as much."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.model import Model


class Kind(IntEnum):
    """What both prints of a pair have. Each kind has its own weights and curve."""

    FIELDS = 0
    MINUTIAE = 1  # at least one has no ridge field
    DESCRIPTORS = 2  # ridge fields, and descriptors from one extractor


class Covariate(IntEnum):
    """What moves the strangers' tail: the lesser and the greater of two prints' measures.

    Model files hold the weights in this order, so append.
    """

    CONSTANT = 0
    FEWER_MINUTIAE = 1
    MORE_MINUTIAE = 2
    SMALLER_AREA = 3  # the most that the two can overlap
    LARGER_AREA = 4
    LESS_STRAIGHT = 5  # the flow of an arch, or of a fingertip, fits many others
    MORE_STRAIGHT = 6
    LOWER_QUALITY = 7
    HIGHER_QUALITY = 8


COVARIATE_COUNT = len(Covariate)


class Curve(NamedTuple):
    centre: NDArray[np.float64]  # weights of the leading covariates, for where the tail starts
    spread: NDArray[np.float64]  # and for the logarithm of its width
    knots: NDArray[np.float64]  # standardised evidence, rising,
    levels: NDArray[np.float64]  # and its scores; the last step goes on for ever


def curves(model: Model, scoring: str) -> tuple[Curve, ...]:
    """One for each Kind, but for DESCRIPTORS if the scoring makes no use of them."""
    section, names = model["calibration"], (f"{scoring}.{kind.name.lower()}" for kind in Kind)
    return tuple(
        Curve(*(np.array(section[f"{name}.{part}"], np.float64) for part in Curve._fields))
        for name in names
        if f"{name}.knots" in section
    )


@kernel(inline="always")
def kind_of(own: np.void, other: np.void, kinds: int) -> int:
    """For two headers, under a model that has this many kinds."""
    if own["bare"] or other["bare"]:
        return Kind.MINUTIAE.value
    if own["extractor"] == other["extractor"] != 0 and kinds > Kind.DESCRIPTORS:
        return Kind.DESCRIPTORS.value
    return Kind.FIELDS.value


@kernel(inline="always")
def _measures(header: np.void) -> tuple[float, float, float, float]:
    """Each is near 0 for a usual flat print, and is kept within the range that can be fitted."""
    (fewest, usual_count, most), (least, usual_area, largest) = parameters.COUNTS, parameters.AREAS
    return (
        math.log(min(max(header["count"], fewest), most) / usual_count),
        math.log(min(max(header["area"], least), largest) / usual_area),
        header["straightness"] / 50 - 0.6,
        header["quality"] / 50 - 1.4,
    )


@kernel()
def covariates(own: np.void, others: NDArray[np.void]) -> NDArray[np.float64]:
    """A row for one header with each of the others."""
    found, mine = np.ones((len(others), COVARIATE_COUNT)), _measures(own)
    for k in range(len(others)):
        for measure, theirs in enumerate(_measures(others[k])):
            found[k, 1 + 2 * measure] = min(mine[measure], theirs)
            found[k, 2 + 2 * measure] = max(mine[measure], theirs)
    return found


@kernel()
def score_of(curve: Curve, evidence: float, shifts: NDArray[np.float64]) -> float:
    """`shifts` is the pair's row of covariates."""
    centre = spread = 0.0
    for k in range(len(curve.centre)):
        centre += curve.centre[k] * shifts[k]
        spread += curve.spread[k] * shifts[k]
    knots, levels, standard = curve.knots, curve.levels, (evidence - centre) / math.exp(spread)
    if standard <= knots[0]:
        return 0.0
    k = 1
    while k < len(knots) - 1 and knots[k] < standard:
        k += 1
    slope = (levels[k] - levels[k - 1]) / (knots[k] - knots[k - 1])
    return float(levels[k - 1] + slope * (standard - knots[k - 1]))


@kernel()
def calibrated(
    by_kind: tuple[Curve, ...],
    evidence: NDArray[np.float64],
    own: np.void,
    others: NDArray[np.void],
) -> NDArray[np.float64]:
    """The scores for the evidence between one header's print and each of the others'."""
    scores, shifts = np.zeros(len(others)), covariates(own, others)
    for k in range(len(others)):
        if evidence[k] > parameters.NO_EVIDENCE:
            curve = by_kind[kind_of(own, others[k], len(by_kind))]
            scores[k] = score_of(curve, evidence[k], shifts[k])
    return scores
