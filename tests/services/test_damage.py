"""What callers see while a record is damaged, and after each remedy."""

import sqlite3
from contextlib import closing

import pytest

import ridgeline
from ridgeline.shard import follower
from ridgeline_client import Check
from ridgeline_client.errors import DataDamaged

from .conftest import draw, fill


def flip(folder, gallery, subject, column="templates"):
    """Doing it again undoes it."""
    own = "subject = ? AND died IS NULL AND gallery = (SELECT id FROM galleries WHERE name = ?)"
    with closing(sqlite3.connect(folder / "ridgeline.db")) as raw, raw:
        [(value,)] = raw.execute(f"SELECT {column} FROM versions WHERE {own}", (subject, gallery))
        value = value[:30] + bytes([value[30] ^ 1]) + value[31:]
        raw.execute(f"UPDATE versions SET {column} = ? WHERE {own}", (value, subject, gallery))


@pytest.fixture
def damaged(tmp_path):
    with ridgeline.open(tmp_path) as gallery:
        fill(gallery, range(6))
    flip(tmp_path, "default", "s1")
    with ridgeline.open(tmp_path) as gallery:
        yield gallery


def test_the_others_are_searched_and_finding_nobody_is_inconclusive(damaged):
    assert damaged.status(shards=False).damaged == 1
    assert damaged.identify(draw(2, 1)).match.subject == "s2"
    for probe in draw(1, 1), draw(99):
        found = damaged.identify(probe)
        assert found.decision == "inconclusive" and "1 damaged record" in found.notes[0]
    assert damaged.identify(draw(99), within=["s2", "s3"]).decision == "no_match"
    assert damaged.identify(draw(99), within=["s1", "s3"]).decision == "inconclusive"

    listed = damaged.subjects().subjects
    assert [s.damaged for s in listed] == [(), ("prints",), (), (), (), ()]
    assert not listed[1].no_fingers
    for call in damaged.get, damaged.update, lambda name: damaged.verify(name, draw(1, 1)):
        with pytest.raises(DataDamaged, match="'s1' is damaged"):
            call("s1")
    assert damaged.verify("s2", draw(2, 1))
    *_, last = damaged.reextract()
    assert last.done == 6 and "'s1' is damaged" in last.failures[0]


def test_duplicates_are_still_found_but_none_is_ruled_out(damaged):
    with pytest.raises(DataDamaged, match="cannot tell"):
        damaged.enroll("s1 again", draw(1, 1), check=True)
    receipt = damaged.enroll("s2 again", draw(2, 1), check=Check(override="seen"))
    assert [each.subject for each in receipt.review] == ["s2"]
    steps = list(damaged.dedupe())
    assert [p.first for step in steps for p in step.pairs] == ["s2"] and steps[-1].damaged == 1


@pytest.mark.parametrize(
    "remedy",
    [
        lambda gallery: gallery.delete("s1"),
        lambda gallery: gallery.replace("s1", draw(1, 2), check=True),
        lambda gallery: gallery.enroll("s1", draw(1, 2), if_exists="replace"),
        lambda gallery: list(gallery.check(repair=True)),
    ],
)
def test_each_remedy_clears_the_state(damaged, remedy):
    assert damaged.identify(draw(99)).decision == "inconclusive"
    *_, report = damaged.check()
    assert [(p.gallery, p.subject) for p in report.problems] == [("default", "s1")]
    remedy(damaged)
    assert damaged.identify(draw(99)).decision == "no_match"
    *_, report = damaged.check()
    assert not report.problems and not damaged.status().damaged


def test_a_match_stands_without_its_damaged_metadata(remote, data):
    remote.enroll("ada", draw(1), metadata={"born": "1815"})
    flip(data, remote.name, "ada", "details")
    found = remote.identify(draw(1, 1))
    assert (found.match.subject, found.match.metadata) == ("ada", {})
    assert "metadata of ada is damaged" in found.notes[0]
    assert "metadata of ada is damaged" in remote.verify("ada", draw(1, 1)).notes[0]
    with pytest.raises(DataDamaged):  # or it would be written back without it
        remote.update("ada", add=draw(2))
    assert remote.status().damaged == 1
    *_, report = remote.check(repair=True)
    assert [each.subject for each in report.repaired] == ["ada"] and not report.problems
    assert remote.get("ada").prints and not remote.status().damaged


def test_a_snapshot_remembers_what_was_set_aside_until_it_can_be_read(tmp_path, monkeypatch):
    def decision():
        with ridgeline.open(tmp_path) as gallery:
            return gallery.identify(draw(1, 1)).decision

    monkeypatch.setattr(follower, "REPLAY_PRINTS", 3)
    with ridgeline.open(tmp_path) as gallery:
        fill(gallery, range(6))
    flip(tmp_path, "default", "s1")
    assert decision() == "inconclusive" and list(tmp_path.glob("snapshots/*.snapshot"))
    assert decision() == "inconclusive"
    flip(tmp_path, "default", "s1")
    assert decision() == "match"
