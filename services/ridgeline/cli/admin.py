"""The operator's commands, which go to the database and not through a server."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ridgeline.cli.options import Json
from ridgeline.cli.output import Output, counted, table
from ridgeline.json_records import local_time
from ridgeline.runtime import calls
from ridgeline.runtime.keys import Grant, Scope
from ridgeline_client.errors import BadInput, NotFound

if TYPE_CHECKING:
    from ridgeline.runtime.settings import Settings
    from ridgeline.store import Actor, Store

KeyName = Annotated[str, Argument(metavar="NAME", help="As the audit trail shows it.")]
Scopes = Annotated[list[Scope], Option(help="Give it once for each; admin includes the others.")]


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

    def server(self, given: str | None) -> str | None:
        """The server to ask instead. A database that is named comes before RIDGELINE_SERVER."""
        if given and self != Location():
            raise BadParameter("give --server, --data or --database, and only one")
        if given:
            return given
        settings = self.settings()
        return None if settings.data or settings.database else os.environ.get("RIDGELINE_SERVER")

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
    scope: Scopes,
    gallery: Annotated[str | None, Option(metavar="NAME", help="Limit it to one gallery.")] = None,
    json: Json = False,
) -> None:
    """Make an API key and print it, this once. From then on, every call needs a key."""
    with location.open(create=True) as store:
        if gallery is not None:
            store.gallery(gallery).head()
        secret = store.keys.create(Grant(name, frozenset(scope), gallery), operator())
    Output(json).result({"name": name, "key": secret}, secret)


def list_keys(location: Location, json: Json = False) -> None:
    """List the API keys, without their secrets."""
    with location.open() as store:
        records = [
            {
                "name": key.grant.name,
                "scopes": " ".join(sorted(key.grant.scopes)),
                "gallery": key.grant.gallery,
                "created": local_time(key.created_at),
                "revoked": key.revoked_at and local_time(key.revoked_at),
            }
            for key in store.keys.all()
        ]
    output = Output(json)
    for record in records:
        output.result(record)
    rows = [[value or "" for value in record.values()] for record in records]
    output.say(*table(list(records[0]), rows) if records else ["There are no keys."])


def set_key(name: KeyName, location: Location, scope: Scopes, json: Json = False) -> None:
    """Give an API key these scopes, in place of those that it has. Its secret stays."""
    with location.open() as store:
        store.keys.set_scopes(name, scope, operator())
    scopes = " ".join(sorted(set(scope)))
    Output(json).result({"name": name, "scopes": scopes}, f"{name} now has the scopes: {scopes}")


def revoke_key(name: KeyName, location: Location, json: Json = False) -> None:
    """Revoke an API key. Its next call is refused."""
    with location.open() as store:
        store.keys.revoke(name, operator())
    Output(json).result({"name": name, "revoked": True}, f"Revoked {name}.")


def rekey(location: Location, json: Json = False) -> None:
    """Encrypt the database with the last key in $RIDGELINE_ENCRYPTION_KEYS, while it is in use."""
    if not location.settings().encryption_keys:
        raise BadInput("set RIDGELINE_ENCRYPTION_KEYS to a key file; `ridgeline secrets` makes one")
    with location.open(check_key=False) as store:
        count = store.rekey(operator())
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


def operator() -> "Actor":
    from ridgeline.store import Actor

    return Actor(calls.LOCAL.caller.name)
