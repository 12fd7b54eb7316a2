import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ridgeline.template import CLASSES
from ridgeline_client import Enrolled, Enrollment
from ridgeline_client.errors import BadInput, NotFound
from ridgeline_client.results import Identification


def test_the_stream_gives_the_best_so_far_after_each_bin_then_the_decision(gallery, draw, fill):
    fill(gallery, range(50))
    *rounds, result = gallery.identify_rounds(draw(7, 1), stop="exhaustive", top=3)
    assert rounds[0].bins == "L" and sorted(each.bins for each in rounds) == sorted(CLASSES)
    assert [each.penetration for each in rounds] == pytest.approx([0.2, 0.4, 0.6, 0.8, 1])
    assert {each.candidates[0].subject for each in rounds} == {"s7"}
    assert (result.decision, result.penetration, len(result.candidates)) == ("match", 1, 3)
    assert result.work.screened == 50 and result.timing_ms.total > result.timing_ms.search > 0


def test_a_search_stopped_early_is_never_no_match(gallery, draw, fill):
    fill(gallery, range(50))
    mate, misfiled, stranger = draw(7, 1), draw(7, 1, pattern="W"), draw(99)
    for probe, stop, decision, complete in [
        (mate, "first-match", "match", False),
        (mate, 1e9, "match", True),
        (misfiled, "first-bin", "inconclusive", False),
        (stranger, 0, "inconclusive", False),
        (stranger, "first-match", "no_match", True),
    ]:
        result = gallery.identify(probe, stop=stop)
        assert (result.decision, result.penetration == 1) == (decision, complete)
    assert gallery.identify(misfiled).match.subject == "s7"


def test_an_empty_gallery_has_no_match(gallery, draw):
    result = gallery.identify(draw(1), stop="first-bin")
    assert (result.decision, result.candidates, result.rounds) == ("no_match", (), ())


def test_the_threshold_follows_the_rate_and_the_whole_gallery(remote, draw, fill):
    fill(remote, range(100))
    assert remote.identify(draw(1)).threshold == 60
    assert remote.identify(draw(1), fpir=1e-7).threshold == pytest.approx(90)
    assert remote.verify("s1", draw(1), fmr=1e-8).threshold == pytest.approx(80)


def test_any_angle_is_searched_unless_narrowed_and_always_verified(remote, draw, fill):
    fill(remote, range(3, 2500, 5))
    turned = draw(3, 1, degrees=150)
    assert remote.identify(turned).match and remote.verify("s3", turned)
    assert remote.identify(draw(3, 1, degrees=40), rotation=45).match
    assert not remote.identify(turned, rotation=45).match


@pytest.mark.parametrize("effort", ["fast", "default", "thorough", "exact"])
def test_every_effort_finds_a_clear_mate(remote, draw, fill, effort):
    fill(remote, range(20))
    assert remote.identify(draw(3, 1), effort=effort).match.subject == "s3"


@pytest.mark.parametrize("ordering", ["likelihood", "probability", "summed", "corrected"])
def test_every_ordering_reaches_each_subject_once(remote, draw, ordering):
    def hand(person, impression=0):
        classes = [CLASSES[person // 5**n % 5] for n in range(4)]
        return [
            draw(10 * person + n, impression, position=n + 2, pattern=classes[n]) for n in range(4)
        ]

    list(remote.enroll_many(Enrollment(f"p{n}", hand(n)) for n in range(0, 600, 7)))
    remote.enroll("unplaced", draw(9001))
    everyone = remote.identify(hand(91, 1), ordering=ordering, stop="exhaustive")
    assert sum(each.subjects for each in everyone.rounds) == 87 and len(everyone.rounds) <= 8
    quick = remote.identify(hand(91, 1), ordering=ordering)
    assert quick.match.subject == "p91" and quick.penetration < 0.2
    assert remote.identify(draw(9001, 1, position=7)).match.subject == "unplaced"


def test_a_finger_is_compared_with_other_positions_unless_narrowed(remote, draw):
    remote.enroll("ada", draw(1, position=2))
    found = {
        (position, positions): bool(
            remote.identify(draw(1, 1, position=position), positions=positions).match
        )
        for position in (7, 4)
        for positions in (None, "own", "swapped-hands", "any")
    }
    assert {key for key in found if not found[key]} == {
        (7, "own"),
        (4, "own"),
        (4, "swapped-hands"),
    }
    assert "another position" in remote.identify(draw(1, 1, position=4)).notes[0]
    assert "another position" in remote.verify("ada", draw(1, 1, position=4)).notes[0]


def test_a_finger_that_was_never_enrolled_is_not_taken_for_a_different_one(gallery, draw):
    gallery.enroll("ada", draw(1, position=2))
    verification = gallery.verify("ada", draw(2, position=3), positions="own")
    assert verification.decision == "inconclusive" and not verification
    assert "position" in gallery.identify(draw(2, position=3), positions="own").notes[0]
    assert not gallery.verify("ada", draw(2, position=2)).candidate.prints


def test_an_explanation_pairs_the_minutiae_of_each_finger(gallery, draw):
    gallery.enroll("ada", [draw(1, position=2), draw(2, position=3)])
    probe = [draw(2, 1, position=3), draw(1, 1, position=2)]
    assert not gallery.identify(probe).match.prints
    found = gallery.identify(probe, explain=True).match
    for candidate in found, gallery.verify("ada", probe, explain=True).candidate:
        fingers = sorted((p.probe, p.enrolled, p.position) for p in candidate.prints[:2])
        assert fingers == [(0, 1, 3), (1, 0, 2)]
        pairs = candidate.prints[0].pairs
        assert len(pairs) > 20 and all(abs(p.probe.x - p.enrolled.x) < 10 for p in pairs)


def test_a_search_is_limited_to_a_list_or_to_later_revisions(gallery, draw, fill):
    fill(gallery, range(20))
    revision = gallery.status().gallery.revision
    gallery.enroll("late", draw(50))
    assert gallery.identify(draw(3), within=["s3", "s4"]).match.subject == "s3"
    assert {c.subject for c in gallery.identify(draw(3), within=["s4"]).candidates} <= {"s4"}
    assert not gallery.identify(draw(3), since=revision).match
    assert gallery.identify(draw(50), since=revision).match.subject == "late"
    with pytest.raises(NotFound, match="'typo'"):
        gallery.identify(draw(3), within=["s4", "typo"])


def test_a_search_by_subject_finds_the_others(gallery, draw, fill):
    fill(gallery, range(10))
    gallery.enroll("again", draw(3, 1, pattern="A"))
    assert gallery.identify(Enrolled("s3")).match.subject == "again"
    assert gallery.identify(Enrolled("s4")).decision == "no_match"


def test_a_batch_answers_in_order_and_goes_on_after_failures(gallery, draw, fill, tmp_path):
    fill(gallery, range(20))
    probes = [
        *(draw(n, 1) for n in range(20)),
        b"junk",
        tmp_path / "no.png",
        Enrolled("x"),
        draw(99),
    ]
    *found, junk, missing, unknown, stranger = gallery.identify_many(probes)
    assert [result.match.subject for result in found] == [f"s{n}" for n in range(20)]
    assert isinstance(junk, BadInput) and "no.png" in str(missing) and isinstance(unknown, NotFound)
    assert isinstance(stranger, Identification) and stranger.decision == "no_match"


@pytest.mark.parametrize(
    "options",
    [
        {"fpir": 0},
        {"fpir": float("nan")},
        {"top": 0},
        {"top": -1},
        {"rotation": 181},
        {"stop": "soon"},
        {"stop": float("nan")},
        {"within": []},
        {"within": "ada"},
        {"since": 99},
        {"efort": "fast"},
        {"ordering": "summed"},
    ],
    ids=str,
)
def test_a_wrong_option_is_bad_input(client, draw, options):
    with pytest.raises(BadInput):
        client.identify(draw(1), **options)


def test_single_fingers_leave_the_shards_within_one_print_in_every_class(remote, draw, fill):
    fill(remote, [n for n in range(400) if n % 7 and n % 11])
    for n in range(400, 420, 3):
        remote.enroll(f"s{n}", draw(n))
    status = remote.status(bins=True)
    assert len(status.shards) == 3 and sum(status.bins.values()) == status.gallery.subjects
    for pattern in CLASSES:
        held = [shard.classes[pattern] for shard in status.shards]
        assert max(held) - min(held) <= 1 and sum(held) == status.classes[pattern]


def test_a_subject_replaced_again_and_again_is_found_by_every_search(gallery, draw, fill):
    fill(gallery, range(1, 1500))  # enough that each round is asked for separately
    gallery.enroll("ada", draw(0))
    finished = threading.Event()

    def keep_moving():
        moves = 0
        while not finished.is_set():
            gallery.replace("ada", draw(0, moves, pattern=CLASSES[(moves := moves + 1) % 5]))

    with ThreadPoolExecutor(4) as pool:
        mover = pool.submit(keep_moving)
        try:
            probes = (draw(0, n, pattern=CLASSES[n % 5]) for n in range(25))
            results = list(
                pool.map(lambda p: gallery.identify(p, stop="exhaustive", top=2), probes)
            )
        finally:
            finished.set()
        mover.result()
    assert len({result.revision for result in results}) > 5
    for result in results:
        assert [c.subject for c in result.candidates if c.score >= result.threshold] == ["ada"]
        assert sum(each.subjects for each in result.rounds) == 1500


def test_searches_during_bulk_writes_see_exactly_what_was_acknowledged(remote, draw):
    receipts = remote.enroll_many(Enrollment(f"s{n}", draw(n)) for n in range(2000))
    for n, receipt in enumerate(receipts):
        if n % 400 == 0:
            assert remote.identify(draw(n, 1)).match.subject == receipt.subject
            remote.delete(receipt.subject)
            assert remote.identify(draw(n, 1)).decision == "no_match"
