"""Reading all of one gallery, to find what is damaged."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from ridgeline.store import case_rows, changelog, naming, rows
from ridgeline.store.database import attempt, one_of
from ridgeline.store.opening import Opener
from ridgeline.store.records import Damage, Part, Subject
from ridgeline.store.schema import bins, names, versions

_ROWS = rows.subjects(images=True).add_columns(*versions.c["gallery", "prints", "extractors"])


@dataclass
class Survey:
    gallery: rows.Row
    damage: list[Damage] = field(default_factory=list)
    misfiled: dict[int, Subject] = field(default_factory=dict)  # sound, but look-ups miss them
    misnamed: set[str] = field(default_factory=set)  # whose rows in `names` are wrong
    cases: list[int] = field(default_factory=list)  # that cannot be read
    strangers: set[str] = field(default_factory=set)  # names in cases that no subject has
    miscounted: bool = False
    # What the sound subjects imply:
    names: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    bins: Counter[int] = field(default_factory=Counter)
    extractors: Counter[int] = field(default_factory=Counter)

    @property
    def lost(self) -> list[Damage]:
        """The subjects who cannot be searched."""
        return [damage for damage in self.damage if damage.part is Part.PRINTS]


def survey(opener: Opener, name: str, advance: Callable[[int], object]) -> Survey:
    """Within one transaction. `advance` is told of each batch of subjects."""
    connection = opener.connection
    found = Survey(gallery := rows.gallery_row(connection, name), opener.damage)
    held = changelog.holdings(connection, gallery, 0, gallery.revision, gallery.revision)
    for ids in rows.batches(held.ids.tolist(), rows.batch_size(gallery)):
        for row in changelog.fetch(opener, _ROWS, ids, gallery.revision):
            _add(found, row, opener.subject(row))
        advance(len(ids))
    _name_by_index(opener, found)
    _compare_names(connection, found)
    found.cases, found.strangers = case_rows.faults(connection, gallery)
    found.strangers -= {subject.name for subject in found.misfiled.values()}
    found.miscounted = not found.lost and not _counts_agree(connection, found)
    return found


def _add(found: Survey, row: rows.Row, subject: Subject) -> None:
    if Part.PRINTS in subject.damaged:
        return
    extractors = rows.extractors_of(subject)
    plain = row.died, row.gallery, row.prints, row.extractors
    if plain != (None, found.gallery.id, len(subject.prints), extractors):
        found.misfiled[row.id] = subject
    found.totals.update(subjects=1, prints=len(subject.prints), held=subject.held)
    found.bins[subject.bin] += 1
    found.extractors.update(rows.unpack_extractors(extractors))
    aliases = {name: alias.enrolled_at for name, alias in subject.merged.items()}
    if listed := naming.name_rows(found.gallery.id, subject.name, aliases):
        found.names[subject.name] = listed


def _name_by_index(opener: Opener, found: Survey) -> None:
    """The index has its own copy of each name, under which the row may open after all."""
    if not (lost := {damage.id for damage in found.lost}):
        return
    index = sa.select(versions.c.id + 0, versions.c.subject).order_by(versions.c.subject)
    chosen = index.where(one_of(opener.connection, versions.c.id + 0, list(lost)))
    indexed = dict(attempt(opener.connection, chosen) or ())
    for id, name in indexed.items():
        columns = [
            sa.literal(name).label("subject") if column.name == "subject" else column
            for column in _ROWS.selected_columns
        ]
        for row in attempt(opener.connection, sa.select(*columns).where(versions.c.id == id)) or ():
            known = len(opener.damage)
            subject = opener.subject(row)
            del opener.damage[known:]
            if not subject.damaged:
                _add(found, row, subject)
                found.misfiled[id] = subject
    found.damage[:] = [
        damage._replace(subject=str(indexed.get(damage.id, damage.subject)))
        for damage in found.damage
        if not (damage.id in lost and damage.id in found.misfiled)
    ]


def _compare_names(connection: sa.Connection, found: Survey) -> None:
    stored = connection.execute(sa.select(names).filter_by(gallery=found.gallery.id)).mappings()
    implied = (row for listed in found.names.values() for row in listed)
    one, other = ({frozenset(row.items()) for row in each} for each in (stored, implied))
    found.misnamed = {str(dict(row)["subject"]) for row in one ^ other}


def _counts_agree(connection: sa.Connection, found: Survey) -> bool:
    gallery = found.gallery
    filed = sa.select(bins.c.bin, bins.c.subjects).filter_by(gallery=gallery.id)
    logged = rows.last_version(connection, gallery.id, gallery.revision)
    return (
        all(getattr(gallery, total) == found.totals[total] for total in rows.TOTALS)
        and logged == rows.version_id(gallery.id, gallery.last_version)
        and Counter(dict(connection.execute(filed).all())) == found.bins
        and rows.unpack_counts(gallery.extractors) == found.extractors
    )
