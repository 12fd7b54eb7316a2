"""Cases as rows, and back."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from ridgeline.store import naming, rows
from ridgeline.store.case import Case, Decision, Names, Origin, Pair, Verdict
from ridgeline.store.database import insert_all, one_of
from ridgeline.store.schema import cases, pairs

SIDES = pairs.c.first, pairs.c.second
IS_UNSETTLED = pairs.c.verdict.is_(None) | (pairs.c.verdict == Verdict.CAPTURE_AGAIN.value)


def read(
    connection: sa.Connection,
    gallery: int,
    numbers: Iterable[int],
    damaged: list[int] | None = None,
) -> dict[int, Case]:
    """Those of the cases that exist, in order.

    One that cannot be read is open again, with no decisions, and is added to `damaged`.
    """
    numbers = list(numbers)
    listed: dict[int, list[rows.Row]] = defaultdict(list)
    for row in rows.lookup(connection, gallery, sa.select(pairs), pairs.c.case_number, numbers):
        listed[row.case_number].append(row)
    found = rows.lookup(connection, gallery, sa.select(cases), cases.c.number, numbers)
    in_order = sorted(found, key=lambda row: row.number)
    read = {}
    for row in in_order:
        try:
            read[row.number] = _case(row, listed[row.number])
        except (ValueError, KeyError, TypeError):
            opened = {(each.first, each.second): Pair(each.score) for each in listed[row.number]}
            read[row.number] = Case(row.number, Origin.MANUAL, row.opened_at, row.version, opened)
            if damaged is not None:
                damaged.append(row.number)
    return read


def every(connection: sa.Connection, gallery: rows.Row, damaged: list[int]) -> Iterator[Case]:
    for numbers in rows.batches(range(1, gallery.last_case + 1)):
        yield from read(connection, gallery.id, numbers, damaged).values()


def faults(connection: sa.Connection, gallery: rows.Row) -> tuple[list[int], set[str]]:
    """The cases that cannot be read, and the names in any case that no subject has."""
    damaged: list[int] = []
    named = {str(name) for case in every(connection, gallery, damaged) for name in case.names}
    meanings = naming.resolve(connection, gallery.id, named)
    return damaged, {name for name, known in meanings.items() if not known}


def pairs_of(
    connection: sa.Connection, gallery: int, names: Collection[str], *only: sa.ColumnElement[bool]
) -> list[rows.Row]:
    """The pairs that have one of these names. One that has two comes twice."""
    query = sa.select(pairs).where(*only)
    return [row for side in SIDES for row in rows.lookup(connection, gallery, query, side, names)]


def unsettled_case(connection: sa.Connection, gallery: int, names: Sequence[str]) -> int:
    """A case in which one of these names awaits a decision or new prints, or else 0."""
    query = sa.select(pairs.c.case_number).filter_by(gallery=gallery).where(IS_UNSETTLED).limit(1)
    for side in SIDES:
        if number := connection.scalar(query.where(one_of(connection, side, names))):
            return int(number)
    return 0


def insert(connection: sa.Connection, gallery: int, new: Sequence[Case]) -> None:
    if not new:
        return
    insert_all(connection, cases, [{"gallery": gallery, **_values(case)} for case in new])
    listed = [row for case in new for row in _pair_rows(gallery, case.number, case.pairs)]
    insert_all(connection, pairs, listed)


def insert_pairs(
    connection: sa.Connection, gallery: int, number: int, new: Mapping[Names, Pair]
) -> None:
    insert_all(connection, pairs, _pair_rows(gallery, number, new))


def delete(connection: sa.Connection, gallery: int, numbers: Sequence[int]) -> None:
    for batch in rows.batches(numbers):
        for table, column in (pairs, pairs.c.case_number), (cases, cases.c.number):
            chosen = one_of(connection, column, batch)
            connection.execute(table.delete().filter_by(gallery=gallery).where(chosen))


def _values(case: Case) -> dict[str, Any]:
    return {
        "number": case.number,
        "origin": case.origin.value,
        "opened_at": case.opened_at,
        "version": case.version,
        "state": case.state.value,
        "decisions": json.dumps([decision.to_json() for decision in case.decisions]),
    }


def _pair_rows(gallery: int, number: int, listed: Mapping[Names, Pair]) -> list[dict[str, Any]]:
    return [
        {
            "gallery": gallery,
            "case_number": number,
            "first": first,
            "second": second,
            "score": pair.score,
            "verdict": pair.verdict and pair.verdict.value,
        }
        for (first, second), pair in listed.items()
    ]


def _case(row: rows.Row, listed: Iterable[rows.Row]) -> Case:
    found = {
        (each.first, each.second): Pair(each.score, each.verdict and Verdict(each.verdict))
        for each in listed
    }
    decisions = tuple(map(Decision.from_json, json.loads(row.decisions)))
    return Case(row.number, Origin(row.origin), row.opened_at, row.version, found, decisions)
