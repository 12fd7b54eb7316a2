"""Which versions a gallery must hold. A row that damage has taken away is thus missed, too.

Versions are numbered without a gap, and each one that ends has a row in `deaths`.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from ridgeline.store import rows
from ridgeline.store.database import attempt, one_of
from ridgeline.store.opening import Opener, salvage
from ridgeline.store.records import Damage, Part
from ridgeline.store.schema import VERSION_BITS, deaths, revisions, versions

SCAN = 20_000  # versions to a query

_FILING = sa.select(
    versions.c.id,
    *(sa.func.coalesce(sa.cast(column, sa.BigInteger), 0) for column in versions.c["bin", "slot"]),
)


class Holdings(NamedTuple):
    """Versions in order of id. One whose row was not found has its id for a slot."""

    ids: NDArray[np.int64]
    bins: NDArray[np.int64]
    slots: NDArray[np.int64]

    def of_slice(self, shard: int, shards: int) -> list[int]:
        """A slice's ids, in order of bin."""
        own = self.slots % shards == shard
        return self.ids[own][np.argsort(self.bins[own], kind="stable")].tolist()


def holdings(
    connection: sa.Connection, gallery: rows.Row, after: int, upto: int, alive_at: int
) -> Holdings:
    """The versions born between two revisions that had not died by the revision `alive_at`."""
    start = rows.last_version(connection, gallery.id, after) if after else _id(gallery, 0)
    ids = range(start + 1, last_version(connection, gallery, upto) + 1)
    alive = _FILING.where(versions.c.died.is_(None) | (versions.c.died > alive_at))
    scans = (salvage(connection, alive, batch) for batch in rows.batches(ids, SCAN))
    found = np.fromiter(chain.from_iterable(chain.from_iterable(scans)), np.int64).reshape(-1, 3)
    found = found[(ids.start <= found[:, 0]) & (found[:, 0] < ids.stop)]
    found = found[np.unique(found[:, 0], return_index=True)[1]]  # a damaged id may be another's
    whole = not after and upto == alive_at == gallery.revision
    if len(found) != (gallery.subjects if whole else len(ids)):
        died = sa.select(deaths.c.version).filter_by(gallery=gallery.id)
        died = died.where(deaths.c.revision.between(after + 1, alive_at))
        known = np.append(found[:, 0], np.fromiter(connection.scalars(died), np.int64))
        lost = np.setdiff1d(np.arange(ids.start, ids.stop), known)
        found = np.concatenate([found, np.column_stack([lost, np.zeros_like(lost), lost])])
    return Holdings(*found[found[:, 0].argsort()].T)


def fetch(opener: Opener, query: rows.Query, ids: Sequence[int], since: int = 0) -> list[rows.Row]:
    """These versions' rows, in order. One that has gone is damage, unless it died `since`."""
    by_id = {row.id: row for row in salvage(opener.connection, query, ids)}
    if absent := [id for id in ids if id not in by_id]:
        lost = set(absent) - dead(opener.connection, absent, since)
        opener.damage += [Damage(id, "", Part.PRINTS) for id in sorted(lost)]
    return [by_id[id] for id in ids if id in by_id]


def dead(connection: sa.Connection, ids: Sequence[int], since: int = 0) -> set[int]:
    """Those of one gallery's versions that died after a revision."""
    if not ids:
        return set()
    query = sa.select(deaths.c.version).filter_by(gallery=ids[0] >> VERSION_BITS)
    chosen = deaths.c.revision > since, one_of(connection, deaths.c.version, ids)
    return set(connection.scalars(query.where(*chosen)))


def last_version(connection: sa.Connection, gallery: rows.Row, revision: int) -> int:
    """`rows.last_version`, but proof against damage to any one of the counts that tell it."""
    latest = _id(gallery, gallery.last_version)
    if revision != gallery.revision:
        return min(rows.last_version(connection, gallery.id, revision), latest)
    logged = sa.select(revisions.c.last_version).filter_by(gallery=gallery.id, revision=revision)
    counts = [count for (count,) in attempt(connection, logged) or ()]
    if counts in ([], [gallery.last_version]):
        return latest
    ended = sa.select(sa.func.count(deaths.c.version.distinct())).filter_by(gallery=gallery.id)
    counted = gallery.subjects + connection.scalar(ended.where(deaths.c.revision <= revision))
    return _id(gallery, sorted([*counts, gallery.last_version, counted])[1])


def _id(gallery: rows.Row, count: int) -> int:
    return rows.version_id(gallery.id, count)
