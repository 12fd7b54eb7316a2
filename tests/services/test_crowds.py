"""Many subjects who have their own right index, and one clerk's finger as the left."""

import itertools

import pytest

from ridgeline_client import Enrollment

CLERK, CROWD = 9999, 160


def names(count):
    return sorted(f"s{n}" for n in range(count))


@pytest.fixture(scope="module")
def hand(draw):
    """The clerk's finger is the same file for every tenth subject, and so scores highest."""

    def hand(person, impression=0, pattern=None):
        own = draw(person, impression, position=2, pattern=pattern, kept=25)
        return [own, draw(CLERK, (person + impression) % 10, position=7)]

    return hand


@pytest.fixture(scope="module", params=["embedded", "client"])
def crowded(request, hand):
    gallery = request.getfixturevalue(request.param).create_gallery("crowded")
    list(gallery.enroll_many(Enrollment(f"s{n}", hand(n)) for n in range(CROWD)))
    return gallery


def test_the_subject_who_matches_on_more_fingers_wins_in_any_round(crowded, hand):
    for person, pattern in zip(range(0, CROWD, 11), itertools.cycle("ATLRW")):
        assert crowded.identify(hand(person, 1, pattern), top=1).match.subject == f"s{person}"
    result = crowded.identify(hand(0, 1), top=1, stop="exhaustive")
    assert (result.match.subject, result.notes) == ("s0", ("several subjects match: at least 2",))


def test_a_newcomer_with_the_clerks_finger_is_named_as_nobody(crowded, hand):
    result = crowded.identify(hand(5000))
    assert (result.decision, result.match, result.penetration) == ("inconclusive", None, 1)
    assert any("several subjects match" in note for note in result.notes)


def test_dedupe_reports_the_crowd_as_one_group_and_its_true_duplicate_as_a_pair(crowded, hand):
    crowded.enroll("again", hand(7, 1))
    *_, last = reports = list(crowded.dedupe())
    crowded.delete("again")
    assert [(p.first, p.second) for report in reports for p in report.pairs] == [("again", "s7")]
    assert [list(group.subjects) for group in last.groups] == [["again", *names(CROWD)]]
    assert sum(len(group.subjects) for report in reports for group in report.groups) < 14 * CROWD
