"""Which pairs of prints a search looks at, and which of them it follows up."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Rows = NDArray[np.int64]

CLEAR = 70  # the quality from which a print counts as a whole finger of the budget
MOST_LEADS = 16  # that one subject is expected to have among the best


class Leads(NamedTuple):
    """Pairs of prints that are worth a full comparison."""

    supports: NDArray[np.float32]
    rows: Rows
    probes: NDArray[np.uint8]
    prints: NDArray[np.int64]

    def at(self, chosen: NDArray[np.intp] | slice) -> "Leads":
        supports, rows, probes, prints = self
        return Leads(supports[chosen], rows[chosen], probes[chosen], prints[chosen])


def shortlist_of(leads: Leads, depth: int) -> Leads:
    """The best lead of each of the best `depth` subjects, best first."""
    best = leading(leads.supports, MOST_LEADS * depth)
    best = best[np.argsort(-leads.supports[best], kind="stable")]
    _, firsts = np.unique(leads.rows[best], return_index=True)
    return leads.at(best[np.sort(firsts)[:depth]])


def leading(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Where the `count` highest values are, and any that tie with them, in the order given."""
    if count >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values >= np.sort(values)[-count])  # ties slow np.partition tenfold


@njit(cache=True, nogil=True)
def couples(
    rows: Rows,
    starts: NDArray[np.int64],
    headers: NDArray[np.void],
    probe: NDArray[np.void],
    fingers: NDArray[np.intp],
    comparable: NDArray[np.bool_],
    budget: float,
) -> tuple[Rows, NDArray[np.uint8], NDArray[np.int64]]:
    """Each comparison's place in `rows`, probe print and gallery print.

    A row's comparisons end once they add up to `budget` clear fingers.
    """
    most = 0
    for row in rows:
        most += (starts[row + 1] - starts[row]) * len(probe)
    owners, probes, prints = (
        np.empty(most, np.int64),
        np.empty(most, np.uint8),
        np.empty(most, np.int64),
    )
    places = np.zeros(len(probe), np.int64)  # bits: the positions where a finger's mate may be
    for a, position in np.ndindex(comparable.shape):
        places[a] |= comparable[a, position] << position
    count = 0
    for owner, row in enumerate(rows):
        spent, seen = 0.0, 0
        for a in range(len(probe)):
            worst, held = np.int64(probe[a]["quality"]), 1  # an unknown position is no place
            for b in range(starts[row], starts[row + 1]):
                if comparable[a, headers[b]["position"]]:
                    owners[count], probes[count], prints[count] = owner, a, b
                    count += 1
                    worst = min(worst, headers[b]["quality"])
                    held |= 1 << headers[b]["position"]
            # Unless the subject has a print in every such place, the mate may not be enrolled.
            if held == places[a] and not seen >> fingers[a] & 1:
                seen |= 1 << fingers[a]
                spent += min(worst / CLEAR, 1)
                if spent >= budget:
                    break
    return owners[:count], probes[:count], prints[:count]
