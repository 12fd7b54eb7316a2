"""The network reads only the part of an image that may show ridges, and no larger than it must."""

import cv2
import numpy as np
import pytest

from ridgeline.extraction import Extractor
from ridgeline.extraction.margins import Window, without_margins
from ridgeline.extraction.resolution import zoomed
from ridgeline.lab.synthesis import Finger
from ridgeline.template import CELL
from ridgeline_client.errors import UnusablePrint

MARGIN = 160


@pytest.fixture(scope="module")
def ink():
    pixels = Finger(1).impression(0, wear=0)
    return np.pad(np.clip(1 - pixels / np.quantile(pixels, 0.9), 0, 1), MARGIN)


def box_of(pixels):
    window = without_margins(Window.of(pixels.astype(np.uint8)))
    corner = np.array([window.top, window.left])
    return np.append(corner, corner + window.pixels.shape)


def test_shading_and_a_hair_are_margin(ink):
    plain = 250 * (1 - ink)
    shaded = plain * np.linspace(0.6, 1, ink.shape[1])
    cv2.line(shaded, (8, 40), (600, 40), 0, 2)
    assert box_of(plain)[:2].min() >= MARGIN - CELL
    assert abs(box_of(shaded) - box_of(plain)).max() <= CELL


def test_a_faint_print_is_kept_whole_beside_a_black_pattern(ink):
    faint = 250 * (1 - 0.15 * ink)
    faint[:96, :96] = 250 * (np.arange(96) % 8 < 4)
    assert np.all(box_of(faint)[2:] >= box_of(250 * (1 - ink))[2:] - CELL)


def test_an_image_of_shading_alone_is_blank():
    with pytest.raises(UnusablePrint, match="blank"):
        box_of(np.tile(np.linspace(60, 250, 400), (400, 1)))


@pytest.mark.parametrize(("clear", "share"), [(True, 0.6), (False, 1)])
def test_coarse_ridges_are_read_smaller_only_if_they_are_clear(ink, clear, share):
    extractor, areas = Extractor(), []
    read = extractor.network.read
    extractor.network.read = lambda pixels: areas.append(pixels.size) or read(pixels)
    pixels = zoomed((250 * (1 - ink)).astype(np.uint8), 1.15)
    extractor.extract(pixels, 10.4, clear)
    assert areas == [pytest.approx(share * without_margins(Window.of(pixels)).pixels.size, 0.05)]
