"""CSV for spreadsheets, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

ENCODING = "utf-8-sig"  # without its mark, Excel takes the file for another encoding

# What a spreadsheet would run as a formula, or turn into a number or a date and so change.
_ALTERED = re.compile(r"[=+\-@'\s]|0\d+$|\d{12,}$|\d*[.,/:eE-][\d.,/:eE+-]*\d$")
# A spreadsheet that splits at semicolons would start a cell after one, quoted or not.
_BREAK, _FORMULA = r"[;\r\n]", r"""(?:[^\S\r\n]|['"])*[=+\-@]"""


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """An apostrophe marks the text that a spreadsheet would otherwise change."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def unmarked(cell: str) -> str:
    """The text that `csv_lines` wrote a cell for."""
    if cell.startswith("'") and _ALTERED.match(cell, 1):
        cell = cell[1:]
    return re.sub(f"({_BREAK})'(?={_FORMULA})", r"\1", cell) if "'" in cell else cell


def _as_text(cell: str) -> str:
    cell = re.sub(f"{_BREAK}(?={_FORMULA})", r"\g<0>'", cell)
    return "'" + cell if _ALTERED.match(cell) else cell
