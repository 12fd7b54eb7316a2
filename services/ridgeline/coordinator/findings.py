"""What a search has found so far, and the decision that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from ridgeline.matching.hits import Hit, Work, ranked, settled
from ridgeline_client.results import Round


class Decision(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    INCONCLUSIVE = "inconclusive"


@dataclass
class Findings:
    revision: int
    threshold: float
    top: int
    hits: list[Hit[str]] = field(default_factory=list)  # best first; one more than `top`
    rounds: list[Round] = field(default_factory=list)
    searched: int = 0  # subjects
    remaining: int = 0  # in later rounds of the slices that answered
    missing: list[int] = field(default_factory=list)  # the slices that did not
    coverage: float = 1.0  # the share of slices that did
    damaged: int = 0  # subjects whose records could not be read
    work: Work = field(default_factory=Work)
    shortfall: str = ""  # why the probe might have missed its own mate

    def add(self, hits: Iterable[Hit[str]]) -> None:
        self.hits = ranked([*self.hits, *hits], self.threshold)[: self.top + 1]

    @property
    def best(self) -> float:
        return max((hit.score for hit in self.hits), default=0.0)

    @property
    def matches(self) -> list[Hit[str]]:
        return [hit for hit in self.hits if hit.score >= self.threshold]

    @property
    def settled(self) -> bool:
        return settled(self.hits, self.threshold)

    @property
    def ambiguous(self) -> bool:
        """Whether several subjects share a finger with the probe, and its others choose none."""
        if len(self.matches) < 2:
            return False
        best, second = (hit.fused for hit in self.matches[:2])
        return 0 < best.matched <= min(second.matched, best.unmatched)

    @property
    def subjects(self) -> int:
        return self.searched + self.remaining

    @property
    def penetration(self) -> float:
        return self.coverage * (1 - self.remaining / max(self.subjects, 1))

    @property
    def decision(self) -> Decision:
        if self.matches and not self.ambiguous:
            return Decision.MATCH
        if self.matches or self.missing or self.remaining or self.damaged or self.shortfall:
            return Decision.INCONCLUSIVE
        return Decision.NO_MATCH

    @property
    def unsearched(self) -> str:
        records = "1 damaged record" if self.damaged == 1 else f"{self.damaged:,} damaged records"
        return f"{records} could not be searched; `ridgeline check` says what to do"

    @property
    def notes(self) -> list[str]:
        """They tell nothing of a subject who does not match."""
        matches = self.matches
        notes = matches[0].fused.notes if matches else []
        if len(matches) > 1:
            notes.append(f"several subjects match: at least {len(matches)}")
        if self.ambiguous:
            notes.append("they share one of these fingers, and the others fit none of them")
        if self.damaged and not matches:
            notes.append(self.unsearched)
        if self.shortfall:
            notes.append(f"the probe is {self.shortfall}")
        return notes
