"""A regular pattern is taken out of the image before the finger is read."""

import numpy as np
import pytest

from ridgeline.classifier.analysis import Analyzer
from ridgeline.extraction.paper import without_pattern
from ridgeline.lab.synthesis import Finger
from ridgeline.matching import Matcher
from ridgeline_client.errors import UnusablePrint

SHAPE = (601, 555)


def finger(seed, strength):
    """Its lightness from 0 to 1, in the middle of the sheet."""
    pixels = Finger(seed).impression(0, wear=0.1)
    ink = np.clip(1 - pixels / np.quantile(pixels, 0.9), 0, 1)
    margins = [(gap // 2, gap - gap // 2) for gap in np.subtract(SHAPE, ink.shape)]
    return 1 - strength * np.pad(ink, margins)


def waves(seed):
    rng, (y, x) = np.random.default_rng(seed), np.indices(SHAPE)
    spacing, length, height, slant = rng.uniform([8, 12, 4, -1], [12, 30, 10, 1])
    phase = 2 * np.pi * (y + slant * x + height * np.sin(x / length)) / spacing
    return 1 - 0.7 * np.clip(2 * np.sin(phase), 0, 1)


def grey(light):
    return (250 * light).astype(np.uint8)


def likeness(first, second):
    """Their correlation, away from the edges."""
    return np.corrcoef(*(each[130:-130, 130:-130].ravel() for each in (first, second)))[0, 1]


@pytest.fixture(scope="module")
def read():
    analyzer = Analyzer()
    return lambda pixels: [each.template for each in analyzer.analyze(pixels).prints]


@pytest.mark.parametrize("seed", range(3))
def test_the_pattern_goes_and_the_ridges_stay(seed):
    plain, printed = grey(finger(seed, 0.5)), grey(finger(seed, 0.5) * waves(seed))
    assert likeness(printed, plain) < 0.65
    assert likeness(without_pattern(printed), plain) > 0.9
    assert likeness(without_pattern(plain), plain) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_finger_on_a_dark_pattern_matches_its_mate_alone(read, seed):
    matcher = Matcher()
    first, second = (read(grey(finger(own, 0.3) * waves(seed))) for own in (30, 31))
    assert matcher.compare(first, read(Finger(30).impression(1))).score > 120
    assert matcher.compare(first, second).score < 40


@pytest.mark.parametrize("seed", range(6))
def test_what_is_left_of_a_pattern_alone_is_no_finger(read, seed):
    with pytest.raises(UnusablePrint):
        read(grey(waves(seed)))
