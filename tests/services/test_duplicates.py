import pytest

from ridgeline.store import Store
from ridgeline_client import Check, Enrollment
from ridgeline_client.errors import Duplicate, RepeatedFinger

ONLY_REVIEW = Check(fpir=1e-300)  # no score is high enough to refuse


def pairs(reports):
    return [(pair.first, pair.second) for report in reports for pair in report.pairs]


def test_checked_enrolment_names_the_subject_that_a_person_already_is(gallery, draw, fill):
    fill(gallery, range(20))
    with pytest.raises(Duplicate, match="'s3'") as refusal:
        gallery.enroll("again", draw(3, 1, pattern="A"), check=True)
    assert refusal.value.subject == "s3" and refusal.value.score > 60
    with pytest.raises(Duplicate):
        gallery.update("s4", add=draw(3, 1), check=True)
    assert not gallery.enroll("new", draw(99), check=True).review
    gallery.replace("s3", draw(3, 1), check=True)
    assert gallery.status().gallery.prints == 21


def test_a_batch_is_checked_against_its_own_earlier_members(gallery, draw):
    batch = [Enrollment("a", draw(1)), *(Enrollment(n, draw(1, 1), check=True) for n in "bc")]
    assert [getattr(each, "subject", None) for each in gallery.enroll_many(batch)] == ["a"] * 3
    assert gallery.status().gallery.subjects == 1


def test_every_position_is_checked_unless_narrowed(remote, draw):
    remote.enroll("ada", draw(1, position=2))
    for position in 7, 4:
        with pytest.raises(Duplicate, match="another position"):
            remote.enroll("again", draw(1, 1, position=position), check=True)
    remote.enroll("ring", draw(1, 1, position=4), check=Check(positions="swapped-hands"))


def test_one_finger_under_two_positions_is_refused(gallery, draw):
    twice = [draw(1, position=2), draw(2, position=3), draw(1, 1, position=4)]
    with pytest.raises(RepeatedFinger, match="positions 2 and 4"):
        gallery.enroll("ada", twice, check=True)
    gallery.enroll("ada", [*twice[:2], draw(1, 1, position=2)], check=True)


def test_a_weaker_match_is_listed_until_a_verdict_which_is_remembered(gallery, draw):
    gallery.enroll("a", draw(1))
    assert [c.subject for c in gallery.enroll("b", draw(1, 1), check=ONLY_REVIEW).review] == ["a"]
    gallery.enroll("c", draw(1, 2), check=ONLY_REVIEW)
    first = gallery.reviews(limit=2)
    listed = pairs([first, gallery.reviews(page=first.next_page)])
    assert listed == [("a", "b"), ("a", "c"), ("b", "c")]

    gallery.mark_different("b", "a")
    gallery.delete("c")
    assert not gallery.reviews().pairs and not pairs(gallery.dedupe())
    gallery.replace("b", draw(1, 3), check=True)


def test_an_override_enrols_anyway_and_is_audited(remote, draw, data):
    remote.enroll("ada", draw(1))
    receipt = remote.enroll("twin", draw(1, 1), check=Check(override="seen side by side"))
    assert receipt.review[0].subject == "ada"
    with Store.at(data) as store:
        [entry] = store.audit.entries(gallery=remote.name, subject="twin")
    assert (entry["action"], entry["detail"]) == ("enrol by override", "seen side by side")


def test_dedupe_reports_each_pair_once_and_can_be_limited_to_newcomers(gallery, draw, fill):
    fill(gallery, range(30))
    list(gallery.enroll_many(Enrollment(f"t{n}", draw(5, n, pattern="W")) for n in (1, 2, 3)))
    *_, last = reports = list(gallery.dedupe())
    same = ["s5", "t1", "t2", "t3"]
    assert sorted(pairs(reports)) == [(a, b) for a in same for b in same if a < b]
    assert (last.done, last.total, last.threshold) == (33, 33, 60)
    assert last.expected_false_pairs == pytest.approx(33 * 32 / 2 * 1e-6)

    gallery.enroll("late", draw(9, 1))
    reports = list(gallery.dedupe(since=last.resume))
    assert pairs(reports) == [("late", "s9")] and reports[0].total == 1


def test_an_interrupted_dedupe_resumes_without_losing_a_pair(gallery, draw):
    for n in range(12):
        gallery.enroll(f"s{n:02}", draw(n // 2, n))
    found = []
    for report in gallery.dedupe():
        if len(found := found + pairs([report])) == 3:
            break
    rest = list(gallery.dedupe(since=report.resume))
    assert rest[0].total < 12
    assert {*found, *pairs(rest)} == {(f"s{n:02}", f"s{n + 1:02}") for n in range(0, 12, 2)}
