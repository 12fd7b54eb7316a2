import copy
import os
import shutil
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import Settings
from ridgeline.store import Store, database
from ridgeline_client.errors import Misconfigured, Unavailable


def opened(url):
    return Store.open(Settings.load(database=url))


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


@pytest.fixture
def url(postgres):
    opened(url := postgres.new_database()).close()
    return url


@pytest.fixture
def standby(postgres, url):
    with tempfile.TemporaryDirectory() as folder:
        server = copy.copy(postgres)
        server.folder, [server.address] = Path(folder), free_addresses(1)
        if server.as_owner:
            shutil.chown(folder, "postgres")
        server.run("pg_basebackup", "-d", url, "--write-recovery-conf", "--checkpoint=fast", "-N")
        server.start()
        yield server
        server.crash()


def test_a_url_of_several_hosts_leads_to_the_primary_also_after_a_failover(
    postgres, standby, url, actor, put
):
    second = url.replace(postgres.address, standby.address)
    with opened(second) as store, pytest.raises(Unavailable, match="read-only"):
        store.gallery("default").write([put("ada")], actor)

    with opened(url.replace(postgres.address, f"{standby.address},{postgres.address}")) as store:
        gallery = store.gallery("default")
        gallery.write([put("ada")], actor)
        standby.run("pg_ctl", "promote")
        with store._database.reading() as demoted:  # as a proxy leaves its open connections
            demoted.exec_driver_sql("SET default_transaction_read_only = on")
        with pytest.raises(Unavailable, match="read-only"):
            gallery.write([put("bob")], actor)
        gallery.write([put("bob")], actor)
    with opened(second) as promoted:
        assert promoted.gallery("default").get(["bob"])


def test_a_url_that_cannot_be_read_is_not_quoted(postgres):
    with pytest.raises(Misconfigured, match="percent-encoded") as caught:
        opened(f"postgresql://me:100%secret@{postgres.address}/db")
    assert "secret" not in str(caught.value)


def test_a_user_is_told_which_privilege_it_lacks(postgres, url, actor, put):
    execute(url, "CREATE ROLE clerk LOGIN")
    with pytest.raises(Misconfigured, match=r"CREATE on the schema.* public"):
        opened(postgres.new_database().replace("test@", "clerk@"))
    with pytest.raises(Misconfigured, match=r"needs SELECT: .* table alembic_version"):
        opened(url.replace("test@", "clerk@"))
    execute(url, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk")
    with opened(url.replace("test@", "clerk@")) as store:
        for privilege in "UPDATE", "DELETE", "INSERT":
            with pytest.raises(Misconfigured, match=f"{privilege}: permission denied for table"):
                store.gallery("default").write([put("ada")], actor)
            execute(url, f"GRANT {privilege} ON ALL TABLES IN SCHEMA public TO clerk")
        assert store.gallery("default").write([put("ada")], actor) == [1]


def test_an_export_outlasts_the_idle_timeout(url, tmp_path, actor, put, monkeypatch):
    monkeypatch.setattr(database, "IDLE_SECONDS", 0.3, raising=False)
    monkeypatch.setattr(os, "fsync", lambda _: time.sleep(database.IDLE_SECONDS + 0.2))
    with opened(url) as store:
        store.export_gallery("default", tmp_path / "export", actor, lambda *_: None)
        assert (tmp_path / "export").exists()
        with pytest.raises(Unavailable), store._database.writing() as connection:
            connection.exec_driver_sql("SELECT 1")
            os.fsync(0)  # a writer that stalls is still cut off
