"""A gallery as one file, which moves between SQLite and PostgreSQL.

Inside the sealed file are JSON lines: a header, the subjects, then the pairs under review
or with a verdict.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from ridgeline.store import rows
from ridgeline.store.encryption import Keyring
from ridgeline.store.records import Print, Put, Subject
from ridgeline.store.revision import Revision
from ridgeline.store.schema import galleries, pairs, versions
from ridgeline.store.sealed_file import read_sealed, write_sealed
from ridgeline_client.errors import AlreadyExists, BadInput

SIGNATURE = b"Ridgeline gallery\n"
FORMAT_VERSION = 1
BATCH_BYTES = 1 << 21

Progress = Callable[[int, int], object]  # subjects done, and in all


def write_backup(
    connection: sa.Connection, keyring: Keyring, name: str, path: Path, progress: Progress
) -> int:
    gallery = rows.gallery_row(connection, name)
    live = rows.live_subjects(images=True).order_by(versions.c.id)
    done = 0
    with write_sealed(path, rows.active_key(connection, keyring)) as file:
        file.write(SIGNATURE)
        header = {"subjects": gallery.subjects, "keep_images": gallery.keep_images}
        _write_line(file, {"version": FORMAT_VERSION, **header})
        for span in rows.spans(gallery):
            for row in connection.execute(live.where(span)):
                _write_line(file, _to_json(rows.subject_of(row, keyring)))
                done += 1
            progress(done, gallery.subjects)
        listed = sa.select(*pairs.c["first", "second", "score"]).filter_by(gallery=gallery.id)
        for pair in connection.execute(listed):
            _write_line(file, pair._asdict())
    return done


def read_backup(
    connection: sa.Connection,
    keyring: Keyring,
    name: str,
    path: Path,
    replace: bool,
    progress: Progress,
) -> int:
    with read_sealed(path, keyring) as (file, _):
        if file.read(len(SIGNATURE)) != SIGNATURE:
            raise BadInput(f"{path}: not an exported gallery")
        header = json.loads(file.readline())
        if (version := header["version"]) != FORMAT_VERSION:
            raise BadInput(f"{path}: the export has format version {version}; upgrade Ridgeline")
        _start_epoch(connection, name, header["keep_images"], replace)
        gallery, done = rows.gallery_row(connection, name).id, 0
        for lines in _line_batches(file):
            puts = [Put(_from_json(line)) for line in lines if "name" in line]
            revision = Revision(connection, keyring, name, puts, actor=None)
            for put in puts:
                revision.apply(put)
            revision.save()
            if listed := [line for line in lines if "first" in line]:
                connection.execute(pairs.insert().values(gallery=gallery), listed)
            progress(done := done + len(puts), header["subjects"])
    return done


def _start_epoch(connection: sa.Connection, name: str, keep_images: bool, replace: bool) -> None:
    """Revisions go on from the old gallery's, so that none is given a second meaning."""
    old = connection.execute(sa.select(galleries).filter_by(name=name).with_for_update()).first()
    if old and old.subjects and not replace:
        raise AlreadyExists(f"gallery {name!r} is not empty; name another, or pass --replace")
    connection.execute(galleries.delete().filter_by(name=name))
    rows.insert_gallery(connection, name, keep_images, old.revision + 1 if old else 0)


def _line_batches(file: BinaryIO) -> Iterator[list[dict[str, Any]]]:
    while lines := file.readlines(BATCH_BYTES):
        yield [json.loads(line) for line in lines]


def _write_line(file: BinaryIO, line: dict[str, Any]) -> None:
    file.write(json.dumps(line).encode() + b"\n")


def _to_json(subject: Subject) -> dict[str, Any]:
    fields = ("name", "bin", "metadata", "merged", "enrolled_at")
    prints = [
        [b64encode(each.template).decode(), b64encode(each.image).decode(), each.origin]
        for each in subject.prints
    ]
    return {"prints": prints, **{field: getattr(subject, field) for field in fields}}


def _from_json(line: dict[str, Any]) -> Subject:
    prints = tuple(
        Print(b64decode(template), b64decode(image), origin)
        for template, image, origin in line.pop("prints")
    )
    return Subject(prints=prints, **line)
