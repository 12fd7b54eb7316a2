"""A residue that the network reads with the finger, or in its place."""

import cv2
import numpy as np
import pytest

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis import Finger
from ridgeline.matching import Matcher

MATCH, STRANGER = 60, 40
SENSOR = 640


@pytest.fixture(scope="module")
def read():
    analyzer = Analyzer()
    return lambda source: [each.template for each in analyzer.analyze(source).prints]


@pytest.fixture(scope="module")
def score():
    matcher = Matcher()
    return lambda first, second: matcher.compare(first, second).score


def ink_of(pixels):
    return np.clip(1 - pixels / np.quantile(pixels, 0.9), 0, 1)


def beside_residue(finger, earlier, right, down):
    """With half of the earlier finger's ink, so many pixels from the present one."""
    light = 250.0
    for file, gain, shift in ((finger, 1, (0, 0)), (earlier, 0.5, (right, down))):
        ink = ink_of(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE))
        move = np.column_stack([np.eye(2), (SENSOR - np.array(ink.shape[::-1])) // 2 + shift])
        light = light * (1 - gain * cv2.warpAffine(ink, move, (SENSOR, SENSOR)))
    return light.astype(np.uint8)


@pytest.mark.parametrize(
    ("folder", "fingers", "shift"),
    [
        ("uareu", ("022_3_3", "022_3_1", "012_2_4", "012_2_1"), (20, 250)),
        ("fvc2004/DB1_B", ("106_2", "106_1", "104_5", "104_1"), (120, 150)),
        ("minex", ("034_08_1", "034_08_2", "032_02_2", "032_02_1"), (140, 20)),
        ("fvc2004/DB1_B", ("101_1", "101_2", "107_2", "107_3"), (-210, 60)),
    ],
    ids=["its ridges run on", "it lies apart", "it looks like a neighbour", "it is the clearer"],
)
def test_a_real_residue_does_not_name_its_owner(read, score, real_data, folder, fingers, shift):
    present, mate, earlier, owner = (real_data / folder / f"{name}.png" for name in fingers)
    probe = read(beside_residue(present, earlier, *shift))
    assert score(probe, read(owner.read_bytes())) < STRANGER
    assert score(probe, read(mate.read_bytes())) > MATCH


@pytest.fixture(scope="module")
def halves():
    """A print's ink, and a weight that goes from 0 on its upper half to 1 on its lower."""
    ink = ink_of(Finger(30).impression(0, wear=0))
    return ink, np.clip((np.arange(len(ink)) - len(ink) / 2) / 40, 0, 1)[:, None]


@pytest.mark.parametrize("inverted", [False, True])
def test_a_lightly_pressed_half_is_marked_faint_and_still_matches(read, score, halves, inverted):
    ink, lower = halves
    pixels = (250 * (1 - ink * (1 - 0.5 * lower))).astype(np.uint8)
    (template,) = read(255 - pixels if inverted else pixels)
    below = template.minutiae["y"] - len(ink) / 2
    assert template.faint[below > 70].tolist() == [True] * np.count_nonzero(below > 70) != []
    assert not template.faint[below < -20].any()
    assert score([template], read(Finger(30).impression(1))) > MATCH


def test_a_flooded_half_is_not_faint(read, halves):
    ink, lower = halves
    (template,) = read((250 * (1 - ink) * (1 - 0.3 * lower)).astype(np.uint8))
    assert template.faint.mean() < 0.1
