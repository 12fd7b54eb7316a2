"""Whether prints that are to be one subject's can be one person's. Part of checked enrolment."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from ridgeline.coordinator.analysis import templates_of
from ridgeline.coordinator.slices import Slices, Templates
from ridgeline.matching import Positions
from ridgeline.matching.thresholds import verify_threshold
from ridgeline.store import Print
from ridgeline.template import Template
from ridgeline_client.errors import BadInput, ConflictingPrints, RepeatedFinger

# Few mates score under these, so that a second capture is seldom refused. One stranger in 300
# reaches the first, and one in 1,000 the second, which guards an enrolled identity.
SAME_FINGER = 25.0
SAME_PERSON = 30.0


class Fault(NamedTuple):
    error: BadInput
    reason: str  # this and the numbers are for the audit trail
    score: float
    threshold: float


async def find_fault(
    slices: Slices,
    name: str,
    prints: Sequence[Print],
    new: Sequence[Print],
    old: Sequence[Print],
    fpir: float,
) -> Fault | None:
    """The subject is to have `prints`, some of them `new`, in place of the `old`."""
    by_position = _by_position(prints)
    replacing = len(prints) == len(new)
    return (
        await _repeated_finger(slices, name, by_position, fpir)
        or await _two_fingers_as_one(slices, name, _by_position(new))
        or await _another_person(slices, name, _by_position(new), _by_position(old), replacing)
    )


async def same_person(slices: Slices, one: Sequence[Print], other: Sequence[Print]) -> bool:
    pair = templates_of(one), templates_of(other)
    return all(pair) and (await _scores(slices, [pair]))[0] >= SAME_PERSON


async def _repeated_finger(
    slices: Slices, name: str, prints: dict[int, list[bytes]], fpir: float
) -> Fault | None:
    pairs = [
        (one, other, a, b)
        for one, other in combinations(sorted(prints.keys() - {0}), 2)
        for a in prints[one]
        for b in prints[other]
    ]
    scores = await _scores(slices, [([a], [b]) for _, _, a, b in pairs])
    if not scores or max(scores) < (threshold := verify_threshold(fpir / len(pairs))):
        return None
    one, other, _, _ = pairs[scores.index(max(scores))]
    message = f"positions {one} and {other} of {name!r} show the same finger; capture them again"
    reason = f"one finger at positions {one} and {other}"
    return Fault(RepeatedFinger(message), reason, max(scores), threshold)


async def _two_fingers_as_one(
    slices: Slices, name: str, new: dict[int, list[bytes]]
) -> Fault | None:
    """Two prints that barely overlap are still one finger if a third matches both."""
    for position in sorted(new.keys() - {0}):
        matching, others = new[position][:1], new[position][1:]
        while others:
            scores = await _scores(slices, [([each], matching) for each in others])
            if max(scores) < SAME_FINGER:
                message = (
                    f"{name!r} has prints of different fingers at position {position}; "
                    "check whose they are, or capture them again"
                )
                reason = f"two fingers at position {position}"
                return Fault(ConflictingPrints(message), reason, max(scores), SAME_FINGER)
            scored = list(zip(others, scores, strict=True))
            matching += [each for each, score in scored if score >= SAME_FINGER]
            others = [each for each, score in scored if score < SAME_FINGER]
    return None


async def _another_person(
    slices: Slices,
    name: str,
    new: dict[int, list[bytes]],
    old: dict[int, list[bytes]],
    replacing: bool,
) -> Fault | None:
    """A finger that is there already must match, and so must prints that replace all others."""
    shared = sorted(new.keys() & old.keys() - {0})
    if not old or not (shared or replacing):
        return None
    claimed = [each for position in (new if replacing else shared) for each in new[position]]
    own = [each for position in (old if replacing else shared) for each in old[position]]
    whole, *fingers = await _scores(slices, [(claimed, own), *((new[p], old[p]) for p in shared)])
    if whole < SAME_PERSON:
        reason, score, threshold = "the new prints do not match", whole, SAME_PERSON
    elif min(fingers, default=SAME_FINGER) < SAME_FINGER:
        position = shared[fingers.index(score := min(fingers))]
        reason, threshold = f"the new print at position {position} does not match", SAME_FINGER
    else:
        return None
    message = f"{reason} what {name!r} has enrolled; check the name, or override with a reason"
    return Fault(ConflictingPrints(message), reason, score, threshold)


async def _scores(slices: Slices, pairs: Sequence[tuple[Templates, Templates]]) -> list[float]:
    if not pairs:
        return []
    return [each.score for each in await slices.compare(pairs, Positions.ANY)]


def _by_position(prints: Iterable[Print]) -> dict[int, list[bytes]]:
    """Position 0 has the prints whose position is not known."""
    found: dict[int, list[bytes]] = {}
    for each in prints:
        found.setdefault(Template.from_bytes(each.template).position, []).append(each.template)
    return found
