"""Cases, and subjects who are held for a decision."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

from ridgeline.store import case_rows, rows
from ridgeline.store.case import Case

revision = "0003"
down_revision = "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _add("versions", "held", sa.Boolean(), "false")
    _add("galleries", "hold_duplicates", sa.Boolean(), "false")
    _add("galleries", "held", sa.BigInteger(), "0")
    _add("galleries", "last_case", sa.BigInteger(), "0")
    _make_each_pair_a_case()


def _add(table: str, name: str, kind: Any, default: str) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=sa.text(default)))


def _make_each_pair_a_case() -> None:
    connection, now = op.get_bind(), time.time()
    by_gallery: dict[int, list[Case]] = {}
    listed = "SELECT gallery, first, second, score FROM pairs ORDER BY gallery, first, second"
    for gallery, first, second, score in connection.execute(sa.text(listed)).all():
        cases = by_gallery.setdefault(gallery, [])
        cases.append(Case.of_one_pair(len(cases) + 1, (first, second), score, now))
    op.drop_table("pairs")
    _create_tables()
    count = sa.text("UPDATE galleries SET last_case = :count WHERE id = :gallery")
    for gallery, cases in by_gallery.items():
        connection.execute(count, {"count": len(cases), "gallery": gallery})
        for batch in rows.batches(cases):
            case_rows.insert(connection, gallery, batch)


def _create_tables() -> None:
    def owner() -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE")

    op.create_table(
        "cases",
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("gallery", sa.Integer(), primary_key=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("decisions", sa.Text(), nullable=False),
        sa.Index("cases_by_state", "gallery", "state", "number"),
        owner(),
    )
    op.create_table(
        "pairs",
        sa.Column("first", NAME, primary_key=True),
        sa.Column("second", NAME, primary_key=True, index=True),
        sa.Column("gallery", sa.Integer(), primary_key=True),
        sa.Column("case_number", sa.BigInteger(), nullable=False, index=True),
        sa.Column("score", sa.Double()),
        sa.Column("verdict", sa.Text()),
        owner(),
    )
