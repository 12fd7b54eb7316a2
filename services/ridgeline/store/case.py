"""A case: pairs of subjects who may be one person, and the decisions on them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

Names = tuple[str, str]  # of a pair, sorted. They stay as they were found, whoever is merged later.


class Verdict(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    CAPTURE_AGAIN = "capture_again"


class State(StrEnum):
    OPEN = "open"
    CAPTURE_AGAIN = "capture_again"
    DECIDED = "decided"


class Origin(StrEnum):
    CHECK = "check"
    OVERRIDE = "override"
    IMPORT = "import"
    DEDUPE = "dedupe"
    MANUAL = "manual"  # a merge or a verdict on subjects who had no case


UNSETTLED = (None, Verdict.CAPTURE_AGAIN)  # the verdicts of pairs that keep a subject held


@dataclass(frozen=True, slots=True)
class Signature:
    author: str
    reason: str
    at: float
    token: str = ""  # of the request, so that a repeat is answered and not applied


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    pairs: frozenset[Names]
    made: Signature
    merged: str = ""  # the subject that went, if they were the same person
    held: frozenset[str] = frozenset()  # who was held until then, with their aliases
    ended: Signature | None = None  # it was undone, or the new prints came

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            Verdict(stored["verdict"]),
            frozenset(map(tuple, stored["pairs"])),
            Signature(*stored["made"]),
            stored["merged"],
            frozenset(stored["held"]),
            Signature(*stored["ended"]) if stored["ended"] else None,
        )

    def to_json(self) -> dict[str, Any]:
        def signed(by: Signature) -> list[Any]:
            return [by.author, by.reason, by.at, by.token]

        return {
            "verdict": self.verdict,
            "pairs": sorted(self.pairs),
            "made": signed(self.made),
            "merged": self.merged,
            "held": sorted(self.held),
            "ended": self.ended and signed(self.ended),
        }

    @property
    def subjects(self) -> set[str]:
        return {name for pair in self.pairs for name in pair}


@dataclass(frozen=True, slots=True)
class Pair:
    score: float | None  # None if no search found it
    verdict: Verdict | None = None


@dataclass(frozen=True, slots=True)
class Case:
    number: int
    origin: Origin
    opened_at: float
    version: int = 1
    pairs: Mapping[Names, Pair] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of_one_pair(cls, number: int, names: Names, score: float | None, at: float) -> Self:
        """From the first format, which lists a weak match with its score and a verdict without."""
        if score is not None:
            return cls(number, Origin.CHECK, at, pairs={names: Pair(score)})
        decision = Decision(Verdict.DIFFERENT, frozenset([names]), Signature("", "", at))
        pairs = {names: Pair(None, Verdict.DIFFERENT)}
        return cls(number, Origin.MANUAL, at, pairs=pairs, decisions=(decision,))

    @property
    def names(self) -> set[str]:
        return {name for pair in self.pairs for name in pair}

    @property
    def state(self) -> State:
        verdicts = {pair.verdict for pair in self.pairs.values()}
        if None in verdicts:
            return State.OPEN
        return State.CAPTURE_AGAIN if Verdict.CAPTURE_AGAIN in verdicts else State.DECIDED

    @property
    def standing(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.ended]

    def has_token(self, token: str) -> bool:
        signatures = [by for each in self.decisions for by in (each.made, each.ended) if by]
        return bool(token) and any(by.token == token for by in signatures)

    def with_decision(self, decision: Decision) -> Self:
        return replace(self, decisions=(*self.decisions, decision))

    def with_ended(self, ending: Collection[Decision], by: Signature) -> Self:
        decisions = (replace(each, ended=by) if each in ending else each for each in self.decisions)
        return replace(self, decisions=tuple(decisions))

    def without(self, erased: Collection[str]) -> Self:
        """With no trace of these subjects. A decision about nobody else goes, reason and all."""
        pairs = {names: pair for names, pair in self.pairs.items() if not _any_of(names, erased)}
        decisions = (
            replace(each, pairs=left, held=each.held.difference(erased))
            for each in self.decisions
            if (left := frozenset(each.pairs & pairs.keys()))
        )
        return replace(self, pairs=pairs, decisions=tuple(decisions))

    def with_verdicts(self, holders: Mapping[str, str]) -> Self:
        """Merged subjects are the same person. Any others have the latest verdict that stands."""
        verdicts: dict[Names, Verdict] = {}
        for decision in self.standing:
            if decision.verdict is not Verdict.SAME:
                verdicts |= dict.fromkeys(decision.pairs, decision.verdict)
        for first, second in self.pairs:
            if holders[first] == holders[second]:
                verdicts[first, second] = Verdict.SAME
        pairs = {names: Pair(pair.score, verdicts.get(names)) for names, pair in self.pairs.items()}
        return replace(self, pairs=pairs)


def pair_names(one: str, other: str) -> Names:
    return (one, other) if one < other else (other, one)


def _any_of(names: Names, wanted: Collection[str]) -> bool:
    return names[0] in wanted or names[1] in wanted
