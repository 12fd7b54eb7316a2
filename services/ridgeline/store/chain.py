"""The chain that shows whether an audit entry has been removed or altered.

An entry's link is a keyed hash of its fields and of the link before it. The hash's key and the
last link are kept encrypted, so without the encryption key nobody can mend a broken chain.
"""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, Self

import sqlalchemy as sa

from ridgeline.runtime.keys import KEY_BYTES
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Key, Keyring
from ridgeline.store.schema import audit, encryption
from ridgeline_client.errors import BadInput, DataDamaged

LINK_BYTES = 16
MAX_PROBLEMS = 100

_PLACE = b"audit end"
_END = sa.select(encryption)
_LOCKED_END = _END.with_for_update()
_MOVE_END = encryption.update()
_as_json = json.JSONEncoder(sort_keys=True, check_circular=False, default=repr).encode

Entry = dict[str, Any]


@dataclass
class End:
    """Where the chain has got to."""

    secret: str = field(default_factory=lambda: secrets.token_hex(KEY_BYTES), repr=False)
    id: int = 0
    link: str = ""

    @classmethod
    def read(cls, connection: sa.Connection, keyring: Keyring) -> Self:
        return cls.opened(connection.execute(_END).one().audit_end, keyring)

    @classmethod
    def opened(cls, sealed: bytes | None, keyring: Keyring) -> Self:
        if not sealed:
            raise DataDamaged("the end of the audit trail was removed; restore it from a backup")
        return cls(*json.loads(keyring.open(sealed, _PLACE)))

    def write(self, connection: sa.Connection, key: Key) -> None:
        sealed = key.seal(json.dumps(astuple(self)).encode(), _PLACE)
        connection.execute(_MOVE_END, {"audit_end": sealed})

    def extend(self, entry: Mapping[str, Any]) -> str:
        """Move on to an entry, and give its link."""
        fields = {name: v for name, v in entry.items() if v is not None and name != "link"}
        content = (self.link + _as_json(fields)).encode()
        keyed = hashlib.blake2b(content, key=self.secret.encode(), digest_size=LINK_BYTES)
        self.id, self.link = entry["id"], keyed.hexdigest()
        return self.link


@dataclass(frozen=True)
class Verification:
    entries: int
    anchor: str  # the last entry's number and link
    problems: tuple[str, ...]  # none if the trail is whole


def append(connection: sa.Connection, keyring: Keyring, entries: Sequence[Entry]) -> None:
    """Add entries. This locks the chain, so it should be the last step of its transaction."""
    if not entries:
        return
    key_id, sealed = connection.execute(_LOCKED_END).one()
    end = End.opened(sealed, keyring)
    linked = [{"id": id, **entry} for id, entry in enumerate(entries, end.id + 1)]
    for entry in linked:
        entry["link"] = end.extend(entry)
    insert_all(connection, audit, linked)
    end.write(connection, keyring[key_id])


def verify(entries: Iterable[Entry], end: End, anchor: str = "") -> Verification:
    """Follow all entries up to `end`. An `anchor` from an earlier run must be among them."""
    number, _, link = anchor.strip().lower().partition(":")
    if anchor and not (number.isascii() and number.isdecimal() and len(link) == 2 * LINK_BYTES):
        raise BadInput(
            "an anchor is an entry's number, a colon and its link, as verifying gives it"
        )
    problems: list[str] = []
    walked, count, anchored = End(end.secret), 0, not anchor
    for entry in entries:
        before, id = walked.id, entry["id"]
        if walked.extend(entry) != entry["link"] and len(problems) < MAX_PROBLEMS:
            problems.append(
                _missing(before + 1, id - 1) if id > before + 1 else f"entry {id} was altered"
            )
        walked.link, count = entry["link"], count + 1
        anchored = anchored or (str(id), walked.link) == (number, link)
    if walked.id < end.id:
        problems.append(_missing(walked.id + 1, end.id))
    elif walked != end:
        problems.append(f"the trail should end with entry {end.id} as it was written")
    if not anchored:
        problems.append(f"entry {number} is not the anchor's: the trail was cut or written anew")
    return Verification(count, f"{end.id}:{end.link}" if end.id else "", tuple(problems))


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
