"""`check`: everything that is damaged in a database, and what to do about each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ridgeline.store import damage
from ridgeline.store.audit import AuditTrail
from ridgeline.store.database import Database
from ridgeline.store.encryption import Keyring
from ridgeline.store.keys import ApiKeys
from ridgeline.store.opening import Opener
from ridgeline.store.records import Actor, Damage, Part
from ridgeline.store.repair import mend_rows, repair
from ridgeline.store.survey import Survey, survey
from ridgeline_client.errors import DataDamaged, RidgelineError
from ridgeline_client.results import Problem

MOVE = (
    "run `ridgeline backup`, or else `export` for each gallery, which copy what can be read;"
    " restore that into a new database, and add what it lacks with `import --add`"
)
MEND = "`ridgeline check --repair` mends it, and loses nothing"
GONE = "`ridgeline check --repair` removes it; `import --add` of an earlier export brings it back"
LOST = f"enrol them again with --replace. Or else {GONE}"
PART_LOST = "enrol them again with --replace, or `ridgeline check --repair` removes that part"

Advance = Callable[[int], object]  # is told how many more subjects have been read


@dataclass(frozen=True)
class Checkup:
    _database: Database
    _keyring: Keyring
    _trail: AuditTrail
    _keys: ApiKeys

    def examine(self, galleries: Iterable[str], shared: bool, advance: Advance) -> list[Problem]:
        """`shared` includes what belongs to no one gallery: the file, the keys and the trail."""
        problems = [each for name in galleries for each in self._gallery(name, advance)]
        for read in (self._file, self._api_keys, self._audit) if shared else ():
            try:
                problems += read()
            except DataDamaged as error:
                problems.append(_unreadable("", error))
        if any(each.remedy == MOVE for each in problems):  # writing there could spread the damage
            return [
                replace(p, remedy=MOVE, repairable=False) if p.repairable else p for p in problems
            ]
        return list(dict.fromkeys(problems))

    def repair(self, problems: Iterable[Problem], actor: Actor, advance: Advance) -> None:
        """Writes to a gallery wait while it is read again and repaired."""
        galleries = {each.gallery for each in problems if each.repairable}
        if "" in galleries:
            # Only the index may have a name right, and only a new index lets its row be changed.
            surveys = [self._survey(name, advance) for name in galleries - {""}]
            with self._database.writing() as connection:
                connection.exec_driver_sql("REINDEX")
                for found in surveys:
                    mend_rows(connection, found)
        for name in sorted(galleries - {""}):
            with self._trail.writing() as (connection, entries):
                entries += repair(connection, self._keyring, name, actor, advance)
        self._database.scrub()

    def _survey(self, name: str, advance: Advance) -> Survey:
        with self._database.frozen() as connection:
            return survey(Opener(connection, self._keyring), name, advance)

    def _gallery(self, name: str, advance: Advance) -> list[Problem]:
        try:
            found = self._survey(name, advance)
        except DataDamaged as error:
            return [_unreadable(name, error)]
        with suppress(RidgelineError), self._database.writing(damage.WAIT_SECONDS) as connection:
            damage.replace(connection, found.gallery.id, found.damage)
        return list(_problems(found))

    def _file(self) -> Iterator[Problem]:
        faults = self._database.faults()
        if faults and all(" index " in fault for fault in faults):
            yield Problem("", "", "an index disagrees with its table", MEND, True)
        elif faults:
            yield Problem("", "", f"the database's file is damaged: {faults[0]}", MOVE, False)

    def _api_keys(self) -> Iterator[Problem]:
        for name in self._keys.damaged():
            what = f"the scopes of the API key {name!r} are damaged"
            yield Problem("", "", what, "give them again with `ridgeline keys set`", False)

    def _audit(self) -> Iterator[Problem]:
        self._trail.flush()
        for fault in self._trail.verify().problems:
            remedy = "it cannot be mended; keep a backup that has those entries whole"
            yield Problem("", "", f"in the audit trail, {fault}", remedy, False)


def _unreadable(gallery: str, error: DataDamaged) -> Problem:
    return Problem(gallery, "", str(error).partition(";")[0], MOVE, False)


def _problems(found: Survey) -> Iterator[Problem]:
    problem = partial(Problem, found.gallery.name, repairable=True)
    by_version: dict[int, list[Damage]] = defaultdict(list)
    for each in found.damage:
        by_version[each.id].append(each)
    for first, *others in by_version.values():
        if first.part is not Part.PRINTS:
            parts = " and ".join(each.part for each in (first, *others))
            yield problem(first.subject, f"the {parts} cannot be read", PART_LOST)
        elif first.subject:
            what = (
                "the prints cannot be read, or the name is not the one that they were stored under"
            )
            yield problem(first.subject, what, LOST)
        else:
            yield problem("", f"record {first.number} is gone, with its name", GONE)
    named = {each.subject for each in found.damage}
    for name in sorted({each.name for each in found.misfiled.values()} | (found.misnamed - named)):
        yield problem(name, "the record is sound, but is not found under its names", MEND)
    for number in found.cases:
        remedy = "`ridgeline check --repair` opens it again, without its decisions"
        yield problem("", f"case {number} cannot be read", remedy)
    for name in sorted(found.strangers - named):
        remedy = "`ridgeline check --repair` takes the name out; `dedupe` then finds the pair again"
        yield problem(name, "a case has this name, and no subject does", remedy)
    if found.miscounted:
        yield problem("", "the gallery's counts are wrong", MEND)
