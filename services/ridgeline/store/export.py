"""A gallery as JSON lines, which move between SQLite and PostgreSQL.

A section of a file is a header, then lines up to a blank one or the end. A gallery's lines are
its subjects, then its pairs under review or with a verdict.
"""

import json
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from ridgeline.store import rows
from ridgeline.store.encryption import Keyring
from ridgeline.store.policy import Policy
from ridgeline.store.records import Alias, Print, Subject
from ridgeline.store.schema import pairs, versions
from ridgeline_client.errors import BadInput, DataDamaged

EXPORT, BACKUP = b"Ridgeline gallery\n", b"Ridgeline backup\n"  # a file's first line
FORMAT_VERSION = 2
BATCH_BYTES = 1 << 21

_USE = {
    EXPORT: "an export of one gallery; use `ridgeline import`",
    BACKUP: "a backup of a whole database; use `ridgeline restore`",
}

Line = dict[str, Any]
Progress = Callable[[int, int], object]  # subjects done, and in all


@dataclass(frozen=True)
class Header:
    gallery: str  # empty in the first format
    taken_at: float  # Unix time; 0 in the first format
    subjects: int
    policy: Policy
    version: int = FORMAT_VERSION


def write_gallery(
    connection: sa.Connection, keyring: Keyring, name: str, file: BinaryIO, progress: Progress
) -> int:
    """Write a gallery's section, and give the number of subjects."""
    gallery = rows.gallery_row(connection, name)
    write_line(file, asdict(Header(name, time.time(), gallery.subjects, rows.policy_of(gallery))))
    live, done = rows.live_subjects(images=True).order_by(versions.c.id), 0
    for span in rows.spans(gallery):
        for row in connection.execute(live.where(span)):
            write_line(file, _to_json(rows.subject_of(row, keyring)))
            done += 1
        progress(done, gallery.subjects)
    listed = sa.select(*pairs.c["first", "second", "score"]).filter_by(gallery=gallery.id)
    for pair in connection.execute(listed):
        write_line(file, pair._asdict())
    file.write(b"\n")
    return done


def write_line(file: BinaryIO, line: Line) -> None:
    file.write(json.dumps(line).encode() + b"\n")


def read_start(file: BinaryIO, kind: bytes, path: Path) -> Line:
    """The first header, provided that the file is of this kind."""
    if (found := file.readline(len(EXPORT))) != kind:
        raise BadInput(f"{path}: {_USE.get(found, 'neither an export nor a backup')}")
    line: Line = json.loads(file.readline())
    if line["version"] > FORMAT_VERSION:
        raise BadInput(f"{path}: the file has format version {line['version']}; upgrade Ridgeline")
    return line


def header_of(line: Line) -> Header:
    if line["version"] == 1:
        return Header("", 0, line["subjects"], Policy(line["keep_images"]), version=1)
    return Header(line["gallery"], line["taken_at"], line["subjects"], Policy(**line["policy"]))


def read_section(file: BinaryIO) -> Iterator[list[Line]]:
    """The rest of a section, in batches."""
    batch, size = [], 0
    while len(text := file.readline()) > 1:
        batch.append(json.loads(text))
        if (size := size + len(text)) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def read_end(file: BinaryIO) -> None:
    """Only reading past the last line shows that the file is whole."""
    if file.read(1):
        raise DataDamaged


def subject_of(line: Line, header: Header) -> Subject:
    prints = tuple(
        Print(b64decode(template), b64decode(image), origin)
        for template, image, origin in line["prints"]
    )
    merged = {  # the first format has only an alias's metadata
        name: Alias(alias) if header.version == 1 else Alias(**alias)
        for name, alias in line["merged"].items()
    }
    return Subject(
        line["name"], line["bin"], prints, line["metadata"], merged, enrolled_at=line["enrolled_at"]
    )


def _to_json(subject: Subject) -> Line:
    line = {field: getattr(subject, field) for field in ("name", "bin", "metadata", "enrolled_at")}
    prints = [
        [b64encode(each.template).decode(), b64encode(each.image).decode(), each.origin]
        for each in subject.prints
    ]
    return line | {"prints": prints, "merged": {n: asdict(a) for n, a in subject.merged.items()}}
