"""The score that a match needs. A score is -10 log10 of the chance that a stranger reaches it."""

import math

from ridgeline_client.errors import BadInput

DEFAULT_FPIR = 1e-3
DEFAULT_FMR = 1e-6
MIN_DEFAULT_THRESHOLD = 60.0


def verify_threshold(fmr: float = DEFAULT_FMR) -> float:
    """For one comparison, with this false-match rate."""
    if not 0 < fmr < 1:
        raise BadInput(f"an error rate must be above 0 and below 1, such as 0.001, not {fmr}")
    return -10 * math.log10(fmr)


def identify_threshold(fpir: float, subjects: int) -> float:
    """For a search in which a stranger may match any of `subjects`, with this chance in all.

    Only a caller who asks for more false positives than the default gets a threshold under 60.
    """
    threshold = verify_threshold(fpir) + 10 * math.log10(max(subjects, 1))
    return threshold if fpir > DEFAULT_FPIR else max(threshold, MIN_DEFAULT_THRESHOLD)
