import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ridgeline
from ridgeline.coordinator.search import view_of
from ridgeline.matching import Matcher
from ridgeline.model import DEFAULT_MODEL
from ridgeline.patterns.bins import bin_key
from ridgeline.shard import follower
from ridgeline.shard.roster import ERASED, Roster
from ridgeline.shard.snapshots import Snapshots
from ridgeline.store import Actor, Death, Print, Put, Store, StoredGallery, Subject, Version
from ridgeline_client import Enrollment
from ridgeline_client.errors import Conflict, Unavailable

NAMES = ["ada", "é", "a much longer name", "007"]


def shown(roster, revision, **limits):
    return sorted(roster.name(row) for row in np.flatnonzero(roster.visible(revision, **limits)))


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.booleans()), max_size=30), st.data())
def test_the_roster_shows_each_revision_as_it_was(writes, data):
    roster, history = Roster(), [{}]
    for revision, (name, alive) in enumerate(writes, 1):
        state = dict(history[-1])
        if name in state:
            roster.bury([Death(state.pop(name), revision, False), Death(999, revision, True)])
        if alive:
            roster.add([Version(revision, name, revision % 3, revision, ())])
            state[name] = revision
        history.append(state)
    horizon = data.draw(st.integers(0, len(writes)))
    roster.erase(horizon)
    compacted = roster.select(np.flatnonzero(roster.arrays["died"] != ERASED)[::-1])
    for revision, state in list(enumerate(history))[horizon:]:
        for each in roster, compacted:
            assert shown(each, revision) == sorted(state)
            named = each.visible(revision) & each.named(["é", "x"], len(each))
            assert [each.name(row) for row in np.flatnonzero(named)] == [*state.keys() & {"é"}]
            assert shown(each, revision, since=3, until=9) == sorted(
                name for name, born in state.items() if 3 < born <= 9
            )


def test_the_roster_takes_under_a_hundred_bytes_a_subject():
    roster = Roster()
    for start in range(0, 50_000, 1000):
        roster.add(
            [Version(n, f"subject-{n:08}", n % 5, 1, ()) for n in range(start, start + 1000)]
        )
    assert roster.nbytes / len(roster) < 100


class TestFollower:
    @pytest.fixture(autouse=True)
    def following(self, tmp_path, draw):
        def write(name, finger):
            prints = (Print(draw(finger).to_bytes()),)
            put = Put(Subject(name, bin_key([draw(finger)]), prints), exists=None)
            self.gallery.write([put], Actor("test"))
            return view_of(self.gallery, self.gallery.head())

        with Store.at(tmp_path) as store, ThreadPoolExecutor(1) as pool:
            self.gallery, self.write = store.gallery("default"), write
            snapshots = Snapshots(store, None, 0, 1)
            self.follower = follower.Follower(self.gallery, Matcher(), pool, snapshots)
            yield

    def test_a_replaced_version_is_kept_while_a_search_reads_it(self, monkeypatch):
        monkeypatch.setattr(follower, "GRACE_SECONDS", 0)
        old = self.write("ada", 1)
        self.follower.at(old)
        new = self.write("ada", 2)
        with self.follower.pinned(old.revision):
            self.follower.maintain(self.gallery.head())
            assert shown(self.follower.at(old).roster, old.revision) == ["ada"]
        self.follower.maintain(self.gallery.head())
        with pytest.raises(Conflict):
            self.follower.at(old)
        assert len(self.follower.at(new).index) == 1

    def test_losing_the_database_halfway_through_the_log_doubles_nobody(self, monkeypatch):
        def follow(*arguments, real=StoredGallery.follow):
            def births():
                yield from real(*arguments)[0]
                raise Unavailable("connection lost")

            return births(), []

        self.follower.at(self.write("ada", 1))
        view = self.write("grace", 2)
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(StoredGallery, "follow", follow)
            self.follower.at(view)
        assert shown(self.follower.at(view).roster, view.revision) == ["ada", "grace"]


class TestSnapshots:
    @pytest.fixture(autouse=True)
    def saved(self, tmp_path, draw, fill, monkeypatch):
        monkeypatch.setattr(follower, "REPLAY_PRINTS", 10)
        self.data = tmp_path / "data"
        with ridgeline.open(self.data) as gallery:
            fill(gallery, range(30))
            gallery.enroll("Ada Lovelace", draw(77))
            gallery.status()
        [self.path] = (self.data / "snapshots").iterdir()

    def found(self, probe, **options):
        with ridgeline.open(self.data, **options) as gallery:
            match = gallery.identify(probe).match
        return match and match.subject

    def test_a_restart_reads_the_snapshot_and_the_later_changes(self, draw, monkeypatch):
        with ridgeline.open(self.data) as gallery:
            gallery.replace("s3", draw(88))
        monkeypatch.delattr(StoredGallery, "load")
        assert [self.found(draw(n, 1)) for n in (77, 88, 3)] == ["Ada Lovelace", "s3", None]

    def test_a_damaged_one_is_rebuilt(self, draw):
        whole = self.path.read_bytes()
        for damaged in whole[: len(whole) // 2], whole[:9000] + b"junk" + whole[9004:], b"":
            self.path.write_bytes(damaged)
            assert self.found(draw(77, 1)) == "Ada Lovelace"
            assert self.path.stat().st_size == len(whole)

    def test_one_made_with_another_model_is_rebuilt(self, draw):
        negated = {name: -array for name, array in DEFAULT_MODEL["codes"].items()}
        before = self.path.read_bytes()
        self.found(draw(77), model=DEFAULT_MODEL.replacing(codes=negated))
        assert self.path.read_bytes() != before
        assert self.found(draw(77, 1)) == "Ada Lovelace"

    def test_one_from_after_a_restored_backup_is_not_trusted(self, draw, tmp_path):
        shutil.copy(self.data / "ridgeline.db", tmp_path / "backup")
        with ridgeline.open(self.data) as gallery:
            list(gallery.enroll_many(Enrollment(f"t{n}", draw(n)) for n in range(100, 120)))
            gallery.status()
        shutil.copy(tmp_path / "backup", self.data / "ridgeline.db")
        with ridgeline.open(self.data) as gallery:
            gallery.enroll("after", draw(200))
        assert [self.found(draw(n, 1)) for n in (200, 100)] == ["after", None]

    def test_a_deleted_subject_is_erased_from_it(self, draw):
        def traces():
            with Store.at(self.data) as store:
                content = b"".join(a.tobytes() for a in store.load_snapshot(self.path).values())
            return b"Ada Lovelace" in content, codes in content

        codes = Matcher().prepare([draw(77)]).codes.tobytes()
        assert traces() == (True, True)
        with ridgeline.open(self.data) as gallery:
            gallery.delete("Ada Lovelace")
        assert traces() == (False, False)
        assert self.found(draw(3, 1)) == "s3"

    def test_it_goes_with_its_gallery(self):
        with ridgeline.open(self.data) as gallery:
            gallery.delete_gallery("default")
        assert not self.path.exists()
