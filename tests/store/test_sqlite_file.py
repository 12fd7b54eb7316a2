import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ridgeline.store import Store, database
from ridgeline_client.errors import DataDamaged


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("left", [0, 1, 100])
def test_an_emptied_file_is_refused_and_nothing_is_touched(tmp_path, actor, put, left):
    with Store.at(tmp_path / "live") as store:
        store.gallery("default").write([put("ada")], actor)
        folder = shutil.copytree(tmp_path / "live", tmp_path / "crashed")  # with its log
    with (folder / "ridgeline.db").open("r+b") as file:
        file.truncate(left)
    before = files(folder)
    with pytest.raises(DataDamaged, match="has been emptied"):
        Store.at(folder)
    assert files(folder) == before


def test_a_new_database_takes_nothing_from_the_log_of_a_removed_one(tmp_path, actor, put):
    with Store.at(tmp_path / "live") as store:
        store.gallery("default").write([put("ada")], actor)
        folder = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    (folder / "ridgeline.db").unlink()
    with Store.at(folder) as store:
        assert store.gallery("default").head().subjects == 0


def test_a_zeroed_page_is_a_typed_error_without_sql(tmp_path, actor, put):
    Store.at(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "ridgeline.db")) as raw:
        [(page,)] = raw.execute("SELECT rootpage FROM sqlite_master WHERE name = 'galleries'")
    with (tmp_path / "ridgeline.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with Store.at(tmp_path) as store, pytest.raises(DataDamaged, match="ridgeline check") as caught:
        store.gallery("default").write([put("ada")], actor)
    assert "SELECT" not in str(caught.value)


class TestNoCheckpointOverlapsAWrite:
    """Which is what SQLite's WAL-reset bug needs. Two stores stand for two processes."""

    @pytest.fixture(autouse=True)
    def opened(self, tmp_path, monkeypatch):
        monkeypatch.setattr(database, "SCRUB_SECONDS", 0.05, raising=False)
        with Store.at(tmp_path) as self.one, Store.at(tmp_path) as self.other:
            yield

    def test_our_own_gives_way(self, tmp_path, actor, put):
        self.one.gallery("default").write([put("ada")], actor)
        before = (tmp_path / "ridgeline.db").read_bytes()
        with self.one._database.writing():
            self.other._database.scrub()
            assert (tmp_path / "ridgeline.db").read_bytes() == before
        self.other._database.scrub()
        assert (tmp_path / "ridgeline.db").read_bytes() != before

    def test_a_write_waits_for_the_one_that_ends_a_commit(self, monkeypatch, actor, put):
        """SQLite gives up its write lock, then checkpoints, and only then returns from COMMIT."""
        dialect, written, overlapped = self.one._database._engine.dialect, threading.Event(), []

        def slow_commit(connection, commit=dialect.do_commit):
            commit(connection)
            write = pool.submit(self.other.gallery("default").write, [put("bob")], actor)
            write.add_done_callback(lambda _: written.set())
            overlapped.append(written.wait(0.3))

        monkeypatch.setattr(dialect, "do_commit", slow_commit)
        with ThreadPoolExecutor(1) as pool:
            self.one.gallery("default").write([put("ada")], actor)
        assert overlapped == [False] and self.one.gallery("default").head().subjects == 2
