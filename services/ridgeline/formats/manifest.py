"""Manifests: CSV files that list prints, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path

from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import parse_class, parse_position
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
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows, below any title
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
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        header, lines = _below_header(text)
        columns = [_column(cell) for cell in header]
        rows = [
            _row(Path(path), number, columns, cells)
            for number, cells in lines
            if any(cells) and cells != header
        ]
    except OSError as error:
        raise BadInput(f"{path}: cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text; save the manifest as 'CSV UTF-8'") from error
    except (csv.Error, BadInput) as error:
        raise BadInput(f"{path}: {error}") from error
    if not rows:
        raise BadInput(f"{path}: the manifest lists no files")
    ignored = [cell for cell, column in zip(header, columns, strict=True) if cell and not column]
    return Manifest(rows, ignored)


def subject_name(text: str) -> str:
    """One spelling for an accented name, which macOS and Windows encode differently."""
    return unicodedata.normalize("NFC", text)


def _below_header(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    for delimiter in _DELIMITERS:
        lines = _lines(text, delimiter)
        try:
            for _, cells in islice(lines, _HEADER_WITHIN):
                columns = [column for cell in cells if (column := _column(cell))]
                if {"file", "subject"} <= set(columns):
                    if len(set(columns)) < len(columns):
                        raise BadInput("the header names a column twice; remove one of the two")
                    return cells, lines
        except csv.Error:
            continue  # quotes that make no sense with this delimiter
    raise BadInput("no header row names the columns 'file' and 'subject'")


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}; check its quotation marks") from error


def _column(cell: str) -> str:
    if cell.lower().startswith(_METADATA):
        return _METADATA + cell[len(_METADATA) :].strip()
    return _COLUMNS.get(re.sub(r"[\s_-]", "", cell.lower()), "")


def _row(manifest: Path, number: int, columns: list[str], cells: list[str]) -> Row:
    values = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
    file = str(
        manifest.parent / values["file"].replace("\\", "/") if "file" in values else manifest
    )
    subject = subject_name(values.get("subject", ""))
    try:
        if any(cells[len(columns) :]):
            raise BadInput("more cells than the header has; quote any value with a separator in it")
        if missing := [column for column in ("file", "subject") if column not in values]:
            raise BadInput(f"the {missing[0]} is missing")
        if _ROUNDED.fullmatch(subject):
            raise BadInput(f"a spreadsheet has rounded the subject to {subject}; format it as text")
        return Row(
            file,
            subject,
            parse_position(values.get("position", "")),
            _ppi(values["ppi"]) if "ppi" in values else None,
            parse_class(values.get("class", "")),
            parse_class(values.get("second_class", "")),
            {k.removeprefix(_METADATA): v for k, v in values.items() if k.startswith(_METADATA)},
        )
    except BadInput as error:
        return Row(file, subject, error=BadInput(f"{manifest}, line {number}: {error}"))


def _ppi(text: str) -> float:
    """No resolution is under 10, so a mark after one digit can only set off thousands."""
    plain = re.sub(r"^(\d)[\s.,'](\d{3})", r"\1\2", text)
    number = re.fullmatch(r"(\d{3,4}(?:[.,]\d+)?)\s*(?:[dp]pi)?", plain, re.IGNORECASE)
    if not number or not MIN_PPI <= (ppi := float(number[1].replace(",", "."))) <= MAX_PPI:
        raise BadInput(f"{text!r} is not a resolution from {MIN_PPI} to {MAX_PPI} ppi")
    return ppi
