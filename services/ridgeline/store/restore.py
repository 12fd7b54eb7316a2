"""Putting an exported gallery back, without undoing an erasure or dropping anyone unasked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import BinaryIO

import sqlalchemy as sa

from ridgeline.store import case_rows, export, rows, writing
from ridgeline.store.casework import Casework
from ridgeline.store.encryption import Keyring
from ridgeline.store.export import Header, Progress
from ridgeline.store.merging import merged, separated
from ridgeline.store.policy import Policy
from ridgeline.store.records import Put, Ruling, Subject
from ridgeline.store.revision import Revision
from ridgeline.store.schema import erasures, galleries, versions
from ridgeline_client.errors import AlreadyExists, BadInput, RidgelineError


@dataclass(frozen=True)
class Consent:
    """What a restore may do besides adding subjects to an empty gallery."""

    replace: bool = False  # restore over a gallery that has subjects
    drop: float = 0  # lose up to so many of them, whom the export lacks
    revive: bool = False  # bring back those who have been erased since the export


@dataclass(frozen=True)
class Restored:
    gallery: str
    subjects: int
    erased: int  # subjects and aliases erased since the export: left out, unless revived
    dropped: int


class WouldDrop(AlreadyExists):
    def __init__(self, gallery: str, source: str, count: int, held: int) -> None:
        origin = f", which is of gallery {source!r}" if source not in ("", gallery) else ""
        super().__init__(
            f"this would erase {count:,} of the {held:,} subjects in gallery {gallery!r}: "
            f"they are not in the export{origin}"
        )
        self.count = count


def restore_gallery(
    connection: sa.Connection,
    keyring: Keyring,
    name: str,
    file: BinaryIO,
    header: Header,
    consent: Consent,
    progress: Progress,
) -> Restored:
    """Read a gallery's section into a new epoch of the gallery `name`."""
    if header.since:
        raise BadInput("the export has only the newer part of its gallery; import it with --add")
    missing = _start_epoch(connection, name, header.policy, consent)
    gallery, held, done = rows.gallery_row(connection, name).id, len(missing), 0
    erased, last_case = _Erased(connection, name, header), 0
    for lines in export.read_section(file):
        exported = [export.subject_of(line, header) for line in lines if "name" in line]
        subjects = erased.without(exported)
        if consent.revive:
            subjects = exported
        _write(connection, keyring, name, subjects)
        if missing:
            missing.difference_update(each for subject in subjects for each in _people(subject))
        cases = [
            export.case_of(line, header, number)
            for number, line in enumerate((x for x in lines if "name" not in x), last_case + 1)
        ]
        case_rows.insert(connection, gallery, cases)
        last_case = max([last_case, *(case.number for case in cases)])
        progress(done := done + len(exported), header.subjects)
    if len(missing) > consent.drop:
        raise WouldDrop(name, header.gallery, len(missing), held)
    if consent.revive:
        erased.undo()
    else:
        casework = Casework(connection, rows.gallery_row(connection, name), None, Ruling())
        casework.erased(erased.names)
        writing.finish(connection, keyring, casework, None)
    numbered = galleries.update().filter_by(id=gallery).where(galleries.c.last_case < last_case)
    connection.execute(numbered.values(last_case=last_case))
    restored = rows.gallery_row(connection, name).subjects
    return Restored(name, restored, len(erased.names), len(missing))


def _start_epoch(
    connection: sa.Connection, name: str, policy: Policy, consent: Consent
) -> set[tuple[str, float]]:
    """Make the gallery empty, and give whom it held. A policy that it has been given stays."""
    old = connection.execute(sa.select(galleries).filter_by(name=name).with_for_update()).first()
    if not old:
        rows.insert_gallery(connection, name, policy)
        return set()
    if old.subjects and not consent.replace:
        raise AlreadyExists(
            f"gallery {name!r} is in use; give --add to add to it, or --gallery with a new name to "
            "restore beside it"
        )
    if rows.policy_of(old) != Policy():
        policy = replace(rows.policy_of(old), keep_images=old.keep_images or policy.keep_images)
    enrolled = sa.select(versions.c.subject, versions.c.enrolled_at)
    held = set(map(tuple, connection.execute(enrolled.filter_by(gallery=old.id, died=None))))
    connection.execute(galleries.delete().filter_by(name=name))
    # Revisions and cases go on from the old gallery's, so that none is given a second meaning.
    rows.insert_gallery(connection, name, policy, old.revision + 1, old.last_case)
    return held


def _write(
    connection: sa.Connection, keyring: Keyring, gallery: str, subjects: Sequence[Subject]
) -> None:
    puts = [Put(subject, returning=True) for subject in subjects]
    revision = Revision(connection, keyring, gallery, puts, actor=None)
    for put in puts:
        if isinstance(refusal := revision.apply(put), RidgelineError):
            raise refusal
    revision.save()


def _people(subject: Subject) -> list[tuple[str, float]]:
    """A name and the time of its enrolment tell a person from a namesake, in any gallery."""
    aliases = [(name, alias.enrolled_at) for name, alias in subject.merged.items()]
    return [(subject.name, subject.enrolled_at), *aliases]


class _Erased:
    """Finds those in an export whom the database has erased since."""

    def __init__(self, connection: sa.Connection, target: str, header: Header) -> None:
        self._connection, self._target, self._header = connection, target, header
        self.names: set[str] = set()

    def without(self, subjects: Sequence[Subject]) -> list[Subject]:
        found: dict[str, list[rows.Row]] = defaultdict(list)
        for batch in rows.batches([name for each in subjects for name, _ in _people(each)]):
            query = sa.select(erasures).where(erasures.c.subject.in_(batch))
            for erasure in self._connection.execute(query):
                found[erasure.subject].append(erasure)
        kept: list[Subject] = []
        for subject in subjects:
            erased = {
                name
                for name, enrolled_at in _people(subject)
                if any(self._applies(each, enrolled_at, subject) for each in found.get(name, ()))
            }
            self.names |= erased
            kept += _remains(subject, erased) if erased else [subject]
        return kept

    def undo(self) -> None:
        """Those who are revived in their own gallery no longer count as erased."""
        own = erasures.delete().filter_by(gallery=self._target)
        for batch in rows.batches(list(self.names)):
            self._connection.execute(own.where(erasures.c.subject.in_(batch)))

    def _applies(self, erasure: rows.Row, enrolled_at: float, holder: Subject) -> bool:
        if enrolled_at and erasure.enrolled_at:
            return bool(enrolled_at == erasure.enrolled_at)
        # An earlier release kept no such time, so the name in the same gallery has to do. Its
        # exports say neither which gallery they are of, nor when they were made.
        source = self._header.gallery or erasure.gallery
        since = self._header.taken_at or holder.enrolled_at
        return erasure.gallery in (source, self._target) and erasure.erased_at > since


def _remains(subject: Subject, erased: set[str]) -> list[Subject]:
    """The subject without its erased aliases. If it is erased itself, its others outlive it."""
    parts: list[Subject] = []
    for name in [name for name, alias in subject.merged.items() if not alias.via]:
        subject, alias = separated(subject, name)
        parts += _remains(alias, erased)
    return parts if subject.name in erased else [reduce(merged, parts, subject)]
