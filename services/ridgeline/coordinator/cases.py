"""Reading cases, and telling of them in the names that their subjects have now."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ridgeline.coordinator import arguments, requests
from ridgeline.coordinator.evidence import compare_pairs, evidence_of
from ridgeline.coordinator.listing import Page
from ridgeline.coordinator.session import Session, damage_of
from ridgeline.runtime.keys import Scope
from ridgeline.store import Print, StoredGallery, Subject
from ridgeline.store.case import UNSETTLED, Case, Decision, Names, Pair, Verdict, pair_names
from ridgeline_client import results
from ridgeline_client.errors import NotFound, PermissionDenied

MAX_PAIRS = 50  # that are told of one case
MAX_DECIDED = 100  # names that are told of one decision
PAGE_PAIRS = 2000  # a page ends early once it has so many, so that it fits in a message


@dataclass(frozen=True)
class Parties:
    """The subjects that some cases name, as they are now."""

    holders: Mapping[str, str]  # the subject that has each name
    subjects: Mapping[str, Subject]

    @classmethod
    def read(
        cls,
        gallery: StoredGallery,
        names: Collection[str],
        holders: Mapping[str, str],
        images: bool = False,
    ) -> Self:
        """Each of `names` is a key of `holders`, or one of those subjects. This blocks."""
        own = {name: holders.get(name, name) for name in names}
        return cls(own, gallery.get(set(own.values()), images))

    def describe(self, name: str) -> results.CaseSubject:
        if not (subject := self.subjects.get(self.holders[name])):  # erased a moment ago
            return results.CaseSubject(name, {}, 0.0, False, "")
        if alias := subject.merged.get(name):
            facts = dict(alias.metadata), alias.enrolled_at
            return results.CaseSubject(name, *facts, subject.held, subject.name)
        facts = dict(subject.metadata), subject.enrolled_at
        return results.CaseSubject(name, *facts, subject.held, "")

    def earliest_first(self, names: Collection[str]) -> list[str]:
        """Those who are held come last, since they are not enrolled yet."""
        described = sorted(map(self.describe, names), key=lambda s: (s.held, s.enrolled_at))
        return [each.subject for each in described]

    def prints(self, name: str, other: str) -> list[Print]:
        """One side of a pair, even if the two have been merged since."""
        if not (subject := self.subjects.get(self.holders[name])):
            return []
        if name != subject.name:
            return [each for each in subject.prints if each.origin == name]
        return [each for each in subject.prints if each.origin != other]


async def page(session: Session, request: requests.CasePage) -> Page[results.Case]:
    size, after = arguments.page_size(request.limit), arguments.numbered_page(request.page)
    subject = (await session.known(request.subject)).subject if request.subject else ""
    read = session.gallery.cases.page
    found = await asyncio.to_thread(read, after, size + 1, request.state, subject)
    listed, pairs = [], 0
    for case in found[:size]:
        listed.append(case)
        if (pairs := pairs + min(len(case.pairs), MAX_PAIRS)) >= PAGE_PAIRS:
            break
    told, _ = await asyncio.to_thread(_described, session.gallery, listed)
    session.audit("list cases", disclosed=_disclosed(told))
    return Page(told, str(listed[-1].number) if len(found) > len(listed) else "")


async def get(session: Session, number: int, fingers: bool) -> results.Case:
    case = await asyncio.to_thread(session.gallery.cases.get, arguments.case_number(number))
    [told], parties = await asyncio.to_thread(_described, session.gallery, [case])
    session.audit("get case", detail=f"case {number}", disclosed=_disclosed([told]))
    if not fingers:
        return told
    sides = [
        (parties.prints(pair.first, pair.second), parties.prints(pair.second, pair.first))
        for pair in told.pairs
    ]
    scored = zip(told.pairs, await compare_pairs(session.slices, sides), strict=True)
    return replace(told, pairs=tuple(replace(pair, fingers=found) for pair, found in scored))


async def evidence(session: Session, request: requests.CasePair) -> results.Evidence:
    gallery = session.gallery
    case = await asyncio.to_thread(gallery.cases.get, arguments.case_number(request.id))
    holders = await asyncio.to_thread(gallery.cases.holders, case.names)
    pairs = current_pairs(case, holders)
    names: Sequence[str] = next(iter(pairs))
    if request.first or request.second:
        names = [(await session.known(each)).name for each in (request.first, request.second)]
    if not (pair := pairs.get(pair_names(*names))):
        raise NotFound(f"{names[0]!r} and {names[1]!r} are not a pair of case {case.number}")
    # Or else marking anyone as different from anyone would show their prints.
    if pair.score is None and not session.call.caller.allows(Scope.ADMIN):
        raise PermissionDenied("the prints of a pair that no search found need the scope 'admin'")
    parties = await asyncio.to_thread(Parties.read, gallery, names, holders, True)
    for subject in parties.subjects.values():
        if subject.damaged:
            raise damage_of(subject)
    first, second = names if request.first else parties.earliest_first(names)
    sides = parties.prints(first, second), parties.prints(second, first)
    found = await evidence_of(session.slices, (first, second), sides)
    session.audit("get evidence", detail=f"case {case.number}", disclosed=(first, second))
    return found


def current_pairs(case: Case, holders: Mapping[str, str]) -> dict[Names, Pair]:
    """Open pairs first, and the highest scores. An unsettled alias gives way to its subject."""

    def rank(names: Names) -> tuple[bool, bool, float]:
        pair = case.pairs[names]
        return pair.verdict is not None, pair.verdict not in UNSETTLED, -(pair.score or 0)

    pairs: dict[Names, Pair] = {}
    for names in sorted(case.pairs, key=rank):
        pair = case.pairs[names]
        if pair.verdict in UNSETTLED:
            names = pair_names(holders[names[0]], holders[names[1]])
        pairs.setdefault(names, pair)
    return pairs


def _described(gallery: StoredGallery, cases: Sequence[Case]) -> tuple[list[results.Case], Parties]:
    holders = gallery.cases.holders(name for case in cases for name in case.names)
    shown = [list(current_pairs(case, holders).items())[:MAX_PAIRS] for case in cases]
    named = {name for each in shown for names, _ in each for name in names}
    parties = Parties.read(gallery, named, holders)
    return [
        _case(case, dict(pairs), parties) for case, pairs in zip(cases, shown, strict=True)
    ], parties


def _case(case: Case, pairs: Mapping[Names, Pair], parties: Parties) -> results.Case:
    names = parties.earliest_first(sorted({name for each in pairs for name in each}))
    told = []
    for each, pair in pairs.items():
        first, second = sorted(each, key=names.index)
        told.append(results.CasePair(first, second, pair.score, _word(pair.verdict), ()))
    return results.Case(
        case.number,
        case.state.value,
        case.origin.value,
        case.opened_at,
        case.version,
        tuple(map(parties.describe, names)),
        tuple(told),
        len(case.names),
        tuple(map(_decision, case.decisions)),
    )


def _decision(decision: Decision) -> results.CaseDecision:
    made, ended = decision.made, decision.ended
    return results.CaseDecision(
        decision.verdict.value,
        tuple(sorted(decision.subjects)[:MAX_DECIDED]),
        results.Signature(made.author, made.reason, made.at),
        results.Signature(ended.author, ended.reason, ended.at) if ended else None,
    )


def _word(verdict: Verdict | None) -> results.Verdict | None:
    return verdict.value if verdict else None


def _disclosed(told: Sequence[results.Case]) -> tuple[str, ...]:
    names = {each.subject for case in told for each in case.subjects}
    names.update(name for case in told for each in case.decisions for name in each.subjects)
    return tuple(sorted(names))
