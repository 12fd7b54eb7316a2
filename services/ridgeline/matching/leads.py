"""Which pairs of prints a search looks at, and which of them it follows up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.pose import check
from ridgeline.matching.prints import Prints
from ridgeline.matching.screen import screen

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


@kernel()
def sift(
    tables: NDArray[np.uint32],
    turns: NDArray[np.uint8],
    turn: int,
    probe: Prints,
    gallery: Prints,
    rows: Rows,
    pairs: tuple[Rows, NDArray[np.uint8], NDArray[np.int64]],
    looks: NDArray[np.int64],
) -> Leads:
    """Screen the `couples` of some rows, and check the best.

    Each of `looks` is a number of cylinders, and how many pairs are kept after them. It is one
    kernel so that threads do not queue for Python's lock between its steps.
    """
    owners, probes, prints = pairs
    done, sums = 0, np.zeros((len(prints), len(turns)), np.int32)
    for cylinders, count in looks:
        rough = screen(tables, turns, gallery, probes, prints, done, cylinders, sums)
        best = leading(rough, count)
        owners, probes, prints = owners[best], probes[best], prints[best]
        done, sums = cylinders, sums[best]
    # Stretched skin spoils the pose but not the codes, so the screen keeps its say.
    supports = check(probe, gallery, probes, prints, turn) + rough[best]
    return Leads(supports, rows[owners], probes, prints)


@kernel()
def leading(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """Where the `count` highest values are, and any on the last one's level, in the order given.

    The values are not negative, so their top bits rank them, in steps of under 1%.
    """
    if count >= len(values):
        return np.arange(len(values))
    levels = values.view(np.uint32) >> np.uint32(16)
    tally = np.zeros(levels.max() + 1, np.int32)
    for level in levels:
        tally[level] += 1
    least, above = len(tally), 0
    while above < count:
        least -= 1
        above += tally[least]
    places, found = np.empty(len(levels) + 1, np.intp), 0
    for place, level in enumerate(levels):
        places[found] = place
        found += level >= least
    return places[:found]


@kernel()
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
