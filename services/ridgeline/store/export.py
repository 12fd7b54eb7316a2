"""A gallery as JSON lines, which move between SQLite and PostgreSQL.

A section of a file is a header, then lines up to a blank one or the end. A gallery's lines are
its subjects, then its cases.
"""

import json
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from ridgeline.store import case_rows, rows
from ridgeline.store.case import Case, Decision, Origin, Pair, Verdict
from ridgeline.store.encryption import Keyring
from ridgeline.store.policy import Policy
from ridgeline.store.records import Alias, Print, Subject
from ridgeline.store.schema import versions
from ridgeline.store.sealed_file import read_sealed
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
    epoch: str = ""  # with `revision`, the moment that it shows; not in the first format
    revision: int = 0
    since: int = 0  # if not 0, it has only the subjects written after this revision, and no cases
    version: int = FORMAT_VERSION


def write_gallery(
    connection: sa.Connection,
    keyring: Keyring,
    name: str,
    file: BinaryIO,
    progress: Progress,
    since: int = 0,
) -> Header:
    """Write a gallery's section: all of it, or only the subjects written after a revision."""
    gallery = rows.gallery_row(connection, name)
    if since > gallery.revision:
        raise BadInput(f"the gallery has no revision {since}; is it another one's?")
    after, count = rows.last_version(connection, gallery.id, since), gallery.subjects
    if since:
        newer = versions.c.id.between(after + 1, rows.version_id(gallery.id, gallery.last_version))
        counting = sa.select(sa.func.count()).where(newer, versions.c.died.is_(None))
        count = connection.execute(counting).scalar_one()
    moment = gallery.epoch, gallery.revision, since
    header = Header(name, time.time(), count, rows.policy_of(gallery), *moment)
    write_line(file, asdict(header))
    live, done = rows.live_subjects(images=True).order_by(versions.c.id), 0
    for span in rows.spans(gallery, after):
        for row in connection.execute(live.where(span)):
            write_line(file, _to_json(rows.subject_of(row, keyring)))
            done += 1
        progress(done, count)
    if not since:
        for case in case_rows.every(connection, gallery):
            write_line(file, _case_to_json(case))
    file.write(b"\n")
    return header


@contextmanager
def read_export(path: Path, keyring: Keyring) -> Iterator[tuple[Header, BinaryIO]]:
    """An export's header, and the file at the first of its subjects."""
    with read_sealed(path, keyring) as (file, _):
        yield header_of(read_start(file, EXPORT, path)), file


def read_subjects(file: BinaryIO, header: Header) -> Iterator[Subject]:
    """The rest of an export, without its cases."""
    for lines in read_section(file):
        yield from (subject_of(line, header) for line in lines if "name" in line)
    read_end(file)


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
    return replace(Header(**line), policy=Policy(**line["policy"]))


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
    standing = {"enrolled_at": line["enrolled_at"], "held": line.get("held", False)}
    return Subject(line["name"], line["bin"], prints, line["metadata"], merged, **standing)


def case_of(line: Line, header: Header, next_number: int) -> Case:
    if header.version == 1:  # it has pairs, with neither a number nor a time
        names = line["first"], line["second"]
        return Case.of_one_pair(next_number, names, line["score"], time.time())
    pairs = {
        (first, second): Pair(score, verdict and Verdict(verdict))
        for first, second, score, verdict in line["pairs"]
    }
    decisions = tuple(map(Decision.from_json, line["decisions"]))
    opened = Origin(line["origin"]), line["opened_at"]
    return Case(line["case"], *opened, line["version"], pairs, decisions)


def _case_to_json(case: Case) -> Line:
    return {
        "case": case.number,
        "origin": case.origin,
        "opened_at": case.opened_at,
        "version": case.version,
        "pairs": [[*names, pair.score, pair.verdict] for names, pair in case.pairs.items()],
        "decisions": [decision.to_json() for decision in case.decisions],
    }


def _to_json(subject: Subject) -> Line:
    plain = "name", "bin", "metadata", "enrolled_at", "held"
    line = {field: getattr(subject, field) for field in plain}
    prints = [
        [b64encode(each.template).decode(), b64encode(each.image).decode(), each.origin]
        for each in subject.prints
    ]
    return line | {"prints": prints, "merged": {n: asdict(a) for n, a in subject.merged.items()}}
