"""A database as a whole: its galleries, keys, audit trail, backups and encryption."""

import logging
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import sqlalchemy as sa
from numpy.lib.format import read_array, write_array
from numpy.typing import NDArray

from ridgeline.runtime.files import remove_partial
from ridgeline.runtime.settings import Settings
from ridgeline.store import audit, chain, changelog, damage, export, rows
from ridgeline.store.audit import AuditTrail
from ridgeline.store.backup import Contents, read_backup, write_backup
from ridgeline.store.checkup import Checkup
from ridgeline.store.database import Database
from ridgeline.store.encryption import Key, Keyring
from ridgeline.store.export import Progress
from ridgeline.store.gallery import StoredGallery
from ridgeline.store.keys import ApiKeys
from ridgeline.store.opening import Opener, salvage
from ridgeline.store.policy import Policy
from ridgeline.store.records import Actor, GalleryState, Head
from ridgeline.store.restore import Consent, Restored, restore_gallery
from ridgeline.store.schema import encryption, galleries, tokens, versions
from ridgeline.store.sealed_file import read_sealed, write_sealed
from ridgeline_client.errors import AlreadyExists, BadInput, DataDamaged, Misconfigured
from ridgeline_client.limits import DEFAULT_GALLERY

GALLERY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
MAX_NAMED = 10  # in one error

_GALLERIES = sa.select(galleries).order_by(galleries.c.name)
_RESEAL = (
    versions.update()
    .where(versions.c.id == sa.bindparam("version"))
    .values(
        templates=sa.bindparam("new_templates"),
        details=sa.bindparam("new_details"),
        images=sa.case(  # an image that was erased meanwhile must not come back
            (versions.c.images.is_(None), versions.c.images), else_=sa.bindparam("new_images")
        ),
    )
)

log = logging.getLogger(__name__)


@dataclass
class _Copy:
    """An export or a backup, while it is written."""

    opener: Opener
    file: BinaryIO
    subjects: int = 0
    lacking: Sequence[str] = ()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (", ..." if names[MAX_NAMED:] else "")


class Store:
    def __init__(self, settings: Settings, plain: bool = True) -> None:
        """With `plain`, rows that are not encrypted are read even if there are keys."""
        self._keyring = Keyring(settings.encryption_keys, plain)
        self._file_keys = Keyring(settings.encryption_keys, plain=True)
        location, password = settings.database_location, settings.database_password
        self._database = Database(location, password, self._file_keys)
        self.audit = AuditTrail(self._database, self._keyring)
        self.keys = ApiKeys(self._database, self.audit)
        self.checkup = Checkup(self._database, self._keyring, self.audit, self.keys)
        self.local, self.read_only = self._database.local, self._database.read_only
        self._initialise()

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """The store, provided that it is encrypted if and only if the settings say so."""
        store = cls(settings, plain=False)
        store._active_key()
        return store

    @classmethod
    def at(cls, directory: str | PathLike[str]) -> Self:
        return cls.open(Settings.load(data=Path(directory)))

    def close(self) -> None:
        try:
            self.audit.close()
        finally:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def gallery(self, name: str) -> StoredGallery:
        return StoredGallery(name, self._database, self._keyring, self.audit)

    def galleries(self) -> dict[str, Head]:
        with self._database.reading() as connection:
            return {row.name: rows.head_of(row) for row in connection.execute(_GALLERIES)}

    def states(self) -> list[GalleryState]:
        with self._database.reading() as connection:
            return list(map(rows.state_of, connection.execute(_GALLERIES)))

    def find(self, name: str) -> GalleryState:
        """The gallery of this name. No name means the default one, unless that is surely a slip."""
        state = self.gallery(name or DEFAULT_GALLERY).state()
        if name or state.used:
            return state
        if others := [other for other in self.galleries() if other != DEFAULT_GALLERY]:
            raise BadInput(
                f"no gallery is named, and {DEFAULT_GALLERY!r} has never been used; name it or "
                f"one of the others ({_listed(others)}), with --gallery or RIDGELINE_GALLERY"
            )
        return state

    def create_gallery(self, name: str, actor: Actor, **policy: Any) -> None:
        """The keywords are the fields of `Policy`."""
        with self._creating(name) as (connection, entries):
            rows.insert_gallery(connection, name, Policy(**policy))
            detail = audit.settings_text(policy)
            entries.append(audit.entry(actor, "create gallery", name, detail=detail))

    def drop_gallery(self, name: str, actor: Actor) -> None:
        """Erase a gallery and all in it. The default gallery stays, empty."""
        with self.audit.writing() as (connection, entries):
            old = rows.gallery_row(connection, name, lock=True)
            connection.execute(galleries.delete().filter_by(id=old.id))
            if name == DEFAULT_GALLERY:
                rows.insert_gallery(
                    connection, name, rows.policy_of(old), old.revision + 1, old.last_case
                )
            detail = f"{old.subjects} subjects"
            entries.append(audit.entry(actor, "drop gallery", name, detail=detail))
        self._database.scrub()

    def export_gallery(
        self, name: str, path: Path, actor: Actor, progress: Progress, since: int = 0
    ) -> export.Header:
        """Write one revision of a gallery to a file, or only the subjects written `since` one."""
        with self._copying(path, actor, "export", name) as copy:
            copy.file.write(export.EXPORT)
            header, lacking = export.write_gallery(copy.opener, name, copy.file, progress, since)
            copy.subjects, copy.lacking = header.subjects, lacking
        return header

    def import_gallery(
        self, name: str, path: Path, actor: Actor, progress: Progress, **consent: Any
    ) -> Restored:
        """Restore a whole export under a new epoch, or change nothing.

        No name means the export's own gallery. The keywords are the fields of `Consent`.
        """
        allowed = Consent(**consent)
        with export.read_export(path, self._file_keys) as (header, file):
            name = name or header.gallery or self.find("").name
            with self._creating(name) as (connection, entries):
                keyring = self._keyring
                done = restore_gallery(connection, keyring, name, file, header, allowed, progress)
                export.read_end(file)
                erased = (
                    f"{done.erased} erased since and {'revived' if allowed.revive else 'left out'}"
                )
                detail = f"{done.subjects} subjects, {done.dropped} dropped, {erased}"
                entries.append(audit.entry(actor, "import", name, detail=detail))
        self._database.scrub()
        return done

    def back_up(self, path: Path, actor: Actor, progress: Progress) -> Contents:
        """Write the whole database, as it is at one moment, to a file."""
        self.audit.flush()
        with self._copying(path, actor, "backup") as copy:
            contents, lacking = write_backup(copy.opener, self._keyring, copy.file, progress)
            copy.subjects, copy.lacking = contents.subjects, lacking
        return contents

    def restore(self, path: Path, actor: Actor, progress: Progress) -> Contents:
        """Fill a new database from a whole backup, or change nothing."""
        with (
            read_sealed(path, self._file_keys) as (file, _),
            self.audit.writing() as (connection, entries),
        ):
            contents = read_backup(connection, self._keyring, file, path, progress)
            detail = f"{contents.subjects} subjects"
            entries.append(audit.entry(actor, "restore", detail=detail))
        self._database.scrub()
        return contents

    def tidy(self) -> None:
        """Erase the replaced versions and the tokens whose time is up."""
        if self.read_only:
            return
        replaced = versions.delete().where(versions.c.died.is_not(None))  # not by `expires` alone
        with self._database.writing() as connection:
            connection.execute(replaced.where(versions.c.expires < time.time()))
            connection.execute(tokens.delete().where(tokens.c.expires < time.time()))
        self._database.scrub()

    def rekey(self, actor: Actor) -> int:
        """Encrypt everything with the newest key while writes go on, and count the versions."""
        key, count = self._keyring.newest, 0
        self._active_key()  # without it nothing could be read, so nothing must change
        with self.audit.writing() as (connection, entries):
            connection.execute(encryption.update().values(key_id=key.id))
            entries.append(audit.entry(actor, "rekey", detail=key.id.hex()))
        for name in self.galleries():
            # The lock waits out any write that still uses the old key.
            with self._database.writing() as connection:
                gallery = rows.gallery_row(connection, name, lock=True)
                last = changelog.last_version(connection, gallery, gallery.revision)
            ids = range(rows.version_id(gallery.id, 1), last + 1)
            count += sum(
                self._reseal(each, key) for each in rows.batches(ids, rows.batch_size(gallery))
            )
        self._database.scrub()
        return count

    def save_snapshot(self, path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        remove_partial(path)
        with write_sealed(path, self._active_key()) as file:
            for array in np.array(list(arrays)), *arrays.values():
                write_array(file, array, allow_pickle=False)

    def load_snapshot(self, path: Path, first: int | None = None) -> dict[str, NDArray[Any]] | None:
        """The arrays, or the `first` few; None if it is missing, damaged or under a former key."""
        active = self._active_key()
        try:
            with read_sealed(path, self._file_keys) as (file, key):
                if key.id == active.id:
                    return {str(name): read_array(file) for name in read_array(file)[:first]}
        except FileNotFoundError:
            pass
        except (OSError, BadInput, DataDamaged, Misconfigured) as error:
            log.warning("passing over a snapshot: %s", error)
        return None

    def _initialise(self) -> None:
        with self._database.reading() as connection:
            if connection.scalar(sa.select(encryption.c.key_id)):
                return
        with self._database.writing() as connection:
            first = encryption.update().where(encryption.c.key_id.is_(None))
            if connection.execute(first.values(key_id=self._keyring.newest.id)).rowcount:
                rows.insert_gallery(connection, DEFAULT_GALLERY, Policy())
                chain.End().write(connection, self._keyring.newest)

    def _active_key(self) -> Key:
        with self._database.reading() as connection:
            return rows.active_key(connection, self._keyring)

    @contextmanager
    def _copying(self, path: Path, actor: Actor, *what: str) -> Iterator[_Copy]:
        """A copy that lacks damaged records is written all the same, and then raises."""
        earlier = path.with_name(f"{path.name}.before-damage")
        try:
            with (
                self._database.frozen() as connection,
                write_sealed(path, rows.active_key(connection, self._keyring)) as file,
            ):
                yield (copy := _Copy(Opener(connection, self._keyring), file))
                if copy.lacking and path.exists() and not earlier.exists():
                    path.rename(earlier)  # it may have the last copy of those records
        except OSError as error:
            raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
        self.audit.note(actor, *what, detail=f"{copy.subjects} subjects")
        damage.note(self._database, copy.opener.damage)
        if copy.lacking:
            kept = f"; the earlier file is now {earlier}" if earlier.exists() else ""
            raise DataDamaged(
                f"{path} was written, but without what is damaged: {_listed(copy.lacking)}{kept};"
                " `ridgeline check` says what to do"
            )

    @contextmanager
    def _creating(self, name: str) -> Iterator[tuple[sa.Connection, list[chain.Entry]]]:
        if not GALLERY_NAME.fullmatch(name):
            raise BadInput(
                "a gallery's name is 1 to 63 letters, digits, '.', '_' or '-',"
                " and starts with a letter or digit"
            )
        try:
            with self.audit.writing() as transaction:
                yield transaction
        except sa.exc.IntegrityError:
            raise AlreadyExists(f"there is already a gallery {name!r}") from None

    def _reseal(self, ids: Sequence[int], key: Key) -> int:
        with self._database.reading() as connection:
            anew = Opener(connection, self._keyring).resealed
            resealed = [
                {"version": row.id} | {f"new_{c}": anew(row, c, key) for c in rows.SEALED}
                for row in salvage(connection, rows.subjects(images=True), ids)
                if row.templates[: len(key.id)] != key.id
            ]
        if resealed:
            with self._database.writing() as connection:
                connection.execute(_RESEAL, resealed)
        return len(resealed)
