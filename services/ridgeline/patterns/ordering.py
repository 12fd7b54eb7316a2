"""The order in which a probe explores the bins, as a plan of at most eight rounds.

A bin has a cost, and a round is a band of costs. The costs are integers, so every shard puts a bin
in the same round, and only occupied bins are ever costed.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.patterns import drozdowski
from ridgeline.patterns.bins import (
    ABSENT,
    SYMBOLS,
    UNSURE,
    Finger,
    bin_label,
    fingers_of,
    key_of,
    placed,
    unplaced,
)
from ridgeline.patterns.frequencies import Frequencies, frequencies
from ridgeline.template import CLASSES, Template
from ridgeline_client.errors import BadInput

MAX_ROUNDS = 8
COST_STEPS = 16  # to a factor of e in likelihood
NO_PAIR = 1 << 20  # the cost of a subject with no print that the probe could be compared with
LAST_ROUND_SHARE = 0.003  # of the mates, expected
RANK_CUTS = (0, 1, 3, 7, 15, 47, 191)  # the last bin of each round, in Drozdowski's order

# The chance that a finger of each class (row) is filed under each class (column).
FILING = np.array(
    [
        [0.935, 0.050, 0.006, 0.006, 0.003],
        [0.070, 0.827, 0.050, 0.050, 0.003],
        [0.004, 0.025, 0.953, 0.003, 0.015],
        [0.004, 0.025, 0.003, 0.953, 0.015],
        [0.001, 0.001, 0.015, 0.015, 0.968],
    ]
)

# Each of SYMBOLS on an axis of Drozdowski's bins, whose extra last entry stands for any class.
_ANY = len(drozdowski.FOUR_CLASSES)
_FOUR = np.array([_ANY, *drozdowski.MERGED, _ANY])


class Ordering(StrEnum):
    LIKELIHOOD = "likelihood"  # the chance that a bin holds the mate, divided by the bin's size
    PROBABILITY = "probability"  # Peralta et al.: the most probable class first
    SUMMED = "summed"  # Drozdowski et al.: one hand's probabilities, added
    CORRECTED = "corrected"  # the same, with their correction from class statistics


@dataclass(frozen=True, eq=False)
class Plan:
    """A probe's rounds. Every bin is in exactly one."""

    ordering: Ordering
    positions: list[int]  # of the probe's fingers; 0 if unknown
    table: NDArray[np.int32]  # costs by finger and symbol, or Drozdowski's by whole bin
    cuts: list[int]  # the highest cost in each round but the last
    labels: list[str]  # each round's leading bin, and how many more it has

    def __len__(self) -> int:
        return len(self.labels)

    def rounds(self, keys: ArrayLike) -> NDArray[np.intp]:
        """The round in which each bin is explored, from 0."""
        return np.searchsorted(self.cuts, self.costs(keys))

    def costs(self, keys: ArrayLike) -> NDArray[np.int32]:
        """Lower for the bins that should be explored sooner."""
        symbols = placed(keys).T
        if self.ordering in (Ordering.SUMMED, Ordering.CORRECTED):
            return self.table[tuple(_FOUR[symbols[p - 1]] for p in self.positions)]
        costs = np.full((len(self.table), symbols.shape[1]), NO_PAIR, np.int32)
        for row, own, position in zip(costs, self.table, self.positions, strict=True):
            row[:] = own[symbols[position - 1]] if position else own[symbols].min(axis=0)
        others = unplaced(keys).T
        if others.any() or 0 in self.positions:
            # A print of unknown position may be any finger, but a subject with n prints can
            # answer for only n of the probe's.
            for symbol, count in enumerate(others, 1):
                np.minimum(costs, self.table[:, symbol, None], out=costs, where=count > 0)
            prints = (symbols != ABSENT).sum(axis=0) + others.sum(axis=0)
            costs.sort(axis=0)
            costs[np.arange(len(costs))[:, None] >= prints] = NO_PAIR
        paired = costs < NO_PAIR
        return np.where(paired.any(axis=0), (costs * paired).sum(axis=0), NO_PAIR)

    def to_bytes(self) -> bytes:
        fields = [self.ordering, self.positions, self.table.tolist(), self.cuts, self.labels]
        return json.dumps(fields).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            ordering, positions, table, cuts, labels = json.loads(data)
            return cls(Ordering(ordering), positions, np.array(table, np.int32), cuts, labels)
        except (ValueError, TypeError) as error:
            raise BadInput("not a search plan") from error


def plan_search(
    probe: Sequence[Template],
    ordering: Ordering = Ordering.LIKELIHOOD,
    *,
    own_positions: bool = True,
    model: Model = DEFAULT_MODEL,
) -> Plan:
    """Plan for classified prints. Without `own_positions`, a finger may be filed at any."""
    fingers = [(position * own_positions, p) for position, p in fingers_of(probe)]
    return plan_for(fingers, Ordering(ordering), frequencies(model))


def plan_for(fingers: Sequence[Finger], ordering: Ordering, population: Frequencies) -> Plan:
    if not fingers:
        raise BadInput("a probe needs at least one print")
    if ordering in (Ordering.SUMMED, Ordering.CORRECTED):
        return _plan_for_hand(fingers, ordering, population)
    positions = [position for position, _ in fingers]
    priors = population.priors[positions]
    posteriors = np.array([p for _, p in fingers]) * priors
    chances = posteriors @ FILING / posteriors.sum(axis=1, keepdims=True)  # of the mate's filing
    if ordering is Ordering.LIKELIHOOD:
        table = _cost_table(chances / (priors @ FILING), unsure=1.0)
    else:
        table = _cost_table(np.array([p for _, p in fingers]) + 1e-4, unsure=1 / len(CLASSES))
    costs = table[:, 1:UNSURE]
    by_finger = [np.bincount(cost, chance) for cost, chance in zip(costs, chances, strict=True)]
    cuts = _cuts(np.asarray(reduce(np.convolve, by_finger), np.float64))
    return Plan(ordering, positions, table, cuts, _labels(positions, costs, cuts))


def _cost_table(worth: NDArray[np.float64], unsure: float) -> NDArray[np.int32]:
    """Log ratios to each finger's best class. No two classes tie, so each can have a round."""
    best = worth.max(axis=1, keepdims=True)
    rank = np.argsort(np.argsort(-worth, axis=1, kind="stable"), axis=1)
    table = np.full((len(worth), len(SYMBOLS)), NO_PAIR, np.int32)
    table[:, 1:UNSURE] = np.rint(COST_STEPS * np.log(best / worth)) + rank
    table[:, UNSURE:] = np.rint(COST_STEPS * np.log(best / unsure))
    return table


def _cuts(mate: NDArray[np.float64]) -> list[int]:
    """Given the chance that the mate has each cost: the best bin, then ever less likely bands."""
    possible = np.flatnonzero(mate)
    if len(possible) <= MAX_ROUNDS:
        return possible[:-1].tolist()
    beyond = 1 - np.cumsum(mate[possible])
    cuts = [0]
    for rounds_left in range(MAX_ROUNDS - 2, 0, -1):
        missed = beyond[cuts[-1]]
        target = missed * (LAST_ROUND_SHARE / missed) ** (1 / rounds_left)
        cut = max(int(np.searchsorted(-beyond, -target)), cuts[-1] + 1)
        cuts.append(min(cut, len(possible) - 1 - rounds_left))
    return possible[cuts].tolist()


def _labels(positions: list[int], costs: NDArray[np.int32], cuts: list[int]) -> list[str]:
    ways = [np.ones(1)]  # ways[n][c]: how many bins over the first n fingers cost c
    for row in costs:
        ways.append(np.convolve(ways[-1], np.bincount(row)))
    labels = []
    for low, high in pairwise([-1, *cuts, len(ways[-1])]):
        band = ways[-1][low + 1 : high + 1]
        left, symbols = low + 1 + int(band.nonzero()[0][0]), []
        for row, before in zip(costs[::-1].tolist(), ways[-2::-1], strict=True):
            best = next(c for c in sorted(row) if 0 <= left - c < len(before) and before[left - c])
            symbols.append(row.index(best) + 1)
            left -= best
        labels.append(_label(positions, symbols[::-1], int(band.sum())))
    return labels


def _label(positions: list[int], symbols: list[int], bins: int) -> str:
    if len(symbols) == 1:
        return SYMBOLS[symbols[0]]
    leading = bin_label(key_of(zip(positions, symbols, strict=True)))
    return leading if bins == 1 else f"{leading} and {bins - 1:,} more"


def _plan_for_hand(fingers: Sequence[Finger], ordering: Ordering, population: Frequencies) -> Plan:
    """The costs are the ranks of the bins of the hand that shows more fingers."""
    hand = max(([f for f in fingers if low <= f[0] < low + 5] for low in (1, 6)), key=len)
    if not hand:
        raise BadInput(f"the {ordering} ordering needs finger positions; give them, or use another")
    positions = [position for position, _ in hand]
    scores = drozdowski.bin_scores(hand, population if ordering is Ordering.CORRECTED else None)
    order = np.argsort(-scores, axis=None, kind="stable")
    table = np.argsort(order).astype(np.int32).reshape(scores.shape)
    for axis in range(table.ndim):
        table = np.concatenate([table, table.min(axis, keepdims=True)], axis)
    cuts = [cut for cut in (RANK_CUTS if len(hand) > 1 else range(_ANY)) if cut < len(order) - 1]
    labels = []
    for low, high in pairwise([-1, *cuts, len(order) - 1]):
        leading = np.unravel_index(order[low + 1], scores.shape)
        symbols = [SYMBOLS.index(drozdowski.FOUR_CLASSES[c]) for c in leading]
        labels.append(_label(positions, symbols, high - low))
    return Plan(ordering, positions, table, cuts, labels)
