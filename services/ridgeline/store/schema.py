"""The tables. A change here needs a migration in migrations/versions.

An index that serves look-ups by many keys has the gallery last. With it first, PostgreSQL takes a
gallery that is newer than its statistics to be tiny, and scans all of it for every batch.
"""

from typing import Any

import sqlalchemy as sa

MIGRATION = "0003"  # the newest

# A version's id is its gallery's id followed by a count, so a range of ids is a range of
# one gallery's history.
VERSION_BITS = 40

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # sorts as in SQLite
RowId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

metadata = sa.MetaData()


def _required(name: str, kind: Any = sa.BigInteger, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _gallery(primary_key: bool = True) -> sa.Column[int]:
    owner = sa.ForeignKey("galleries.id", ondelete="CASCADE")
    return sa.Column("gallery", sa.Integer, owner, nullable=False, primary_key=primary_key)


# One row.
encryption = sa.Table(
    "encryption",
    metadata,
    sa.Column("key_id", sa.LargeBinary),  # the key that new data is encrypted with
    sa.Column("audit_end", sa.LargeBinary),  # encrypted; see chain.py
)

galleries = sa.Table(
    "galleries",
    metadata,
    _required("id", sa.Integer, primary_key=True),
    _required("name", Name, unique=True),
    _required("epoch", sa.Text),
    _required("revision"),
    _required("subjects"),
    _required("prints"),
    _required("stamp"),
    _required("keep_images", sa.Boolean),
    _required("last_version"),
    _required("require_check", sa.Boolean),
    _required("min_quality", sa.Integer),
    _required("max_fmr", sa.Double),
    _required("max_fpir", sa.Double),
    _required("hold_duplicates", sa.Boolean),
    _required("held"),  # how many of its subjects are
    _required("last_case"),
    sa.Column("extractors", sa.LargeBinary),  # how many prints each made; see `rows.pack_counts`
    sqlite_autoincrement=True,  # ids are never used again
)

versions = sa.Table(
    "versions",
    metadata,
    _required("id", RowId, primary_key=True, autoincrement=False),
    _gallery(primary_key=False),
    _required("subject", Name),
    _required("bin"),
    _required("slot"),
    _required("born"),
    sa.Column("died", sa.BigInteger),
    sa.Column("expires", sa.Double),
    _required("enrolled_at", sa.Double),
    _required("prints", sa.Integer),
    # The encrypted columns, largest last so that SQLite need not read past it.
    _required("templates", sa.LargeBinary),
    sa.Column("details", sa.LargeBinary),
    sa.Column("images", sa.LargeBinary),
    _required("held", sa.Boolean),
    sa.Column("extractors", sa.LargeBinary),  # of its prints; see `rows.extractors_of`
    sa.Index("versions_by_subject", "subject", "gallery"),
    sa.Index(
        "versions_by_expiry",
        "expires",
        sqlite_where=sa.text("expires IS NOT NULL"),
        postgresql_where=sa.text("expires IS NOT NULL"),
    ),
)

# The change log is these two, and holds ids only. A revision's births are the versions after
# the previous revision's last one.
revisions = sa.Table(
    "revisions",
    metadata,
    _gallery(),
    _required("revision", primary_key=True),
    _required("stamp"),
    _required("last_version"),
)
deaths = sa.Table(
    "deaths",
    metadata,
    _gallery(),
    _required("revision", primary_key=True),
    _required("version", primary_key=True),
    _required("erased", sa.Boolean),
)

damaged_versions = sa.Table(
    "damaged_versions", metadata, _gallery(), _required("version", primary_key=True)
)

bins = sa.Table(
    "bins",
    metadata,
    _required("bin", primary_key=True),
    _gallery(),
    _required("filed"),  # how many ever were, which is the next subject's ordinal
    _required("subjects"),
)

tokens = sa.Table(
    "tokens",
    metadata,
    _required("token", Name, primary_key=True),
    _gallery(),
    _required("checksum"),  # of the request
    _required("revision"),
    _required("expires", sa.Double, index=True),
)

# The names that are not found by looking up their normal form in `versions`: aliases, and
# subjects that were enrolled before names were normalised.
names = sa.Table(
    "names",
    metadata,
    _required("subject", Name, primary_key=True),
    _required("name", Name, primary_key=True),
    _gallery(),
    _required("normal", Name, index=True),
    _required("enrolled_at", sa.Double),  # of an alias, or 0 if it is not known
)

# Who has been deleted, so that a restore leaves them out. It outlives the gallery.
erasures = sa.Table(
    "erasures",
    metadata,
    _required("subject", Name, index=True),
    _required("gallery", Name),
    _required("enrolled_at", sa.Double),  # 0 if it is not known
    _required("erased_at", sa.Double),
)

cases = sa.Table(
    "cases",
    metadata,
    _required("number", primary_key=True),
    _gallery(),
    _required("origin", sa.Text),
    _required("opened_at", sa.Double),
    _required("version"),
    _required("state", sa.Text),  # follows from its pairs' verdicts,
    _required("decisions", sa.Text),  # and those from this JSON list
    sa.Index("cases_by_state", "gallery", "state", "number"),
)

# A case's pairs of names, with first < second. An alias's pair counts for its subject.
pairs = sa.Table(
    "pairs",
    metadata,
    _required("first", Name, primary_key=True),
    _required("second", Name, primary_key=True, index=True),
    _gallery(),
    _required("case_number", index=True),
    sa.Column("score", sa.Double),
    sa.Column("verdict", sa.Text),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    _required("name", Name, primary_key=True),
    _required("digest", sa.LargeBinary, unique=True),
    _required("scopes", sa.Text),
    sa.Column("gallery", Name),
    _required("created_at", sa.Double),
    sa.Column("revoked_at", sa.Double),
)

audit = sa.Table(
    "audit",
    metadata,
    _required("id", RowId, primary_key=True, autoincrement=False),
    _required("at", sa.Double),
    _required("actor", sa.Text),
    _required("request_id", sa.Text),
    _required("action", sa.Text),
    _required("gallery", sa.Text),
    _required("subject", sa.Text),
    _required("detail", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("threshold", sa.Double),
    sa.Column("model", sa.Text),
    sa.Column("checked", sa.Boolean),
    sa.Column("disclosed", sa.Text),  # a JSON list of names
    _required("link", sa.Text),
)
