import inspect
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.matching import (
    SCORINGS,
    Matcher,
    Positions,
    identify_threshold,
    parameters,
    scoring_version,
    verify_threshold,
)
from ridgeline.matching.calibration import curves
from ridgeline.model import DEFAULT_MODEL
from ridgeline.template import RidgeField, Template, minutiae_of
from ridgeline_client.errors import BadInput


def test_the_threshold_follows_the_gallery_and_has_a_floor():
    assert identify_threshold(1e-3, 10**6) == pytest.approx(90)
    assert identify_threshold(1e-3, 0) == identify_threshold(1e-4, 10) == verify_threshold() == 60
    assert identify_threshold(0.1, 100) == pytest.approx(30)
    for rate in (0, 1, -1, float("nan")):
        with pytest.raises(BadInput):
            identify_threshold(rate, 10)


@pytest.mark.parametrize("degrees", [0, 20, 100, 180, 290])
def test_minutiae_alone_match_at_any_angle(matcher, templates, again, turned, degrees):
    probe = [turned(again(templates[3]), degrees)]
    assert matcher.compare(probe, templates[3:4]).score > 60
    assert matcher.compare(probe, templates[4:5]).score < 30


def test_pairs_name_the_templates_own_minutiae(matcher, templates):
    order = np.random.default_rng(0).permutation(len(templates[0].minutiae))
    shuffled = replace(templates[0], minutiae=templates[0].minutiae[order])
    pairs = matcher.compare([shuffled], templates[:1]).prints[0].pairs
    assert len(pairs) > 0.9 * len(order)
    assert np.array_equal(order[pairs[:, 0]], pairs[:, 1])


def test_repeats_of_a_finger_add_no_evidence_but_other_fingers_do(matcher, templates, again):
    first, second, other = again(templates[0], 1), again(templates[0], 2), again(templates[1])
    alone = [matcher.compare([t], templates[:1]).score for t in (first, second)]
    assert matcher.compare([first, first], [templates[0]] * 2).score == alone[0]
    assert max(alone) - 4 < matcher.compare([first, second], templates[:1]).score < max(alone)
    placed = [replace(first, position=2), replace(first, position=3)]
    enrolled = [replace(templates[0], position=2), replace(templates[0], position=3)]
    assert matcher.compare(placed, enrolled).score <= alone[0]
    assert matcher.compare([first, other], templates[:2]).score > alone[0] + 30


def test_known_positions_meet_only_their_own_or_unknown_ones(matcher, templates):
    def score(own, other, positions=Positions.OWN):
        probe, enrolled = ([replace(templates[0], position=p)] for p in (own, other))
        return matcher.compare(probe, enrolled, positions).score

    assert score(2, 2) == score(2, 0) == score(0, 7) == score(2, 7, Positions.SWAPPED_HANDS) > 90
    assert score(2, 7) == score(2, 3, Positions.SWAPPED_HANDS) == 0
    assert score(2, 3, Positions.ANY) == score(2, 2)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_beyond_the_data_ten_points_ask_no_less_than_the_last_ten(scoring):
    for curve in curves(DEFAULT_MODEL, scoring):
        assert np.all(np.diff(curve.knots) > 0)
        last = curve.knots[-2] - np.interp(curve.levels[-2] - 10, curve.levels, curve.knots)
        assert curve.knots[-1] - curve.knots[-2] >= last


@pytest.mark.parametrize("count", [0, 1, 6, 40, 255])
@pytest.mark.parametrize("side", [1, 30, 200, 2047])
@pytest.mark.parametrize("fielded", [False, True])
def test_clutter_matches_neither_a_print_nor_other_clutter(
    matcher, templates, count, side, fielded
):
    rng = np.random.default_rng(count + side)

    def clutter():
        x, y, angle, reliability = rng.random((4, count))
        field = RidgeField(rng.integers(2**16, size=rng.integers(1, 128, 2), dtype=np.uint16))
        minutiae = minutiae_of(x * side, y * side, 7 * angle, 1, reliability)
        return Template.from_bytes(
            Template(minutiae, 2048, 2048, field if fielded else None).to_bytes()
        )

    odd = clutter()
    for other in [clutter(), *templates[:5]]:
        assert 0 <= matcher.compare([odd], [other]).score < 60
        assert 0 <= matcher.compare([other], [odd]).score < 60


def test_no_parameter_is_set_twice():
    names = re.findall(r"^[A-Z][A-Z_, ]*(?= =)", inspect.getsource(parameters), re.MULTILINE)
    assert max(Counter(", ".join(names).split(", ")).values()) == 1


def test_the_scoring_version_follows_the_parameters(monkeypatch):
    before = scoring_version()
    monkeypatch.setattr(parameters, "GATE", parameters.GATE + 1)
    assert scoring_version() != before


def test_an_unknown_scoring_is_refused_with_the_choices():
    with pytest.raises(BadInput, match="bit-8-lss-r"):
        Matcher(scoring="mcc")
