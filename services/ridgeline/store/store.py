"""A database as a whole: its galleries, keys, audit trail, backups and encryption."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from numpy.lib.format import read_array, write_array
from numpy.typing import NDArray

from ridgeline.runtime.files import remove_partial
from ridgeline.runtime.keys import DEFAULT_GALLERY
from ridgeline.runtime.settings import Settings
from ridgeline.store import audit, rows
from ridgeline.store.audit import AuditTrail
from ridgeline.store.backup import Progress, read_backup, write_backup
from ridgeline.store.database import Database
from ridgeline.store.encryption import NO_KEY, Key, Keyring
from ridgeline.store.gallery import StoredGallery
from ridgeline.store.keys import ApiKeys
from ridgeline.store.records import Actor, Head
from ridgeline.store.schema import encryption, galleries, tokens, versions
from ridgeline.store.sealed_file import read_sealed, write_sealed
from ridgeline_client.errors import AlreadyExists, BadInput, DataDamaged, Misconfigured

GALLERY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_SEALED = ("templates", "details", "images")

log = logging.getLogger(__name__)


class Store:
    def __init__(self, settings: Settings) -> None:
        self._keyring = Keyring(settings.encryption_keys)
        self._database = Database(settings.database_location, settings.database_password)
        self.keys = ApiKeys(self._database)
        self.audit = AuditTrail(self._database)
        self._initialise()

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """The store, provided that it is encrypted if and only if the settings say so."""
        store = cls(settings)
        if store._active_key() is NO_KEY and settings.encryption_keys:
            raise Misconfigured("the database is not encrypted yet; run `ridgeline rekey` first")
        return store

    @classmethod
    def at(cls, directory: str | PathLike[str]) -> Self:
        return cls.open(Settings.load(data=Path(directory)))

    def close(self) -> None:
        self.audit.close()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def gallery(self, name: str) -> StoredGallery:
        return StoredGallery(name, self._database, self._keyring)

    def galleries(self) -> dict[str, Head]:
        with self._database.reading() as connection:
            found = connection.execute(sa.select(galleries).order_by(galleries.c.name))
            return {row.name: rows.head_of(row) for row in found}

    def create_gallery(self, name: str, actor: Actor, keep_images: bool = False) -> None:
        with self._creating(name) as connection:
            rows.insert_gallery(connection, name, keep_images)
            audit.record(connection, actor, "create gallery", name)

    def drop_gallery(self, name: str, actor: Actor) -> None:
        """Erase a gallery and all in it. The default gallery stays, empty."""
        with self._database.writing() as connection:
            old = rows.gallery_row(connection, name, lock=True)
            connection.execute(galleries.delete().filter_by(id=old.id))
            if name == DEFAULT_GALLERY:
                rows.insert_gallery(connection, name, old.keep_images, old.revision + 1)
            audit.record(connection, actor, "drop gallery", name, "", f"{old.subjects} subjects")
        self._database.scrub()

    def export_gallery(self, name: str, path: Path, actor: Actor, progress: Progress) -> int:
        """Write one revision of a gallery to a file, and return the number of subjects."""
        try:
            with self._database.frozen() as connection:
                count = write_backup(connection, self._keyring, name, path, progress)
        except OSError as error:
            raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
        self.audit.note(actor, "export", name, detail=f"{count} subjects")
        return count

    def import_gallery(
        self, name: str, path: Path, actor: Actor, progress: Progress, replace: bool = False
    ) -> int:
        """Restore a whole export under a new epoch, or change nothing."""
        with self._creating(name) as connection:
            count = read_backup(connection, self._keyring, name, path, replace, progress)
            audit.record(connection, actor, "import", name, "", f"{count} subjects")
        self._database.scrub()
        return count

    def tidy(self) -> None:
        """Erase the replaced versions and the tokens whose time is up."""
        with self._database.writing() as connection:
            for table in versions, tokens:
                connection.execute(table.delete().where(table.c.expires < time.time()))
        self._database.scrub()

    def rekey(self, actor: Actor) -> int:
        """Encrypt everything with the newest key while writes go on, and count the versions."""
        key, count = self._keyring.newest, 0
        self._active_key()  # without it nothing could be read, so nothing must change
        with self._database.writing() as connection:
            connection.execute(encryption.update().values(key_id=key.id))
            audit.record(connection, actor, "rekey", "", "", key.id.hex())
        for name in self.galleries():
            # The lock waits out any write that still uses the old key.
            with self._database.writing() as connection:
                gallery = rows.gallery_row(connection, name, lock=True)
            count += sum(self._reseal(span, key) for span in rows.spans(gallery))
        self._database.scrub()
        return count

    def save_snapshot(self, path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        remove_partial(path)
        with write_sealed(path, self._active_key()) as file:
            for array in np.array(list(arrays)), *arrays.values():
                write_array(file, array, allow_pickle=False)

    def load_snapshot(self, path: Path) -> dict[str, NDArray[Any]] | None:
        """The arrays, or None if the file is missing, damaged or under a former key."""
        active = self._active_key()
        try:
            with read_sealed(path, self._keyring) as (file, key):
                if key.id == active.id:
                    return {str(name): read_array(file) for name in read_array(file)}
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
                rows.insert_gallery(connection, DEFAULT_GALLERY, keep_images=False)

    def _active_key(self) -> Key:
        with self._database.reading() as connection:
            return rows.active_key(connection, self._keyring)

    @contextmanager
    def _creating(self, name: str) -> Iterator[sa.Connection]:
        if not GALLERY_NAME.fullmatch(name):
            raise BadInput(
                "a gallery's name is 1 to 63 letters, digits, '.', '_' or '-',"
                " and starts with a letter or digit"
            )
        try:
            with self._database.writing() as connection:
                yield connection
        except sa.exc.IntegrityError:
            raise AlreadyExists(f"there is already a gallery {name!r}") from None

    def _reseal(self, span: sa.ColumnElement[bool], key: Key) -> int:
        with self._database.reading() as connection:
            found = connection.execute(sa.select(*versions.c["id", *_SEALED]).where(span)).all()
        resealed = [
            {"version": id}
            | {
                column: blob and key.seal(self._keyring.open(blob))
                for column, blob in zip(_SEALED, blobs, strict=True)
            }
            for id, *blobs in found
            if not blobs[0].startswith(key.id)
        ]
        if resealed:
            with self._database.writing() as connection:
                update = versions.update().where(versions.c.id == sa.bindparam("version"))
                connection.execute(update, resealed)
        return len(resealed)
