"""`export` and `import` for one gallery, `backup` and `restore` for a whole database."""

import math
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ridgeline.cli.admin import Location, operator
from ridgeline.cli.files import require_writable
from ridgeline.cli.options import Force, Gallery, Json
from ridgeline.cli.output import Output, counted
from ridgeline_client.errors import AlreadyExists

if TYPE_CHECKING:
    from ridgeline.store.backup import Contents
    from ridgeline.store.restore import Restored

NewFile = Annotated[Path, Argument(metavar="FILE", dir_okay=False)]
OldFile = Annotated[Path, Argument(metavar="FILE", dir_okay=False, exists=True)]


def export_gallery(
    file: NewFile,
    location: Location,
    gallery: Gallery = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Copy a gallery to one file, while the services run."""
    from ridgeline_client.gallery import named_gallery

    require_writable(file, force)
    output = Output(json)
    with location.open() as store:
        name = store.find(named_gallery(gallery)).name
        with output.progress("Exporting") as progress:
            count = store.export_gallery(name, file, operator(), progress)
        output.result(
            {"gallery": name, "subjects": count}, f"Exported {counted(count, 'subject')} to {file}."
        )
        if others := [s.name for s in store.states() if s.name != name and s.head.subjects]:
            output.note(f"this is only {name}; `ridgeline backup` also covers {', '.join(others)}")


def import_gallery(
    file: OldFile,
    location: Location,
    gallery: Annotated[
        str | None, Option(metavar="NAME", help="By default $RIDGELINE_GALLERY, or the export's.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Put a gallery that is in use back as the export has it.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="With --replace, do not ask before dropping subjects.")
    ] = False,
    revive: Annotated[
        bool, Option("--revive", help="Bring back those who have been erased since the export.")
    ] = False,
    json: Json = False,
) -> None:
    """Restore a gallery from an export: all of it, or nothing."""
    from ridgeline.store.restore import WouldDrop
    from ridgeline_client.gallery import named_gallery

    output = Output(json)
    with location.open(create=True) as store:

        def attempt(drop: float) -> "Restored":
            consent = {"replace": replace, "drop": drop, "revive": revive}
            with output.progress("Importing") as progress:
                name = named_gallery(gallery)
                return store.import_gallery(name, file, operator(), progress, **consent)

        try:
            done = attempt(math.inf if yes else 0)
        except WouldDrop as loss:
            if not sys.stdin.isatty():
                raise AlreadyExists(
                    f"{loss}. Nothing was changed; --yes accepts the loss"
                ) from None
            output.note(str(loss))
            typer.confirm("Go on?", abort=True, err=True)
            done = attempt(loss.count)
    output.result(
        asdict(done), f"Imported {counted(done.subjects, 'subject')} into {done.gallery}."
    )
    if done.dropped:
        output.note(f"dropped {counted(done.dropped, 'subject')} that the export lacks")
    if done.erased:
        erased = f"{counted(done.erased, 'subject')} erased since the export"
        output.note(f"revived {erased}" if revive else f"left out {erased}; see --revive")


def backup(file: NewFile, location: Location, force: Force = False, json: Json = False) -> None:
    """Copy every gallery, with the keys, policies and audit trail, while the services run."""
    require_writable(file, force)
    output = Output(json)
    with location.open() as store:
        with output.progress("Backing up") as progress:
            contents = store.back_up(file, operator(), progress)
        output.result(asdict(contents), f"Backed up to {file}.", _described(contents))


def restore(file: OldFile, location: Location, json: Json = False) -> None:
    """Fill a new database from a backup: all of it, or nothing."""
    output = Output(json)
    with location.open(create=True) as store, output.progress("Restoring") as progress:
        contents = store.restore(file, operator(), progress)
    output.result(asdict(contents), f"Restored {file}.", _described(contents))
    output.note("subjects erased and keys revoked after the backup was made are back")


def _described(contents: "Contents") -> str:
    return (
        f"  galleries: {contents.galleries:,}; subjects: {contents.subjects:,}; "
        f"API keys: {contents.keys:,}; audit entries: {contents.entries:,}"
    )
