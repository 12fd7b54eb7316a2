"""`export` and `import` for one gallery, `backup` and `restore` for a whole database."""

import math
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, BadParameter, Option

from ridgeline.cli.admin import Location, operator
from ridgeline.cli.files import require_writable
from ridgeline.cli.options import Force, Gallery, Json
from ridgeline.cli.output import Output, counted
from ridgeline_client.errors import AlreadyExists, BadInput

if TYPE_CHECKING:
    from ridgeline.store import GalleryState
    from ridgeline.store.backup import Contents
    from ridgeline.store.restore import Restored
    from ridgeline_client.client import BlockingGallery

NewFile = Annotated[Path, Argument(metavar="FILE", dir_okay=False)]
OldFile = Annotated[Path, Argument(metavar="FILE", dir_okay=False, exists=True)]


def export_gallery(
    file: NewFile,
    location: Location,
    gallery: Gallery = None,
    since: Annotated[
        str | None,
        Option(
            metavar="FILE|REVISION", help="Only subjects written after that export or revision."
        ),
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Copy a gallery to one file, while the services run."""
    from ridgeline_client.gallery import named_gallery

    require_writable(file, force)
    output = Output(json)
    with location.open() as store:
        state = store.find(named_gallery(gallery))
        after = 0 if since is None else _revision(since, state, location)
        with output.progress("Exporting") as progress:
            header = store.export_gallery(state.name, file, operator(), progress, after)
        output.result(
            {"gallery": state.name, "subjects": header.subjects, "revision": header.revision},
            f"Exported {counted(header.subjects, 'subject')} to {file}.",
        )
        if others := [s.name for s in store.states() if s.name != state.name and s.head.subjects]:
            covered = ", ".join(others)
            output.note(f"this is only {state.name}; `ridgeline backup` also covers {covered}")


def _revision(since: str, state: "GalleryState", location: Location) -> int:
    from ridgeline.store.encryption import Keyring
    from ridgeline.store.export import read_export

    if not (earlier := Path(since)).is_file():
        if not (since.isascii() and since.isdecimal()):
            raise BadParameter(f"--since takes an earlier export or a revision, not {since!r}")
        return int(since)
    with read_export(earlier, Keyring(location.settings().encryption_keys, True)) as (header, _):
        if header.epoch != state.head.epoch:
            raise BadInput(
                f"{earlier} is of another gallery, or from before a restore or an upgrade; "
                "export everything, without --since"
            )
        return header.revision


@dataclass(frozen=True)
class Adding:
    """How to add an export to a gallery that is in use."""

    add: Annotated[
        bool, Option("--add", help="Add its subjects, checking each. A duplicate becomes a case.")
    ] = False
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="With --add: the server to add them through.")
    ] = None
    prefix: Annotated[
        str, Option(metavar="TEXT", help="With --add: put this before every subject's name.")
    ] = ""
    override: Annotated[
        str, Option(metavar="REASON", help="With --add: take prints that the check would refuse.")
    ] = ""
    keys: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --add: the encryption keys that the export is under."),
    ] = None

    def run(
        self, file: Path, location: Location, gallery: str | None, revive: bool, output: Output
    ) -> None:
        from ridgeline.cli.adding import add_export
        from ridgeline.store.encryption import Keyring

        keyring = Keyring(self.keys or location.settings().encryption_keys, plain=True)
        how = {"prefix": self.prefix, "override": self.override}
        with self._open(location, gallery) as opened:
            add_export(opened, file, keyring, output, revive=revive, **how)

    def _open(self, location: Location, gallery: str | None) -> "BlockingGallery":
        if server := location.server(self.server):
            from ridgeline_client import Client

            return Client(server, gallery=gallery)
        import ridgeline
        from ridgeline.embedded import EmbeddedGallery
        from ridgeline.model import load_model

        location.open(create=True).close()
        settings = location.settings(shard=0, shard_count=1)
        if isinstance(file := settings.database_location, Path):
            return ridgeline.open(file.parent, gallery=gallery)
        return EmbeddedGallery(settings, load_model(settings.model), gallery)


def import_gallery(
    file: OldFile,
    location: Location,
    adding: Adding,
    gallery: Annotated[
        str | None,
        Option(metavar="NAME", help="By default $RIDGELINE_GALLERY, or the export's to restore."),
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
    """Restore a gallery from an export, or --add its subjects to one that is in use."""
    if adding.add and replace:
        raise BadParameter("give --add or --replace, not both")
    if adding.add:
        adding.run(file, location, gallery, revive, Output(json))
    elif adding != Adding():
        raise BadParameter("--server, --prefix, --override and --keys go with --add")
    else:
        _restore_gallery(file, location, gallery, replace, yes, revive, Output(json))


def _restore_gallery(
    file: Path,
    location: Location,
    gallery: str | None,
    replace: bool,
    yes: bool,
    revive: bool,
    output: Output,
) -> None:
    from ridgeline.store.restore import WouldDrop
    from ridgeline_client.gallery import named_gallery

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
