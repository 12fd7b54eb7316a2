import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Effort, Index, Stopped
from ridgeline.template import Template, minutiae_of, radians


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
def test_a_turned_probe_is_found_within_the_rotation_asked_for(index, templates, degrees, rotation):
    for row in range(10):
        m, angle = templates[row].minutiae, np.radians(degrees)
        places = (m["x"] - 1j * m["y"].astype(float)) * np.exp(1j * angle) + 600 - 600j
        probe = Template(
            minutiae_of(places.real, -places.imag, radians(m) + angle, 1, 0.9), 1200, 1200
        )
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
