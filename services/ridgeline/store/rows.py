"""Galleries and subjects as rows, and back."""

import json
import secrets
import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import sqlalchemy as sa

from ridgeline.store.database import one_of
from ridgeline.store.encryption import Key, Keyring
from ridgeline.store.policy import Policy
from ridgeline.store.records import Alias, GalleryState, Head, Print, Subject
from ridgeline.store.schema import VERSION_BITS, encryption, galleries, revisions, versions
from ridgeline_client.errors import NotFound

BATCH = 1000  # rows to a query
IMAGE_BATCH = 16
SEALED = ("templates", "details", "images")  # a version's encrypted columns

T = TypeVar("T")
Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]

_POLICY = [field.name for field in fields(Policy)]
_GALLERY = sa.select(galleries).where(galleries.c.name == sa.bindparam("name"))


def batches(items: Sequence[T], size: int = BATCH) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def lookup(
    connection: sa.Connection, gallery: int, query: Query, column: sa.Column[T], keys: Iterable[T]
) -> Iterator[Row]:
    """The gallery's rows in which a column holds one of the keys."""
    for batch in batches(list(keys)):
        chosen = query.where(column.table.c.gallery == gallery, one_of(connection, column, batch))
        yield from connection.execute(chosen).all()


def gallery_row(connection: sa.Connection, name: str, lock: bool = False) -> Row:
    """Its lock puts a gallery's writes in order."""
    row = connection.execute(_GALLERY.with_for_update() if lock else _GALLERY, {"name": name})
    if found := row.first():
        return found
    raise NotFound(f"there is no gallery {name!r}")


def insert_gallery(
    connection: sa.Connection, name: str, policy: Policy, revision: int = 0, last_case: int = 0
) -> None:
    start = {"revision": revision, "stamp": time.time_ns(), "last_version": 0}
    new = {"name": name, "epoch": secrets.token_hex(16), **asdict(policy)}
    insert = galleries.insert().values(
        subjects=0, prints=0, held=0, last_case=last_case, **new, **start
    )
    gallery = connection.execute(insert.returning(galleries.c.id)).scalar_one()
    connection.execute(revisions.insert().values(gallery=gallery, **start))


def head_of(row: Row) -> Head:
    return Head(row.epoch, row.revision, row.subjects, row.prints, row.stamp)


def policy_of(row: Row) -> Policy:
    return Policy(*[getattr(row, column) for column in _POLICY])


def state_of(row: Row) -> GalleryState:
    return GalleryState(row.name, head_of(row), policy_of(row), row.last_version > 0, row.held)


def version_id(gallery: int, count: int) -> int:
    return gallery << VERSION_BITS | count


def spans(gallery: Row, after: int = 0) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that divide a gallery's versions into batches: all, or those after an id."""
    ids = range(
        (after or version_id(gallery.id, 0)) + 1, version_id(gallery.id, gallery.last_version + 1)
    )
    for batch in batches(ids, IMAGE_BATCH if gallery.keep_images else BATCH):
        yield versions.c.id.between(batch[0], batch[-1])


def last_version(connection: sa.Connection, gallery: int, revision: int) -> int:
    """The id up to which the gallery's versions were born by this revision."""
    count = connection.scalar(
        sa.select(revisions.c.last_version)
        .where(revisions.c.gallery == gallery, revisions.c.revision <= revision)
        .order_by(revisions.c.revision.desc())
        .limit(1)
    )
    return version_id(gallery, count or 0)


def active_key(connection: sa.Connection, keyring: Keyring) -> Key:
    return keyring[connection.execute(sa.select(encryption.c.key_id)).scalar_one()]


def place(column: str, version: int, subject: str) -> bytes:
    """What an encrypted value is bound to, so that it opens nowhere else."""
    return f"{column} {version} {subject}".encode()


def sealed_columns(
    subject: Subject, version: int, key: Key, keep_images: bool
) -> dict[str, bytes | None]:
    contents = {"templates": _join([each.template for each in subject.prints])}
    if subject.metadata or subject.merged:
        details = {
            "metadata": dict(subject.metadata),
            "merged": {name: asdict(alias) for name, alias in subject.merged.items()},
            "origins": [each.origin for each in subject.prints] if subject.merged else [],
        }
        contents["details"] = json.dumps(details).encode()
    if keep_images and any(each.image for each in subject.prints):
        contents["images"] = _join([each.image for each in subject.prints])
    sealed: dict[str, bytes | None] = dict.fromkeys(SEALED)
    for column, content in contents.items():
        sealed[column] = key.seal(content, place(column, version, subject.name))
    return sealed


def live_subjects(images: bool) -> Query:
    """The query whose rows `subject_of` reads."""
    columns = versions.c["id", "subject", "bin", "born", "enrolled_at", "templates", "details"]
    kept = versions.c.images if images else sa.null().label("images")
    return sa.select(*columns, kept, versions.c.held).where(versions.c.died.is_(None))


def subject_of(row: Row, keyring: Keyring) -> Subject:
    templates = split(_opened(row, "templates", keyring))
    details = details_of(row.id, row.subject, row.details, keyring)
    images = split(_opened(row, "images", keyring)) if row.images else [b""] * len(templates)
    origins = details.get("origins") or [""] * len(templates)
    return Subject(
        row.subject,
        row.bin,
        tuple(map(Print, templates, images, origins)),
        details.get("metadata", {}),
        {name: Alias(**alias) for name, alias in details.get("merged", {}).items()},
        row.born,
        row.enrolled_at,
        row.held,
    )


def details_of(
    version: int, subject: str, sealed: bytes | None, keyring: Keyring
) -> dict[str, Any]:
    if not sealed:
        return {}
    return json.loads(keyring.open(sealed, place("details", version, subject)).decode())


def _opened(row: Row, column: str, keyring: Keyring) -> bytes:
    return keyring.open(getattr(row, column), place(column, row.id, row.subject))


def _join(parts: Sequence[bytes]) -> bytes:
    return struct.pack(f"<H{len(parts)}I", len(parts), *map(len, parts)) + b"".join(parts)


def split(data: bytes) -> tuple[bytes, ...]:
    (count,) = struct.unpack_from("<H", data)
    if count == 1:  # most rows, and loading a slice spends its time here
        return (data[6:],)
    bounds = accumulate(struct.unpack_from(f"<{count}I", data, 2), initial=2 + 4 * count)
    return tuple([data[start:end] for start, end in pairwise(bounds)])
