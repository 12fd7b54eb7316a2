"""A write in full: the changes to subjects, and what follows from them for cases."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa

from ridgeline.store import audit, rows
from ridgeline.store.casework import Casework
from ridgeline.store.encryption import Keyring
from ridgeline.store.opening import Opener
from ridgeline.store.records import Actor, Put
from ridgeline.store.revision import Revision
from ridgeline.store.schema import versions


def follow(revision: Revision, casework: Casework) -> None:
    """Bring the cases up to a revision that has been saved."""
    puts = [change for change in revision.applied if isinstance(change, Put)]
    for put in puts:
        if put.review or put.subject.held:
            casework.report(put.name, put.review, put.origin)
    casework.captured([put.name for put in puts if put.captured])
    for change in revision.applied:
        if isinstance(change, Put) and change.parted_from:
            casework.unmerged(change.parted_from, change.name)
        elif not isinstance(change, Put) and change.into:
            casework.merged(change.into, change.name, change.held)
    casework.erased(revision.freed_names)


def finish(
    connection: sa.Connection, keyring: Keyring, casework: Casework, actor: Actor | None
) -> list[audit.Entry]:
    """Save the cases, then hold and release subjects in a revision of its own."""
    if not (holds := casework.save()):
        return casework.entries
    puts = _with_holds(connection, keyring, casework.gallery.id, holds)
    revision = Revision(connection, keyring, casework.gallery.name, puts, actor)
    for put in puts:
        revision.apply(put)
    revision.save()
    return casework.entries + revision.entries


def _with_holds(
    connection: sa.Connection, keyring: Keyring, gallery: int, holds: Mapping[str, bool]
) -> Sequence[Put]:
    puts, opener = [], Opener(connection, keyring)
    query = rows.live_subjects(images=True)
    for row in rows.lookup(connection, gallery, query, versions.c.subject, holds):
        subject = replace(opener.subject(row), held=holds[row.subject])
        if not subject.damaged:  # it would be written back without that part
            puts.append(Put(subject, exists=True, action="hold" if subject.held else "release"))
    return puts
