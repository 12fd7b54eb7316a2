"""Galleries and subjects as rows, and back."""

import json
import secrets
import struct
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar, cast

import sqlalchemy as sa

from ridgeline.store.database import one_of
from ridgeline.store.encryption import Key, Keyring
from ridgeline.store.policy import Policy
from ridgeline.store.records import GalleryState, Head, Subject
from ridgeline.store.schema import VERSION_BITS, encryption, galleries, revisions, versions
from ridgeline.template import MAGIC, extractor_of
from ridgeline_client.errors import BadInput, DataDamaged, NotFound

BATCH = 1000  # rows to a query
IMAGE_BATCH = 16
SEALED = ("templates", "details", "images")  # a version's encrypted columns
TOTALS = ("subjects", "prints", "held")  # a gallery's counts

T = TypeVar("T")
Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]


class Filing(NamedTuple):
    """The plain columns that a version's templates are bound to."""

    id: int
    subject: str
    bin: int
    slot: int
    born: int
    enrolled_at: float
    held: bool


VERSIONS = sa.select(*versions.c[*Filing._fields, "died", "templates"])  # for `Opener.versions`

_EXTRACTOR, _COUNT = struct.Struct("<I"), struct.Struct("<IQ")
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
    """A rule that is damaged must not be taken for the caller's mistake."""
    try:
        return Policy(*[getattr(row, column) for column in _POLICY])
    except (BadInput, TypeError):
        raise DataDamaged(
            f"the policy of gallery {row.name!r} is damaged; restore it from a backup"
        ) from None


def state_of(row: Row) -> GalleryState:
    return GalleryState(row.name, head_of(row), policy_of(row), row.last_version > 0, row.held)


def version_id(gallery: int, count: int) -> int:
    return gallery << VERSION_BITS | count


def batch_size(gallery: Row) -> int:
    """How many of its subjects to read at once, with their images."""
    return IMAGE_BATCH if gallery.keep_images else BATCH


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


def place(column: str, row: Any) -> bytes:
    """What a version's encrypted value is bound to, so that it opens nowhere else.

    `row` starts with the columns of `Filing`. The templates vouch for them all, so that damage
    cannot quietly hide a subject from a search.
    """
    if column != "templates":
        return f"{column} {row.id} {row.subject}".encode()
    id, subject, bin, slot, born, enrolled_at, held = row[: len(Filing._fields)]
    return f"{column} {id} {bin} {slot} {born} {enrolled_at} {held} {subject}".encode()


def sealed_columns(
    subject: Subject, filing: Filing, key: Key, keep_images: bool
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
        sealed[column] = key.seal(content, place(column, filing))
    return sealed


def subjects(images: bool) -> Query:
    """The query whose rows `Opener.subject` reads."""
    kept = versions.c.images if images else sa.null().label("images")
    return VERSIONS.add_columns(versions.c.details, kept)


def live_subjects(images: bool) -> Query:
    return subjects(images).where(versions.c.died.is_(None))


def extractors_of(subject: Subject) -> bytes | None:
    return pack_extractors(each.template for each in subject.prints)


def pack_extractors(templates: Iterable[bytes]) -> bytes | None:
    """The extraction network of each of these that names one."""
    made = [extractor_of(each) for each in templates if each.startswith(MAGIC)]
    return b"".join([_EXTRACTOR.pack(each) for each in made if each]) or None


def unpack_extractors(packed: object) -> list[int]:
    return [extractor for (extractor,) in _unpacked(_EXTRACTOR, packed)]


def pack_counts(prints: Mapping[int, int]) -> bytes:
    """Each extraction network, with its number of prints."""
    return b"".join([_COUNT.pack(*each) for each in prints.items() if each[1] > 0])


def unpack_counts(packed: object) -> Counter[int]:
    return Counter(dict(_unpacked(_COUNT, packed)))


def _unpacked(layout: struct.Struct, packed: object) -> Iterable[Any]:
    """Damage to a count must not stop a write; `check` finds it."""
    sound = isinstance(packed, bytes) and not len(packed) % layout.size
    return layout.iter_unpack(cast(bytes, packed)) if sound else ()


def _join(parts: Sequence[bytes]) -> bytes:
    return struct.pack(f"<H{len(parts)}I", len(parts), *map(len, parts)) + b"".join(parts)


def split(data: bytes) -> tuple[bytes, ...]:
    (count,) = struct.unpack_from("<H", data)
    if count == 1:  # most rows, and loading a slice spends its time here
        return (data[6:],)
    bounds = accumulate(struct.unpack_from(f"<{count}I", data, 2), initial=2 + 4 * count)
    return tuple([data[start:end] for start, end in pairwise(bounds)])
