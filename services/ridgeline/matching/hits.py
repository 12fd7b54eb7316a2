"""The subjects that a search found: in what order, and when it may stop. It loads no kernel."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ridgeline.matching.fusion import Fused

Key = TypeVar("Key", int, str)


@dataclass(frozen=True)
class Hit(Generic[Key]):
    subject: Key  # its row in an index, or its name
    fused: Fused
    settles: bool  # if it is a match, no other subject could be a better answer

    @property
    def score(self) -> float:
        return self.fused.score


@dataclass(frozen=True)
class Work:
    screened: int = 0  # gallery prints that were voted on
    checked: int = 0  # pairs of prints
    compared: int = 0  # subjects

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.screened + other.screened,
            self.checked + other.checked,
            self.compared + other.compared,
        )


def settles(fused: Fused, fingers: int) -> bool:
    """One finger of several may be a clerk's, which many subjects have. So may two, if the rest
    differ. `fingers` is the probe's number of them."""
    return fingers == 1 or (fused.matched > 1 and not fused.differing)


def settled(hits: Iterable[Hit[Key]], threshold: float) -> bool:
    """Whether the best of these is a match that no further search could better."""
    return any(hit.settles and hit.score >= threshold for hit in ranked(hits, threshold)[:1])


def ranked(hits: Iterable[Hit[Key]], threshold: float) -> list[Hit[Key]]:
    """Each subject's best hit: matches first, those on more fingers ahead, and then by score."""

    def rank(hit: Hit[Key]) -> tuple[int, float, Key]:
        fingers = max(hit.fused.matched, 1) if hit.score >= threshold else 0
        return -fingers, -hit.score, hit.subject

    best: dict[Key, Hit[Key]] = {}
    for hit in sorted(hits, key=rank):
        best.setdefault(hit.subject, hit)
    return list(best.values())
