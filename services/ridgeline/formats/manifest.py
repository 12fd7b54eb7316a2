"""Manifests: CSV files that list prints with their subjects."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import parse_class, parse_position
from ridgeline.formats.sheets import Line, plain_heading, read_sheet
from ridgeline.names import normal
from ridgeline_client.errors import BadInput

_SPELLINGS = {
    "file": ("file", "filename", "path", "filepath"),
    "subject": ("subject", "subjectid"),
    "position": ("position", "fingerposition"),
    "ppi": ("ppi", "dpi", "resolution"),
    "class": ("class", "pattern"),
    "second_class": ("secondclass",),
}
_COLUMNS = {spelling: column for column, names in _SPELLINGS.items() for spelling in names}
_METADATA = "meta:"
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    file: str
    subject: str
    position: int = 0
    ppi: float | None = None
    pattern: str | None = None
    second_pattern: str | None = None  # for training, where an examiner could not decide
    metadata: dict[str, str] = field(default_factory=dict)
    error: BadInput | None = None  # why the row cannot be used


@dataclass(frozen=True)
class Manifest:
    rows: list[Row]
    ignored: list[str]  # columns that mean nothing to Ridgeline


def read_manifest(path: str | PathLike[str]) -> Manifest:
    """The rows of a manifest, with files relative to its folder."""
    sheet = read_sheet(path, ("file", "subject"), _column)
    if not sheet.lines:
        raise BadInput(f"{path}: the manifest lists no files")
    return Manifest([_row(Path(path), line) for line in sheet.lines], sheet.ignored)


def _column(cell: str) -> str:
    if cell.lower().startswith(_METADATA):
        return _METADATA + cell[len(_METADATA) :].strip()
    return _COLUMNS.get(plain_heading(cell), "")


def _row(manifest: Path, line: Line) -> Row:
    values = line.cells
    file = str(
        manifest.parent / values["file"].replace("\\", "/") if "file" in values else manifest
    )
    subject = normal(values.get("subject", ""))
    try:
        if line.overlong:
            raise BadInput("more cells than the header has; quote any value with a separator in it")
        if missing := [column for column in ("file", "subject") if column not in values]:
            raise BadInput(f"the {missing[0]} is missing")
        if "\0" in file:
            raise BadInput("the file's name has a NUL character in it")
        if _ROUNDED.fullmatch(subject):
            raise BadInput(f"a spreadsheet has rounded the subject to {subject}; format it as text")
        return Row(
            file,
            subject,
            parse_position(values.get("position", "")),
            _ppi(values["ppi"]) if "ppi" in values else None,
            parse_class(values.get("class", "")),
            parse_class(values.get("second_class", "")),
            {
                k.removeprefix(_METADATA): normal(v)
                for k, v in values.items()
                if k.startswith(_METADATA)
            },
        )
    except BadInput as error:
        return Row(file, subject, error=BadInput(f"{manifest}, line {line.number}: {error}"))


def _ppi(text: str) -> float:
    """No resolution is under 10, so a mark after one digit sets off thousands, or a mantissa."""
    plain = re.sub(r"^(\d)[\s.,'](\d{3})\b", r"\1\2", text.lower())
    number = re.fullmatch(r"(\d{1,4}(?:[.,]\d+)?(?:e\+0?\d)?)\s*(?:[dp]pi)?", plain)
    if not number or not MIN_PPI <= (ppi := float(number[1].replace(",", "."))) <= MAX_PPI:
        raise BadInput(f"{text!r} is not a resolution from {MIN_PPI} to {MAX_PPI} ppi")
    return ppi
