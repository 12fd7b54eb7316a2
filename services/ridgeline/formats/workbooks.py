"""The rows of an Excel workbook (.xlsx), with each cell as the text that it shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ridgeline.formats.limits import MAX_WORKBOOK_BYTES
from ridgeline_client.errors import BadInput, LimitExceeded

Rows = list[tuple[int, list[str]]]  # each row's number and cells

_MAX_ROWS = 1 << 20  # Excel's own limit
_CELL_BYTES = 8  # what an empty cell counts as, towards the limit of size
_EXACT_DIGITS = 15  # Excel rounds a number that has more
# In a number format: a digit's place, text in quotation marks, an escaped or a plain character.
_FORMAT_PART = re.compile(r'([0#])|"([^"]*)"|\\(.)|([-+/(): ])|_.|\[[^]]*]', re.DOTALL)
_DECIMALS = re.compile(r"0\.(0{1,30})(%?)|0(%)")

# openpyxl warns of each style and extension that it does not know.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


class Date(str):
    """A cell that holds a date, in ISO form: how it shows depends on the reader's country."""


def read_workbook(data: bytes) -> dict[str, Rows]:
    """The rows that are not empty, for each sheet that is not hidden."""
    import openpyxl  # it would slow the start of every command

    try:
        _check_archive(file := io.BytesIO(data))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            return _sheets(book)
    except BadInput:
        raise
    except Exception:  # openpyxl lets many types of error escape on damaged files
        raise BadInput("the workbook is damaged; save it again as .xlsx") from None


def _check_archive(file: io.BytesIO) -> None:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise _too_large()
        if "xl/workbook.xml" not in archive.namelist():
            raise BadInput("not an .xlsx workbook; save it as one, or as 'CSV UTF-8'")


def _sheets(book: Any) -> dict[str, Rows]:
    sheets: dict[str, Rows] = {}
    size = 0  # a few bytes can stand for many cells, or for a long text many times
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheets[sheet.title] = []
        for number, cells in _rows(sheet):
            size += _CELL_BYTES * (1 + len(cells)) + sum(map(len, cells))
            if size > MAX_WORKBOOK_BYTES or number > _MAX_ROWS:
                raise _too_large()
            if any(cells):
                sheets[sheet.title].append((number, cells))
    return sheets


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state a size that leaves rows out
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, ["" if c.value is None else _shown(c.value, c.number_format) for c in row]


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format.partition(";")[0])
    if isinstance(value, datetime.datetime):
        return Date(value.isoformat(" ").removesuffix(" 00:00:00"))
    return str(value).strip()


def _number(value: float, number_format: str) -> str:
    if abs(value) >= 10**_EXACT_DIGITS:
        return f"{value:.5E}"
    if decimals := _DECIMALS.fullmatch(number_format):
        return f"{value:.{len(decimals[1] or '')}{decimals[2] or decimals[3] or 'f'}}"
    parts = _FORMAT_PART.findall(number_format)
    if (
        value < 0
        or value % 1
        or _FORMAT_PART.sub("", number_format)
        or not any(p[0] for p in parts)
    ):
        return f"{value:.{_EXACT_DIGITS}g}"
    return _in_places(str(int(value)), parts)


def _in_places(digits: str, parts: list[tuple[str, ...]]) -> str:
    """Digits fill a format's places from the right, so `000` shows 7 as 007."""
    first = next(index for index, (place, *_) in enumerate(parts) if place)
    shown = []
    for index, (place, *text) in reversed(list(enumerate(parts))):
        if not place:
            shown.append("".join(text))
            continue
        taken, digits = (digits, "") if index == first else (digits[-1:], digits[:-1])
        shown.append(taken or place.replace("#", ""))
    return "".join(reversed(shown))


def _too_large() -> LimitExceeded:
    return LimitExceeded(
        f"the workbook holds more than {MAX_WORKBOOK_BYTES >> 20} MiB; split it, or save it as CSV"
    )
