"""Making a gallery agree with what can still be read of it."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from ridgeline.store import audit, case_rows, changelog, damage, rows, writing
from ridgeline.store.casework import Casework
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Keyring
from ridgeline.store.opening import PARTS, Opener
from ridgeline.store.records import Actor, Ruling
from ridgeline.store.schema import VERSION_BITS, bins, deaths, galleries, names, revisions, versions
from ridgeline.store.survey import Survey, survey


def mend_rows(connection: sa.Connection, found: Survey) -> None:
    """Put right the plain columns of rows whose contents are sound."""
    for id, subject in found.misfiled.items():
        row = {"subject": subject.name, "prints": len(subject.prints), "gallery": found.gallery.id}
        row["extractors"] = rows.extractors_of(subject)
        connection.execute(versions.update().filter_by(id=id).values(row))


def repair(
    connection: sa.Connection,
    keyring: Keyring,
    name: str,
    actor: Actor,
    advance: Callable[[int], object],
) -> list[audit.Entry]:
    """What is lost is removed, but not listed as erased, so that an import can bring it back."""
    rows.gallery_row(connection, name, lock=True)
    found = survey(Opener(connection, keyring), name, advance)
    mend_rows(connection, found)
    for id in found.misfiled:
        connection.execute(versions.update().filter_by(id=id).values(died=None, expires=None))
    _remove_damage(connection, found)
    _record_revision(connection, found)
    _rewrite_names(connection, found)
    damage.replace(connection, found.gallery.id, ())
    entries = [
        audit.entry(actor, "repair", name, each.subject, f"removed the damaged {each.part}")
        for each in found.damage
    ]
    return [
        audit.entry(actor, "repair", name),
        *entries,
        *_rewrite_cases(connection, keyring, name, actor),
    ]


def _remove_damage(connection: sa.Connection, found: Survey) -> None:
    for column, part in PARTS.items():
        for ids in rows.batches([each.id for each in found.damage if each.part is part]):
            chosen = versions.c.id.in_(ids)
            if column == "templates":
                connection.execute(versions.delete().where(chosen))
            else:
                connection.execute(versions.update().where(chosen).values({column: None}))


def _record_revision(connection: sa.Connection, found: Survey) -> None:
    """With the deaths of those who are lost, and every count made anew."""
    gallery = found.gallery
    last = changelog.last_version(connection, gallery, gallery.revision) % (1 << VERSION_BITS)
    head = {"revision": gallery.revision + 1, "stamp": time.time_ns(), "last_version": last}
    counts = {total: found.totals[total] for total in rows.TOTALS}
    own = galleries.update().filter_by(id=gallery.id)
    connection.execute(own.values(extractors=rows.pack_counts(found.extractors), **head, **counts))
    connection.execute(revisions.insert().values(gallery=gallery.id, **head))
    ended = {"gallery": gallery.id, "revision": head["revision"], "erased": True}
    for batch in rows.batches(found.lost):
        insert_all(connection, deaths, [ended | {"version": each.id} for each in batch])

    filed = sa.select(bins.c.bin, bins.c.filed).filter_by(gallery=gallery.id)
    ordinals = dict(connection.execute(filed).all())
    connection.execute(bins.delete().filter_by(gallery=gallery.id))
    listed = [
        {"gallery": gallery.id, "bin": bin, "filed": ordinals.get(bin, count), "subjects": count}
        for bin, count in found.bins.items()
    ]
    for values in rows.batches(listed):
        insert_all(connection, bins, values)


def _rewrite_names(connection: sa.Connection, found: Survey) -> None:
    connection.execute(names.delete().filter_by(gallery=found.gallery.id))
    for batch in rows.batches([row for listed in found.names.values() for row in listed]):
        insert_all(connection, names, batch)


def _rewrite_cases(
    connection: sa.Connection, keyring: Keyring, name: str, actor: Actor
) -> list[audit.Entry]:
    casework = Casework(connection, gallery := rows.gallery_row(connection, name), actor, Ruling())
    unreadable, strangers = case_rows.faults(connection, gallery)
    casework.rewrite(unreadable)
    casework.erased(strangers)
    return writing.finish(connection, keyring, casework, actor)
