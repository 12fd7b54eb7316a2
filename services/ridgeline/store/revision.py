"""One write: a batch of changes that takes a gallery's next revision."""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ridgeline.store import audit, rows, schema
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Keyring
from ridgeline.store.records import Actor, Change, Delete, Put, Stale
from ridgeline.store.schema import bins, deaths, galleries, pairs, revisions, tokens, versions
from ridgeline_client.errors import AlreadyExists, BadInput, NotFound, RidgelineError

# A replaced version outlives every search that began before it was replaced.
REPLACED_SECONDS = 600
TOKEN_SECONDS = 24 * 3600
MAX_NAME_BYTES = 1024  # PostgreSQL indexes no more than about 2,700 bytes

Values = dict[str, Any]


class _Live(NamedTuple):
    id: int
    bin: int
    slot: int
    born: int
    enrolled_at: float
    prints: int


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
        self._gallery = rows.gallery_row(connection, gallery, lock=True)
        self._key = rows.active_key(connection, keyring)
        self._now = time.time()
        self.number: int = self._gallery.revision + 1
        self._totals = {
            total: getattr(self._gallery, total) for total in ("subjects", "prints", "last_version")
        }
        self._inserts: dict[sa.Table, list[Values]] = defaultdict(list)
        self._retired: dict[int, str] = {}  # version: the subject that it now belongs to
        self._erased: list[int] = []
        self._removed: list[str] = []
        self._reviews: dict[tuple[str, str], float] = {}
        self._read([change for change in changes if _storable(change)])

    def apply(self, change: Change) -> int | RidgelineError:
        if not _storable(change):
            return BadInput(f"a subject's name must be 1 to {MAX_NAME_BYTES} bytes, without NUL")
        checksum = zlib.crc32(f"{type(change).__name__} {change.name}".encode())
        if change.token in self._tokens:
            first, revision = self._tokens[change.token]
            return revision if first == checksum else BadInput("another write had this token")
        if refusal := self._refusal(change):
            return refusal
        if isinstance(change, Put):
            self._put(change)
        else:
            self._delete(change)
        if change.token:
            self._tokens[change.token] = checksum, self.number
            receipt = {"checksum": checksum, "expires": self._now + TOKEN_SECONDS}
            self._insert(tokens, token=change.token, revision=self.number, **receipt)
        return self.number

    def require_searched(self, revision: int) -> None:
        """Refuse to add subjects if any came after this revision."""
        latest = rows.version_id(self._gallery.id, self._gallery.last_version)
        searched = rows.last_version(self._connection, self._gallery.id, revision)
        if versions in self._inserts and searched != latest:
            raise Stale(f"subjects were added after revision {revision}")

    def save(self) -> None:
        if versions not in self._inserts and not self._removed:
            return
        execute, gallery = self._connection.execute, self._gallery.id
        head = {"revision": self.number, "stamp": time.time_ns()}
        execute(galleries.update().where(galleries.c.id == gallery).values(**head, **self._totals))
        self._insert(revisions, last_version=self._totals["last_version"], **head)
        for batch in rows.batches(list(self._bins)):
            execute(bins.delete().where(bins.c.gallery == gallery, bins.c.bin.in_(batch)))
        self._inserts[bins] = list(self._bins.values())
        for version, erased in (
            dict.fromkeys(self._retired, False) | dict.fromkeys(self._erased, True)
        ).items():
            self._insert(deaths, revision=self.number, version=version, erased=erased)
        for table, values in self._inserts.items():
            insert_all(self._connection, table, values)
        self._save_removals()
        self._save_reviews()

    def _save_removals(self) -> None:
        execute = self._connection.execute
        if self._retired:
            retire = versions.update().where(versions.c.id == sa.bindparam("version"))
            execute(
                retire.values(
                    died=sa.func.coalesce(versions.c.died, self.number),
                    expires=self._now + REPLACED_SECONDS,
                ),
                [{"version": id, "subject": owner} for id, owner in self._retired.items()],
            )
        for ids in rows.batches(self._erased):
            execute(versions.delete().where(versions.c.id.in_(ids)))
        for names in rows.batches(self._removed):
            for side in pairs.c.first, pairs.c.second:
                execute(pairs.delete().filter_by(gallery=self._gallery.id).where(side.in_(names)))

    def _save_reviews(self) -> None:
        known = self._rows(pairs.c["first", "second"], {first for first, _ in self._reviews})
        for first, second in self._reviews.keys() - set(map(tuple, known)):
            if first in self._live and second in self._live:
                pair = {"first": first, "second": second, "score": self._reviews[first, second]}
                self._connection.execute(pairs.insert().values(gallery=self._gallery.id, **pair))

    def _read(self, changes: Sequence[Change]) -> None:
        self._live: dict[str, _Live] = {}
        self._history: dict[str, list[int]] = defaultdict(list)
        puts = [change for change in changes if isinstance(change, Put)]
        names = {change.name for change in changes}.union(*(put.review for put in puts))
        for subject, died, *version in self._rows(
            versions.c["subject", "died", *_Live._fields], names
        ):
            self._history[subject].append(version[0])
            if died is None:
                self._live[subject] = _Live(*version)
        self._tokens = {
            token: (checksum, revision)
            for token, checksum, revision in self._rows(
                tokens.c["token", "checksum", "revision"], {c.token for c in changes if c.token}
            )
        }
        touched = {put.subject.bin for put in puts} | {live.bin for live in self._live.values()}
        empty = {"gallery": self._gallery.id, "filed": 0, "subjects": 0}
        self._bins: dict[int, Values] = {bin: {"bin": bin, **empty} for bin in touched}
        for row in self._rows(bins.c["bin", "filed", "subjects"], touched):
            self._bins[row.bin].update(row._asdict())

    def _rows(self, columns: Any, keys: set[Any]) -> Iterator[rows.Row]:
        """This gallery's rows in which the first column is one of the keys."""
        query = sa.select(*columns)
        return rows.lookup(self._connection, self._gallery.id, query, columns[0], keys)

    def _refusal(self, change: Change) -> RidgelineError | None:
        live = self._live.get(change.name)
        exists = change.exists if isinstance(change, Put) else True
        if live and exists is False:
            return AlreadyExists(f"subject {change.name!r} is already enrolled")
        if not live and (exists or change.expect is not None):
            return NotFound(f"subject {change.name!r} is not enrolled")
        if live and change.expect not in (None, live.born):
            return Stale(f"subject {change.name!r} was changed meanwhile")
        return None

    def _put(self, change: Put) -> None:
        subject = change.subject
        if old := self._live.get(subject.name):
            self._count(old, -1)
            self._retired[old.id] = subject.name
        self._totals["last_version"] += 1
        new = self._live[subject.name] = _Live(
            id=rows.version_id(self._gallery.id, self._totals["last_version"]),
            bin=subject.bin,
            slot=old.slot if old and old.bin == subject.bin else self._next_slot(subject.bin),
            born=self.number,
            enrolled_at=old.enrolled_at if old else subject.enrolled_at or self._now,
            prints=len(subject.prints),
        )
        self._count(new, +1)
        self._history[subject.name].append(new.id)
        sealed = rows.sealed_columns(subject, self._key, self._gallery.keep_images)
        self._insert(versions, subject=subject.name, **new._asdict(), **sealed)
        for other, score in change.review.items():
            self._reviews[min(subject.name, other), max(subject.name, other)] = score
        self._audit(change.action, subject.name, change.detail)

    def _delete(self, change: Delete) -> None:
        self._count(self._live.pop(change.name), -1)
        self._removed.append(change.name)
        history = self._history.pop(change.name)
        if change.into:
            self._retired.update(dict.fromkeys(history, change.into))
            self._history[change.into] += history
            self._audit("merge", change.name, f"into {change.into}")
        else:
            self._erased += history
            self._audit("delete", change.name)

    def _next_slot(self, bin: int) -> int:
        """A bin's subjects go round the shards in turn, from a start that its hash picks."""
        self._bins[bin]["filed"] += 1
        return self._bins[bin]["filed"] + zlib.crc32(str(bin).encode())

    def _count(self, version: _Live, sign: int) -> None:
        self._bins[version.bin]["subjects"] += sign
        self._totals["subjects"] += sign
        self._totals["prints"] += sign * version.prints

    def _insert(self, table: sa.Table, **values: Any) -> None:
        self._inserts[table].append({"gallery": self._gallery.id, **values})

    def _audit(self, action: str, subject: str, detail: str = "") -> None:
        if self._actor:
            entry = audit.entry(self._actor, action, self._gallery.name, subject, detail)
            self._inserts[schema.audit].append(entry)


def _storable(change: Change) -> bool:
    sizes = [len(text.encode(errors="replace")) for text in (change.name, change.token)]
    return sizes[0] > 0 and max(sizes) <= MAX_NAME_BYTES and "\0" not in change.name + change.token
