"""Slaps and scanned pages."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ridgeline.formats.reader import read
from ridgeline.lab.synthesis import Finger
from ridgeline_client.errors import UnusablePrint

from . import samples

MATCH = 60
RIGHT, LEFT = [2, 3, 4, 5], [10, 9, 8, 7]


def skin_columns(finger):
    ink = (255 - finger).mean(axis=0)
    return np.flatnonzero(ink > 0.3 * ink.max())[[0, -1]]


def slap(fingers, degrees=0, gap=70, tops=(480, 330, 360, 560)):
    """None leaves a finger's place empty. With a negative gap the fingers overlap."""
    sheet, left = np.full((1500, 1900), 255, np.uint8), 300
    for finger, top in zip(fingers, tops, strict=False):
        first, last = (0, 280) if finger is None else skin_columns(finger)
        if finger is not None:
            place = sheet[top : top + len(finger), left - first :][:, : finger.shape[1]]
            np.minimum(place, finger, out=place)
        left += last - first + gap
    turn = cv2.getRotationMatrix2D((950, 750), degrees, 1)
    return cv2.warpAffine(sheet, turn, (1900, 1500), flags=cv2.INTER_CUBIC, borderValue=255)


def positions(analysis):
    return [found.template.position for found in analysis.prints]


def unplaced(found):
    return [replace(found, template=replace(found.template, position=0))]


@pytest.fixture(scope="module")
def hand(analyzer):
    """Four fingers on white, and another impression of each."""
    fingers = [Finger(seed) for seed in range(20, 24)]
    images = [cv2.convertScaleAbs(f.impression(0, wear=0), alpha=1.25) for f in fingers]
    return images, [analyzer.analyze(f.impression(1, wear=0)).prints for f in fingers]


@pytest.fixture(scope="module")
def card(real_data):
    """The images of NIST's ten-print card, by position."""
    scans = read((real_data / "formats/ansi-nist/type-4-tpcard.an2").read_bytes()).scans
    return {scan.position: scan.pixels for scan in scans}


@pytest.mark.parametrize(
    ("position", "layout", "wanted"),
    [
        (13, {}, RIGHT),
        (14, {"degrees": -30}, LEFT),
        (13, {"degrees": 180}, RIGHT),
        (13, {"gap": -10, "degrees": 15}, RIGHT),
        (0, {"degrees": 25}, [0] * 4),
        (15, {}, [6, 1]),
        (43, {"gap": -10}, [8, 7]),
        (47, {}, [2, 3, 4]),
    ],
)
def test_a_slap_is_cut_into_its_fingers(analyzer, score, hand, position, layout, wanted):
    images, mates = hand
    analysis = analyzer.analyze(slap(images[: len(wanted)], **layout), position=position)
    assert positions(analysis) == wanted
    assert bool(analysis.notes) == (position == 0)
    for found, mate in zip(analysis.prints, mates, strict=False):
        assert score([found], mate) > MATCH


@pytest.mark.parametrize(("position", "present"), [(0, 1), (15, 2)])
def test_residue_on_a_large_sensor_is_no_finger(analyzer, score, hand, position, present):
    images, mates = hand
    residue = 255 - (255 - images[1]) * 0.8  # half the contrast of the last two fingers
    analysis = analyzer.analyze(
        slap([*images[-present:], residue.astype(np.uint8)]), position=position
    )
    assert len(analysis.prints) == present
    assert any("residue" in note for note in analysis.notes)
    assert max(score(unplaced(found), mates[1]) for found in analysis.prints) < 40


def test_two_fingers_in_a_small_image_of_unknown_position_are_two_prints(analyzer, hand):
    assert len(analyzer.analyze(slap(hand[0][:2])[300:1000, 200:1050]).prints) == 2


@pytest.mark.parametrize(
    ("missing", "marks", "wanted"),
    [
        (1, [], [0, 0, 0]),
        (1, [(3, "XX")], [2, 4, 5]),
        (3, [(5, "UP")], [2, 3, 4]),
        (3, [(2, "XX")], [0, 0, 0]),  # the amputated finger left a print, and another is lost
        (3, [(3, "UP")], [0, 0, 0]),  # no gap where the mark says
        (None, [(2, "XX")], RIGHT),
    ],
)
def test_a_slap_with_a_finger_missing_gets_positions_only_if_they_are_sure(
    analyzer, hand, missing, marks, wanted
):
    image = slap([None if n == missing else finger for n, finger in enumerate(hand[0])])
    record = samples.type_14(
        image, 13, {11: "NONE", 999: image.tobytes()} | ({18: marks} if marks else {})
    )
    analysis = analyzer.analyze(samples.transaction(record))
    assert positions(analysis) == wanted
    assert ["3 of 4" in note for note in analysis.notes] == [True] * (0 in wanted)


@pytest.mark.parametrize("fingers", [3, 4])
def test_a_sliver_of_a_neighbouring_print_shifts_no_position(analyzer, hand, fingers):
    image = slap(hand[0][:fingers])
    last = skin_columns(hand[0][3])[1]
    sliver = hand[0][3][:, last - 110 :]
    image[500 : 500 + len(sliver), : sliver.shape[1]] = sliver
    analysis = analyzer.analyze(image, position=13)
    if fingers == 4:
        assert positions(analysis) == RIGHT
    else:
        assert not any(positions(analysis)) and "3 of 4" in analysis.notes[0]


def test_writing_rules_holes_and_joints_do_no_harm(analyzer, score, hand):
    images, mates = hand
    image = slap(images)
    y, x = np.mgrid[:300, :240]
    for left in 330, 700, 1050:
        image[1000:1300, left : left + 240] = 150 + 90 * np.sin((y + x / 5) / 1.6)
    cv2.putText(image, "RIGHT FOUR FINGERS TAKEN TOGETHER", (150, 380), 0, 2, 0, 5)
    cv2.putText(image, "476 Cys 11/9", (1100, 250), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 3, 40, 7)
    cv2.rectangle(image, (60, 300), (1850, 1400), 0, 8)
    cv2.circle(image, (440, 800), 55, 0, -1)
    analysis = analyzer.analyze(image, position=13)
    assert positions(analysis) == RIGHT
    assert min(score([p], mate) for p, mate in zip(analysis.prints, mates, strict=True)) > MATCH


def form(prints):
    """At 500 ppi, with lines of text above two rows of boxes."""
    page = np.full((2300, 2100), 250, np.uint8)
    for y in range(80, 900, 60):
        cv2.putText(page, "Name and address of the applicant, 0123456789 " * 3, (40, y), 0, 1, 0, 2)
    for number, finger in enumerate(prints):
        top, left = 1000 + 620 * (number // 3), 100 + 620 * (number % 3)
        cv2.rectangle(page, (left - 40, top - 40), (left + 580, top + 580), 0, 6)
        page[top : top + len(finger), left : left + finger.shape[1]] = np.minimum(finger, 250)
    return page


def test_every_print_on_a_page_is_found_in_reading_order(analyzer, score, hand):
    images, mates = hand
    prints = analyzer.analyze(form(images + images[:2])).prints
    assert min(score([p], mate) for p, mate in zip(prints, mates + mates[:2], strict=True)) > MATCH


def test_a_form_s_resolution_is_judged_by_its_print_and_not_its_text(analyzer, score, hand):
    page = cv2.resize(form(hand[0][:1]), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    (found,) = analyzer.analyze(samples.saved(page, "TIFF", dpi=(300, 300)), position=6).prints
    assert (found.ppi, found.template.position) == (300, 6)
    assert score([found], hand[1][0]) > MATCH


def test_a_page_without_a_print_is_refused(analyzer):
    with pytest.raises(UnusablePrint, match="not a fingerprint"):
        analyzer.analyze(form([])[:1200], ppi=500)


@pytest.mark.parametrize(
    ("name", "position"), [("a001", 13), ("a018", 13), ("a070", 14), ("a089", 14), ("b157", 14)]
)
def test_nist_s_inked_slaps_give_four_fingertips(analyzer, real_data, name, position):
    data = (real_data / f"formats/wsq/{name}.wsq").read_bytes()
    analysis = analyzer.analyze(data, position=position)
    assert (positions(analysis), analysis.notes) == (RIGHT if position == 13 else LEFT, ())
    for found in analysis.prints:  # not two fingers, nor a finger with its joint
        assert found.template.width < 460 and found.template.height < 700


@pytest.mark.parametrize("name", ["type-4-tpcard.an2", "type-14-tpcard-nqm.an2"])
def test_each_flat_finger_of_a_card_matches_its_own_rolled_one_best(
    analyzer, score, real_data, name
):
    analysis = analyzer.analyze((real_data / "formats/ansi-nist" / name).read_bytes())
    assert positions(analysis)[:10] == sorted(positions(analysis)[10:]) == list(range(1, 11))
    for flat in analysis.prints[10:]:
        scores = [score(unplaced(flat), unplaced(rolled)) for rolled in analysis.prints[:10]]
        assert np.argmax(scores) + 1 == flat.template.position


def test_a_whole_inked_card_gives_its_rolled_and_flat_prints(analyzer, score, card):
    rolled = [card[position][:748, :776] for position in range(1, 11)]
    flats = np.hstack([card[position] for position in (14, 12, 11, 13)])[:, 50:3930]
    prints = analyzer.analyze(np.block([rolled[:5], rolled[5:], [flats]])).prints
    assert 19 <= len(prints) <= 21
    for image in rolled:
        (alone,) = analyzer.analyze(image).prints
        assert max(score([alone], [found]) for found in prints) > 2 * MATCH


@pytest.mark.parametrize("person", ["002", "006", "018", "026"])
def test_slaps_composed_of_real_hands_that_touch_match_their_mates(
    analyzer, score, real_data, person
):
    def images(impression):
        files = (real_data / f"minex/{person}_{finger:02}_{impression}.png" for finger in RIGHT)
        grey = (cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files)
        return [cv2.convertScaleAbs(g, alpha=255 / np.percentile(g, 90)) for g in grey]

    analysis = analyzer.analyze(slap(images(1), degrees=-20, gap=0), position=13)
    assert positions(analysis) == RIGHT
    mates = [analyzer.analyze(image).prints for image in images(2)]
    for number, found in enumerate(analysis.prints):
        assert np.argmax([score([found], mate) for mate in mates]) == number
