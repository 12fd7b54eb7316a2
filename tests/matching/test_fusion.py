from dataclasses import replace

import numpy as np
import pytest

from ridgeline.matching import Positions
from ridgeline.matching.fusion import COMPARABLE, Pair, fuse
from ridgeline.matching.hits import Hit, ranked
from ridgeline.matching.mirror import mirror


def placed(templates, *positions):
    return [replace(t, position=p) for t, p in zip(templates, positions, strict=False)]


@pytest.mark.parametrize("stated", [[2], [2, 3], [2, 2, 3], [2, 3, 4, 5], [0, 0]])
@pytest.mark.parametrize("positions", [Positions.PREFER_OWN, Positions.OWN, Positions.ANY])
def test_chance_keeps_the_promise_with_every_position_and_the_mirror_image_tried(stated, positions):
    rng, best = np.random.default_rng(0), []
    tried = [
        (own or a, other, (own, other))
        for a, own in enumerate(stated)
        for other in (2, 3, 4, 5)
        if COMPARABLE[positions][own, other]
    ]
    for sides in -10 * np.log10(rng.random((3000, 2, len(tried)))):
        tables = [[Pair(s, *pair) for s, pair in zip(side, tried, strict=True)] for side in sides]
        best.append(max(fuse(tables[k], positions, mirrored=bool(k)).score for k in (0, 1)))
    assert np.mean(np.greater_equal(best, 10)) < 0.12
    assert np.mean(np.greater_equal(best, 20)) < 0.014


def test_a_stated_position_keeps_nearly_all_its_advantage(matcher, templates, again):
    hand, probe = placed(templates, *range(1, 11)), again(templates[1])
    alone = matcher.compare(placed([probe], 2), hand, Positions.OWN)
    own, neighbour = (matcher.compare(placed([probe], p), hand) for p in (2, 3))
    assert alone.score - 0.5 < own.score < alone.score and not own.fused.notes
    assert neighbour.score == pytest.approx(alone.score - 20, abs=0.1)
    assert "another position" in neighbour.fused.notes[0]


def test_a_whole_hand_loses_nothing_against_one_enrolled_finger(matcher, templates, again):
    hand, enrolled = placed(templates, *range(1, 11)), placed([again(templates[1])], 2)
    assert matcher.compare(hand, enrolled).score > matcher.compare(hand[1:2], enrolled).score - 0.5


def test_a_mirror_image_matches_either_way_round_and_pays_for_the_try(matcher, templates, again):
    one, other = again(templates[0], 1), again(templates[0], 2)
    upright, flipped = (matcher.compare([t], [other]) for t in (one, mirror(one)))
    assert 60 < flipped.score == matcher.compare([other], [mirror(one)]).score
    assert flipped.score == pytest.approx(flipped.prints[0].score - 10)
    assert "mirrored" in flipped.fused.notes[0] and not upright.fused.notes


def test_a_match_on_more_fingers_comes_before_a_higher_score():
    def hit(name, *scores):
        pairs = [Pair(score, k, k, (k + 1, k + 1), 80) for k, score in enumerate(scores)]
        return Hit(name, fuse(pairs, Positions.OWN), False)

    hits = ranked([hit("near", 50, 5), hit("clerk", 400, 3), hit("right", 90, 80)], threshold=60)
    assert [each.subject for each in hits] == ["right", "clerk", "near"]
    assert [each.fused.contradicted for each in hits[:2]] == [False, True]
