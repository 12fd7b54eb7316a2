import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Effort, Index, Positions, Stopped


@pytest.fixture(scope="module")
def index(matcher, templates):
    index = Index(matcher)
    index.add([[template] for template in templates])
    return index


def search(index, probe, rows=None, pool=None, stop=None, **options):
    query = index.matcher.query(probe, threshold=60, **options)
    return index.search(query, np.arange(len(index)) if rows is None else rows, pool, stop)


@pytest.mark.parametrize(("effort", "floor"), [(Effort.FAST, 0.9), (Effort.DEFAULT, 0.98)])
def test_the_cascade_finds_the_mates_that_a_full_comparison_passes(
    matcher, index, templates, again, effort, floor
):
    found = []
    for row, template in enumerate(templates[:150]):
        probe = [again(template, row, wear=0.6)]
        if (score := matcher.compare(probe, [template]).score) >= 60:
            hits = search(index, probe, effort=effort)
            found.append(hits.rows[0] == row and hits.scores[0] == score)
            assert hits.compared < len(index) / 10 or not found[-1]
    assert len(found) > 75
    assert np.mean(found) >= floor


def test_a_glance_at_a_large_gallery_loses_no_clear_mate(matcher, index, templates, again):
    crowd = index.select(np.append(np.arange(40), 40 + np.arange(60_000) % (len(index) - 40)))
    probes = {row: [again(templates[row], row, wear=0.4)] for row in range(40)}
    clear = [row for row in probes if matcher.compare(probes[row], [templates[row]]).score >= 80]
    assert len(clear) > 20
    assert [search(crowd, probes[row]).rows[0] for row in clear] == clear


def test_exact_effort_compares_everyone_and_threads_change_nothing(
    matcher, index, templates, again
):
    probe, rows = [again(templates[-1])], np.arange(600)
    scores = np.array([matcher.compare(probe, [t]).score for t in templates[:600]])
    with ThreadPoolExecutor(2) as pool:
        hits = search(index, probe, rows, pool, effort=Effort.EXACT)
        assert np.array_equal(
            search(index, probe, rows, pool).rows, search(index, probe, rows).rows
        )
    assert hits.compared == 600
    assert hits.rows.tolist() == np.argsort(-scores)[:10].tolist()
    assert hits.scores == pytest.approx(scores[hits.rows])


@pytest.mark.parametrize(("degrees", "rotation"), [(44, 45), (-44, 45), (100, 120), (180, 180)])
def test_a_turned_probe_is_found_within_the_rotation_asked_for(
    index, templates, turned, degrees, rotation
):
    for row in range(10):
        probe = turned(templates[row], degrees)
        assert search(index, [probe], rotation=rotation, effort=Effort.FAST).rows[0] == row


def test_smudged_fingers_on_either_side_lose_no_mate(matcher, templates, again):
    subjects = list(synthetic_subjects(600, fingers=10, seed=3))

    def smudged(template, seed):
        return replace(templates[seed], position=template.position, quality=20)

    probes = [[again(t, row) for t in subjects[row]] for row in range(10)]
    for row, probe in enumerate(probes):
        best = sorted(range(10), key=lambda k: -probe[k].quality)
        for k in best[:2]:
            subjects[row][k] = smudged(subjects[row][k], 10 * row + k)
        probe[best[2]] = smudged(probe[best[2]], 500 + row)
    index = Index(matcher)
    index.add(subjects)
    for row, probe in enumerate(probes):
        hits = search(index, probe)
        assert hits.rows[0] == row
        assert hits.scores[0] == pytest.approx(matcher.compare(probe, subjects[row]).score)
        assert hits.screened < 6 * len(subjects)


@pytest.fixture(scope="module")
def hands(matcher):
    subjects, index = list(synthetic_subjects(700, fingers=10, seed=4)), Index(matcher)
    index.add(subjects)
    return subjects, index


@pytest.mark.parametrize(
    ("positions", "moved", "pairs"),
    [(Positions.SWAPPED_HANDS, lambda p: (p + 4) % 10 + 1, 20), (Positions.OWN, lambda p: 0, 100)],
    ids=["swapped", "unknown"],
)
def test_a_whole_card_is_ruled_out_by_a_few_fingers_wherever_they_are(
    hands, again, positions, moved, pairs
):
    subjects, index = hands
    for row in range(5):
        probe = [replace(again(t, row), position=moved(t.position)) for t in subjects[row]]
        hits = search(index, probe, positions=positions)
        assert (hits.rows[0], len(hits.rows)) == (row, 10)
        assert hits.screened < 0.6 * pairs * len(subjects)


def test_swapped_hands_are_found_when_only_one_hand_was_enrolled(hands, again):
    subjects, index = hands
    [person] = synthetic_subjects(1, fingers=10, seed=5)
    index = index.select(np.arange(len(subjects)))
    [row] = index.add([person[:5]])
    probe = [
        replace(again(t), position=(t.position + 4) % 10 + 1, quality=60 + 3 * t.position)
        for t in person
    ]
    assert search(index, probe, positions=Positions.SWAPPED_HANDS).rows[0] == row


def test_fingers_too_weak_alone_add_up_to_a_match(matcher, hands):
    subjects, index = hands
    added_up = 0
    for row in range(20):
        probe = [replace(t, minutiae=t.minutiae[: len(t.minutiae) // 7]) for t in subjects[row]]
        whole = matcher.compare(probe, subjects[row])
        threshold = whole.score - 1
        added_up += whole.prints[0].score < threshold / 2
        hits = index.search(matcher.query(probe, threshold=threshold), np.arange(len(index)))
        assert (hits.rows[0], hits.scores[0]) == (row, pytest.approx(whole.score))
    assert added_up >= 10


def test_a_stranger_still_gets_as_many_candidates_as_asked_for(hands):
    [stranger] = synthetic_subjects(1, fingers=10, seed=6)
    assert len(search(hands[1], stranger, np.arange(25), top=20).rows) == 20


def test_every_one_of_many_duplicates_is_found(matcher, index, templates, again):
    crowded = index.select(np.arange(len(index)))
    added = crowded.add([[again(templates[0], seed, 0.1)] for seed in range(40)])
    hits = search(crowded, templates[:1], top=50)
    assert set(hits.rows[hits.scores >= 60]) == {0, *added}


def test_selecting_restoring_and_erasing_keep_the_other_rows(matcher, index, templates):
    part = index.select([5, 900, 2])
    part = Index.from_arrays(matcher, {name: a.copy() for name, a in part.arrays().items()})
    assert part.add([[], templates[7:9]]) == range(3, 5)
    for row, k in ((0, 5), (1, 900), (2, 2), (4, 8)):
        hits = search(part, [templates[k]])
        assert hits.rows[0] == row
        assert 3 not in hits.rows
    part.erase([1])
    assert search(part, [templates[900]]).scores[0] < 40
    assert search(part, [templates[2]]).scores[0] == search(index, [templates[2]]).scores[0]
    erased = part.select([1]).arrays()
    assert not any(any(erased[name].tobytes()) for name in ("points", "angles", "codes", "cells"))


def test_a_search_that_is_stopped_gives_no_answer(index, templates):
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        search(index, templates[:1], stop=stop)


def test_rows_that_do_not_exist_are_refused(index, templates):
    assert len(search(index, templates[:1], []).rows) == 0
    with pytest.raises(IndexError):
        search(index, templates[:1], [len(index)])
