"""What the database's errors mean to a user. None of the messages holds SQL or stored data."""

import sqlalchemy as sa

from ridgeline_client.errors import (
    BadInput,
    DataDamaged,
    Misconfigured,
    RidgelineError,
    Unavailable,
)

# SQLite's names for errors, or how they start, and PostgreSQL's codes.
_READ_ONLY = "SQLITE_READONLY", "25006"
_DAMAGED = "SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002"
_MISSING = "no such table", "no such column"  # SQLite's words, once its schema is damaged
_FORBIDDEN = "42501", "3F000"  # the second: no schema that the user may use

_PRIVILEGES = {  # by a statement's first word
    "SELECT": "SELECT",
    "COPY": "INSERT",
    "INSERT": "INSERT",
    "UPDATE": "SELECT and UPDATE",
    "DELETE": "SELECT and DELETE",
    "CREATE": "USAGE and CREATE on the schema",
}

UNSTORABLE = "a name holds a character that cannot be stored"


class ReadOnly(Unavailable):
    """The database refuses every write."""


def is_damage(error: sa.exc.DBAPIError) -> bool:
    return _code(error).startswith(_DAMAGED)


def meaning(error: sa.exc.DBAPIError, database: str) -> RidgelineError | None:
    """None for a fault of our own, or a broken constraint, which its caller looks out for."""
    code, cause = _code(error), str(error.orig).partition("\n")[0]
    if code.startswith(_READ_ONLY):
        return ReadOnly("the database is read-only")
    if is_damage(error) or cause.startswith(_MISSING):
        return DataDamaged(f"{database} is damaged ({cause}); `ridgeline check` says what to do")
    if code.startswith(_FORBIDDEN):
        return Misconfigured(f"the database's user needs {_privilege(error.statement)}: {cause}")
    if isinstance(error, sa.exc.DataError):
        return BadInput(UNSTORABLE)
    if isinstance(error, sa.exc.OperationalError) or error.connection_invalidated:
        return Unavailable(f"the database is unavailable: {cause}")
    return None


def _code(error: sa.exc.DBAPIError) -> str:
    return getattr(error.orig, "sqlite_errorname", "") or getattr(error.orig, "sqlstate", "") or ""


def _privilege(statement: str | None) -> str:
    words = (statement or "").split() or [""]
    verb = "UPDATE" if words[-2:] == ["FOR", "UPDATE"] else words[0]
    return _PRIVILEGES.get(verb, "to own the tables")
