"""Adding one gallery's subjects to another that is in use."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ridgeline_client.errors import AlreadyExists, BadInput, UnusablePrint
from ridgeline_client.results import Alias

_numbers = itertools.count()


@pytest.fixture
def laptop(embedded):
    return embedded.create_gallery(f"laptop-{next(_numbers)}")


def everyone(gallery):
    return [gallery.get(each.subject, biometrics=True) for each in gallery.subjects().subjects]


def added(gallery, subjects, **options):
    outcomes = gallery.import_subjects(subjects, **options)
    return dict(zip((each.subject for each in subjects), outcomes, strict=True))


def test_everyone_is_checked_and_nothing_is_overwritten(gallery, laptop, draw, fill):
    fill(gallery, range(4))
    for name, finger in ("new", 10), ("again", 1), ("s2", 2), ("s3", 11), ("new-too", 10):
        laptop.enroll(name, draw(finger, len(name)), metadata={"site": "field"})
    laptop.enroll("alan", no_fingers=True)
    outcomes = added(gallery, everyone(laptop))

    assert [name for name, got in outcomes.items() if getattr(got, "held", 0)] == [
        "again",
        "new-too",
    ]
    assert gallery.case(outcomes["again"].case).origin == "import"
    assert isinstance(outcomes["s2"], AlreadyExists) and "the same person" in str(outcomes["s2"])
    assert isinstance(outcomes["s3"], AlreadyExists) and "another person" in str(outcomes["s3"])
    assert gallery.verify("s3", draw(3, 1)) and not gallery.get("s3").metadata
    assert gallery.identify(draw(10, 9)).match.metadata == {"site": "field"}
    assert gallery.get("new").enrolled_at == laptop.get("new").enrolled_at
    assert gallery.get("alan").no_fingers


def test_a_second_run_adds_nothing_whatever_was_decided_since(gallery, laptop, draw, fill):
    fill(gallery, range(3))
    for n in range(5):
        laptop.enroll(f"f{n}", draw(n, 1))
    subjects = everyone(laptop)
    first = added(gallery, subjects)
    gallery.decide(first["f0"].case, "same", "one face")
    gallery.decide(first["f1"].case, "different", "two faces")
    gallery.delete("f3")
    revision = gallery.status().gallery.revision

    again = added(gallery, subjects)
    assert all(receipt.unchanged for receipt in again.values())
    assert again["f2"].held and [n for n, receipt in again.items() if receipt.erased] == ["f3"]
    assert gallery.status().gallery.revision == revision
    assert not added(gallery, subjects, revive=True)["f3"].unchanged


def test_two_runs_at_once_add_everyone_once(remote, laptop, fill):
    fill(laptop, range(12))
    subjects = everyone(laptop)
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: added(remote, subjects), range(2)))
    assert sum(not receipt.unchanged for run in runs for receipt in run.values()) == 12
    assert remote.status().subjects == 12 and not remote.cases().cases


def test_aliases_come_along_unless_they_are_erased_or_taken(remote, laptop, draw):
    for name, finger in zip("abcde", (1, 1, 2, 2, 1), strict=True):
        laptop.enroll(name, draw(finger, ord(name)), metadata={"name": name})
    laptop.merge("b", "e")
    laptop.merge("a", "b")
    laptop.merge("c", "d")
    remote.enroll("d", draw(9))
    outcomes = added(remote, everyone(laptop))
    assert isinstance(outcomes["c"], AlreadyExists) and "'d'" in str(outcomes["c"])
    assert remote.get("a").aliases == laptop.get("a").aliases

    remote.delete("e")
    assert added(remote, everyone(laptop))["a"].unchanged and remote.get("a").merged == ("b",)
    remote.unmerge("a", "b")
    assert remote.get("b").metadata == {"name": "b"}


def test_prints_too_poor_to_check_need_an_override(remote, laptop, draw, fill):
    fill(remote, range(3))
    laptop.enroll("poor", draw(50, kept=5))
    laptop.enroll("again", draw(1, 1))
    assert isinstance(added(remote, everyone(laptop)[1:])["poor"], UnusablePrint)
    outcomes = added(remote, everyone(laptop), override="they have gone home")
    assert outcomes["again"].held and not outcomes["poor"].held


def test_a_subject_that_no_gallery_could_hold_fails_alone(remote, laptop, draw):
    laptop.enroll("ada", draw(1))
    [ada] = everyone(laptop)
    [own] = ada.prints
    faulty = [
        laptop.get("ada"),
        replace(ada, subject="a\0"),
        replace(ada, enrolled_at=float("nan")),
        replace(ada, prints=(replace(own, template=b"RLT"),)),
        replace(ada, prints=(replace(own, image=b"<svg onload=alert(1)>"),)),
        replace(ada, prints=(replace(own, origin="nobody"),)),
        replace(ada, aliases=(Alias("x", {}, 1, "y"), Alias("y", {}, 1, "x"))),
    ]
    *refusals, receipt = remote.import_subjects([*faulty, ada])
    assert all(isinstance(each, BadInput) for each in refusals) and receipt.subject == "ada"
