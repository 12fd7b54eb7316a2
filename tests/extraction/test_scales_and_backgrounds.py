"""Prints at other scales, beside residue and on patterned paper."""

import cv2
import numpy as np
import pytest

from ridgeline.classifier.analysis import Analyzer
from ridgeline.extraction.field import Cells
from ridgeline.extraction.foreground import foreground
from ridgeline.extraction.resolution import zoomed
from ridgeline.lab.synthesis import Finger
from ridgeline.matching import Matcher
from ridgeline_client.errors import UnusablePrint

MATCH, STRANGER = 60, 40


@pytest.fixture(scope="module")
def read():
    analyzer = Analyzer()
    return lambda source: analyzer.analyze(source).prints[0].template


@pytest.fixture(scope="module")
def score():
    matcher = Matcher()
    return lambda first, second: matcher.compare([first], [second]).score


@pytest.fixture(scope="module")
def fingers():
    return [Finger(seed) for seed in (30, 31, 32)]


@pytest.fixture(scope="module")
def case(real_data, read):
    if not (cases := real_data.parent / "cases").is_dir():
        pytest.skip("there are no cases beside RIDGELINE_TEST_DATA")
    return lambda name: read((cases / "prints" / name).read_bytes())


def lightness(finger, left, strength=1.0):
    """From 0 to 1, on a wide sensor."""
    pixels = finger.impression(0, wear=0)
    ink = np.clip(1 - pixels / np.quantile(pixels, 0.9), 0, 1)
    return 1 - strength * np.pad(ink, ((0, 0), (left, 230 - left)))


def grey(light):
    return (250 * light).astype(np.uint8)


def twins(first, second, places):
    """Indices of the minutiae of `first`, and of those of `second` that lie at their `places`."""
    gaps = abs(places[:, None] - (second.minutiae["x"] + 1j * second.minutiae["y"]))
    own = np.flatnonzero((gaps.min(1) < 4) & (first.minutiae["reliability"] > 70))
    return own, gaps.argmin(1)[own]


@pytest.mark.parametrize("zoom", [0.6, 0.75, 1.25])
def test_a_fine_or_coarse_print_gives_the_same_minutiae_in_its_true_sizes(read, fingers, zoom):
    pixels = fingers[0].impression(0, wear=0.1)
    usual, other = read(pixels), read(zoomed(pixels, zoom))
    assert (other.height, other.width) == zoomed(pixels, zoom).shape
    periods = [np.median(t.field.period[t.field.mask]) for t in (other, usual)]
    assert periods[0] / periods[1] == pytest.approx(zoom, rel=0.04)
    own, theirs = twins(usual, other, zoom * (usual.minutiae["x"] + 1j * usual.minutiae["y"]))
    assert len(own) > 0.9 * np.count_nonzero(usual.minutiae["reliability"] > 70)
    assert np.median(np.bitwise_count(usual.descriptors[own] ^ other.descriptors[theirs])) < 8


@pytest.mark.parametrize("zoom", [0.45, 2, 2.6])
def test_a_print_at_no_finger_s_scale_still_matches(read, score, fingers, zoom):
    probe = read(zoomed(fingers[0].impression(0, wear=0.1), zoom))
    assert score(probe, read(fingers[0].impression(1))) > MATCH


def test_descriptors_tell_minutiae_apart_at_any_angle(read, fingers):
    pixels = np.pad(fingers[1].impression(0), 80, constant_values=255)
    turn = cv2.getRotationMatrix2D((240, 280), 127, 1)
    upright, turned = read(pixels), read(cv2.warpAffine(pixels, turn, (480, 560), borderValue=255))
    x, y = turn @ [upright.minutiae["x"], upright.minutiae["y"], np.ones(len(upright.minutiae))]
    own, theirs = twins(upright, turned, x + 1j * y)
    distances = np.bitwise_count(upright.descriptors[own, None] ^ turned.descriptors)
    assert len(own) > 15
    assert np.mean(distances.argmin(1) == theirs) > 0.9
    assert np.median(distances) > 28


@pytest.mark.parametrize("strength", [0.25, 0.5])
def test_residue_is_left_out(read, score, fingers, strength):
    *present, earlier = fingers
    residue = lightness(earlier, 230, strength)
    first, second = (read(grey(lightness(finger, 40) * residue)) for finger in present)
    assert score(first, second) < STRANGER
    assert score(first, read(earlier.impression(1))) < STRANGER
    assert score(first, read(present[0].impression(1))) > MATCH


@pytest.mark.parametrize(("contrast", "kept"), [(50, 10), (90, 22)])
def test_a_piece_that_hangs_by_unsure_cells_is_dropped_if_it_is_faint(contrast, kept):
    ones = np.ones((12, 22), np.float32)
    certainty, contrasts = 9 * ones, 100 * ones
    certainty[:, 9:11], contrasts[:, 10:] = 4, contrast
    mask = foreground(Cells(ones, certainty, 0 * ones, 9 * ones, ones, contrasts))
    assert mask[:, :kept].all() and not mask[:, kept:].any()


@pytest.mark.parametrize(
    ("lobe", "contrast", "kept"),
    [(np.s_[:], 50, True), (np.s_[12:], 50, False), (np.s_[12:], 95, True)],
    ids=["the faint half of a print", "a faint lobe", "a strong lobe"],
)
def test_a_sure_piece_is_dropped_if_it_is_faint_and_juts_out(lobe, contrast, kept):
    cover, ones = np.zeros((22, 32), np.float32), np.ones((22, 32), np.float32)
    cover[:, :16] = cover[lobe, 16:] = 1
    contrasts = np.where(np.arange(32) < 16, 100 * ones, contrast)
    mask = foreground(Cells(cover, 9 * ones, 0 * ones, 9 * ones, cover, contrasts))
    assert mask[:, :16].all()
    assert np.array_equal(mask[:, 19:], kept * cover[:, 19:])


def test_very_fine_real_ridges_are_read_with_no_resolution(read, score, real_data):
    files = sorted((real_data / "minex").glob("034_*.png"))  # the person with the finest
    for first, second in zip(files[::2], files[1::2], strict=True):
        probe = zoomed(cv2.imread(str(second), cv2.IMREAD_GRAYSCALE), 0.6)
        assert score(read(probe), read(first.read_bytes())) > MATCH, first.name


def test_residue_alone_is_refused_and_a_faint_finger_is_not(read, score, fingers):
    with pytest.raises(UnusablePrint, match="no finger"):
        read(grey(lightness(fingers[0], 100, 0.15)))
    faint = read(grey(lightness(fingers[0], 100, 0.3)))
    assert score(faint, read(fingers[0].impression(1))) > MATCH


def test_patterned_paper_is_left_out(read, score, fingers):
    y, x = np.indices(lightness(fingers[0], 0).shape)
    paper = 1 - 0.5 * (np.sin((y + 9 * np.sin(x / 21 + y / 60)) / 1.5) > 0.6)
    first, second = (read(grey(lightness(finger, 0) * paper)) for finger in fingers[:2])
    assert not first.field.mask[:, 22:].any()
    assert score(first, second) < STRANGER
    assert score(first, read(fingers[0].impression(1))) > MATCH
    with pytest.raises(UnusablePrint):
        read(grey(paper))


@pytest.mark.parametrize(
    ("name", "mate"),
    [
        ("scale-1.4.png", "uareu/012_1_1.png"),
        ("resized-500x500.jpg", "uareu/012_1_1.png"),
        ("scale-0.726.png", "uareu/017_9_1.png"),
        ("ghost-a.png", "fvc2002/DB1_B/103_2.png"),
    ],
)
def test_a_real_print_matches_its_mate_however_it_came(case, read, score, real_data, name, mate):
    assert score(case(name), read((real_data / mate).read_bytes())) > MATCH


@pytest.mark.parametrize("name", ["ghost", "wavy-paper"])
def test_two_people_on_one_real_background_do_not_match(case, score, name):
    assert score(case(f"{name}-a.png"), case(f"{name}-b.png")) < STRANGER


def test_an_empty_sensor_is_refused(case):
    with pytest.raises(UnusablePrint, match="no finger"):
        case("ghost-only.png")


def test_a_child_s_print_is_read_at_its_true_size(case):
    child = case("child.png")
    assert (child.width, child.height) == (212, 232)
    assert np.median(child.field.period[child.field.mask]) < 5.7
    assert child.quality > 40


@pytest.mark.parametrize(("strength", "count"), [(0.25, 1), (0.5, 1), (1, 2)])
def test_residue_on_a_wide_sensor_is_not_a_second_finger(fingers, strength, count):
    light = np.hstack(
        [lightness(fingers[2], 0, strength)[:, :330], lightness(fingers[0], 0)[:, :330]]
    )
    pixels = np.pad(grey(light), ((100, 100), (0, 0)), constant_values=250)
    assert len(Analyzer().analyze(pixels).prints) == count


def test_residue_that_the_network_leaves_out_is_not_cut_out_as_a_finger(fingers, monkeypatch):
    """A dark finger's ridges can have no more contrast than the residue's, so that may not tell."""
    monkeypatch.setattr("ridgeline.classifier.fingers.RESIDUE_STRENGTH", 0)
    test_residue_on_a_wide_sensor_is_not_a_second_finger(fingers, 0.5, 1)


def test_a_small_doubtful_piece_does_not_make_a_clear_print_a_residue(read):
    smudged_across = Finger(11).impression(0, False, 0.3)
    assert read(smudged_across).field.mask[:12].sum() > 80
