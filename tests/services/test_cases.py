"""The queue of cases, embedded and through real services."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.coordinator.cases import MAX_PAIRS
from ridgeline.matching.mirror import mirror
from ridgeline_client import Check, Enrollment
from ridgeline_client.errors import (
    AlreadyExists,
    BadInput,
    Conflict,
    Duplicate,
    NotFound,
)

HOLD = Check(hold=True)
ONLY_REVIEW = Check(fpir=1e-300)  # no score is high enough to refuse


@pytest.fixture
def held(gallery, draw, fill):
    """The receipt of "again", who has one of ada's fingers and one of its own."""
    fill(gallery, range(20, 30))
    gallery.retries = 0
    gallery.enroll("ada", [draw(1, position=2), draw(2, position=7)], metadata={"site": "north"})
    prints = [draw(1, 1, position=2, degrees=30), draw(3, position=1)]
    return gallery.enroll("again", prints, metadata={"site": "south"}, check=HOLD)


def names(case):
    return [subject.subject for subject in case.subjects]


def found(gallery, probe):
    result = gallery.identify(probe, stop="exhaustive")
    return [each.subject for each in result.candidates if each.score >= result.threshold]


def test_a_held_registration_matches_no_search(gallery, held, draw):
    assert held.held and held.case == 1 and gallery.get("again").held
    assert gallery.status().gallery.held == 1
    assert found(gallery, draw(1, 2)) == ["ada"]
    assert gallery.identify(draw(3, 1), effort="exact").decision == "no_match"
    verified = gallery.verify("again", draw(3, 1))
    assert verified.decision == "inconclusive" and "held" in verified.notes[0]
    assert not verified.candidate.score


def test_a_case_has_its_subjects_fingers_origin_time_and_state(gallery, held):
    case = gallery.case(held.case)
    assert (case.state, case.origin, case.size) == ("open", "check", 2)
    assert case.opened_at >= case.subjects[0].enrolled_at > 0
    assert [(s.subject, s.metadata["site"], s.held) for s in case.subjects] == [
        ("ada", "north", False),
        ("again", "south", True),
    ]
    [pair] = case.pairs
    [finger] = pair.fingers
    assert pair.score == pytest.approx(held.review[0].score) and pair.verdict is None
    assert (finger.first_position, finger.second_position) == (2, 2) and finger.score > 60
    page = gallery.cases(state="open", subject="again")
    assert [each.id for each in page.cases] == [case.id]
    assert page.counts == {"open": 1, "capture_again": 0, "decided": 0}
    assert not gallery.cases(subject="s20").cases and not gallery.cases(state="decided").cases


@pytest.mark.parametrize("flipped", [False, True])
def test_the_evidence_lays_one_print_on_the_other(remote, draw, flipped):
    turned = replace(draw(1, 1, degrees=140), examined=False)
    remote.enroll("ada", draw(1))
    receipt = remote.enroll("again", mirror(turned) if flipped else turned, check=HOLD)
    evidence = remote.evidence(receipt.case)
    [finger] = evidence.fingers
    assert (evidence.first, evidence.second) == ("ada", "again") and len(finger.pairs) > 30
    assert len(evidence.first_prints[0].minutiae) == 45
    moved = np.array([(p.enrolled.x, p.enrolled.y, 1) for p in finger.pairs])
    moved = moved @ np.reshape(finger.transform, (3, 2))
    assert abs(moved - [(p.probe.x, p.probe.y) for p in finger.pairs]).mean() < 2


def test_different_people_releases_and_undoing_holds_again(gallery, held, draw):
    case = gallery.decide(held.case, "different", "twins,\nboth present")
    [decision] = case.decisions
    assert (case.state, decision.made.reason) == ("decided", "twins, both present")
    assert decision.made.author and not decision.ended
    assert found(gallery, draw(3, 1)) == ["again"] and not gallery.status().gallery.held
    assert not [pair for report in gallery.dedupe() for pair in report.pairs]

    case = gallery.undo(case.id, "wrong key", version=case.version)
    assert case.state == "open" and case.decisions[0].ended.reason == "wrong key"
    assert not found(gallery, draw(3, 1)) and gallery.get("again").held
    with pytest.raises(Conflict, match="no decision"):
        gallery.undo(case.id, "again")
    trail = [(e.action, e.detail) for e in gallery.audit(subject="again").entries]
    assert ("different", "case 1: twins, both present") in trail
    assert ("undo", "case 1: wrong key") in trail
    assert [action for action, _ in trail if action in ("hold", "release")] == ["release", "hold"]


@pytest.mark.parametrize("stays", [(), ("again", "ada")])
def test_the_same_person_is_merged_and_undoing_parts_them(gallery, held, draw, stays):
    case = gallery.decide(held.case, "same", "one face", subjects=stays)
    holder = stays[0] if stays else "ada"
    assert case.state == "decided" and not any(each.held for each in case.subjects)
    assert found(gallery, draw(3, 1)) == found(gallery, draw(2, 1)) == [holder]
    assert gallery.case(case.id).pairs[0].fingers[0].score > 60

    assert gallery.undo(case.id, "two faces").state == "open"
    assert found(gallery, draw(1, 2)) == ["ada"] and not found(gallery, draw(3, 1))
    assert gallery.get("again").metadata == {"site": "south"}


def test_the_commands_that_name_two_subjects_work_on_the_queue(gallery, held):
    assert [(p.first, p.second, p.case) for p in gallery.reviews().pairs] == [("ada", "again", 1)]
    gallery.merge("ada", "again", reason="one face")
    assert gallery.case(1).decisions[0].made.reason == "one face" and not gallery.reviews().pairs
    gallery.unmerge("ada", "again")
    assert gallery.case(1).state == "open" and gallery.get("again").held
    gallery.mark_different("again", "ada")
    assert gallery.case(1).state == "decided" and not gallery.get("again").held

    gallery.merge("s20", "s21")
    assert (gallery.case(2).origin, gallery.case(2).state) == ("manual", "decided")
    gallery.undo(2, "a slip")
    assert gallery.get("s21").subject == "s21"


def test_a_further_attempt_joins_the_case(gallery, held, draw):
    gallery.set_policy(hold_duplicates=True)
    third = gallery.enroll("third", draw(3, 1, position=1))  # a finger that only "again" has
    assert third.held and third.case == held.case
    assert names(gallery.case(held.case)) == ["ada", "again", "third"]
    with pytest.raises(BadInput, match="name the two"):
        gallery.decide(held.case, "same", "all one")

    case = gallery.decide(held.case, "same", "one face", subjects=["ada", "again"])
    assert case.state == "open" and (case.pairs[0].first, case.pairs[0].second) == ("ada", "third")
    assert gallery.evidence(case.id).fingers[0].prints.score > 60
    assert gallery.decide(case.id, "same", "her again").state == "decided"
    assert gallery.get("ada").merged == ("again", "third")
    for _ in range(2):
        gallery.undo(case.id, "a test")
    assert gallery.status().gallery.held == 2


def test_without_holding_a_further_attempt_is_refused(gallery, held, draw):
    with pytest.raises(Duplicate, match="'again'"):
        gallery.enroll("third", draw(3, 1), check=True)
    with pytest.raises(AlreadyExists, match="held"):
        gallery.enroll("again", draw(50))


def test_new_prints_reopen_a_case_that_asked_for_them(gallery, held, draw):
    case = gallery.decide(held.case, "capture_again", "smudged")
    assert case.state == "capture_again" and gallery.get("again").held
    with pytest.raises(Conflict):
        gallery.decide(case.id, "different", "without having seen that")
    with pytest.raises(AlreadyExists, match="other prints"):
        gallery.enroll("again", draw(50), check=HOLD)

    receipt = gallery.enroll("again", draw(1, 2, position=2), check=HOLD)
    assert receipt.held and len(gallery.get("again").prints) == 3
    assert gallery.enroll("again", draw(1, 2, position=2), check=HOLD).unchanged
    case = gallery.case(case.id)
    assert case.state == "open" and "new prints" in case.decisions[0].ended.reason

    gallery.decide(case.id, "capture_again", "now hers")
    gallery.update("ada", add=draw(1, 3, position=2))
    assert gallery.case(case.id).state == "open"
    assert gallery.replace("again", draw(1, 4)).held and not found(gallery, draw(3, 1))


def test_the_check_takes_new_prints_that_match_the_other_side_of_their_case(gallery, held, draw):
    gallery.update("ada", add=draw(1, 2, position=2), check=True)  # the other is held
    assert not gallery.get("ada").held

    case = gallery.enroll("twin", draw(20, 1), check=Check(override="seen together")).case
    with pytest.raises(Duplicate, match="'twin'"):
        gallery.update("s20", add=draw(20, 2), check=True)
    gallery.decide(case, "capture_again", "smudged")
    with pytest.raises(Duplicate, match="'s21'"):
        gallery.update("s20", add=[draw(20, 2), draw(21, 1)], check=True)
    gallery.update("s20", add=draw(20, 2), check=True)
    assert gallery.case(case).state == "open"


def test_an_enrolled_subject_is_never_held(gallery, held, draw):
    with pytest.raises(Duplicate):
        gallery.update("s20", add=draw(21, 1), check=HOLD)
    gallery.set_policy(hold_duplicates=True)
    overridden = gallery.enroll("twin", draw(22, 1), check=Check(override="seen together"))
    assert not overridden.held and gallery.case(overridden.case).origin == "override"


def test_of_two_who_decide_at_once_one_succeeds(remote, draw):
    remote.retries = 0

    def decide(number, verdict, version):
        try:
            return remote.decide(number, verdict, "at once", version=version)
        except Conflict:
            return None

    verdicts = ["same", "different", "capture_again", "same"]
    with ThreadPoolExecutor(4) as pool:
        for n in range(6):
            remote.enroll(f"s{n}", draw(n))
            number = remote.enroll(f"t{n}", draw(n, 1), check=HOLD).case
            version = remote.case(number).version if n % 2 else 0
            verdicts = verdicts[1:] + verdicts[:1]
            outcomes = list(pool.map(decide, [number] * 4, verdicts, [version] * 4))
            assert sum(map(bool, outcomes)) == len(remote.case(number).decisions) == 1


def test_a_decision_needs_a_reason_and_subjects_of_its_case(gallery, held):
    for verdict, reason, subjects, cause in [
        ("same", " \n", (), "reason"),
        ("same", "x" * 201, (), "200 characters"),
        ("maybe", "why", (), "verdict"),
        ("different", "why", ("ada", "s20"), "not in case"),
        ("different", "why", ("ada",), "no two"),
    ]:
        with pytest.raises(BadInput, match=cause):
            gallery.decide(held.case, verdict, reason, subjects=subjects)
    with pytest.raises(NotFound):
        gallery.case(2**64 - 1)
    assert gallery.case(held.case).version == 1


def test_erasure_takes_a_subjects_part_and_frees_whom_it_held_up(gallery, held, draw):
    gallery.enroll("third", draw(2, 1, position=7), check=HOLD)
    gallery.decide(held.case, "different", "not third", subjects=["ada", "third"])
    gallery.delete("third")
    case = gallery.case(held.case)
    assert names(case) == ["ada", "again"] and "third" not in repr(case)

    gallery.delete("ada")
    assert not gallery.cases().cases and found(gallery, draw(1, 2)) == ["again"]
    assert gallery.enroll("later", draw(1, 3), check=HOLD).case == held.case + 1


def test_what_dedupe_finds_is_in_the_queue_once(gallery, draw, fill):
    fill(gallery, range(5))
    list(gallery.enroll_many(Enrollment(f"t{n}", draw(3, n)) for n in (1, 2)))
    weak = gallery.enroll("weak", draw(4, 1), check=ONLY_REVIEW)
    for _ in range(2):
        pairs = [pair for report in gallery.dedupe() for pair in report.pairs]
        assert sorted(pair.case for pair in pairs) == [weak.case, 2, 2, 2]
        assert len(gallery.reviews().pairs) == 4
    assert not weak.held and [(c.origin, c.size, c.version) for c in gallery.cases().cases] == [
        ("check", 2, 1),
        ("dedupe", 3, 2),
    ]


def test_a_crowd_who_share_a_finger_is_one_case(remote, draw):
    crowd = (Enrollment(f"p{n}", [draw(7, n), draw(100 + n)]) for n in range(16))
    list(remote.enroll_many(crowd))
    list(remote.dedupe())
    [case] = remote.cases().cases
    assert case.size == 16 and len(case.pairs) == MAX_PAIRS
    assert remote.decide(case.id, "different", "the clerk's thumb").state == "decided"
    list(remote.dedupe())
    assert remote.cases().counts["open"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_whoever_is_held_has_an_unsettled_case(embedded, draw, seed):
    """After any sequence of calls."""
    gallery, rng = embedded.create_gallery(f"any-{seed}", hold_duplicates=True), random.Random(seed)

    def name():
        return f"p{rng.randrange(7)}"

    def verdict():
        return rng.choice(["same", "different", "capture_again"])

    def case():
        return gallery.cases().cases[-1].id if gallery.cases().cases else 1

    steps = [
        *[lambda: gallery.enroll(name(), draw(rng.randrange(2), rng.randrange(99)))] * 3,
        *[lambda: gallery.decide(case(), verdict(), "why", subjects=[name(), name()])] * 3,
        lambda: gallery.decide(case(), verdict(), "why"),
        lambda: gallery.undo(case(), "why"),
        lambda: gallery.merge(name(), name()),
        lambda: gallery.unmerge(name(), name()),
        lambda: gallery.mark_different(name(), name()),
        lambda: gallery.delete(name()),
    ]
    ever_held = 0
    for _ in range(90):
        with suppress(AlreadyExists, BadInput, Conflict, NotFound):
            rng.choice(steps)()
        subjects = gallery.subjects().subjects
        holder = {n: s.subject for s in subjects for n in (s.subject, *s.merged)}
        pairs = [pair for each in gallery.cases().cases for pair in each.pairs]
        for pair in pairs:
            assert (pair.verdict == "same") == (holder[pair.first] == holder[pair.second])
        unsettled = [pair for pair in pairs if pair.verdict in (None, "capture_again")]
        held = {s.subject for s in subjects if s.held}
        assert held <= {n for pair in unsettled for n in (pair.first, pair.second)}
        assert gallery.status(shards=False).gallery.held == len(held)
        ever_held += bool(held)
    assert ever_held > 20
