"""`audit`, from the database or through a server."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Any

from typer import BadParameter, Exit, Option

from ridgeline.cli.admin import Location
from ridgeline.cli.options import Json
from ridgeline.cli.output import Output, table
from ridgeline.cli.results import pages
from ridgeline.formats import csv_text
from ridgeline.json_records import audit_record
from ridgeline_client.limits import MAX_BATCH

Entry = dict[str, Any]

SHOWN = ("id", "at", "actor", "action", "gallery", "subject", "score", "threshold", "model")
MAX_SHOWN_NAMES = 3


def audit(
    location: Location,
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Ask a server, in place of the database.")
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="NAME", help="Only what names or disclosed this subject.")
    ] = None,
    actor: Annotated[str | None, Option(metavar="NAME", help="Only this key or user.")] = None,
    gallery: Annotated[str | None, Option(metavar="NAME", help="Only this gallery.")] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Such as 2027-01-31T09:00.")] = None,
    verify: Annotated[
        bool, Option("--verify", help="Look for entries that were removed or altered.")
    ] = False,
    anchor: Annotated[
        str | None, Option(metavar="N:LINK", help="From an earlier --verify; implies it.")
    ] = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    json: Json = False,
) -> None:
    """Show who did what, oldest first."""
    from ridgeline_client.gallery import named_gallery

    if csv and json:
        raise BadParameter("give --csv or --json, not both")
    server, output = location.server(server), Output(json)
    if verify or anchor is not None:
        if subject or actor or gallery or since or csv:
            raise BadParameter("--verify covers the whole trail, and takes no filter or --csv")
        if anchor == "":
            raise BadParameter("--anchor is empty")
        _verify(server, location, anchor or "", output)
        return
    try:
        start = datetime.fromisoformat(since).timestamp() if since else 0
    except ValueError:
        raise BadParameter("--since takes a time such as 2027-01-31 or 2027-01-31T09:00") from None
    if (only := named_gallery(gallery)) and not gallery:
        output.note(f"showing only gallery {only}, as RIDGELINE_GALLERY names it")
    found = _entries(server, location, only, since=start, subject=subject, actor=actor)
    entries = map(audit_record, found)
    if csv:
        _write_csv(entries)
    else:
        _show(entries, output)


def _entries(
    server: str | None, location: Location, gallery: str, **filters: Any
) -> Iterator[Entry]:
    from ridgeline_client import Client

    filters = {name: value for name, value in filters.items() if value}
    if server:
        with Client(server, gallery=gallery) as client:
            for page in pages(partial(client.audit, **filters)):
                yield from map(asdict, page.entries)
    else:
        with location.open() as store:
            yield from store.audit.entries(gallery=gallery, **filters)


def _verify(server: str | None, location: Location, anchor: str, output: Output) -> None:
    from ridgeline_client import Client

    if server:
        with Client(server, timeout=None) as client:
            found = asdict(client.verify_audit(anchor))
    else:
        with location.open() as store:
            found = asdict(store.audit.verify(anchor))
    if found["problems"]:
        output.result(
            found, "The audit trail is not whole:", *(f"  {p}" for p in found["problems"])
        )
        raise Exit(1)
    keep = [f"Keep this elsewhere, for --anchor: {found['anchor']}"] if found["anchor"] else []
    output.result(found, f"The audit trail is whole. Entries: {found['entries']:,}.", *keep)


def _show(entries: Iterator[Entry], output: Output) -> None:
    shown = 0
    for batch in _batches(entries):
        for entry in batch:
            output.result(entry)
        output.say(*table((*SHOWN, "check", "disclosed", "detail"), map(_row, batch)))
        shown += len(batch)
    if not shown:
        output.say("There are no such entries.")


def _row(entry: Entry) -> list[Any]:
    names = entry["disclosed"]
    more = [f"and {len(names) - MAX_SHOWN_NAMES:,} more"] if names[MAX_SHOWN_NAMES:] else []
    return [
        *("" if entry[field] is None else entry[field] for field in SHOWN),
        {None: "", True: "yes", False: "no"}[entry["checked"]],
        ", ".join([*names[:MAX_SHOWN_NAMES], *more]),
        entry["detail"],
    ]


def _write_csv(entries: Iterator[Entry]) -> None:
    """A cell lists the disclosed subjects one to a line, since no name holds a line break."""
    from ridgeline_client.results import AuditEntry

    columns = [field.name for field in fields(AuditEntry)]
    start = csv_text.csv_lines([columns]).encode(csv_text.ENCODING)
    for batch in _batches(entries):
        flat = [entry | {"disclosed": "\n".join(entry["disclosed"])} for entry in batch]
        lines = csv_text.csv_lines([entry[column] for column in columns] for entry in flat)
        sys.stdout.buffer.write(start + lines.encode(errors="backslashreplace"))
        start = b""
    sys.stdout.buffer.write(start)


def _batches(entries: Iterator[Entry]) -> Iterable[list[Entry]]:
    return iter(lambda: list(islice(entries, MAX_BATCH)), [])
