"""From stored rows to subjects and versions. What cannot be read is set aside, and noted."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from ridgeline.store import rows
from ridgeline.store.database import attempt, one_of
from ridgeline.store.encryption import ID_BYTES, NO_KEY, Key, Keyring
from ridgeline.store.records import Alias, Damage, Part, Print, Subject, Version
from ridgeline.store.schema import encryption, versions
from ridgeline_client.errors import DataDamaged, Misconfigured

PARTS = {"templates": Part.PRINTS, "details": Part.METADATA, "images": Part.IMAGES}  # by column


class Opener:
    def __init__(self, connection: sa.Connection, keyring: Keyring) -> None:
        self.connection, self._keyring = connection, keyring
        self.damage: list[Damage] = []

    def versions(self, found: Iterable[rows.Row]) -> list[Version]:
        """Of rows from `rows.VERSIONS`, those whose prints can be read."""
        opened = []
        for row in found:
            id, name, bin, _, born, _, held, _, _ = row
            if templates := self._open(row, "templates"):
                opened.append(Version(id, name, bin, born, rows.split(templates), held))
        return opened

    def subject(self, row: rows.Row) -> Subject:
        """What can be read of a row from `rows.subjects`. `damaged` names the rest."""
        known = len(self.damage)
        templates, details = self._open(row, "templates"), self.details(row)
        images = self._open(row, "images")
        parts = rows.split(templates) if templates else ()
        origins = details.get("origins") or [""] * len(parts)
        return Subject(
            str(row.subject),
            row.bin if templates else 0,
            tuple(map(Print, parts, rows.split(images) if images else [b""] * len(parts), origins)),
            details.get("metadata", {}),
            {name: Alias(**alias) for name, alias in details.get("merged", {}).items()},
            row.born if isinstance(row.born, int) and row.born > 0 else 0,
            row.enrolled_at if templates else 0.0,
            row.held,
            tuple(damage.part for damage in self.damage[known:]),
        )

    def details(self, row: rows.Row) -> dict[str, Any]:
        return json.loads(text.decode()) if (text := self._open(row, "details")) else {}

    def resealed(self, row: rows.Row, column: str, key: Key) -> bytes | None:
        """A value under another key. One that is damaged is encrypted too, and stays damaged."""
        if content := self._open(row, column):
            return key.seal(content, rows.place(column, row))
        sealed = getattr(row, column)
        return key.seal(sealed, b"damaged") if isinstance(sealed, bytes) else sealed

    def _open(self, row: rows.Row, column: str) -> bytes | None:
        sealed = getattr(row, column)
        if sealed is None and column != "templates":
            return None
        content = unseal(self.connection, self._keyring, row.id, sealed, rows.place(column, row))
        if content is None:
            self.damage.append(Damage(row.id, str(row.subject), PARTS[column]))
        return content


def unseal(
    connection: sa.Connection, keyring: Keyring, version: int, sealed: object, place: bytes
) -> bytes | None:
    """None if it is damaged. A key that is missing is an error, since the data may be sound."""
    if not isinstance(sealed, bytes):
        return None
    try:
        return keyring.open(sealed, place)
    except DataDamaged:
        return None
    except Misconfigured:
        if _is_a_key(connection, sealed[:ID_BYTES], version):
            raise
        return None


def salvage(connection: sa.Connection, query: rows.Query, ids: Sequence[int]) -> list[rows.Row]:
    """The rows of those of these versions that the database can still give."""
    if not ids:
        return []
    if isinstance(ids, range):
        chosen: sa.ColumnElement[bool] = versions.c.id.between(ids[0], ids[-1])
    else:
        chosen = one_of(connection, versions.c.id, ids)
    if (found := attempt(connection, query.where(chosen))) is not None:
        return list(found)
    if len(ids) == 1:
        return []
    half = len(ids) // 2
    return salvage(connection, query, ids[:half]) + salvage(connection, query, ids[half:])


def _is_a_key(connection: sa.Connection, key_id: bytes, version: int) -> bool:
    """A real key is the database's own, or has sealed a row nearby as well."""
    if key_id in (NO_KEY.id, connection.scalar(sa.select(encryption.c.key_id))):
        return True
    starts = sa.select(sa.func.substr(versions.c.templates, 1, ID_BYTES, type_=sa.LargeBinary))
    nearby = range(version - rows.BATCH, version + rows.BATCH)
    found = salvage(connection, starts.where(versions.c.id != version), nearby)
    return len(set(key_id)) > 1 and any(start == key_id for (start,) in found)  # filler is no key
