"""The list of versions that readers have found damaged, which `status` counts."""

import logging
from collections.abc import Collection, Iterable
from contextlib import suppress

import sqlalchemy as sa

from ridgeline.store import changelog, rows
from ridgeline.store.database import Database, insert_all
from ridgeline.store.records import Damage
from ridgeline.store.schema import VERSION_BITS, damaged_versions
from ridgeline_client.errors import RidgelineError

WAIT_SECONDS = 1.0  # for other writers; the next reader will find it again

log = logging.getLogger(__name__)


def note(database: Database, found: Collection[Damage]) -> None:
    """No reader fails for being unable to."""
    if not found:
        return
    with suppress(RidgelineError, sa.exc.IntegrityError):
        with database.reading() as connection:
            noted = connection.scalars(sa.select(damaged_versions.c.version))
            new = {damage.id for damage in found}.difference(noted)
        if new:
            with database.writing(WAIT_SECONDS) as connection:
                _insert(connection, new)
            log.error("damaged records were set aside (%d); run `ridgeline check`", len(new))


def replace(connection: sa.Connection, gallery: int, found: Iterable[Damage]) -> None:
    """After all of a gallery has been read."""
    connection.execute(damaged_versions.delete().filter_by(gallery=gallery))
    if ids := {damage.id for damage in found}:
        _insert(connection, ids)


def current(connection: sa.Connection, gallery: int) -> set[int]:
    """Those that have been neither replaced nor deleted since."""
    noted = sa.select(damaged_versions.c.version).filter_by(gallery=gallery)
    ids = connection.scalars(noted).all()
    return set(ids) - changelog.dead(connection, ids)


def _insert(connection: sa.Connection, ids: Collection[int]) -> None:
    for batch in rows.batches(sorted(ids)):
        listed = [{"gallery": id >> VERSION_BITS, "version": id} for id in batch]
        insert_all(connection, damaged_versions, listed)
