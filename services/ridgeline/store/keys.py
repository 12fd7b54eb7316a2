"""API keys. Only their hashes are stored."""

import hashlib
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from ridgeline.runtime.keys import KEY_BYTES, Grant, Scope
from ridgeline.store import audit, rows
from ridgeline.store.database import Database
from ridgeline.store.records import Actor
from ridgeline.store.schema import api_keys
from ridgeline_client.errors import AlreadyExists, BadInput, NotFound
from ridgeline_client.limits import MAX_NAME

_IN_FORCE = api_keys.c.revoked_at.is_(None)
_BY_DIGEST = sa.select(api_keys).where(api_keys.c.digest == sa.bindparam("digest"), _IN_FORCE)
_ANY = sa.select(api_keys.c.name).limit(1)


@dataclass(frozen=True)
class ApiKey:
    grant: Grant
    created_at: float
    revoked_at: float | None


@dataclass(frozen=True)
class ApiKeys:
    _database: Database
    _trail: audit.AuditTrail

    @property
    def local(self) -> bool:
        return self._database.local

    def create(self, grant: Grant, actor: Actor) -> str:
        """Make a key and return its secret. A name is never used twice, for the audit's sake."""
        if not (grant.name.isprintable() and 0 < len(grant.name) <= MAX_NAME):
            raise BadInput(f"a key's name is 1 to {MAX_NAME} printable characters")
        secret = "rl_" + secrets.token_urlsafe(KEY_BYTES)
        scopes = _words(grant.scopes)
        insert = api_keys.insert().values(
            name=grant.name,
            digest=_digest(secret),
            scopes=scopes,
            gallery=grant.gallery,
            created_at=time.time(),
        )
        try:
            with self._trail.writing() as (connection, entries):
                connection.execute(insert)
                what = "create key", grant.gallery or "", "", f"{grant.name}: {scopes}"
                entries.append(audit.entry(actor, *what))
        except sa.exc.IntegrityError:
            raise AlreadyExists(f"there is or was a key named {grant.name!r}") from None
        return secret

    def set_scopes(self, name: str, scopes: Collection[Scope], actor: Actor) -> None:
        self._change(name, actor, "set key", f"{name}: {_words(scopes)}", scopes=_words(scopes))

    def revoke(self, name: str, actor: Actor) -> None:
        self._change(name, actor, "revoke key", name, revoked_at=time.time())

    def all(self) -> Collection[ApiKey]:
        with self._database.reading() as connection:
            found = connection.execute(sa.select(api_keys).order_by(api_keys.c.name))
            return [ApiKey(_grant(row), row.created_at, row.revoked_at) for row in found]

    def damaged(self) -> list[str]:
        """The names of the keys in force whose scopes cannot be read."""
        with self._database.reading() as connection:
            found = connection.execute(sa.select(api_keys).where(_IN_FORCE)).all()
        return [row.name for row in found if len(_scopes(row)) != len(str(row.scopes).split())]

    def grant(self, secret: str) -> Grant | None:
        with self._database.reading() as connection:
            row = connection.execute(_BY_DIGEST, {"digest": _digest(secret)}).first()
        return _grant(row) if row else None

    def in_use(self) -> bool:
        """Whether a key was ever made. Revoking the last one does not open the door."""
        with self._database.reading() as connection:
            return connection.scalar(_ANY) is not None

    def _change(self, name: str, actor: Actor, action: str, detail: str, **values: object) -> None:
        change = api_keys.update().where(api_keys.c.name == name, _IN_FORCE).values(values)
        with self._trail.writing() as (connection, entries):
            if not connection.execute(change).rowcount:
                raise NotFound(f"no key named {name!r} is in force")
            entries.append(audit.entry(actor, action, detail=detail))


def _words(scopes: Collection[Scope]) -> str:
    return " ".join(sorted(set(scopes)))


def _grant(row: rows.Row) -> Grant:
    return Grant(row.name, frozenset(_scopes(row)), row.gallery)


def _scopes(row: rows.Row) -> list[Scope]:
    """A word that damage has changed allows nothing."""
    return [scope for scope in Scope if scope in str(row.scopes).split()]


def _digest(secret: str) -> bytes:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).digest()
