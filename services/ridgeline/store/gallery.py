"""One gallery's subjects and change log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from ridgeline.store import audit, naming, rows, writing
from ridgeline.store.cases import StoredCases
from ridgeline.store.casework import Casework
from ridgeline.store.database import Database, one_of
from ridgeline.store.encryption import Keyring
from ridgeline.store.policy import Policy
from ridgeline.store.records import (
    Actor,
    Change,
    Death,
    Diverged,
    GalleryState,
    Head,
    Known,
    Ruling,
    Subject,
    Token,
    Version,
)
from ridgeline.store.revision import Revision, repeated
from ridgeline.store.schema import bins, deaths, erasures, galleries, revisions, tokens, versions
from ridgeline_client.errors import RidgelineError

_DETAILS = (  # built once, since every search runs it
    sa.select(*versions.c["id", "subject", "details"])
    .join(galleries)
    .where(galleries.c.name == sa.bindparam("name"), versions.c.died.is_(None))
    .where(versions.c.subject.in_(sa.bindparam("subjects")))
)
_SUBJECT = {  # by whether its images are wanted
    images: rows.live_subjects(images)
    .join(galleries)
    .where(galleries.c.name == sa.bindparam("name"), versions.c.subject == sa.bindparam("subject"))
    for images in (False, True)
}
_VERSIONS = sa.select(*versions.c["id", "subject", "bin", "born", "templates", "held"])


@dataclass(frozen=True)
class StoredGallery:
    name: str
    _database: Database
    _keyring: Keyring
    _trail: audit.AuditTrail

    @property
    def cases(self) -> StoredCases:
        return StoredCases(self.name, self._database, self._keyring, self._trail)

    def head(self) -> Head:
        with self._database.reading() as connection:
            return rows.head_of(rows.gallery_row(connection, self.name))

    def state(self) -> GalleryState:
        with self._database.reading() as connection:
            return rows.state_of(rows.gallery_row(connection, self.name))

    def set_policy(self, changes: Mapping[str, Any], actor: Actor) -> Policy:
        """Change some fields of the policy. A gallery that stops keeping images erases them."""
        with self._trail.writing() as (connection, entries):
            gallery = rows.gallery_row(connection, self.name, lock=True)
            policy = replace(rows.policy_of(gallery), **changes)
            connection.execute(galleries.update().filter_by(id=gallery.id).values(asdict(policy)))
            if gallery.keep_images and not policy.keep_images:
                kept = versions.c.gallery == gallery.id, versions.c.images.is_not(None)
                connection.execute(versions.update().where(*kept).values(images=None))
            detail = audit.settings_text(changes)
            entries.append(audit.entry(actor, "set policy", self.name, detail=detail))
        self._database.scrub()
        return policy

    def write(
        self,
        changes: Sequence[Change],
        actor: Actor,
        searched: int | None = None,
        atomic: bool = False,
        ruling: Ruling = Ruling(),  # noqa: B008
    ) -> list[int | RidgelineError]:
        """Apply the changes in order, as one revision. Each gives its revision or its refusal.

        If `atomic`, the first refusal is raised and nothing is written. With `searched`, `Stale`
        is raised if any subject was added after that revision. `ruling` goes with any merge.
        """
        with self._trail.writing() as (connection, entries):
            revision = Revision(connection, self._keyring, self.name, changes, actor)
            casework = Casework(connection, revision.gallery, actor, ruling)
            outcomes = [revision.apply(change) for change in changes]
            for outcome in outcomes:
                if atomic and isinstance(outcome, RidgelineError):
                    raise outcome
            if searched is not None:
                revision.require_searched(searched)
            revision.save()
            writing.follow(revision, casework)
            entries += revision.entries + writing.finish(connection, self._keyring, casework, actor)
        if revision.erases:
            self._database.scrub()
        return outcomes

    def applied(self, wanted: Iterable[Token | None]) -> dict[Token, int]:
        """The revisions of the writes that had these tokens. Another write's token is refused."""
        given = {token.text: token for token in wanted if token}
        query = sa.select(*tokens.c["token", "checksum", "revision"])
        found = {}
        for text, checksum, revision in self._lookup(query, tokens.c.token, given) if given else ():
            if isinstance(outcome := repeated(given[text], checksum, revision), RidgelineError):
                raise outcome
            found[given[text]] = outcome
        return found

    def resolve(self, typed: Iterable[str]) -> dict[str, list[Known]]:
        """What each name may stand for: usually one stored name, or none."""
        with self._database.reading() as connection:
            return naming.resolve(connection, rows.gallery_row(connection, self.name).id, typed)

    def get(self, names: Iterable[str], images: bool = False) -> dict[str, Subject]:
        found = self._lookup(rows.live_subjects(images), versions.c.subject, names)
        return {row.subject: rows.subject_of(row, self._keyring) for row in found}

    def subject(self, name: str, images: bool = False) -> Subject | None:
        """One subject in one query, since every verification asks."""
        with self._database.reading() as connection:
            row = connection.execute(_SUBJECT[images], {"name": self.name, "subject": name}).first()
        return rows.subject_of(row, self._keyring) if row else None

    def metadata(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        """The metadata of those of the subjects that are enrolled."""
        with self._database.reading() as connection:
            found = [
                row
                for batch in rows.batches(list(names))
                for row in connection.execute(
                    _DETAILS, {"name": self.name, "subjects": batch}
                ).all()
            ]
        return {
            subject: rows.details_of(id, subject, sealed, self._keyring).get("metadata", {})
            for id, subject, sealed in found
        }

    def page(
        self, after: str = "", limit: int = 100, images: bool = False, containing: str = ""
    ) -> list[Subject]:
        """Subjects in order of name: all, or those with a text in their name."""
        with self._database.reading() as connection:
            mine = versions.c.gallery == rows.gallery_row(connection, self.name).id
            query = rows.live_subjects(images).where(mine, versions.c.subject > after)
            if containing:
                # SQLite knows the capitals of ASCII alone.
                spellings = {containing, containing.lower(), containing.upper(), containing.title()}
                holds = partial(versions.c.subject.icontains, autoescape=True)
                query = query.where(sa.or_(*map(holds, spellings)))
            found = connection.execute(query.order_by(versions.c.subject).limit(limit))
            return [rows.subject_of(row, self._keyring) for row in found]

    def added(self, after: int, upto: int) -> Iterator[list[Version]]:
        """The subjects whose last change lies between two revisions, oldest first."""
        live = _VERSIONS.where(versions.c.died.is_(None))
        return map(self._versions, self._born(live, after, upto))

    def bins(self) -> dict[int, int]:
        """The number of subjects in each occupied bin."""
        with self._database.reading() as connection:
            mine = bins.c.gallery == rows.gallery_row(connection, self.name).id
            query = sa.select(bins.c.bin, bins.c.subjects).where(mine, bins.c.subjects > 0)
            return dict(connection.execute(query).all())

    def erasures(self, names: Sequence[str]) -> list[rows.Row]:
        """The times at which subjects of these names were enrolled, and then erased."""
        query = sa.select(erasures).filter_by(gallery=self.name)
        with self._database.reading() as connection:
            chosen = one_of(connection, erasures.c.subject, names)
            return list(connection.execute(query.where(chosen)))

    def load(self, head: Head, shard: int, shards: int) -> Iterator[list[Version]]:
        """A slice as it was at `head`, in order of bin, less what has been deleted since."""
        with self._database.reading() as connection:
            gallery = self._holding(connection, head)
            first = rows.version_id(gallery, 0)
            last = rows.last_version(connection, gallery, head.revision)
            query = sa.select(versions.c.id).where(
                versions.c.id.between(first, last),
                versions.c.slot % shards == shard,
                versions.c.died.is_(None) | (versions.c.died > head.revision),
            )
            ids = connection.scalars(query.order_by(versions.c.bin, versions.c.id)).all()
        for batch in rows.batches(ids):
            with self._database.reading() as connection:
                chosen = _VERSIONS.where(one_of(connection, versions.c.id, batch))
                found = connection.execute(chosen).all()
            yield sorted(self._versions(found), key=attrgetter("bin", "id"))

    def follow(
        self, old: Head, new: Head, shard: int, shards: int
    ) -> tuple[Iterator[list[Version]], list[Death]]:
        """A slice's births, and the whole gallery's deaths, between two heads."""
        with self._database.reading() as connection:
            query = sa.select(*deaths.c["version", "revision", "erased"]).where(
                deaths.c.gallery == self._holding(connection, old),
                deaths.c.revision.between(old.revision + 1, new.revision),
            )
            died = [Death(*row) for row in connection.execute(query.order_by(deaths.c.revision))]
        in_slice = _VERSIONS.where(versions.c.slot % shards == shard)
        return map(self._versions, self._born(in_slice, old.revision, new.revision)), died

    def _holding(self, connection: sa.Connection, head: Head) -> int:
        """The gallery's id, provided that `head` is part of its history."""
        gallery = rows.gallery_row(connection, self.name)
        written = sa.select(revisions.c.stamp).filter_by(gallery=gallery.id, revision=head.revision)
        if gallery.epoch != head.epoch or connection.scalar(written) != head.stamp:
            raise Diverged(f"gallery {self.name!r} was restored or replaced")
        return gallery.id

    def _born(self, query: rows.Query, after: int, upto: int) -> Iterator[Sequence[rows.Row]]:
        """Batch by batch, so that a slow reader holds no transaction open."""
        with self._database.reading() as connection:
            gallery = rows.gallery_row(connection, self.name).id
            start, end = (rows.last_version(connection, gallery, at) for at in (after, upto))
        for ids in rows.batches(range(start + 1, end + 1)):
            with self._database.reading() as connection:
                within = query.where(versions.c.id.between(ids[0], ids[-1]))
                batch = connection.execute(within.order_by(versions.c.id)).all()
            if batch:
                yield batch

    def _lookup(
        self, query: rows.Query, column: sa.Column[str], keys: Iterable[str]
    ) -> list[rows.Row]:
        with self._database.reading() as connection:
            gallery = rows.gallery_row(connection, self.name).id
            return list(rows.lookup(connection, gallery, query, column, keys))

    def _versions(self, found: Sequence[rows.Row]) -> list[Version]:
        unseal, place, split = self._keyring.open, rows.place, rows.split
        return [
            Version(id, name, bin, born, split(unseal(sealed, place("templates", id, name))), held)
            for id, name, bin, born, sealed, held in found
        ]
