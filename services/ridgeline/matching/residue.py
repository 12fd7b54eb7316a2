"""Whether two prints match only where one of them may show an earlier finger's residue.

Half of a real print is often as faint as a residue, so the extractor cannot cut on that. But a
real mate matches the strong part too, wherever it overlaps it, and the residue's owner does not.
"""

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.anchors import FAINT, RELIABILITY, Minutiae


@kernel(fastmath=True, error_model="numpy")
def residue_doubt(
    own: Minutiae,
    other: Minutiae,
    pairs: NDArray[np.intp],
    unpaired: tuple[float, float],
    areas: tuple[int, int],
) -> float:
    """0 if no pair is faint, and 1 where a residue is as likely as a finger.

    `unpaired` are each print's strong minutiae in the overlap, and `areas` are in cells.
    """
    total = own_faint = other_faint = 0.0
    for i, j in pairs:
        sure = own.rows[RELIABILITY, i] * other.rows[RELIABILITY, j]
        total += sure
        own_faint += sure * own.rows[FAINT, i]
        other_faint += sure * other.rows[FAINT, j]
    sign = max(
        _sign(own_faint, total, unpaired[0], areas[1]),
        _sign(other_faint, total, unpaired[1], areas[0]),
    )
    return float((sign / parameters.RESIDUE_SIGN) ** parameters.RESIDUE_STEEPNESS)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _sign(faint: float, total: float, unpaired: float, other_area: int) -> float:
    """It rises with the faint share of the pairs, and as the strong minutiae fail to pair.

    A small print often covers only the faint part of its mate, so it shows little.
    """
    share = faint / (total + parameters.FEW_PAIRS)
    failing = (1 + unpaired) / (total - faint + parameters.FEW_STRONG)
    whole = min(other_area / parameters.WHOLE_AREA, 1.0)
    return (share * whole) ** 2 * failing
