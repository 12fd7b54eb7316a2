"""A whole database as one file: a section for each gallery, then for each of the other tables."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from ridgeline.store import audit, chain, export, rows, schema
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Keyring
from ridgeline.store.export import Line, Progress
from ridgeline.store.opening import Opener
from ridgeline.store.restore import Consent, restore_gallery
from ridgeline.store.schema import api_keys, encryption, erasures, galleries
from ridgeline_client.errors import AlreadyExists


@dataclass(frozen=True)
class Contents:
    galleries: int
    subjects: int
    keys: int
    entries: int  # of the audit trail


def write_backup(
    opener: Opener, keyring: Keyring, file: BinaryIO, progress: Progress
) -> tuple[Contents, list[str]]:
    """Gives what the database holds, and what the backup lacks because of damage."""
    connection, lacking = opener.connection, []
    sizes = dict(connection.execute(sa.select(galleries.c.name, galleries.c.subjects)).all())
    keys, entries = (_count(connection, table) for table in (api_keys, schema.audit))
    contents = Contents(len(sizes), sum(sizes.values()), keys, entries)
    end = chain.End.read(connection, keyring)
    file.write(export.BACKUP)
    start = {"version": export.FORMAT_VERSION, "contents": asdict(contents), "end": asdict(end)}
    export.write_line(file, start)
    done = 0
    for name in sorted(sizes):
        part = _part(progress, done, contents.subjects)
        header, lost = export.write_gallery(opener, name, file, part)
        done += header.subjects
        lacking += lost
    found = connection.execute(sa.select(api_keys)).mappings()
    _write_section(file, ({**key, "digest": key["digest"].hex()} for key in found))
    _write_section(file, map(dict, connection.execute(sa.select(erasures)).mappings()))
    _write_section(file, audit.stored(connection))
    return contents, lacking


def read_backup(
    connection: sa.Connection, keyring: Keyring, file: BinaryIO, path: Path, progress: Progress
) -> Contents:
    """Fill a new database. One in use would lose its audit trail, revocations and erasures."""
    start = export.read_start(file, export.BACKUP, path)
    contents = Contents(**start["contents"])
    connection.execute(sa.select(encryption).with_for_update())  # every write needs this lock
    if chain.End.read(connection, keyring).id:
        raise AlreadyExists(
            "the database is in use; restore into a new one, with another --data or --database"
        )
    done = 0
    for _ in range(contents.galleries):
        header = export.header_of(json.loads(file.readline()))
        part = _part(progress, done, contents.subjects)
        restore_gallery(connection, keyring, header.gallery, file, header, Consent(), part)
        done += header.subjects
    for keys in export.read_section(file):
        insert_all(connection, api_keys, [k | {"digest": bytes.fromhex(k["digest"])} for k in keys])
    for table in erasures, schema.audit:
        for lines in export.read_section(file):
            insert_all(connection, table, lines)
    export.read_end(file)
    chain.End(**start["end"]).write(connection, rows.active_key(connection, keyring))
    return contents


def _count(connection: sa.Connection, table: sa.Table) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _part(progress: Progress, before: int, total: int) -> Progress:
    return lambda done, _: progress(before + done, total)


def _write_section(file: BinaryIO, lines: Iterable[Line]) -> None:
    for line in lines:
        export.write_line(file, line)
    file.write(b"\n")
