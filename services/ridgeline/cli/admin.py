"""The operator's commands, which go to the database and not through a server."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ridgeline.cli.files import require_writable
from ridgeline.cli.options import Force, Json
from ridgeline.cli.output import Output, counted, table
from ridgeline.runtime import calls
from ridgeline.runtime.keys import DEFAULT_GALLERY, Grant, Scope
from ridgeline_client.errors import BadInput, NotFound

if TYPE_CHECKING:
    from ridgeline.runtime.settings import Settings
    from ridgeline.store import Actor, Store

Gallery = Annotated[str, Option(metavar="NAME", help="The gallery to use.")]
File = Annotated[Path, Argument(metavar="FILE", dir_okay=False)]
KeyName = Annotated[str, Argument(metavar="NAME", help="As the audit trail shows it.")]


@dataclass(frozen=True)
class Location:
    """Where the database is."""

    data: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for SQLite; ./ridgeline-data by default.")
    ] = None
    database: Annotated[
        str | None, Option(metavar="URL", help="postgresql://USER@HOST/NAME, in place of SQLite.")
    ] = None

    def settings(self, **options: Any) -> "Settings":
        from ridgeline.runtime.settings import Settings

        return Settings.load(data=self.data, database=self.database, **options)

    def open(self, *, create: bool = False, check_key: bool = True) -> "Store":
        from ridgeline.store import Store

        settings = self.settings()
        if isinstance(file := settings.database_location, Path) and not file.exists():
            if not create:
                raise NotFound(f"{file.parent} holds no database; give --data or --database")
            Output().note(f"starting a new database in {file.parent}")
        return Store.open(settings) if check_key else Store(settings)


def create_key(
    name: KeyName,
    location: Location,
    scope: Annotated[list[Scope], Option(help="Give it once for each; admin includes the others.")],
    gallery: Annotated[str | None, Option(metavar="NAME", help="Limit it to one gallery.")] = None,
    json: Json = False,
) -> None:
    """Make an API key and print it, this once. From then on, every call needs a key."""
    with location.open(create=True) as store:
        if gallery is not None:
            store.gallery(gallery).head()
        secret = store.keys.create(Grant(name, frozenset(scope), gallery), _operator())
    Output(json).result({"name": name, "key": secret}, secret)


def list_keys(location: Location, json: Json = False) -> None:
    """List the API keys, without their secrets."""
    with location.open() as store:
        records = [
            {
                "name": key.grant.name,
                "scopes": " ".join(sorted(key.grant.scopes)),
                "gallery": key.grant.gallery,
                "created": _when(key.created_at),
                "revoked": key.revoked_at and _when(key.revoked_at),
            }
            for key in store.keys.all()
        ]
    output = Output(json)
    for record in records:
        output.result(record)
    rows = [[value or "" for value in record.values()] for record in records]
    output.say(*table(list(records[0]), rows) if records else ["There are no keys."])


def revoke_key(name: KeyName, location: Location, json: Json = False) -> None:
    """Revoke an API key. Its next call is refused."""
    with location.open() as store:
        store.keys.revoke(name, _operator())
    Output(json).result({"name": name, "revoked": True}, f"Revoked {name}.")


def export_gallery(
    file: File,
    location: Location,
    gallery: Gallery = DEFAULT_GALLERY,
    force: Force = False,
    json: Json = False,
) -> None:
    """Back up a gallery to one file, while the services run."""
    require_writable(file, force)
    output = Output(json)
    with location.open() as store, output.progress("Exporting") as progress:
        count = store.export_gallery(gallery, file, _operator(), progress)
    output.result({"subjects": count}, f"Exported {counted(count, 'subject')} to {file}.")


def import_gallery(
    file: Annotated[Path, Argument(metavar="FILE", dir_okay=False, exists=True)],
    location: Location,
    gallery: Gallery = DEFAULT_GALLERY,
    replace: Annotated[bool, Option("--replace", help="Erase what the gallery holds.")] = False,
    json: Json = False,
) -> None:
    """Restore a gallery from an export: all of it, or nothing."""
    output = Output(json)
    with location.open(create=True) as store, output.progress("Importing") as progress:
        count = store.import_gallery(gallery, file, _operator(), progress, replace=replace).subjects
    output.result({"subjects": count}, f"Imported {counted(count, 'subject')} into {gallery}.")


def audit(
    location: Location,
    subject: Annotated[str | None, Option(metavar="NAME", help="Only this subject.")] = None,
    actor: Annotated[str | None, Option(metavar="NAME", help="Only this key or user.")] = None,
    gallery: Annotated[str | None, Option(metavar="NAME", help="Only this gallery.")] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Such as 2027-01-31T09:00.")] = None,
    json: Json = False,
) -> None:
    """Show who did what, oldest first."""
    try:
        start = datetime.fromisoformat(since).timestamp() if since else 0
    except ValueError:
        raise BadParameter("--since takes a time such as 2027-01-31 or 2027-01-31T09:00") from None
    wanted = {"subject": subject, "actor": actor, "gallery": gallery}
    output = Output(json)
    with location.open() as store:
        for entry in store.audit.entries(start, 0, **{k: v for k, v in wanted.items() if v}):
            entry["at"] = _when(entry["at"])
            shown = ("at", "actor", "action", "gallery", "subject", "detail")
            output.result(entry, "  ".join(entry[field] or "-" for field in shown))


def rekey(location: Location, json: Json = False) -> None:
    """Encrypt the database with the last key in $RIDGELINE_ENCRYPTION_KEYS, while it is in use."""
    if not location.settings().encryption_keys:
        raise BadInput("set RIDGELINE_ENCRYPTION_KEYS to a key file; `ridgeline secrets` makes one")
    with location.open(check_key=False) as store:
        count = store.rekey(_operator())
    Output(json).result({"records": count}, f"Encrypted {counted(count, 'record')} anew.")


def secrets(
    folder: Annotated[Path, Argument(metavar="DIR", file_okay=False)],
    host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Issue the public certificate anew, for this name too."),
    ] = None,
    new_key: Annotated[bool, Option("--new-key", help="Add an encryption key.")] = False,
) -> None:
    """Make the passwords, certificates and encryption key that a folder still lacks."""
    from ridgeline.runtime.secret_files import make_secrets

    try:
        written = make_secrets(folder, host or (), new_key)
    except OSError as error:
        raise BadInput(f"{folder}: cannot keep secrets here: {error.strerror}") from error
    Output().say(*(f"Wrote {path}" for path in written))


def _operator() -> "Actor":
    from ridgeline.store import Actor

    return Actor(calls.LOCAL.caller)


def _when(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().isoformat(timespec="seconds")
