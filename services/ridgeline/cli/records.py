"""`export-records`: a gallery in a form that other systems read."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted
from ridgeline.cli.results import pages
from ridgeline.formats import csv_text
from ridgeline.formats.manifest import METADATA
from ridgeline_client.errors import BadInput, DataDamaged, NotFound

if TYPE_CHECKING:
    from ridgeline_client.client import BlockingGallery
    from ridgeline_client.results import Subject

Standard = Literal["iso", "ansi"]
ManifestRow = dict[str, str | int]

MANIFEST = "manifest.csv"
_COLUMNS = ("file", "subject", "position", "class", "no_fingers")
_PER_FOLDER = 1000  # subjects


def export_records(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    place: Place,
    to: Annotated[Standard, Option(help="ISO 19794-2:2005 or ANSI 378-2004.")] = "iso",
    json: Json = False,
) -> None:
    """Write every print as a standard record, with a manifest that `enroll` reads.

    The records are not encrypted. For a backup, use `export`, which loses nothing.
    """
    output, target = Output(json), folder.resolve()
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise BadInput(f"{folder} exists already; name a new folder, or an empty one")
        with place.open() as gallery:
            target.parent.mkdir(parents=True, exist_ok=True)
            # The folder appears whole or not at all, and only its owner can enter it.
            with tempfile.TemporaryDirectory(
                ".partial", f"{target.name}.", target.parent
            ) as partial:
                subjects, prints = _write(gallery, Path(partial), to, output)
                os.replace(partial, target)
    except OSError as error:
        raise BadInput(f"{folder}: cannot write there: {error.strerror}") from error
    output.result(
        {"manifest": str(folder / MANIFEST), "subjects": subjects, "prints": prints},
        f"wrote {counted(prints, 'record')} of {counted(subjects, 'subject')}, "
        f"listed in {folder / MANIFEST}",
    )
    output.finish()


def _write(
    gallery: "BlockingGallery", folder: Path, to: Standard, output: Output
) -> tuple[int, int]:
    """Gives the numbers of subjects and of prints."""
    before = gallery.status(shards=False).gallery
    rows: list[ManifestRow] = []
    subjects = prints = 0
    total = before.subjects - before.held
    for subject in output.track(_subjects(gallery, output), total, "Writing"):
        rows += _write_subject(subject, subjects, folder, to)
        subjects, prints = subjects + 1, prints + len(subject.prints)
    (folder / MANIFEST).write_bytes(_manifest(rows))
    if before.held:
        output.note(f"left out {counted(before.held, 'subject')} held for a decision")
    if gallery.status(shards=False).gallery.revision != before.revision:
        output.note("the gallery changed meanwhile, and the records may lack those changes")
    return subjects, prints


def _subjects(gallery: "BlockingGallery", output: Output) -> Iterator["Subject"]:
    for listed in (subject for page in pages(gallery.subjects) for subject in page.subjects):
        try:
            subject = gallery.get(listed.subject, biometrics=True)
        except NotFound:  # deleted since it was listed
            continue
        except DataDamaged as error:
            output.error(error, subject=listed.subject)
            continue
        is_merged = subject.subject != listed.subject  # since it was listed
        if not (is_merged or subject.held):
            yield subject


def _write_subject(
    subject: "Subject", number: int, folder: Path, to: Standard
) -> list[ManifestRow]:
    """Files are numbered, since a subject's name may be no name for a file."""
    from ridgeline.formats import minutiae_records
    from ridgeline.template import CLASSES, Template

    person: ManifestRow = {METADATA + key: text for key, text in subject.metadata.items()}
    person["subject"] = subject.subject
    rows: list[ManifestRow] = []
    for index, found in enumerate(subject.prints):
        template = Template.from_bytes(found.template)
        file = f"{number // _PER_FOLDER:04}/{number:07}-{index}.{to}"
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(minutiae_records.write([template], ansi=to == "ansi"))
        row: ManifestRow = {**person, "file": file, "position": template.position}
        if template.examined:
            row["class"] = CLASSES[template.classes.index(max(template.classes))]
        rows.append(row)
    return rows or [{**person, "no_fingers": "yes"}]


def _manifest(rows: Sequence[ManifestRow]) -> bytes:
    columns = [*_COLUMNS, *sorted({column for row in rows for column in row} - set(_COLUMNS))]
    cells = ([row.get(column, "") for column in columns] for row in rows)
    return (csv_text.csv_lines([columns]) + csv_text.csv_lines(cells)).encode(csv_text.ENCODING)
