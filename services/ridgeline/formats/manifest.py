"""Manifests: tables that list prints with their subjects, a row to a file or a row to a person."""

import os
import re
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from ridgeline.formats.csv_text import unmarked
from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import NAMES, parse_class, parse_position, position_named
from ridgeline.formats.sheets import Line, plain_heading, read_sheet
from ridgeline.formats.workbooks import Date
from ridgeline.names import normal
from ridgeline_client.errors import BadInput
from ridgeline_client.texts import is_inline, quoted

METADATA = "meta:"  # how the heading of a column of metadata starts

_SPELLINGS = {
    "file": ("file", "filename", "path", "filepath"),
    "subject": ("subject", "subjectid"),
    "position": ("position", "fingerposition"),
    "ppi": ("ppi", "dpi", "resolution"),
    "class": ("class", "pattern"),
    "second_class": ("secondclass",),
    "no_fingers": ("nofingers",),
}
_COLUMNS = {spelling: column for column, names in _SPELLINGS.items() for spelling in names}
_FILE_WORDS = re.compile(
    r"file ?name|file|path|image|scan|(?:finger)?print|template", re.IGNORECASE
)
_NUMBERED = re.compile(r"(r|l|f|finger|)0?([1-9]\d?)")
_POSITIONS = {name: code for code, name in NAMES.items() if code}
# "Finger 2" may be the right index or only the second that was taken, and "file 2" is the latter.
_FINGERS = {f"finger {number}": number for number in range(1, 11)}
_PRINT_COLUMNS = [*_POSITIONS, *_FINGERS, *(f"file {number}" for number in range(1, 100))]
# What clerks write in a finger's cell in place of a file.
_NOT_TAKEN = re.compile(
    r"[-\u2013\u2014]+|n/?a|no|none|missing|absent|amputated|amp|bandaged|injured|xx?|up",
    re.IGNORECASE,
)
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!)")


@dataclass(frozen=True)
class Row:
    """One file of a subject."""

    file: str = field(repr=False)  # a path, or base64 text; "" for a subject without fingers
    subject: str
    position: int = 0
    ppi: float | None = None
    pattern: str | None = None
    second_pattern: str | None = None  # for training, where an examiner could not decide
    metadata: dict[str, str] = field(default_factory=dict)
    error: BadInput | None = None  # why the row cannot be used
    name: str = field(default="", compare=False)  # what messages call the file


@dataclass(frozen=True)
class Manifest:
    rows: list[Row]
    ignored: list[str]  # columns that mean nothing to Ridgeline


def read_manifest(path: str | PathLike[str]) -> Manifest:
    """The files in a manifest, relative to its folder."""
    sheet = read_sheet(path, ["subject"], _column, one_of=["file", *_PRINT_COLUMNS])
    if not sheet.lines:
        raise BadInput(f"{path}: the manifest lists no files")
    if "file" in sheet.headings:
        columns, unused = {"file": 0}, _PRINT_COLUMNS
    else:
        known = _POSITIONS | (_FINGERS if _FINGERS.keys() <= sheet.headings.keys() else {})
        columns = {name: known.get(name, 0) for name in sheet.headings if name in _PRINT_COLUMNS}
        unused = ["position", "class", "second_class"]
    return Manifest(
        [row for line in sheet.lines for row in _rows(Path(path), line, columns)],
        sheet.ignored + [heading for column, heading in sheet.headings.items() if column in unused],
    )


def _column(heading: str) -> str:
    if heading.lower().startswith(METADATA):
        return METADATA + unmarked(heading)[len(METADATA) :].strip()
    if column := _COLUMNS.get(plain_heading(heading)):
        return column
    finger = _FILE_WORDS.sub("", heading)
    if not (numbered := _NUMBERED.fullmatch(plain_heading(finger))):
        return NAMES[code] if (code := position_named(finger)) else ""
    prefix, number = numbered[1], int(numbered[2])
    if prefix in ("r", "l"):  # R1 to R5, and L1 to L5 or L6 to L10
        code = number + 5 * (prefix == "l" and number <= 5)
        return NAMES[code] if code <= (5 if prefix == "r" else 10) else ""
    is_finger = number <= 10 and (prefix or finger == heading)
    return f"{'finger' if is_finger else 'file'} {number}"


def _rows(manifest: Path, line: Line, columns: dict[str, int]) -> list[Row]:
    """A row for each file that the line has in these columns, which come with their positions."""
    values = {column: unmarked(cell) for column, cell in line.cells.items()}
    place, subject = f"{manifest}, line {line.number}", normal(values.get("subject", ""))
    try:
        _check(line)
        person = Row("", subject, ppi=_ppi(values.get("ppi")), metadata=_metadata(values))
        files = [
            _file(replace(person, position=position, name=place), manifest.parent, column, values)
            for column, position in columns.items()
            if column in values and (column == "file" or not _NOT_TAKEN.fullmatch(values[column]))
        ]
        if _is_yes(values.get("no_fingers", "")):
            if files:
                raise BadInput("it names a file, but no_fingers says that there is none")
            return [person]
        if not files:
            raise BadInput("the file is missing")
        return files
    except BadInput as error:
        return [
            Row(str(manifest), subject, error=BadInput(f"{place}: {error}"), name=str(manifest))
        ]


def _check(line: Line) -> None:
    if line.overlong:
        raise BadInput("more cells than the header has; quote any value with a separator in it")
    if not (subject := line.cells.get("subject")):
        raise BadInput("the subject is missing; every row needs one, so cells cannot be merged")
    if _ROUNDED.fullmatch(subject):
        raise BadInput(f"a spreadsheet has rounded the subject to {subject}; format it as text")
    if isinstance(subject, Date):
        raise BadInput(f"a spreadsheet has made the subject a date, {subject}; format it as text")
    if _FORMULA_ERROR.fullmatch(subject):
        raise BadInput(f"the subject is {subject}, a formula's error")


def _file(person: Row, folder: Path, column: str, values: dict[str, str]) -> Row:
    cell = values[column]
    if "\0" in cell:
        raise BadInput("the file's name has a NUL character in it")
    path = str(folder / cell.replace("\\", "/"))
    if is_inline(cell) and not os.path.exists(path):
        row = replace(person, file=cell)
    else:
        row = replace(person, file=path, name=path)
    if column != "file":
        return row
    return replace(
        row,
        position=parse_position(values.get("position", "")),
        pattern=parse_class(values.get("class", "")),
        second_pattern=parse_class(values.get("second_class", "")),
    )


def _metadata(values: dict[str, str]) -> dict[str, str]:
    return {
        column.removeprefix(METADATA): normal(text)
        for column, text in values.items()
        if column.startswith(METADATA)
    }


def _is_yes(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise BadInput(f"no_fingers is {quoted(text)}; write yes, or leave it empty")
    return text.lower() in _YES


def _ppi(text: str | None) -> float | None:
    """No resolution is under 10, so a mark after one digit sets off thousands, or a mantissa."""
    if text is None:
        return None
    plain = re.sub(r"^(\d)[\s.,'](\d{3})\b", r"\1\2", text.lower())
    number = re.fullmatch(r"(\d{1,4}(?:[.,]\d+)?(?:e\+0?\d)?)\s*(?:[dp]pi)?", plain)
    if not number or not MIN_PPI <= (ppi := float(number[1].replace(",", "."))) <= MAX_PPI:
        raise BadInput(f"{quoted(text)} is not a resolution from {MIN_PPI} to {MAX_PPI} ppi")
    return ppi
