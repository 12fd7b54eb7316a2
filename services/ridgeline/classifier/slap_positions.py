"""Which finger each of a slap's fingertips is."""

import numpy as np

from ridgeline.formats.contents import Scan
from ridgeline.formats.positions import SLAPS

_GAP = 1.4  # times the distance between neighbours, where a finger between two is missing


def positions_of(places: list[float], slap: Scan) -> list[int]:
    """For fingertips at these places across the hand, from its left; [] unless that is sure."""
    fingers = list(SLAPS[slap.position])
    printed = [finger for finger in fingers if finger not in slap.unprinted]
    whole = [finger for finger in printed if finger not in slap.amputated]
    if len(places) == len(fingers):
        return fingers
    if len(places) == len(printed) and _has_gaps(places, printed, fingers):
        return printed
    # An amputated finger may have left a print while another is lost, so its gap must show.
    if len(places) == len(whole) and {fingers[0], fingers[-1]} <= set(whole):
        return whole if _has_gaps(places, whole, fingers) else []
    return []


def _has_gaps(places: list[float], present: list[int], fingers: list[int]) -> bool:
    """Whether the fingertips lie farther apart where a finger is missing than anywhere else."""
    distances, missing = np.diff(places), np.diff([fingers.index(f) for f in present]) > 1
    return bool(distances[missing].min(initial=np.inf) > _GAP * distances[~missing].max(initial=0))
