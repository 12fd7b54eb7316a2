import threading
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Effort, Matcher, Positions, Stopped, Terms
from ridgeline.matching.batch import selected
from ridgeline.matching.index import Index
from ridgeline.matching.mirror import mirror
from ridgeline.matching.search import Search
from ridgeline.matching.segment import file
from ridgeline.matching.threads import CALLER, Threads
from ridgeline.matching.whole import batch_of, index_of, search_whole
from ridgeline.model import DEFAULT_MODEL

MATES = 150  # the first templates, which the crowd holds once


@pytest.fixture(scope="module")
def crowd(matcher, templates):
    """Five segments of 150,000 rows in all, in which the index drops over 99% of the prints."""
    batch = batch_of(matcher, [[template] for template in templates])
    strangers = file(selected(batch, MATES + np.arange(37_500) % (len(templates) - MATES)))
    return Index([file(selected(batch, np.arange(MATES))), *[strangers] * 4])


@pytest.fixture(scope="module")
def index(matcher, templates):
    return index_of(matcher, [[template] for template in templates])


@pytest.fixture(scope="module")
def search(matcher):
    def search(index, probe, threads=CALLER, visible=None, threshold=60, **terms):
        """The hits and the work, of the probe as it is."""
        visible = np.ones(len(index), bool) if visible is None else visible
        query = matcher.query(probe, Terms(threshold, **terms), index.prints)
        return Search(matcher, index, query, visible, threads).explore(visible)

    return search


@pytest.mark.parametrize(("effort", "floor"), [(Effort.FAST, 0.9), (Effort.DEFAULT, 0.98)])
def test_the_search_finds_the_mates_that_a_full_comparison_passes(
    matcher, search, crowd, templates, again, effort, floor
):
    found = []
    for row, template in enumerate(templates[:MATES]):
        probe = [again(template, row, wear=0.6)]
        if (score := matcher.compare(probe, [template]).score) >= 80:
            hits, work = search(crowd, probe, threshold=80, effort=effort)
            found.append((hits[0].subject, hits[0].score) == (row, pytest.approx(score)))
            assert work.checked < len(crowd) / 50 and work.compared < 100
    assert len(found) > 60
    assert np.mean(found) >= floor


@pytest.mark.parametrize("degrees", [90, 180, 250])
def test_any_angle_is_found_unless_the_rotation_is_narrowed(
    search, crowd, templates, turned, degrees
):
    for row in range(10):
        probe = [turned(templates[row], degrees)]
        best = search(crowd, probe)[0][0]
        assert (best.subject, best.score > 60) == (row, True)
        only_mate = np.arange(len(crowd)) == row
        assert search(crowd, probe, visible=only_mate, rotation=45)[0][0].score < 40
    assert search(crowd, [turned(templates[0], -44)], rotation=45)[0][0].score > 60


def test_the_mirror_image_is_found_and_marked(matcher, crowd, templates, again):
    for row in range(10):
        probe = [mirror(again(templates[row], row, wear=0.1))]
        best = search_whole(matcher, crowd, probe, Terms(60))[0]
        assert (best.subject, best.score > 60, best.fused.mirrored) == (row, True, True)


def test_a_match_among_the_most_voted_spares_the_rest(search, crowd, templates, again):
    probe = [again(templates[0])]
    assert 4 * search(crowd, probe)[1].checked < search(crowd, probe, exhaustive=True)[1].checked


def test_a_round_votes_only_in_the_segments_that_hold_it_and_in_each_once(
    matcher, crowd, templates
):
    query, rows = matcher.query(templates[:1], Terms(60), crowd.prints), np.arange(len(crowd))
    search = Search(matcher, crowd, query, np.ones(len(crowd), bool))
    rounds = [search.explore(chosen) for chosen in (rows == 1, rows == 0, rows > 1)]
    assert [work.screened for _, work in rounds] == [MATES, 0, len(crowd) - MATES]
    assert [hits[0].score > 60 for hits, _ in rounds] == [False, True, False]


def test_exact_effort_compares_everyone(matcher, search, index, templates, again):
    probe, visible = [again(templates[-1])], np.arange(len(index)) < 600
    prints = matcher.prepare([*templates[:600], *probe])
    scores = matcher.scores(prints, 600, prints, np.arange(600))
    hits, work = search(index, probe, visible=visible, effort=Effort.EXACT)
    assert work.compared == 600
    assert [hit.subject for hit in hits] == np.argsort(-scores)[:11].tolist()


@pytest.mark.parametrize("effort", [Effort.DEFAULT, Effort.THOROUGH])
def test_threads_change_no_match(search, crowd, templates, again, effort):
    threads, probe = Threads(3), [again(templates[5])]
    (alone, work), (shared, shared_work) = (
        search(crowd, probe, each, effort=effort, exhaustive=True) for each in (CALLER, threads)
    )
    threads.close()
    assert alone[0] == shared[0] and work.screened == shared_work.screened


def test_a_short_job_does_not_wait_for_all_of_a_long_one():
    threads, log, started = Threads(2), [], threading.Event()

    def slow(part):
        started.set()
        log.append(part)
        threading.Event().wait(0.005)

    long_job = threading.Thread(target=lambda: list(threads.map(slow, ["long"] * 100)))
    long_job.start()
    started.wait()
    before = len(log)
    list(threads.map(log.append, ["short"] * 2))
    long_job.join()
    threads.close()
    assert log.index("short") < before + 50


@pytest.fixture(scope="module")
def hands(matcher):
    subjects = list(synthetic_subjects(700, fingers=10, seed=4))
    return subjects, index_of(matcher, subjects)


def test_smudged_fingers_on_either_side_lose_no_mate(matcher, search, hands, templates, again):
    def smudged(template, seed):
        return replace(templates[seed], position=template.position, quality=20)

    subjects = [list(subject) for subject in hands[0][:10]]
    probes = [[again(t, row) for t in subject] for row, subject in enumerate(subjects)]
    for row, probe in enumerate(probes):
        best = sorted(range(10), key=lambda k: -probe[k].quality)
        for k in best[:2]:
            subjects[row][k] = smudged(subjects[row][k], 10 * row + k)
        probe[best[2]] = smudged(probe[best[2]], 500 + row)
    index = index_of(matcher, subjects + hands[0][10:300])
    for row, probe in enumerate(probes):
        best = search(index, probe)[0][0]
        assert (best.subject, best.settles) == (row, True)
        assert best.score == pytest.approx(matcher.compare(probe, subjects[row]).score)


@pytest.mark.parametrize(
    "moved",
    [lambda p: (p + 4) % 10 + 1, lambda p: p % 10 + 1, lambda p: 0],
    ids=["swapped", "shifted", "unknown"],
)
def test_a_card_is_found_wherever_its_fingers_are(search, hands, again, moved):
    subjects, index = hands
    for row in range(5):
        probe = [replace(again(t, row), position=moved(t.position)) for t in subjects[row]]
        best = search(index, probe)[0][0]
        assert (best.subject, best.fused.other_position) == (row, moved(1) > 0)
        own = search(index, probe, positions=Positions.OWN)[0][0]
        assert (own.score > 60) == (moved(1) == 0)


def test_one_own_finger_among_nine_of_a_strangers_is_found(search, hands, again):
    subjects, index = hands
    for row, card in enumerate(synthetic_subjects(5, fingers=10, seed=5)):
        card[row] = again(subjects[row][row], wear=0.1)
        best = search(index, card, effort=Effort.FAST)[0][0]
        assert (best.subject, best.score > 60, best.fused.contradicted) == (row, True, True)
        assert not best.settles


def test_fingers_too_weak_alone_add_up_to_a_match(matcher, search, hands):
    subjects, index = hands
    added_up = 0
    for row in range(20):
        probe = [t.keeping(slice(len(t.minutiae) // 7)) for t in subjects[row]]
        whole = matcher.compare(probe, subjects[row])
        threshold = whole.score - 1
        added_up += whole.prints[0].score < threshold / 2
        scores = {hit.subject: hit.score for hit in search(index, probe, threshold=threshold)[0]}
        assert scores[row] == pytest.approx(whole.score)
    assert added_up >= 10


def test_a_stranger_still_gets_as_many_candidates_as_asked_for(search, hands):
    [stranger], index = synthetic_subjects(1, fingers=10, seed=6), hands[1]
    for probe in stranger, stranger[:1]:
        assert len(search(index, probe, visible=np.arange(len(index)) < 25, top=20)[0]) >= 20


@pytest.mark.parametrize("effort", [Effort.FAST, Effort.DEFAULT])
def test_every_one_of_many_duplicates_is_found(matcher, search, templates, again, effort):
    copies = [again(templates[0], seed, 0.1) for seed in range(40)]
    index = index_of(matcher, [[template] for template in [*copies, *templates[1:500]]])
    hits, _ = search(index, templates[:1], top=50, effort=effort, matches_only=True)
    assert {hit.subject for hit in hits} == set(range(40))


def test_codes_that_the_centroids_were_not_fitted_for_still_find_mates(templates, again):
    """As in a model file that has codes and no centroids."""
    codes = DEFAULT_MODEL["codes"]
    shuffled = np.random.default_rng(0).permutation(codes["second"], axis=1)
    matcher = Matcher(DEFAULT_MODEL.replacing(codes={**codes, "second": shuffled}))
    index = index_of(matcher, [[template] for template in templates])
    for row in range(30):
        assert (
            search_whole(matcher, index, [again(templates[row], row)], Terms(60))[0].subject == row
        )


def test_a_search_that_is_stopped_gives_no_answer(matcher, index, templates):
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        search_whole(matcher, index, templates[:1], Terms(60), stop=stop)


def test_nothing_visible_gives_nothing_and_another_indexs_mask_is_refused(
    matcher, search, index, templates
):
    assert search(index, templates[:1], visible=np.zeros(len(index), bool))[0] == []
    assert search_whole(matcher, Index([]), templates[:1], Terms(60)) == []
    with pytest.raises(IndexError):
        search(index, templates[:1], visible=np.ones(3, bool))
