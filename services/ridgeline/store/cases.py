"""One gallery's queue of cases."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from ridgeline.store import audit, case_rows, naming, rows, writing
from ridgeline.store.case import Case, Names, Origin, State, Verdict, pair_names
from ridgeline.store.casework import Casework
from ridgeline.store.database import Database
from ridgeline.store.encryption import Keyring
from ridgeline.store.records import Actor, Ruling
from ridgeline.store.schema import cases, pairs, versions
from ridgeline_client.errors import BadInput, DataDamaged, NotFound


class Standing(NamedTuple):
    """Whether a subject is held, and the case in which it is waiting, or 0."""

    held: bool = False
    case: int = 0


@dataclass(frozen=True)
class StoredCases:
    _name: str  # the gallery's
    _database: Database
    _keyring: Keyring
    _trail: audit.AuditTrail

    def get(self, number: int) -> Case:
        damaged: list[int] = []
        with self._reading() as (connection, gallery):
            case = case_rows.read(connection, gallery, [number], damaged).get(number)
        if damaged:
            raise DataDamaged(f"case {number} is damaged; `ridgeline check` says what to do")
        if case:
            return case
        raise NotFound(f"there is no case {number}")

    def page(
        self, after: int, limit: int, state: State | None = None, subject: str = ""
    ) -> list[Case]:
        """In order of number: all, or those in a state, or those of a subject."""
        query = sa.select(cases.c.number).where(cases.c.number > after)
        if state:
            query = query.filter_by(state=state.value)
        with self._reading() as (connection, gallery):
            if subject:
                names = naming.names_of(connection, gallery, [subject])
                own = {row.case_number for row in case_rows.pairs_of(connection, gallery, names)}
                query = query.where(cases.c.number.in_(own))
            query = query.filter_by(gallery=gallery).order_by(cases.c.number).limit(limit)
            return list(case_rows.read(connection, gallery, connection.scalars(query)).values())

    def counts(self) -> dict[State, int]:
        query = sa.select(cases.c.state, sa.func.count()).group_by(cases.c.state)
        with self._reading() as (connection, gallery):
            found = dict(connection.execute(query.filter_by(gallery=gallery)).all())
        return {state: found.get(state.value, 0) for state in State}

    def holders(self, names: Iterable[str]) -> dict[str, str]:
        """The subject that now has each of a case's names."""
        with self._reading() as (connection, gallery):
            return naming.holders(connection, gallery, names)

    def standing(self, subject: str) -> Standing:
        held = sa.select(versions.c.held).filter_by(subject=subject, died=None)
        with self._reading() as (connection, gallery):
            names = list(naming.names_of(connection, gallery, [subject]))
            number = case_rows.unsettled_case(connection, gallery, names)
            return Standing(bool(connection.scalar(held.filter_by(gallery=gallery))), number)

    def unsettled_pairs(self, after: Names, limit: int) -> Sequence[rows.Row]:
        """The pairs that a search found and nobody has settled, in order."""
        query = sa.select(pairs).order_by(*case_rows.SIDES).limit(limit)
        query = query.where(case_rows.IS_UNSETTLED, pairs.c.score.is_not(None))
        query = query.where(sa.tuple_(*case_rows.SIDES) > after)
        with self._reading() as (connection, gallery):
            return connection.execute(query.filter_by(gallery=gallery)).all()

    def different(self, subjects: Iterable[str]) -> set[Names]:
        """The subjects who were judged to be different people from these, under any name."""
        judged = pairs.c.verdict == Verdict.DIFFERENT.value
        with self._reading() as (connection, gallery):
            names = naming.names_of(connection, gallery, subjects)
            found = [
                (r.first, r.second) for r in case_rows.pairs_of(connection, gallery, names, judged)
            ]
            holders = naming.holders(connection, gallery, (name for pair in found for name in pair))
        return {pair_names(holders[first], holders[second]) for first, second in found}

    def expected_matches(self, subject: str) -> set[str]:
        """The others in a subject's unsettled pairs who are held, or whose pair awaits prints."""
        held = sa.select(versions.c.subject).where(versions.c.held, versions.c.died.is_(None))
        with self._reading() as (connection, gallery):
            names = naming.names_of(connection, gallery, [subject])
            found = list(case_rows.pairs_of(connection, gallery, names, case_rows.IS_UNSETTLED))
            sides = [(name, row.verdict) for row in found for name in (row.first, row.second)]
            holders = naming.holders(connection, gallery, (name for name, _ in sides))
            asked = {holders[name] for name, verdict in sides if verdict}
            others = rows.lookup(connection, gallery, held, versions.c.subject, {*holders.values()})
            return asked.union(row.subject for row in others) - {subject}

    def report(
        self, findings: Sequence[tuple[str, Mapping[str, float]]], origin: Origin, actor: Actor
    ) -> list[int]:
        """Put each subject's matches in the queue, and give its case; see `Casework.report`."""
        with self._writing(actor, Ruling()) as casework:
            return [casework.report(subject, matches, origin) for subject, matches in findings]

    def decide(
        self, verdict: Verdict, decided: Collection[Names], ruling: Ruling, actor: Actor
    ) -> None:
        with self._writing(actor, ruling) as casework:
            casework.decide(ruling.case, verdict, decided)

    def undo(self, ruling: Ruling, actor: Actor) -> None:
        with self._writing(actor, ruling) as casework:
            casework.undo(ruling.case)

    def mark_different(self, one: str, other: str, ruling: Ruling, actor: Actor) -> None:
        """Remember that two subjects are different people, until either is deleted."""
        if one == other:
            raise BadInput("a verdict needs two subjects")
        with self._writing(actor, ruling) as casework:
            casework.mark_different(one, other)

    @contextmanager
    def _reading(self) -> Iterator[tuple[sa.Connection, int]]:
        with self._database.frozen() as connection:
            yield connection, rows.gallery_row(connection, self._name).id

    @contextmanager
    def _writing(self, actor: Actor, ruling: Ruling) -> Iterator[Casework]:
        with self._trail.writing() as (connection, entries):
            gallery = rows.gallery_row(connection, self._name, lock=True)
            yield (casework := Casework(connection, gallery, actor, ruling))
            entries += writing.finish(connection, self._keyring, casework, actor)
