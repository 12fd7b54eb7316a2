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

from ridgeline.store import case_rows, changelog, rows
from ridgeline.store.case import Case, Decision, Origin, Pair, Verdict
from ridgeline.store.encryption import Keyring
from ridgeline.store.opening import Opener
from ridgeline.store.policy import Policy
from ridgeline.store.records import Alias, Part, Print, Subject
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
    opener: Opener, name: str, file: BinaryIO, progress: Progress, since: int = 0
) -> tuple[Header, list[str]]:
    """Write a gallery's section: all of it, or only the subjects written after a revision.

    Gives its header, and what it lacks because of damage.
    """
    gallery, known = rows.gallery_row(connection := opener.connection, name), len(opener.damage)
    if since > gallery.revision:
        raise BadInput(f"the gallery has no revision {since}; is it another one's?")
    held = changelog.holdings(connection, gallery, since, gallery.revision, gallery.revision).ids
    moment = gallery.epoch, gallery.revision, since
    header = Header(name, time.time(), len(held), rows.policy_of(gallery), *moment)
    write_line(file, asdict(header))
    query, done = rows.subjects(images=True), 0
    for ids in rows.batches(held.tolist(), rows.batch_size(gallery)):
        for subject in map(opener.subject, changelog.fetch(opener, query, ids, gallery.revision)):
            if Part.PRINTS not in subject.damaged:
                write_line(file, _to_json(subject))
        progress(done := done + len(ids), len(held))
    cases: list[int] = []
    for case in case_rows.every(connection, gallery, cases) if not since else ():
        write_line(file, _case_to_json(case))
    file.write(b"\n")
    lacking = [
        f"the {each.part} of {each.subject!r}" if each.subject else f"record {each.number}"
        for each in opener.damage[known:]
    ]
    return header, lacking + [f"the decisions of case {number}" for number in cases]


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
