"""What commands print: tables for people, or one JSON object a line for scripts.

Results go to stdout; notes, errors and progress go to stderr.
"""

import json
import logging
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO, TypeVar

import typer

from ridgeline.json_records import error_record
from ridgeline_client.errors import RidgelineError

T = TypeVar("T")

_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "LRI", "RLI", "FSI")


class Output:
    def __init__(self, json: bool = False) -> None:
        self.json = json
        self.failures = 0

    def result(self, record: dict[str, Any], *lines: str) -> None:
        """The record for scripts, or the lines for people."""
        if self.json:
            print(json.dumps(record), flush=True)
        self.say(*lines)

    def say(self, *lines: str) -> None:
        """Lines that only people get."""
        if not self.json:
            _write(sys.stdout, lines)

    def note(self, *lines: str) -> None:
        _write(sys.stderr, [f"note: {line}" for line in lines])

    def error(self, error: RidgelineError, **about: str) -> None:
        """Report a failure. The command may go on, but `finish` will then exit with status 1."""
        self.failures += 1
        if self.json:
            self.result(about | error_record(error))
        else:
            name = about.get("probe") or about.get("subject", "")
            _write(
                sys.stderr, [f"error: {error}" if name in str(error) else f"error: {name}: {error}"]
            )

    def finish(self) -> None:
        if self.failures:
            raise typer.Exit(1)

    def track(self, items: Iterable[T], total: int, doing: str) -> Iterator[T]:
        with self.progress(doing, shown=total > 1) as update:
            update(0, total)
            for done, item in enumerate(items, 1):
                yield item
                update(done, total)

    @contextmanager
    def progress(self, doing: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
        """A bar, on a terminal only, and a function that sets how much of the total is done."""
        if not (shown and sys.stderr.isatty()):
            yield lambda done, total: None
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        with Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        ) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        Output().note(record.getMessage())


def note_compiling() -> None:
    """Have a note explain the wait, should a kernel need compiling."""
    kernels = logging.getLogger("ridgeline.kernels")
    kernels.setLevel(logging.INFO)
    kernels.handlers = [_Notes()]


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Indented lines with numbers aligned right; none if there are no rows. No cell is cut."""
    body = list(rows)
    if not body:
        return []
    columns = []
    for title, *values in zip(header, *body, strict=True):
        cells = [title, *(_cell(value) for value in values)]
        width = max(map(_width, cells))
        padded = [(" " * (width - _width(cell)), cell) for cell in cells]
        numeric = any(isinstance(value, int | float) for value in values)
        columns.append([pad + cell if numeric else cell + pad for pad, cell in padded])
    return ["  " + "  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.1f}"
    return _printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that a terminal cannot obey them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in _UNPRINTABLE or unicodedata.bidirectional(c) in _REORDERING
        else c
        for c in text
    )


def _write(stream: TextIO, lines: Iterable[str]) -> None:
    # One write each, so that a progress bar, which stands in for the stream, sees whole lines.
    for line in lines:
        stream.write(_printable(line) + "\n")
    stream.flush()
