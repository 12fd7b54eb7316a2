"""One gallery's subjects and change log."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from ridgeline.runtime import budget
from ridgeline.store import audit, changelog, damage, naming, rows, writing
from ridgeline.store.cases import StoredCases
from ridgeline.store.casework import Casework
from ridgeline.store.database import Database, attempt, one_of
from ridgeline.store.encryption import Keyring
from ridgeline.store.opening import Opener, salvage
from ridgeline.store.policy import Policy
from ridgeline.store.records import (
    Actor,
    Change,
    Damage,
    Death,
    Diverged,
    GalleryState,
    Head,
    Known,
    Part,
    Ruling,
    Subject,
    Token,
    Version,
)
from ridgeline.store.revision import Revision, repeated
from ridgeline.store.schema import (
    VERSION_BITS,
    bins,
    deaths,
    erasures,
    galleries,
    revisions,
    tokens,
    versions,
)
from ridgeline_client.errors import DataDamaged, RidgelineError

DETAILS_BATCH = 100

SetAside = Callable[[Sequence[Damage]], object]  # is given the versions that cannot be searched

_DETAILS = (  # built once, since every search runs it
    sa.select(*versions.c["id", "subject", "details"])
    .join(galleries)
    .where(galleries.c.name == sa.bindparam("name"), versions.c.died.is_(None))
    .where(versions.c.subject.in_(sa.bindparam("subjects")))
)
_SUBJECT = (
    rows.live_subjects(images=False)
    .join(galleries)
    .where(galleries.c.name == sa.bindparam("name"), versions.c.subject == sa.bindparam("subject"))
)
_TEMPLATES, _METADATA, _IMAGES = (
    sa.func.coalesce(sa.func.length(column), 0) for column in versions.c[*rows.SEALED]
)
_SIZE = {False: _TEMPLATES + _METADATA, True: _TEMPLATES + _METADATA + _IMAGES}  # with images?


def _refuse(found: Sequence[Damage]) -> None:
    raise DataDamaged(f"record {found[0].number} is damaged; `ridgeline check` says what to do")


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
        """Those that are enrolled. Like every reader of subjects, it marks what is `damaged`."""
        with self._opening() as opener:
            connection, query = opener.connection, rows.live_subjects(images)
            query = query.where(versions.c.gallery == rows.gallery_row(connection, self.name).id)
            found: list[rows.Row] = []
            for batch in rows.batches(list(names)):
                chosen = query.where(one_of(connection, versions.c.subject, batch))
                size = connection.scalar(chosen.with_only_columns(sa.func.sum(_SIZE[images])))
                budget.charge(int(size or 0))
                found += connection.execute(chosen).all()
            return {row.subject: opener.subject(row) for row in found}

    def subject(self, name: str, images: bool = False) -> Subject | None:
        """Without images it takes one query, since every verification asks."""
        if images:
            return self.get([name], images).get(name)
        with self._opening() as opener:
            row = opener.connection.execute(_SUBJECT, {"name": self.name, "subject": name}).first()
            return opener.subject(row) if row else None

    def metadata(self, names: Iterable[str]) -> dict[str, dict[str, str] | None]:
        """The metadata of those of the subjects that are enrolled; None where it is damaged."""
        found: dict[str, dict[str, str] | None] = {}
        with self._opening() as opener:
            for batch in rows.batches(list(names), DETAILS_BATCH):
                chosen = {"name": self.name, "subjects": batch}
                listed = attempt(opener.connection, _DETAILS, chosen)
                if listed is None:
                    found |= dict.fromkeys(batch)
                for row in listed or ():
                    found[row.subject] = metadata = opener.details(row).get("metadata", {})
                    budget.charge(sum(map(len, metadata.values())))
            return found | dict.fromkeys(each.subject for each in opener.damage)

    def page(
        self, after: str = "", limit: int = 100, images: bool = False, containing: str = ""
    ) -> list[Subject]:
        """Subjects in order of name: all, or those with a text in their name."""
        return self.bounded_page(after, limit, images, containing, math.inf)[0]

    def bounded_page(
        self, after: str, limit: int, images: bool, containing: str, most_bytes: float
    ) -> tuple[list[Subject], bool]:
        """A page that ends early once it is so large, and whether more subjects follow."""
        with self._opening(self._database.frozen) as opener:
            gallery = rows.gallery_row(opener.connection, self.name)
            listed = _listed(opener.connection, gallery.id, after, limit + 1, images, containing)
            names, size = {}, 0
            for id, name, length in listed[:limit]:
                names[id] = str(name)
                if (size := size + (length or 0)) >= most_bytes:
                    break
            budget.charge(size)
            found = changelog.fetch(opener, rows.subjects(images), list(names), gallery.revision)
            read = {row.id: opener.subject(row) for row in found}
        gone = Subject("", 0, (), damaged=(Part.PRINTS,))
        page = [replace(read.get(id, gone), name=name) for id, name in names.items()]
        return page, len(listed) > len(page)

    def added(
        self, after: int, upto: int, set_aside: SetAside = _refuse
    ) -> Iterator[list[Version]]:
        """The subjects whose last change lies between two revisions, oldest first."""
        with self._database.reading() as connection:
            gallery = rows.gallery_row(connection, self.name)
            held = changelog.holdings(connection, gallery, after, upto, gallery.revision)
        unchanged = rows.VERSIONS.where(sa.func.coalesce(versions.c.died, 0) <= gallery.revision)
        yield from self._versions(held.ids.tolist(), gallery.revision, set_aside, unchanged)

    def damaged(self) -> set[int]:
        """The versions of the subjects that are known to be damaged, in any part."""
        with self._database.reading() as connection:
            return damage.current(connection, rows.gallery_row(connection, self.name).id)

    def extractors(self) -> Mapping[int, int]:
        """The number of prints that each extraction network made."""
        with self._database.reading() as connection:
            return rows.unpack_counts(rows.gallery_row(connection, self.name).extractors)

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

    def load(
        self, head: Head, shard: int, shards: int, set_aside: SetAside = _refuse
    ) -> Iterator[list[Version]]:
        """A slice as it was at `head`, in order of bin, less what has been deleted since."""
        with self._database.reading() as connection:
            gallery = self._holding(connection, head)
            held = changelog.holdings(connection, gallery, 0, head.revision, head.revision)
        return self._versions(held.of_slice(shard, shards), head.revision, set_aside)

    def follow(
        self, old: Head, new: Head, shard: int, shards: int, set_aside: SetAside = _refuse
    ) -> tuple[Iterator[list[Version]], list[Death]]:
        """A slice's births, and the whole gallery's deaths, between two heads."""
        with self._database.reading() as connection:
            gallery = self._holding(connection, old)
            query = sa.select(*deaths.c["version", "revision", "erased"]).where(
                deaths.c.gallery == gallery.id,
                deaths.c.revision.between(old.revision + 1, new.revision),
            )
            died = [Death(*row) for row in connection.execute(query.order_by(deaths.c.revision))]
            born = changelog.holdings(connection, gallery, old.revision, new.revision, old.revision)
        return self._versions(born.of_slice(shard, shards), old.revision, set_aside), died

    def read_again(self, ids: Sequence[int]) -> list[Version]:
        """Those of some versions that were set aside which can be read now."""
        with self._database.reading() as connection:
            found = salvage(connection, rows.VERSIONS, ids)
            return Opener(connection, self._keyring).versions(found)

    def died_after(self, revision: int) -> bool:
        """Whether any subject has been replaced or deleted since."""
        with self._database.reading() as connection:
            own = deaths.c.gallery == rows.gallery_row(connection, self.name).id
            later = sa.exists().where(own, deaths.c.revision > revision)
            return bool(connection.scalar(sa.select(later)))

    def _holding(self, connection: sa.Connection, head: Head) -> rows.Row:
        """The gallery's row, provided that `head` is part of its history."""
        gallery = rows.gallery_row(connection, self.name)
        written = sa.select(revisions.c.stamp).filter_by(gallery=gallery.id, revision=head.revision)
        if gallery.epoch != head.epoch or connection.scalar(written) != head.stamp:
            raise Diverged(f"gallery {self.name!r} was restored or replaced")
        return gallery

    @contextmanager
    def _opening(
        self, connect: Callable[[], AbstractContextManager[sa.Connection]] | None = None
    ) -> Iterator[Opener]:
        with (connect or self._database.reading)() as connection:
            yield (opener := Opener(connection, self._keyring))
        damage.note(self._database, opener.damage)

    def _versions(
        self, ids: Sequence[int], since: int, set_aside: SetAside, query: rows.Query = rows.VERSIONS
    ) -> Iterator[list[Version]]:
        """Batch by batch, so that a slow reader holds no transaction open."""
        for batch in rows.batches(ids):
            with self._opening() as opener:
                found = opener.versions(changelog.fetch(opener, query, batch, since))
            if opener.damage:
                self._require_same(batch[0])
                set_aside(opener.damage)
            if found:
                yield found

    def _require_same(self, version: int) -> None:
        """The rows of a gallery that was deleted or restored meanwhile are gone, not damaged."""
        with self._database.reading() as connection:
            if rows.gallery_row(connection, self.name).id != version >> VERSION_BITS:
                raise Diverged(f"gallery {self.name!r} was restored or replaced")

    def _lookup(
        self, query: rows.Query, column: sa.Column[str], keys: Iterable[str]
    ) -> list[rows.Row]:
        with self._database.reading() as connection:
            gallery = rows.gallery_row(connection, self.name).id
            return list(rows.lookup(connection, gallery, query, column, keys))


def _listed(
    connection: sa.Connection, gallery: int, after: str, limit: int, images: bool, containing: str
) -> Sequence[tuple[int, str, int | None]]:
    """The ids, names and sizes of a page's subjects."""
    query = sa.select(*versions.c["id", "subject"]).order_by(versions.c.subject)
    query = query.where(versions.c.gallery == gallery, versions.c.subject > after)
    if containing:
        # SQLite knows the capitals of ASCII alone.
        spellings = {containing, containing.lower(), containing.upper(), containing.title()}
        holds = partial(versions.c.subject.icontains, autoescape=True)
        query = query.where(sa.or_(*map(holds, spellings)))
    live = query.add_columns(_SIZE[images]).where(versions.c.died.is_(None))
    if (found := attempt(connection, live.limit(limit))) is not None:
        return found
    listed: list[tuple[int, str, int | None]] = []  # from the index alone, past a damaged page
    for batch in connection.execute(query).partitions(limit):
        dead = changelog.dead(connection, [id for id, _ in batch])
        listed += [(id, name, None) for id, name in batch if id not in dead]
        if len(listed) >= limit:
            break
    return listed
