import cv2
import numpy as np
import pytest

from ridgeline.extraction.resolution import TYPICAL_PERIOD, at_500_ppi
from ridgeline.formats.contents import plausible
from ridgeline.formats.reader import read


def rings(period, side=400):
    radius = np.hypot(*np.mgrid[:side, :side] - side / 2)
    grain = np.random.default_rng(0).normal(0, 10, radius.shape)
    return (128 + 80 * np.sin(2 * np.pi * radius / period) + grain).astype(np.uint8)


@pytest.mark.parametrize("period", [6, 7.5, 9, 11, 13])
@pytest.mark.parametrize("tagged", [None, (500, 500)])
def test_any_adult_period_is_left_as_it_is(period, tagged):
    pixels = rings(period)
    scaled = at_500_ppi(pixels, tagged=tagged)
    assert scaled.pixels is pixels and not scaled.note
    assert scaled.ridges.period == pytest.approx(period, rel=0.04)


@pytest.mark.parametrize(
    ("period", "stated", "tagged", "ppi", "noted"),
    [
        (18, None, (1000, 1000), 1000, False),
        (18, 1000, (500, 500), 1000, False),
        (5.2, None, (300, 300), 300, False),
        (4.5, 500, None, 500, False),
        (9, None, (300, 300), 500, True),
        (9, None, (1000, 1000), 500, True),
        (4.5, None, (500, 500), 500, False),
        (5.2, None, None, 500, False),
        (7.5, None, (300, 300), 500, True),
        (6, None, (300, 300), 300, True),
    ],
)
def test_the_first_claim_that_fits_the_ridges_is_used(period, stated, tagged, ppi, noted):
    scaled = at_500_ppi(rings(period), stated, tagged)
    assert (scaled.ppi, bool(scaled.note)) == (ppi, noted)
    assert scaled.pixels.shape[0] == round(400 * 500 / ppi)


@pytest.mark.parametrize(
    ("period", "stated", "tagged"),
    [(18, None, None), (18, None, (500, 500)), (18, 500, None), (24, None, None), (4, None, None)],
)
def test_ridges_that_fit_no_claim_are_made_typical_with_a_note(period, stated, tagged):
    scaled = at_500_ppi(rings(period), stated, tagged)
    assert scaled.ridges.period == pytest.approx(TYPICAL_PERIOD, rel=0.06)
    assert scaled.ppi == pytest.approx(500 * period / TYPICAL_PERIOD, rel=0.06)
    assert f"read at {scaled.ppi} ppi" in scaled.note


def test_unequal_resolutions_are_evened_out():
    squat = cv2.resize(rings(9), (800, 400))
    assert at_500_ppi(squat, tagged=(1000, 500)).pixels.shape == (400, 400)


def test_real_prints_are_rescaled_only_if_doubled(real_data):
    files = sorted([*real_data.glob("fvc*/DB?_B/*_[18].png"), *real_data.glob("sd4/s*.wsq")])
    assert len(files) > 400
    for number, file in enumerate(files):
        scan = read(file.read_bytes()).scans[0]
        tagged = at_500_ppi(scan.pixels, tagged=plausible(scan.ppi))
        assert tagged.ppi == round(scan.ppi[0]), file
        assert at_500_ppi(tagged.pixels).pixels is tagged.pixels, file
        if number % 8 == 0 or "2002/DB3" in str(file):  # which has the finest ridges
            doubled = cv2.resize(tagged.pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
            grain = np.random.default_rng(number).normal(0, 3, doubled.shape)
            scaled = at_500_ppi(np.clip(doubled + grain, 0, 255).astype(np.uint8))
            assert 6 < tagged.ridges.period * len(scaled.pixels) / len(tagged.pixels) < 16, file
