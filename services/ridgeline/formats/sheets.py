"""Tables as spreadsheets save them, in CSV or .xlsx: a title above, blank rows between."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

from ridgeline.formats import csv_text
from ridgeline.formats.workbooks import read_workbook
from ridgeline_client.errors import BadInput

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how such files start

_Rows = Iterator[tuple[int, list[str]]]  # each row's number and cells
_Table = tuple[list[str], _Rows]  # the header, and the rows below it


@dataclass(frozen=True)
class Line:
    number: int
    cells: dict[str, str]  # by column, without the empty ones
    overlong: bool  # it has more cells than the header


@dataclass(frozen=True)
class Sheet:
    lines: list[Line]
    headings: dict[str, str]  # by column, as they were written
    ignored: list[str]  # the headings that name no column


@dataclass(frozen=True)
class _Header:
    """What makes a row the header."""

    required: Collection[str]
    one_of: Collection[str]
    column_of: Callable[[str], str]

    def find(self, rows: _Rows) -> _Table | None:
        for _, cells in islice(rows, _HEADER_WITHIN):
            columns = [name for cell in cells if (name := self.column_of(cell))]
            named = set(columns)
            if named >= set(self.required) and (not self.one_of or named & set(self.one_of)):
                if len(named) < len(columns):
                    raise BadInput("the header names a column twice; remove one of the two")
                return cells, rows
        return None


def plain_heading(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.lower())


def read_sheet(
    path: str | PathLike[str],
    required: Collection[str],
    column_of: Callable[[str], str] = plain_heading,
    one_of: Collection[str] = (),
) -> Sheet:
    """The lines below the header, which names all of `required` and any of `one_of`.

    `column_of` names a heading's column; "" ignores it.
    """
    try:
        header, rows = _table(Path(path), _Header(required, one_of, column_of))
        columns = [column_of(heading) for heading in header]
        lines = list(_lines(rows, header, columns))
    except OSError as error:
        raise BadInput(f"{path}: cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise BadInput(f"{path}: {error}") from error
    except BadInput as error:
        raise type(error)(f"{path}: {error}") from error
    named = list(zip(columns, header, strict=True))
    return Sheet(
        lines,
        {column: heading for column, heading in named if column},
        [heading for column, heading in named if heading and not column],
    )


def _lines(rows: _Rows, header: list[str], columns: list[str]) -> Iterable[Line]:
    for number, cells in rows:
        if any(cells) and cells != header:
            named = {
                name: cell for name, cell in zip(columns, cells, strict=False) if name and cell
            }
            yield Line(number, named, any(cells[len(columns) :]))


def _table(path: Path, header: _Header) -> _Table:
    data = path.read_bytes()
    if data.startswith(_OLD_EXCEL):
        raise BadInput("an .xls workbook, or one with a password; save it as plain .xlsx")
    table = _in_workbook(data, header) if data.startswith(_ZIP) else _in_csv(data, header)
    if table is None:
        others = (
            ", and one such as " + " or ".join(islice(header.one_of, 2)) if header.one_of else ""
        )
        raise BadInput(f"no header row names the columns {', '.join(header.required)}{others}")
    return table


def _in_workbook(data: bytes, header: _Header) -> _Table | None:
    found = {name: header.find(iter(rows)) for name, rows in read_workbook(data).items()}
    tables = {name: table for name, table in found.items() if table}
    if len(tables) > 1:
        raise BadInput(
            f"the sheets {' and '.join(map(repr, tables))} each have a header; hide all but one"
        )
    return next(iter(tables.values()), None)


def _in_csv(data: bytes, header: _Header) -> _Table | None:
    text = data.decode(csv_text.ENCODING)
    for delimiter in _DELIMITERS:
        try:
            if table := header.find(_rows(text, delimiter)):
                return table
        except csv.Error:
            continue  # quotation marks that make no sense with this delimiter
    return None


def _rows(text: str, delimiter: str) -> _Rows:
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}; check its quotation marks") from error
