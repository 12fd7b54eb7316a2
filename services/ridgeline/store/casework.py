"""The changes that one transaction makes to cases, and who is held as a result.

A subject is held only while one of its pairs is unsettled.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from ridgeline.store import audit, case_rows, naming, rows
from ridgeline.store.case import (
    UNSETTLED,
    Case,
    Decision,
    Names,
    Origin,
    Pair,
    Signature,
    State,
    Verdict,
    pair_names,
)
from ridgeline.store.records import Actor, Evidence, Ruling
from ridgeline.store.schema import cases, galleries, pairs, versions
from ridgeline_client.errors import Conflict, NotFound

NEW_PRINTS = "new prints were captured"

_ENROLLED = sa.select(versions.c.subject, versions.c.held).where(versions.c.died.is_(None))


class Casework:
    """The gallery must be locked. Report any matches first, make the other changes, and `save`."""

    def __init__(
        self, connection: sa.Connection, gallery: rows.Row, actor: Actor | None, ruling: Ruling
    ) -> None:
        self._connection, self.gallery, self._actor = connection, gallery, actor
        author = actor.name if actor else ""
        self._signature = Signature(author, ruling.reason, time.time(), ruling.token)
        self._changed: dict[int, Case] = {}
        self._concerned: set[str] = set()  # the names whose subjects may have to be released
        self._held_again: set[str] = set()
        self.entries: list[audit.Entry] = []  # for the audit trail
        if ruling.case and self.case(ruling.case).version != ruling.version:
            raise Conflict(f"case {ruling.case} was changed meanwhile; look at it again")

    def case(self, number: int) -> Case:
        if case := self._cases([number]):
            return case[0]
        raise NotFound(f"there is no case {number}")

    def report(self, subject: str, matches: Mapping[str, float], origin: Origin) -> int:
        """Put a subject's matches in the queue, and give their case, or 0 if none is unsettled.

        They join the case that any of these subjects is waiting in, or else open one.
        """
        self._concerned.add(subject)
        enrolled = self._enrolled([subject, *matches])
        if subject not in enrolled:
            return 0
        known, new = self._pairs_by_partner(subject), {}
        for other in matches.keys() & enrolled.keys() - {subject}:
            if other not in known:
                new[pair_names(subject, other)] = Pair(matches[other])
            for row in known.get(other, ()):
                if row.verdict in UNSETTLED:
                    same_pair = {"gallery": row.gallery, "first": row.first, "second": row.second}
                    update = pairs.update().filter_by(**same_pair).values(score=matches[other])
                    self._connection.execute(update)
        partners = [name for names in new for name in names] or [subject]
        names = list(naming.names_of(self._connection, self.gallery.id, partners))
        number = case_rows.unsettled_case(self._connection, self.gallery.id, names)
        if new and number:
            self._join(number, new)
        elif new:
            number = self._open(origin, new).number
        return number

    def decide(self, number: int, verdict: Verdict, decided: Collection[Names]) -> None:
        """Give some of a case's pairs a verdict other than that they are the same person."""
        holders = self._holders(name for names in decided for name in names)
        held = self._held(holders.values())
        self._record(
            self.case(number), Decision(verdict, frozenset(decided), self._signature), held
        )

    def mark_different(self, one: str, other: str) -> None:
        """In whichever cases they are a pair, or else in a new one."""
        if missing := {one, other} - self._enrolled([one, other]).keys():
            raise NotFound(f"subject {min(missing)!r} is not enrolled")
        between = self._pairs_by_partner(one).get(other, [])
        undecided = [row for row in between if row.verdict != Verdict.DIFFERENT]
        if undecided or not between:
            for number, decided in self._by_case(undecided, one, other).items():
                self.decide(number, Verdict.DIFFERENT, decided)

    def merged(self, stays: str, goes: str, held: Collection[str]) -> None:
        """After a merge. `held` has the names that were held before it."""
        own = naming.names_of(self._connection, self.gallery.id, [stays])
        between = {
            (row.first, row.second): row
            for row in case_rows.pairs_of(self._connection, self.gallery.id, own)
            if row.first in own and row.second in own and row.verdict != Verdict.SAME
        }
        for number, decided in self._by_case(between.values(), stays, goes).items():
            decision = Decision(Verdict.SAME, frozenset(decided), self._signature, goes)
            self._record(self.case(number), decision, held)

    def unmerged(self, stays: str, returns: str) -> None:
        """After a merge was undone."""
        self._concerned |= {stays, returns}
        parted = self._pairs_by_partner(returns).get(stays, [])
        for case in self._cases({row.case_number for row in parted}):
            holders = self._holders(case.names)
            undone = [
                decision
                for decision in case.standing
                if decision.verdict is Verdict.SAME
                and (decision.merged == returns or not _any_merged(decision.pairs, holders))
            ]
            self._end(case, undone)

    def undo(self, number: int) -> None:
        """End the case's latest decision, which must not be a merge."""
        case = self.case(number)
        self._end(case, case.standing[-1:])

    def captured(self, subjects: Collection[str]) -> None:
        """After enrolled subjects got new prints, which is what some pairs were waiting for."""
        names = naming.names_of(self._connection, self.gallery.id, subjects)
        waiting = case_rows.pairs_of(
            self._connection, self.gallery.id, names, case_rows.IS_UNSETTLED
        )
        for case in self._cases({row.case_number for row in waiting}):
            met = [
                decision
                for decision in case.standing
                if decision.verdict is Verdict.CAPTURE_AGAIN and decision.subjects & names.keys()
            ]
            by = replace(self._signature, reason=NEW_PRINTS)
            self._changed[case.number] = case.with_ended(met, by)

    def erased(self, names: Collection[str]) -> None:
        gone = set(names)
        listed = case_rows.pairs_of(self._connection, self.gallery.id, gone)
        for case in self._cases({row.case_number for row in listed}):
            self._concerned |= case.names
            self._changed[case.number] = case.without(gone)

    def rewrite(self, numbers: Collection[int]) -> None:
        """Have cases saved as they are read, which mends damaged ones."""
        self._changed |= {case.number: case for case in self._cases(numbers)}

    def save(self) -> dict[str, bool]:
        """Write the cases, and give the subjects that must now be held or released."""
        changed = self._changed.values()
        self._concerned.update(name for case in changed for name in case.names)
        if not self._concerned:
            return {}
        holders = self._holders(self._concerned)
        saved = [replace(case.with_verdicts(holders), version=case.version + 1) for case in changed]
        case_rows.delete(self._connection, self.gallery.id, list(self._changed))
        case_rows.insert(self._connection, self.gallery.id, [case for case in saved if case.pairs])
        holds = {}
        for subject, held in self._enrolled(holders.values()).items():
            if held or subject in self._held_again:
                names = naming.names_of(self._connection, self.gallery.id, [subject])
                waiting = case_rows.unsettled_case(self._connection, self.gallery.id, list(names))
                # It may since have gained the prints of someone who was never held.
                if bool(waiting) != held and (held or self._held_again.issuperset(names)):
                    holds[subject] = not held
        return holds

    def _record(self, case: Case, decision: Decision, held: Collection[str]) -> None:
        decision = replace(decision, held=frozenset(held))
        self._changed[case.number] = case.with_decision(decision)
        action = decision.verdict.replace("_", " ")
        self._audit(action, case.number, sorted(decision.subjects), decision.made.reason)

    def _end(self, case: Case, undone: Collection[Decision]) -> None:
        self._changed[case.number] = case.with_ended(undone, self._signature)
        for decision in undone:
            self._held_again |= decision.held
            self._audit("undo", case.number, sorted(decision.subjects), self._signature.reason)

    def _open(self, origin: Origin, listed: Mapping[Names, Pair]) -> Case:
        count = galleries.update().filter_by(id=self.gallery.id).returning(galleries.c.last_case)
        number = self._connection.scalar(count.values(last_case=galleries.c.last_case + 1))
        case = Case(int(number or 0), origin, self._signature.at, pairs=listed)
        case_rows.insert(self._connection, self.gallery.id, [case])
        return case

    def _join(self, number: int, listed: Mapping[Names, Pair]) -> None:
        """Without reading the case, which may be a crowd's."""
        case_rows.insert_pairs(self._connection, self.gallery.id, number, listed)
        reopen = cases.update().filter_by(gallery=self.gallery.id, number=number)
        self._connection.execute(reopen.values(state=State.OPEN.value, version=cases.c.version + 1))

    def _by_case(self, listed: Iterable[rows.Row], one: str, other: str) -> dict[int, list[Names]]:
        """These pairs of two subjects. If there are none, a new case pairs them."""
        found: dict[int, list[Names]] = defaultdict(list)
        for row in listed:
            found[row.case_number].append((row.first, row.second))
        if found:
            return found
        names = pair_names(one, other)
        return {self._open(Origin.MANUAL, {names: Pair(None)}).number: [names]}

    def _cases(self, numbers: Collection[int]) -> list[Case]:
        unread = [number for number in numbers if number not in self._changed]
        stored = case_rows.read(self._connection, self.gallery.id, unread) if unread else {}
        return [self._changed[n] for n in numbers if n in self._changed] + list(stored.values())

    def _pairs_by_partner(self, subject: str) -> dict[str, list[rows.Row]]:
        """A subject's pairs under any of its names, by the other subject as it is now called."""
        own = naming.names_of(self._connection, self.gallery.id, [subject])
        listed = case_rows.pairs_of(self._connection, self.gallery.id, own)
        others = [row.second if row.first in own else row.first for row in listed]
        holders = self._holders(others)
        found: dict[str, list[rows.Row]] = defaultdict(list)
        for other, row in zip(others, listed, strict=True):
            found[holders[other]].append(row)
        return dict(found)

    def _holders(self, names: Iterable[str]) -> dict[str, str]:
        return naming.holders(self._connection, self.gallery.id, names)

    def _enrolled(self, names: Iterable[str]) -> dict[str, bool]:
        """Those that are subjects, and whether each is held."""
        found = rows.lookup(
            self._connection, self.gallery.id, _ENROLLED, versions.c.subject, set(names)
        )
        return {row.subject: row.held for row in found}

    def _held(self, subjects: Iterable[str]) -> Collection[str]:
        held = [subject for subject, is_held in self._enrolled(subjects).items() if is_held]
        return naming.names_of(self._connection, self.gallery.id, held)

    def _audit(self, action: str, number: int, subjects: list[str], why: str) -> None:
        if self._actor:
            detail = f"case {number}: {why}" if why else f"case {number}"
            evidence = Evidence(disclosed=tuple(subjects[1:]))
            what = action, self.gallery.name, subjects[0], detail, evidence
            self.entries.append(audit.entry(self._actor, *what))


def _any_merged(listed: Iterable[Names], holders: Mapping[str, str]) -> bool:
    return any(holders[first] == holders[second] for first, second in listed)
