"""One write: a batch of changes that takes a gallery's next revision."""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ridgeline.store import audit, rows
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Keyring
from ridgeline.store.naming import Renaming
from ridgeline.store.records import Actor, Change, Delete, Put, Stale, Token
from ridgeline.store.schema import bins, deaths, erasures, galleries, revisions, tokens, versions
from ridgeline_client.errors import AlreadyExists, BadInput, NotFound, RidgelineError

# A replaced version outlives every search that began before it was replaced.
REPLACED_SECONDS = 600
TOKEN_SECONDS = 24 * 3600
MAX_NAME_BYTES = 1024  # PostgreSQL indexes no more than about 2,700 bytes

Values = dict[str, Any]

_TOTALS = *rows.TOTALS, "last_version"


class _Live(NamedTuple):
    id: int
    bin: int
    slot: int
    born: int
    enrolled_at: float
    prints: int
    held: bool
    extractors: bytes | None


def repeated(token: Token, checksum: int, revision: int) -> int | BadInput:
    """The answer to a write whose token an earlier one had, with this checksum and revision."""
    if token.checksum == checksum:
        return revision
    return BadInput("another write had this token; give each write its own")


class Revision:
    """Locks the gallery and reads what the changes touch; `apply` them, then `save`."""

    def __init__(
        self,
        connection: sa.Connection,
        keyring: Keyring,
        gallery: str,
        changes: Sequence[Change],
        actor: Actor | None,
    ) -> None:
        self._connection, self._actor = connection, actor
        self.gallery = rows.gallery_row(connection, gallery, lock=True)
        self._key = rows.active_key(connection, keyring)
        self._now = time.time()
        self.number: int = self.gallery.revision + 1
        self._totals = {total: getattr(self.gallery, total) for total in _TOTALS}
        self._extractors = rows.unpack_counts(self.gallery.extractors)
        self._inserts: dict[sa.Table, list[Values]] = defaultdict(list)
        self._deaths: dict[int, bool] = {}  # by version: whether shards must erase it at once
        self._purged: list[int] = []  # the versions that leave the database now
        self._erased: list[tuple[str, float]] = []  # names, and when they were enrolled
        self.entries: list[audit.Entry] = []  # for the audit trail
        self.applied: list[Change] = []
        self.freed_names: list[str] = []  # once saved: those that were erased, and nobody has now
        self._read([change for change in changes if _storable(change)])

    @property
    def erases(self) -> bool:
        return bool(self._purged)

    def apply(self, change: Change) -> int | RidgelineError:
        if not _storable(change):
            return BadInput(f"a subject's name must be 1 to {MAX_NAME_BYTES} bytes, without NUL")
        token = change.token
        if token and token.text in self._tokens:
            return repeated(token, *self._tokens[token.text])
        if refusal := self._refusal(change):
            return refusal
        if isinstance(change, Put):
            self._put(change)
        else:
            self._delete(change)
        self.applied.append(change)
        if token:
            self._tokens[token.text] = token.checksum, self.number
            receipt = {"checksum": token.checksum, "expires": self._now + TOKEN_SECONDS}
            self._insert(tokens, token=token.text, revision=self.number, **receipt)
        return self.number

    def require_searched(self, revision: int) -> None:
        """Refuse to add subjects if any came after this revision."""
        latest = rows.version_id(self.gallery.id, self.gallery.last_version)
        searched = rows.last_version(self._connection, self.gallery.id, revision)
        if versions in self._inserts and searched != latest:
            raise Stale(f"subjects were added after revision {revision}")

    def save(self) -> None:
        if versions not in self._inserts and not self._deaths:
            return
        execute, gallery = self._connection.execute, self.gallery.id
        head = {"revision": self.number, "stamp": time.time_ns()}
        counts = self._totals | {"extractors": rows.pack_counts(self._extractors)}
        execute(galleries.update().where(galleries.c.id == gallery).values(**head, **counts))
        self._insert(revisions, last_version=self._totals["last_version"], **head)
        for batch in rows.batches(list(self._bins)):
            execute(bins.delete().where(bins.c.gallery == gallery, bins.c.bin.in_(batch)))
        self._inserts[bins] = list(self._bins.values())
        for version, erased in self._deaths.items():
            self._insert(deaths, revision=self.number, version=version, erased=erased)
        for table, values in self._inserts.items():
            insert_all(self._connection, table, values)
        self._save_deaths()
        self._save_erasures()
        self._names.save()

    def _save_deaths(self) -> None:
        retire = versions.update().values(died=self.number, expires=self._now + REPLACED_SECONDS)
        for ids in rows.batches([id for id, erased in self._deaths.items() if not erased]):
            self._connection.execute(retire.where(versions.c.id.in_(ids)))
        for ids in rows.batches(self._purged):
            self._connection.execute(versions.delete().where(versions.c.id.in_(ids)))

    def _save_erasures(self) -> None:
        erased, namesakes = self._erased, set()
        for name, enrolled_at in self._names.dropped:
            if name in self._returned:
                continue
            if name in self._live:  # taken again, so the erasure needs a time that is not theirs
                enrolled_at = enrolled_at or self._now
                namesakes.add(name)
            erased.append((name, enrolled_at))
            self._audit("delete", name, "an alias")
        for batch in rows.batches(erased):
            where = {"gallery": self.gallery.name, "erased_at": self._now}
            listed = [{"subject": name, "enrolled_at": at, **where} for name, at in batch]
            insert_all(self._connection, erasures, listed)
            self.freed_names += [name for name, _ in batch if name not in namesakes]

    def _read(self, changes: Sequence[Change]) -> None:
        self._live: dict[str, _Live] = {}
        self._history: dict[str, list[int]] = defaultdict(list)
        puts = [change for change in changes if isinstance(change, Put)]
        self._returned = {put.name for put in puts if put.returning}
        names = {change.name for change in changes}.union(*(put.subject.merged for put in puts))
        self._read_versions(names)
        self._names = Renaming(self._connection, self.gallery.id, self._live.keys(), puts)
        self._read_versions(self._names.aliases(self._live) - names)
        texts = {change.token.text for change in changes if change.token}
        self._tokens = {
            text: (checksum, revision)
            for text, checksum, revision in self._rows(
                tokens.c["token", "checksum", "revision"], texts
            )
        }
        touched = {put.subject.bin for put in puts} | {live.bin for live in self._live.values()}
        empty = {"gallery": self.gallery.id, "filed": 0, "subjects": 0}
        self._bins: dict[int, Values] = {bin: {"bin": bin, **empty} for bin in touched}
        for row in self._rows(bins.c["bin", "filed", "subjects"], touched):
            self._bins[row.bin].update(row._asdict())

    def _read_versions(self, names: set[str]) -> None:
        columns = versions.c["subject", "died", *_Live._fields]
        for subject, died, *version in self._rows(columns, names):
            self._history[subject].append(version[0])
            if died is None:
                self._live[subject] = _Live(*version)

    def _rows(self, columns: Any, keys: set[Any]) -> Iterator[rows.Row]:
        """This gallery's rows in which the first column is one of the keys."""
        query = sa.select(*columns)
        return rows.lookup(self._connection, self.gallery.id, query, columns[0], keys)

    def _refusal(self, change: Change) -> RidgelineError | None:
        live = self._live.get(change.name)
        exists = change.exists if isinstance(change, Put) else True
        if live and exists is False:
            standing = "held for a decision" if live.held else "already enrolled"
            return AlreadyExists(f"subject {change.name!r} is {standing}")
        if not live and (exists or change.expect):
            return NotFound(f"subject {change.name!r} is not enrolled")
        if not live and isinstance(change, Put) and not change.returning:
            return self._taken(change.name, *change.subject.merged)
        if live and change.expect not in (None, live.born):
            return Stale(f"subject {change.name!r} was changed meanwhile")
        return None

    def _taken(self, *names: str) -> AlreadyExists | None:
        """Why a new subject cannot have these names."""
        for name in names:
            if name in self._live:
                return AlreadyExists(f"subject {name!r} is already enrolled")
            if refusal := self._names.refusal(name):
                return refusal
        return None

    def _put(self, change: Put) -> None:
        subject = change.subject
        if old := self._live.get(subject.name):
            self._count(old, -1)
            self._deaths[old.id] = False
        if dropped := self._names.put(subject):
            # The earlier versions hold those aliases' prints. Shards keep theirs a little longer,
            # for the searches under way.
            self._purge([subject.name, *(dropped - self._live.keys())])
        self._totals["last_version"] += 1
        new = self._live[subject.name] = _Live(
            id=rows.version_id(self.gallery.id, self._totals["last_version"]),
            bin=subject.bin,
            slot=old.slot if old and old.bin == subject.bin else self._next_slot(subject.bin),
            born=self.number,
            enrolled_at=float(old.enrolled_at if old else subject.enrolled_at or self._now),
            prints=len(subject.prints),
            held=subject.held,
            extractors=rows.extractors_of(subject),
        )
        self._count(new, +1)
        self._history[subject.name].append(new.id)
        filing = rows.Filing(
            new.id, subject.name, new.bin, new.slot, new.born, new.enrolled_at, new.held
        )
        sealed = rows.sealed_columns(subject, filing, self._key, self.gallery.keep_images)
        self._insert(versions, subject=subject.name, **new._asdict(), **sealed)
        self._audit(change.action, subject.name, change.detail, change.evidence)

    def _delete(self, change: Delete) -> None:
        self._count(old := self._live.pop(change.name), -1)
        aliases = self._names.delete(change.name)
        if change.into:
            self._deaths[old.id] = False
            self._audit("merge", change.name, f"into {change.into}")
        else:
            purged = self._purge([change.name, *(aliases - self._live.keys())])
            self._deaths.update(dict.fromkeys(purged, True))
            self._erased.append((change.name, old.enrolled_at))
            self._audit("delete", change.name)

    def _purge(self, names: Iterable[str]) -> list[int]:
        purged = [version for name in names for version in self._history.pop(name, ())]
        self._purged += purged
        return purged

    def _next_slot(self, bin: int) -> int:
        """A bin's subjects go round the shards in turn, from a start that its hash picks."""
        self._bins[bin]["filed"] += 1
        return self._bins[bin]["filed"] + zlib.crc32(str(bin).encode())

    def _count(self, version: _Live, sign: int) -> None:
        self._bins[version.bin]["subjects"] += sign
        self._totals["subjects"] += sign
        self._totals["prints"] += sign * version.prints
        self._totals["held"] += sign * version.held
        for extractor in rows.unpack_extractors(version.extractors):
            self._extractors[extractor] += sign

    def _insert(self, table: sa.Table, **values: Any) -> None:
        self._inserts[table].append({"gallery": self.gallery.id, **values})

    def _audit(self, action: str, *what: Any) -> None:
        if self._actor:
            self.entries.append(audit.entry(self._actor, action, self.gallery.name, *what))


def _storable(change: Change) -> bool:
    name = change.name
    return 0 < len(name.encode(errors="replace")) <= MAX_NAME_BYTES and "\0" not in name
