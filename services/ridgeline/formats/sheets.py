"""CSV files as spreadsheets save them: any common separator, a title above, blank rows between."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

from ridgeline_client.errors import BadInput

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows


@dataclass(frozen=True)
class Line:
    number: int
    cells: dict[str, str]  # by column, without the empty ones
    overlong: bool  # it has more cells than the header


@dataclass(frozen=True)
class Sheet:
    lines: list[Line]
    ignored: list[str]  # the headings that name no column


def plain_heading(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.lower())


def read_sheet(
    path: str | PathLike[str],
    required: Collection[str],
    column_of: Callable[[str], str] = plain_heading,
) -> Sheet:
    """The lines below the header. `column_of` names a heading's column; "" ignores it."""
    try:
        header, rows = _below_header(Path(path).read_text("utf-8-sig"), required, column_of)
        columns = [column_of(heading) for heading in header]
        lines = [
            Line(
                number,
                {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell},
                any(cells[len(columns) :]),
            )
            for number, cells in rows
            if any(cells) and cells != header
        ]
    except OSError as error:
        raise BadInput(f"{path}: cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (csv.Error, BadInput) as error:
        raise BadInput(f"{path}: {error}") from error
    return Sheet(lines, [heading for heading in header if heading and not column_of(heading)])


def _below_header(
    text: str, required: Collection[str], column_of: Callable[[str], str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        try:
            for _, cells in islice(rows, _HEADER_WITHIN):
                columns = [name for cell in cells if (name := column_of(cell))]
                if set(required) <= set(columns):
                    if len(set(columns)) < len(columns):
                        raise BadInput("the header names a column twice; remove one of the two")
                    return cells, rows
        except csv.Error:
            continue  # quotation marks that make no sense with this delimiter
    raise BadInput(f"no header row names the columns {', '.join(required)}")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}; check its quotation marks") from error
