"""Policies, narrower scopes, aliases, erasures, rows bound to their place, and the audit chain."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from ridgeline.store import chain, rows
from ridgeline.store.database import insert_all
from ridgeline.store.encryption import Keyring
from ridgeline.store.naming import name_rows
from ridgeline.store.opening import unseal

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
BATCH = 200  # rows, which may hold images


def upgrade() -> None:
    config = op.get_context().config
    assert config
    keyring: Keyring = config.attributes["keyring"]
    _add_policies()
    _split_the_enrol_scope()
    _list_erasures()
    _chain_the_audit_trail(keyring)
    _count_extractors_and_damage()
    _bind_versions_and_list_names(keyring)


def _add_policies() -> None:
    def add(name: str, kind: Any, default: str) -> None:
        column = sa.Column(name, kind, nullable=False, server_default=sa.text(default))
        op.add_column("galleries", column)

    add("require_check", sa.Boolean(), "false")
    add("min_quality", sa.Integer(), "0")
    add("max_fmr", sa.Double(), "1e-6")
    add("max_fpir", sa.Double(), "1e-3")


def _split_the_enrol_scope() -> None:
    """A key keeps what it could do, which included replacing, deleting and overriding."""
    op.execute(
        "UPDATE api_keys SET scopes = replace(scopes, 'enrol', 'amend enrol review')"
        " WHERE revoked_at IS NULL"
    )


def _list_erasures() -> None:
    op.create_table(
        "erasures",
        sa.Column("subject", NAME, nullable=False, index=True),
        sa.Column("gallery", NAME, nullable=False),
        sa.Column("enrolled_at", sa.Double(), nullable=False),
        sa.Column("erased_at", sa.Double(), nullable=False),
    )
    op.execute(
        "INSERT INTO erasures SELECT subject, gallery, 0, at FROM audit WHERE action = 'delete'"
    )
    # A deletion took with it the subjects that were merged in and had not been taken out again.
    merged: dict[tuple[str, str], set[str]] = {}
    changes = "SELECT * FROM audit WHERE action IN ('merge', 'unmerge', 'delete') ORDER BY id"
    insert = sa.text("INSERT INTO erasures VALUES (:subject, :gallery, 0, :at)")
    for entry in op.get_bind().execute(sa.text(changes)).all():
        gallery, subject = key = entry.gallery, entry.subject
        if entry.action == "merge":
            holder = merged.setdefault((gallery, entry.detail.removeprefix("into ")), set())
            holder.update([subject], merged.pop(key, ()))
        elif entry.action == "unmerge":
            merged.get(key, set()).discard(entry.detail)
        else:
            for name in merged.pop(key, ()):
                op.get_bind().execute(insert, {"subject": name, "gallery": gallery, "at": entry.at})


def _chain_the_audit_trail(keyring: Keyring) -> None:
    """A link is required, so a service of the last release can no longer write anything."""
    connection = op.get_bind()
    op.add_column("encryption", sa.Column("audit_end", sa.LargeBinary()))
    op.rename_table("audit", "unchained_audit")
    texts = "actor", "request_id", "action", "gallery", "subject", "detail"
    audit = op.create_table(
        "audit",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.Column("score", sa.Double()),
        sa.Column("threshold", sa.Double()),
        sa.Column("model", sa.Text()),
        sa.Column("checked", sa.Boolean()),
        sa.Column("disclosed", sa.Text()),
        sa.Column("link", sa.Text(), nullable=False),
    )
    end = chain.End()
    for batch in _batches("unchained_audit", "*"):
        entries = [row._asdict() for row in batch]
        insert_all(connection, audit, [entry | {"link": end.extend(entry)} for entry in entries])
    op.drop_table("unchained_audit")
    if key_id := connection.scalar(sa.text("SELECT key_id FROM encryption")):
        end.write(connection, keyring[key_id])


def _count_extractors_and_damage() -> None:
    for table in "galleries", "versions":
        op.add_column(table, sa.Column("extractors", sa.LargeBinary()))
    op.create_table(
        "damaged_versions",
        sa.Column("gallery", sa.Integer(), primary_key=True),
        sa.Column("version", sa.BigInteger(), primary_key=True),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
    )


def _bind_versions_and_list_names(keyring: Keyring) -> None:
    connection = op.get_bind()
    names = op.create_table(
        "names",
        sa.Column("subject", NAME, primary_key=True),
        sa.Column("name", NAME, primary_key=True),
        sa.Column("gallery", sa.Integer(), primary_key=True),
        sa.Column("normal", NAME, nullable=False, index=True),
        sa.Column("enrolled_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["gallery"], ["galleries.id"], ondelete="CASCADE"),
    )
    update = sa.text(
        "UPDATE versions SET templates = :templates, details = :details, images = :images,"
        " extractors = :extractors WHERE id = :id"
    )
    counts: dict[int, Counter[int]] = defaultdict(Counter)  # by gallery
    for batch in _batches("versions", "*"):
        bound, listed = [], []
        for row in batch:
            values, aliases = _bound(row, keyring)
            bound.append(values)
            if row.died is None:
                listed += name_rows(row.gallery, row.subject, dict.fromkeys(aliases, 0.0))
                counts[row.gallery].update(rows.unpack_extractors(values["extractors"]))
        connection.execute(update, bound)
        if listed:
            insert_all(connection, names, listed)
    count = sa.text("UPDATE galleries SET extractors = :counts WHERE id = :gallery")
    for gallery, prints in counts.items():
        connection.execute(count, {"gallery": gallery, "counts": rows.pack_counts(prints)})


def _bound(row: rows.Row, keyring: Keyring) -> tuple[dict[str, Any], list[str]]:
    """A version's values, each under the key that it had, and its aliases."""
    filing = rows.Filing(row.id, row.subject, row.bin, row.slot, row.born, row.enrolled_at, False)
    values: dict[str, Any] = {"id": row.id, "extractors": None}
    aliases: list[str] = []
    for column in "templates", "details", "images":
        values[column] = value = getattr(row, column)
        if not (content := unseal(op.get_bind(), keyring, row.id, value, b"")):
            continue  # if it is damaged it stays so, and does not keep the others from opening
        if column == "templates":
            values["extractors"] = rows.pack_extractors(rows.split(content))
        elif column == "details":
            details = json.loads(content)
            details["merged"] = {n: {"metadata": m} for n, m in details["merged"].items()}
            content, aliases = json.dumps(details).encode(), list(details["merged"])
        values[column] = keyring.key_of(value, b"").seal(content, rows.place(column, filing))
    return values, aliases


def _batches(table: str, columns: str) -> Iterator[Sequence[rows.Row]]:
    query = sa.text(f"SELECT {columns} FROM {table} WHERE id > :after ORDER BY id LIMIT {BATCH}")
    after = 0
    while batch := op.get_bind().execute(query, {"after": after}).all():
        yield batch
        after = batch[-1].id
