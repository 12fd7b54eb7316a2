"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("name", NAME, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("gallery", NAME, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "audit",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("gallery", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table("encryption", sa.Column("key_id", sa.LargeBinary(), nullable=True))
    op.create_table(
        "galleries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("subjects", sa.BigInteger(), nullable=False),
        sa.Column("prints", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.Column("keep_images", sa.Boolean(), nullable=False),
        sa.Column("last_version", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "bins",
        sa.Column("bin", sa.BigInteger(), nullable=False),
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("filed", sa.BigInteger(), nullable=False),
        sa.Column("subjects", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("bin", "gallery"),
    )
    op.create_table(
        "deaths",
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("erased", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("gallery", "revision", "version"),
    )
    op.create_table(
        "pairs",
        sa.Column("first", NAME, nullable=False),
        sa.Column("second", NAME, nullable=False),
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("first", "second", "gallery"),
    )
    op.create_index(op.f("ix_pairs_second"), "pairs", ["second"], unique=False)
    op.create_table(
        "revisions",
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.Column("last_version", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("gallery", "revision"),
    )
    op.create_table(
        "tokens",
        sa.Column("token", NAME, nullable=False),
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("token", "gallery"),
    )
    op.create_index(op.f("ix_tokens_expires"), "tokens", ["expires"], unique=False)
    op.create_table(
        "versions",
        sa.Column("id", ROW_ID, autoincrement=False, nullable=False),
        sa.Column("gallery", sa.Integer(), nullable=False),
        sa.Column("subject", NAME, nullable=False),
        sa.Column("bin", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.BigInteger(), nullable=False),
        sa.Column("born", sa.BigInteger(), nullable=False),
        sa.Column("died", sa.BigInteger(), nullable=True),
        sa.Column("expires", sa.Double(), nullable=True),
        sa.Column("enrolled_at", sa.Double(), nullable=False),
        sa.Column("prints", sa.Integer(), nullable=False),
        sa.Column("templates", sa.LargeBinary(), nullable=False),
        sa.Column("details", sa.LargeBinary(), nullable=True),
        sa.Column("images", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "versions_by_expiry",
        "versions",
        ["expires"],
        unique=False,
        sqlite_where=sa.text("expires IS NOT NULL"),
        postgresql_where=sa.text("expires IS NOT NULL"),
    )
    op.create_index("versions_by_subject", "versions", ["subject", "gallery"], unique=False)
    op.execute("INSERT INTO encryption VALUES (NULL)")
