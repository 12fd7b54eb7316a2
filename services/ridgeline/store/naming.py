"""The names that lead to a subject besides its own: its aliases, and other spellings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sa

from ridgeline.names import normal
from ridgeline.store import rows
from ridgeline.store.database import insert_all
from ridgeline.store.records import Known, Put, Subject
from ridgeline.store.schema import names, versions
from ridgeline_client.errors import AlreadyExists

_ENROLLED = sa.select(versions.c.subject).where(versions.c.died.is_(None))
_NAMES = sa.select(names).order_by(names.c.subject)
# An alias whose name was taken again, as an earlier release allowed, yields to that subject.
_ALIASES = _NAMES.where(
    ~_ENROLLED.filter_by(subject=names.c.name, gallery=names.c.gallery).exists()
)


def resolve(
    connection: sa.Connection, gallery: int, typed: Iterable[str]
) -> dict[str, list[Known]]:
    """The exact spelling if it is stored, else the normal one, else all that look alike."""
    normals = {text: normal(text) for text in typed}
    wanted = {*normals, *normals.values()}
    found = rows.lookup(connection, gallery, _ENROLLED, versions.c.subject, wanted)
    stored = {name: Known(name, name) for (name,) in found}
    alike: dict[str, list[str]] = defaultdict(list)
    missing = {name for text, name in normals.items() if text not in stored}
    for row in rows.lookup(connection, gallery, _NAMES, names.c.normal, missing):
        stored.setdefault(row.name, Known(row.name, row.subject))
        alike[row.normal].append(row.name)

    def meanings(text: str, name: str) -> list[Known]:
        if exact := stored.get(text) or stored.get(name):
            return [exact]
        return [stored[each] for each in dict.fromkeys(alike[name])] if name in alike else []

    return {text: meanings(text, name) for text, name in normals.items()}


def names_of(connection: sa.Connection, gallery: int, subjects: Iterable[str]) -> dict[str, str]:
    """These subjects' own names and aliases, each with its subject."""
    own = {subject: subject for subject in subjects}
    aliases = rows.lookup(connection, gallery, _ALIASES, names.c.subject, own)
    return own | {row.name: row.subject for row in aliases}


def holders(connection: sa.Connection, gallery: int, stored: Iterable[str]) -> dict[str, str]:
    """The subject that has each name: another one if it is an alias."""
    own = {name: name for name in stored}
    aliases = rows.lookup(connection, gallery, _ALIASES, names.c.normal, set(map(normal, own)))
    return own | {row.name: row.subject for row in aliases if row.name in own}


def name_rows(
    gallery: int, subject: str, aliases: Mapping[str, float]
) -> list[dict[str, str | float]]:
    """A subject's rows in `names`, given when each of its aliases was enrolled."""
    listed = aliases if normal(subject) == subject else {subject: 0.0, **aliases}
    own: dict[str, str | float] = {"gallery": gallery, "subject": subject}
    return [
        own | {"name": name, "normal": normal(name), "enrolled_at": at}
        for name, at in listed.items()
    ]


class Renaming:
    """Keeps `names` in step with the subjects that one write changes."""

    def __init__(
        self,
        connection: sa.Connection,
        gallery: int,
        enrolled: Collection[str],
        puts: Sequence[Put],
    ) -> None:
        self._connection, self._gallery = connection, gallery
        self._aliases: dict[str, dict[str, float]] = {}  # by subject: when each was enrolled
        self._dropped: dict[str, float] = {}
        self._changed: dict[str, list[dict[str, str | float]]] = {}  # by subject: its new rows
        self._taken: dict[str, rows.Row] = {}
        if not connection.scalar(sa.select(sa.exists().select_from(names))):
            return  # spares a bulk enrolment the look-up of every name
        for row in rows.lookup(connection, gallery, _NAMES, names.c.subject, enrolled):
            if row.name != row.subject:
                self._aliases.setdefault(row.subject, {})[row.name] = row.enrolled_at
        arriving = [put for put in puts if put.name not in enrolled and not put.returning]
        new = {name for put in arriving for name in (put.name, *put.subject.merged)}
        for row in rows.lookup(connection, gallery, _NAMES, names.c.normal, new):
            self._taken[row.normal] = row

    @property
    def dropped(self) -> list[tuple[str, float]]:
        """The aliases that no subject has any more, and when each was enrolled."""
        kept = self.aliases(self._changed) if self._dropped else set()
        return [(name, at) for name, at in self._dropped.items() if name not in kept]

    def aliases(self, subjects: Iterable[str]) -> set[str]:
        return {name for subject in subjects for name in self._aliases.get(subject, ())}

    def refusal(self, name: str) -> AlreadyExists | None:
        """Why a new subject cannot have this name."""
        if not (row := self._taken.get(name)):
            return None
        if row.name == row.subject:
            return AlreadyExists(f"subject {name!r} is already enrolled, spelt {row.name!a}")
        return AlreadyExists(
            f"subject {name!r} is already enrolled, and merged into {row.subject!r}"
        )

    def put(self, subject: Subject) -> set[str]:
        """Note a subject's names, and give the aliases that it no longer has."""
        aliases = {name: alias.enrolled_at for name, alias in subject.merged.items()}
        listed = name_rows(self._gallery, subject.name, aliases)
        if not listed and subject.name not in self._aliases:
            return set()
        self._changed[subject.name] = listed
        return self._replace(subject.name, aliases)

    def delete(self, subject: str) -> set[str]:
        """Forget a subject's names, and give its aliases."""
        self._changed[subject] = []
        return self._replace(subject, {})

    def save(self) -> None:
        mine = names.delete().filter_by(gallery=self._gallery)
        for batch in rows.batches(list(self._changed)):
            self._connection.execute(mine.where(names.c.subject.in_(batch)))
        if listed := [row for each in self._changed.values() for row in each]:
            insert_all(self._connection, names, listed)

    def _replace(self, subject: str, aliases: dict[str, float]) -> set[str]:
        old = self._aliases.get(subject, {})
        dropped = {name: at for name, at in old.items() if name not in aliases}
        self._aliases[subject] = aliases
        self._dropped |= dropped
        return set(dropped)
