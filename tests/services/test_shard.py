import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ridgeline
from ridgeline.coordinator.query import view_of
from ridgeline.matching import Matcher, Terms
from ridgeline.matching.threads import CALLER
from ridgeline.matching.whole import search_whole
from ridgeline.model import DEFAULT_MODEL
from ridgeline.patterns.bins import bin_key
from ridgeline.shard import follower, segments
from ridgeline.shard.roster import Roster
from ridgeline.shard.segments import opened, pieces_of, segments_of
from ridgeline.shard.slice import Slice
from ridgeline.shard.snapshots import Snapshots
from ridgeline.store import Actor, Death, Head, Print, Put, Store, StoredGallery, Subject, Version
from ridgeline_client import Enrollment
from ridgeline_client.errors import Conflict, Unavailable

NAMES = ["ada", "é", "a much longer name", "007"]


def shown(slice, revision, **limits):
    return sorted(map(slice.name, np.flatnonzero(slice.visible(revision, **limits))))


def head(revision):
    return Head("epoch", revision, 0, 0, 0)


def merged(slice, segments):
    return slice.merged(segments, list(segments_of(map(opened, segments))))


@pytest.fixture(scope="module")
def pieces():
    matcher = Matcher()
    return lambda *versions: pieces_of([versions], matcher, CALLER)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(NAMES), st.booleans()), max_size=20), st.data())
def test_a_slice_shows_each_revision_as_it_was(pieces, writes, data):
    slice, history = Slice((), head(0), 0), [{}]
    for revision, (name, alive) in enumerate(writes, 1):
        state, births, deaths = dict(history[-1]), [], []
        if name in state:
            deaths = [Death(state.pop(name), revision, False), Death(999, revision, True)]
        if alive:
            births = pieces(Version(revision, name, revision % 3, revision, ()))
            state[name] = revision
        slice = slice.followed(head(revision), births, deaths)
        history.append(state)
    horizon = data.draw(st.integers(0, len(writes)))
    slice = slice.erased(horizon)
    for revision, state in list(enumerate(history))[horizon:]:
        for each in slice, merged(slice, slice.segments):
            assert shown(each, revision) == sorted(state)
            named = each.visible(revision) & each.named(["é", "x"])
            assert [*map(each.name, np.flatnonzero(named))] == [*state.keys() & {"é"}]
            assert shown(each, revision, since=3) == sorted(n for n in state if state[n] > 3)
            assert each.census(revision)[0] == len(state)


def test_the_roster_takes_under_sixty_bytes_a_subject():
    roster = Roster.of([Version(n, f"subject-{n:08}", n // 1000, 1, ()) for n in range(5000)])
    assert sum(array.nbytes for array in roster.arrays.values()) / len(roster) < 60


def test_many_writes_leave_few_segments_and_large_bins_get_their_own(pieces, monkeypatch):
    monkeypatch.setattr(segments, "LARGE_BIN", 1000)
    slice = Slice((), head(0), 0)
    for revision in range(1, 61):
        versions = (
            Version(n, str(n), n % 7 // 3, revision, ()) for n in range(100 * revision)[-100:]
        )
        slice = slice.followed(head(revision), pieces(*versions), [])
        while due := segments.next_merge(slice.sealed):
            slice = merged(slice, due)
    assert shown(slice, 60) == sorted(map(str, range(6000)))
    assert len(slice.segments) <= 7
    assert {int(each.roster.keys[0]) for each in slice.segments if len(each.roster.keys) == 1} == {
        0,
        1,
    }


def test_a_death_during_a_merge_is_kept(pieces):
    slice = Slice((), head(0), 0).followed(head(1), pieces(Version(1, "ada", 0, 1, ())), [])
    new = list(segments_of(map(opened, slice.segments)))
    later = slice.followed(head(2), [], [Death(1, 2, False)]).merged(slice.segments, new)
    assert later.segments[0].prints is new[0].prints
    assert (shown(later, 1), shown(later, 2)) == (["ada"], [])


class TestFollower:
    @pytest.fixture(autouse=True)
    def following(self, tmp_path, draw):
        def write(name, finger):
            prints = (Print(draw(finger).to_bytes()),)
            put = Put(Subject(name, bin_key([draw(finger)]), prints), exists=None)
            self.gallery.write([put], Actor("test"))
            return view_of(self.gallery, self.gallery.head())

        with Store.at(tmp_path) as store:
            self.gallery, self.write = store.gallery("default"), write
            snapshots = Snapshots(store, None, 0, 1)
            self.follower = follower.Follower(self.gallery, Matcher(), CALLER, snapshots)
            yield

    def test_a_replaced_version_is_kept_while_a_search_reads_it(self, monkeypatch):
        monkeypatch.setattr(follower, "GRACE_SECONDS", 0)
        old = self.write("ada", 1)
        self.follower.at(old)
        new = self.write("ada", 2)
        with self.follower.pinned(old.revision):
            self.follower.maintain(self.gallery.head())
            assert shown(self.follower.at(old), old.revision) == ["ada"]
        self.follower.maintain(self.gallery.head())
        with pytest.raises(Conflict):
            self.follower.at(old)
        assert shown(self.follower.at(new), new.revision) == ["ada"]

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
        assert shown(self.follower.at(view), view.revision) == ["ada", "grace"]

    @pytest.mark.parametrize("step", ["batch_of", "joined", "file"])
    def test_running_out_of_memory_halfway_attaches_no_name_to_other_prints(
        self, monkeypatch, draw, step
    ):
        def fail(*arguments):
            raise MemoryError

        self.follower.at(self.write("ada", 1))
        view = self.write("grace", 2)
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(segments, step, fail)
            self.follower.at(view)
        slice = self.follower.at(self.write("alan", 3))
        best = [search_whole(Matcher(), slice.index, [draw(n, 1)], Terms(60))[0] for n in (1, 2, 3)]
        assert [slice.name(hit.subject) for hit in best] == ["ada", "grace", "alan"]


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

        codes = Matcher().prepare([draw(77)]).codes[0, :3].tobytes()
        assert traces() == (True, True)
        with ridgeline.open(self.data) as gallery:
            gallery.delete("Ada Lovelace")
        assert traces() == (False, False)
        with Store.at(self.data) as store:  # and no gap tells which lists held its entries
            arrays = store.load_snapshot(self.path)
        assert arrays["0/prints/entries"][: arrays["0/prints/offsets"][-1], :3].any(axis=1).all()
        assert self.found(draw(3, 1)) == "s3"

    def test_it_goes_with_its_gallery(self):
        with ridgeline.open(self.data) as gallery:
            gallery.delete_gallery("default")
        assert not self.path.exists()
