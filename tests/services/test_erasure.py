"""A deleted subject leaves a shard's snapshots, whatever else goes on."""

import asyncio
from contextlib import suppress
from pathlib import Path

import pytest

import ridgeline
from ridgeline.model import DEFAULT_MODEL
from ridgeline.runtime.settings import Settings
from ridgeline.shard import follower, server, snapshots
from ridgeline.shard.service import Shard
from ridgeline.store import Actor, Delete, Store, StoredGallery
from ridgeline_client.errors import DataDamaged, Unavailable


class TestErasureFromSnapshots:
    """Two galleries with a snapshot each, whose upkeep is done by hand."""

    @pytest.fixture(autouse=True)
    def following(self, tmp_path, fill, monkeypatch):
        monkeypatch.setattr(follower, "REPLAY_PRINTS", 10)
        with ridgeline.open(tmp_path) as opened:
            for name in "busy", "quiet":
                fill(opened.create_gallery(name), range(100, 130))
        self.now = 0.0
        for module in follower, snapshots:
            monkeypatch.setattr(module, "time", self)
        settings = Settings.load(data=tmp_path, snapshots=tmp_path / "snapshots", cores=1)
        with Store.open(settings) as self.store:
            self.shard = Shard(self.store, DEFAULT_MODEL, settings, eager=True)
            self.upkeep()
            self.upkeep()
            self.path = self.shard._snapshots._path(self.store.gallery("quiet").head().epoch)
            assert self.holds("s100")
            yield

    def monotonic(self):
        """A clock on which every save takes time."""
        self.now += 0.01
        return self.now

    def upkeep(self):
        self.now += 10
        self.shard._maintain(closing=False)

    def delete(self, gallery, name):
        self.store.gallery(gallery).write([Delete(name)], Actor("test"))

    def holds(self, name):
        arrays = self.store.load_snapshot(self.path) or {}
        return any(name.encode() in array.tobytes() for array in arrays.values())

    def test_steady_deletions_in_another_gallery_do_not_hold_it_up(self):
        self.delete("quiet", "s100")
        for number in range(100, 105):
            self.delete("busy", f"s{number}")
            self.upkeep()
        assert self.holds("s101") and not self.holds("s100")

    @pytest.mark.parametrize(
        ("owner", "step", "error"),
        [
            (Store, "save_snapshot", OSError(28, "No space left on device")),
            (Store, "save_snapshot", Unavailable("the database is unavailable")),
            (follower.Follower, "_compact", MemoryError()),
            (StoredGallery, "follow", DataDamaged()),
        ],
    )
    def test_a_failure_leaves_no_snapshot_with_the_subject(self, monkeypatch, owner, step, error):
        def fail(*_):
            raise error

        for gallery in "busy", "quiet":
            self.delete(gallery, "s100")
        with monkeypatch.context() as patch, suppress(type(error)):
            patch.setattr(owner, step, fail)
            self.upkeep()
        assert not self.holds("s100")
        self.now += snapshots.LONGEST_PAUSE
        self.upkeep()
        assert self.holds("s101") and not self.holds("s100")

    def test_it_is_remembered_while_the_file_can_be_neither_written_nor_removed(self, monkeypatch):
        def fail(*_, **__):
            raise OSError(30, "Read-only file system")

        self.delete("quiet", "s100")
        with monkeypatch.context() as patch, suppress(OSError):
            patch.setattr(Store, "save_snapshot", fail)
            patch.setattr(Path, "unlink", fail)
            self.upkeep()
        assert self.holds("s100")
        self.now += snapshots.LONGEST_PAUSE
        self.upkeep()
        assert not self.holds("s100")

    def test_a_stopping_shard_outstays_its_time_to_erase_the_subject(self, monkeypatch):
        self.delete("quiet", "s100")
        self.now -= 20  # so that upkeep finds the snapshot's pause not yet over
        self.upkeep()
        assert self.holds("s100")
        monkeypatch.setattr(server, "CLOSE_SECONDS", 0)
        self.shard.ready = True
        asyncio.run(server._close(self.shard))
        assert self.holds("s101") and not self.holds("s100")

    def test_a_file_that_a_killed_shard_left_half_written_goes_too(self, tmp_path):
        self.path.rename(self.path.with_name(f"{self.path.name}.x1.partial"))
        with ridgeline.open(tmp_path, gallery="quiet") as gallery:
            gallery.delete("s100")
        assert not list(self.path.parent.glob("*.partial"))

    def test_another_shard_count_leaves_it_alone_unless_nobody_else_would_erase(self, tmp_path):
        def start_two_shards():
            folder = tmp_path / "snapshots"
            settings = Settings.load(data=tmp_path, snapshots=folder, cores=1, shard_count=2)
            other = Shard(self.store, DEFAULT_MODEL, settings, eager=True)
            other._maintain(closing=False)
            return sorted(folder.glob("*.2.0.snapshot"))

        theirs = start_two_shards()
        self.upkeep()
        assert self.holds("s100") and all(path.exists() for path in theirs) and len(theirs) == 2

        self.delete("quiet", "s100")
        start_two_shards()
        assert self.holds("s100"), "its own shard is running, and erases it"
        self.upkeep()
        self.shard._snapshots.close()
        start_two_shards()
        assert self.holds("s101") and not self.holds("s100")
        self.delete("quiet", "s101")
        start_two_shards()
        assert not self.path.exists()
