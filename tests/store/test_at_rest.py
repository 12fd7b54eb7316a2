import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.secret_files import new_encryption_key
from ridgeline.runtime.settings import Settings
from ridgeline.store import Delete, Print, Put, Store, Subject, rows, schema
from ridgeline.store.database import Database
from ridgeline.store.encryption import NO_KEY, Keyring
from ridgeline_client.errors import AlreadyExists, DataDamaged, Misconfigured, Unavailable


def new_key_line():
    return new_encryption_key().decode() + "\n"


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


@pytest.fixture
def key_file(tmp_path):
    (tmp_path / "keys").write_text(new_key_line())
    return tmp_path / "keys"


def test_the_migrations_build_the_schema(database):
    opened = Database(Settings.load(**database).database_location, None, Keyring(None, True))
    with closing(opened), opened.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.MIGRATION
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Misconfigured, match="upgrade"):
        Store.open(Settings.load(**database))


def test_a_deleted_subject_leaves_nothing_in_the_files(tmp_path, actor, put):
    with Store.at(tmp_path) as store:
        gallery = store.gallery("default")
        gallery.write([put(str(n), template=os.urandom(1500)) for n in range(50)], actor)
        gallery.write([put("7", template=os.urandom(9000), exists=True)], actor)
        with closing(sqlite3.connect(tmp_path / "ridgeline.db")) as raw:
            stored = raw.execute("SELECT templates FROM versions WHERE subject = '7'").fetchall()
        traces = [blob[100:132] for (blob,) in stored]
        assert len(traces) == 2 and all(trace in on_disk(tmp_path) for trace in traces)
        gallery.write([Delete("7")], actor)
        assert not any(trace in on_disk(tmp_path) for trace in traces)


def test_files_are_private(tmp_path, actor, put):
    with Store.at(tmp_path / "data") as store:
        store.gallery("default").write([put("ada")], actor)
        store.save_snapshot(tmp_path / "data/snapshots/0", {"a": np.arange(3)})
        store.export_gallery("default", tmp_path / "export", actor, lambda *_: None)
        assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_a_wrong_or_missing_key_is_named(database, key_file):
    Store.open(Settings.load(**database, encryption_keys=key_file)).close()
    with pytest.raises(Misconfigured, match="set RIDGELINE_ENCRYPTION_KEYS"):
        Store.open(Settings.load(**database))
    for content, message in (new_key_line(), "does not hold it"), ("password", "32-byte key"):
        key_file.write_text(content)
        with pytest.raises(Misconfigured, match=message):
            Store.open(Settings.load(**database, encryption_keys=key_file))


def test_a_plain_database_is_not_taken_for_an_encrypted_one(database, key_file, store, actor, put):
    store.gallery("default").write([put("ada")], actor)
    settings = Settings.load(**database, encryption_keys=key_file)
    with pytest.raises(Misconfigured, match="rekey"):
        Store.open(settings)
    with Store(settings) as encrypting:
        assert encrypting.rekey(actor) == 1
    with pytest.raises(Misconfigured):
        store.gallery("default").page()
    with Store.open(settings) as encrypted:
        assert encrypted.gallery("default").page()[0].prints[0].template == b"template"


@pytest.mark.parametrize("column", [*rows.SEALED, "subject"])
def test_a_value_that_is_moved_to_another_row_does_not_open(database, key_file, actor, column):
    with Store.open(Settings.load(**database, encryption_keys=key_file)) as store:
        store.create_gallery("kept", actor, keep_images=True)
        gallery = store.gallery("kept")
        people = [Subject(name, 0, (Print(b"t", b"i"),), {"of": name}) for name in ("ada", "eve")]
        gallery.write([Put(each) for each in people], actor)
        with store._database.writing() as connection:
            both = connection.execute(sa.select(*schema.versions.c["id", column])).all()
            for (id, _), (_, value) in zip(both, reversed(both), strict=True):
                connection.execute(schema.versions.update().filter_by(id=id), {column: value})
        ada = gallery.get(["ada"], images=True)["ada"]
        assert ada.damaged and ada.metadata in ({}, {"of": "ada"})
        if column in ("templates", "subject"):  # what a shard reads
            with pytest.raises(DataDamaged):
                list(gallery.load(gallery.head(), 0, 1))


def test_a_row_forged_without_the_key_does_not_open(database, key_file, actor, put):
    with Store.open(Settings.load(**database, encryption_keys=key_file)) as store:
        gallery = store.gallery("default")
        gallery.write([put("ada")], actor)
        with store._database.writing() as connection:
            row = connection.execute(rows.VERSIONS).one()
            forged = rows.sealed_columns(put("ada", template=b"eve").subject, row, NO_KEY, False)
            connection.execute(schema.versions.update(), forged)
        with pytest.raises(Misconfigured, match="not wholly encrypted"):
            gallery.get(["ada"])


def test_a_gallery_that_stops_keeping_images_erases_them(tmp_path, actor):
    with Store.at(tmp_path) as store:
        gallery = store.gallery("default")
        gallery.set_policy({"keep_images": True}, actor)
        gallery.write([Put(Subject("ada", 0, (Print(b"t", os.urandom(9000)),)))], actor)
        with closing(sqlite3.connect(tmp_path / "ridgeline.db")) as raw:
            trace = raw.execute("SELECT images FROM versions").fetchone()[0][100:132]
        assert trace in on_disk(tmp_path)
        gallery.set_policy({"keep_images": False}, actor)
        assert trace not in on_disk(tmp_path)
        assert gallery.get(["ada"], images=True)["ada"].prints == (Print(b"t"),)


def test_a_new_key_rolls_out_while_writes_go_on(database, key_file, actor, put):
    settings, new_key = Settings.load(**database, encryption_keys=key_file), new_key_line()
    with Store.open(settings) as running, ThreadPoolExecutor(1) as pool:
        gallery = running.gallery("default")
        gallery.write([put(f"old {n}") for n in range(2500)], actor)
        key_file.write_text(key_file.read_text() + new_key)
        with Store.open(settings) as operator:
            writes = [pool.submit(gallery.write, [put(f"new {n}")], actor) for n in range(40)]
            assert operator.rekey(actor) >= 2500
        assert [write.result() for write in writes] == [[n + 2] for n in range(40)]
    key_file.write_text(new_key)
    with Store.open(settings) as store:
        assert len(store.gallery("default").page(limit=3000)) == 2540
        assert not store.audit.verify().problems


def test_a_snapshot_is_whole_or_passed_over(tmp_path, key_file):
    arrays = {
        "codes": np.arange(700_000, dtype=np.uint32).reshape(-1, 7),
        "names": np.array(["ada", "é"]),
        "empty": np.zeros(0, [("x", "<i2")]),
    }
    path = tmp_path / "snapshot"
    with Store.open(Settings.load(data=tmp_path / "a", encryption_keys=key_file)) as store:
        assert store.load_snapshot(path) is None
        (tmp_path / "snapshot.x1.partial").touch()
        store.save_snapshot(path, arrays)
        np.testing.assert_equal(store.load_snapshot(path), arrays)
        assert not list(tmp_path.glob("*.partial"))
        with Store.at(tmp_path / "b") as keyless:
            assert keyless.load_snapshot(path) is None
        whole = path.read_bytes()
        flipped = whole[:2_000_000] + bytes([whole[2_000_000] ^ 1]) + whole[2_000_001:]
        for damaged in b"", whole[:40], whole[:-100], flipped:
            path.write_bytes(damaged)
            assert store.load_snapshot(path) is None


def test_api_keys_are_stored_hashed_and_can_be_revoked(tmp_path, actor):
    grant = Grant("kiosk", frozenset({Scope.SEARCH}), "clinic")
    with Store.at(tmp_path) as store:
        assert not store.keys.in_use()
        secret = store.keys.create(grant, actor)
        assert store.keys.grant(secret) == grant and store.keys.grant(secret + "x") is None
        assert secret.encode() not in on_disk(tmp_path)
        store.keys.revoke("kiosk", actor)
        assert store.keys.grant(secret) is None and store.keys.in_use()
        with pytest.raises(AlreadyExists):
            store.keys.create(grant, actor)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "ridgeline.db").write_bytes(b"my notes" * 100)
    with pytest.raises(DataDamaged):
        Store.at(tmp_path)
    assert (tmp_path / "ridgeline.db").read_bytes() == b"my notes" * 100


def test_the_store_outlives_a_crash_of_postgresql(postgres, actor, put):
    with Store.open(Settings.load(database=postgres.new_database())) as store:
        gallery = store.gallery("default")
        gallery.write([put("ada")], actor)
        postgres.crash()
        try:
            with pytest.raises(Unavailable):
                gallery.head()
        finally:
            postgres.start()
        assert gallery.head().subjects == 1
