from dataclasses import replace

import numpy as np
import pytest

from ridgeline.patterns.hierarchy import Described, parse_hierarchy, parse_level
from ridgeline.patterns.methods import METHODS
from ridgeline.patterns.pieces import Pieces
from ridgeline.patterns.singularities import centre_of
from ridgeline.template import MINUTIA, RidgeField, Template
from ridgeline_client.errors import BadInput

CORE, DELTA = 240 - 190j, 350 - 350j
POINTS = centre_of(*np.indices((32, 32)))
LENGTHS = {
    "cappelli": 357,
    "leung": 816,
    "li": 58,
    "liu": 64,
    "nyongesa": 7,
    "hong": 202,
    "le": 1280,
    "pcasys": 1680,
}


def ideal(orientation, pixels=None):
    return Pieces(
        Template(np.empty(0, MINUTIA), 512, 512, RidgeField.of(orientation, 9, 1)), pixels
    )


def zero_pole(core, delta, turn=0.0, pixels=None):
    return ideal(np.angle((POINTS - core) / (POINTS - delta)) / 2 + turn, pixels)


def test_both_detectors_find_the_singular_points_of_an_ideal_loop():
    loop = zero_pole(CORE, DELTA)
    assert loop.singular_points == (pytest.approx([CORE], abs=16), pytest.approx([DELTA], abs=16))
    for cores, deltas in loop.peaks:
        assert [cores[0].point, deltas[0].point] == pytest.approx([CORE, DELTA], abs=24)
        assert 0.85 < abs(cores[0].response) <= 1


def test_an_arch_has_no_singular_points_and_is_registered_on_its_sharpest_crest():
    steepness = 1.5 * np.exp(-(((POINTS.imag + 264) / 120) ** 2))
    arch = ideal(-np.arctan(steepness * np.tanh((POINTS.real - 200) / 50)))
    assert arch.singular_points == ([], [])
    assert arch.core == pytest.approx(200 - 264j, abs=16)


def test_a_pseudo_ridge_runs_along_straight_flow_to_the_print_s_edges():
    left, right = ideal(np.full((32, 32), 0.3)).pseudo_ridge
    assert np.angle(right.end - left.end) == pytest.approx(0.3, abs=0.03)
    assert (left.end.real, right.end.real) == pytest.approx((0, 512), abs=16)
    assert left.turning == pytest.approx(0, abs=0.01)


def test_gabor_sectors_answer_to_the_ridges_direction_and_are_missing_off_the_print():
    upright = np.tile(127 + 100 * np.cos(np.arange(512) * 2 * np.pi / 10), (512, 1)).astype(
        np.uint8
    )
    print_ = ideal(np.full((32, 32), np.pi / 2), upright)
    halves = np.tile(np.arange(2).repeat(30), (30, 1))
    energies = print_.gabor_sectors(512 - 256j, halves, 4).reshape(4, 2)
    assert energies[0, 0] > 3 * energies[1:, 0].max()
    assert np.isnan(energies[:, 1]).all()


def test_a_loop_fits_its_own_dynamic_mask_better_than_the_mirror_image_s():
    costs = METHODS["cappelli"](zero_pole(CORE, CORE + 90 - 110j))[:5]
    assert costs.argmin() == 2


@pytest.mark.parametrize(("method", "length"), LENGTHS.items())
def test_vectors_have_the_published_lengths(left_loop, method, length):
    assert left_loop.vector(method).shape == (length,)


def test_le_s_vector_changes_little_when_the_print_is_turned(left_loop):
    field = left_loop.template.field
    margins = [(0, 32 - side) for side in field.cells.shape]
    orientation, clarity = (
        np.rot90(np.pad(a, margins)) for a in (field.orientation, field.clarity)
    )
    turned = replace(left_loop.template, field=RidgeField.of(orientation + np.pi / 2, 9, clarity))
    vectors = (
        left_loop.vector("le"),
        METHODS["le"](Pieces(turned, np.rot90(left_loop.pixels).copy())),
    )
    assert np.ma.corrcoef(np.ma.masked_invalid(vectors))[0, 1] > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_only_hong_and_le_reject_a_core_at_the_edge_and_none_fails_on_a_speck(left_loop, method):
    at_edge = zero_pole(40 - 100j, DELTA, pixels=left_loop.pixels)
    at_edge.template = replace(at_edge.template, width=200)
    for print_ in (at_edge, ideal(np.zeros((1, 1)), left_loop.pixels)):
        assert (METHODS[method](print_) is None) == (method in ("hong", "le"))


def test_a_level_computes_only_what_it_needs_and_stops_at_a_rejection(left_loop):
    print_ = Described(replace(left_loop.template, width=100), left_loop.pixels)
    assert parse_level("liu+leung+hong").features(print_) is None
    assert not {"peaks", "ridges"} & vars(print_).keys()
    assert len(parse_level("liu+nyongesa").features(print_)) == 64 + 7


def test_a_description_is_read_in_any_case_and_spacing():
    described = " Hong + Liu+nyongesa+leung : SVM : 50%, liu+nyongesa+leung:60"
    assert parse_hierarchy(described) == parse_hierarchy("Peralta-A")


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("liu,hong", "may reject"),
        ("peralta", "neither a preset"),
        ("liu,", "neither a preset"),
        ("liu:tree", "learners are"),
        ("liu:svm:0", "1 to 100"),
        ("liu:network", "only as such"),
        ("flow+liu", "only as such"),
        ("cao:cascade:50", "only as such"),
    ],
)
def test_a_bad_description_is_refused_with_its_cause(description, cause):
    with pytest.raises(BadInput, match=cause):
        parse_hierarchy(description)
