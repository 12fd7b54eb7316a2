import numpy as np
import pytest

from ridgeline.formats.reader import read
from ridgeline.template import Impression
from ridgeline_client.errors import BadInput, LimitExceeded

from . import samples
from .samples import tagged, transaction, type_4, type_9, type_14

SMALL = np.arange(200 * 300).astype(np.uint8).reshape(200, 300)


def positions(contents):
    return [part.position for part in contents.scans + contents.views]


def test_unprinted_fingers_palms_and_other_records_are_noted():
    unprinted = type_14(SMALL, 4, {18: [(4, "UP")]})
    contents = read(
        transaction(tagged(2, {3: "x"}), type_4(SMALL, 1), unprinted, type_14(SMALL, 21))
    )
    assert positions(contents) == [1]
    for cause, note in zip(("Type-2", "right ring", "position 21"), contents.notes, strict=True):
        assert cause in note


def test_a_mark_speaks_of_its_own_record_and_a_partial_print_is_read():
    marks = {18: [(2, "XX"), (5, "UP")]}
    records = type_14(SMALL, 2, marks), type_14(SMALL, 5), type_14(SMALL, 13, marks)
    contents = read(transaction(*records))
    assert positions(contents) == [2, 5, 13]
    assert (contents.scans[2].amputated, contents.scans[2].unprinted) == ({2}, {5})


@pytest.mark.parametrize(
    ("possible", "position"), [((6, 1), 0), ((11, 1), 11), ((13, 14), 0), ((21, 2), 0), ((18,), 0)]
)
def test_a_choice_of_positions_leaves_the_position_unknown(possible, position):
    listed = [(code,) for code in possible]
    extended = tagged(9, {3: 0, 302: listed, 331: [(10, 20, 30, "E")]})
    for record in type_4(SMALL, *possible), type_14(SMALL, 1, {13: listed}), extended:
        assert positions(read(transaction(record))) == [position]


@pytest.mark.parametrize(
    ("native", "transmitted", "ppi"),
    [("23.62", "19.69", 500), ("39.37", "39.37", 1000), ("39.37", "00.00", 1000), ("0", "0", 500)],
)
def test_type_4_has_the_resolution_that_it_was_sent_at(native, transmitted, ppi):
    data = transaction(type_4(SMALL, 1, native=True), native=native, transmitted=transmitted)
    assert read(data).scans[0].ppi == (ppi, ppi)


def test_impression_codes_alternate_between_plain_and_rolled():
    scans = read(transaction(*(type_14(SMALL, 1, {3: code}) for code in range(20, 24)))).scans
    assert [scan.impression for scan in scans] == [Impression.FLAT, Impression.ROLLED] * 2


@pytest.mark.parametrize(
    "fault", [{999: samples.saved(SMALL)[:-99]}, {999: b"unknown"}, {6: "wide"}]
)
def test_an_undecodable_image_costs_only_itself(fault):
    contents = read(transaction(type_14(SMALL, 1), type_14(SMALL, 2, fault), type_4(SMALL, 3)))
    assert positions(contents) == [1, 3]
    assert "IDC 2" in contents.notes[0] and "damaged" in contents.notes[0]
    with pytest.raises(BadInput, match=r"no finger.*damaged"):
        read(transaction(type_14(SMALL, 2, fault)))


def test_minutiae_stand_in_for_their_undecodable_image():
    contents = read(transaction(type_9("incits", image=7), type_14(SMALL, 7, {999: b"?"})))
    assert (len(contents.scans), len(contents.views)) == (0, 1)


def test_undecodable_images_count_towards_the_limit_of_pixels():
    header = samples.saved(np.zeros((6000, 6000), np.uint8))[:99]
    with pytest.raises(LimitExceeded):
        read(transaction(*(type_14(SMALL, 1, {999: header}) for _ in range(5))))


def test_a_latent_is_not_the_person_s_own_print():
    for latent in (
        [type_9("legacy", impression=4)],
        [type_9("extended", impression=0, image=5), tagged(13, {3: 7}, 5)],
        [type_4(SMALL, 2, impression=7)],
    ):
        contents = read(transaction(type_4(SMALL, 1), *latent))
        assert positions(contents) == [1]
        assert "latent" in contents.notes[-1]


def test_joined_transactions_are_all_read():
    assert positions(read(b"\n".join(transaction(type_4(SMALL, n)) for n in (1, 2)))) == [1, 2]


@pytest.mark.parametrize(
    "segments",
    [
        {21: [(2, 10, 110, 20, 180), (3, 150, 999, 0, 100), (4, 0, 0, 0, 0)]},
        {25: [(2, 4, 10, 20, 110, 20, 110, 180, 10, 180), (3, 3, 150, 0, 300, 0, 300, 100)]},
    ],
    ids=["boxes", "outlines"],
)
def test_a_slap_is_cut_where_its_record_says(segments):
    contents = read(transaction(type_14(SMALL, 13, segments | {18: [(5, "UP")]})))
    assert positions(contents) == [2, 3]
    assert np.array_equal(contents.scans[0].pixels, SMALL[20:180, 10:110])
    assert contents.scans[1].pixels.shape == (100, 150)
    assert len(contents.notes) == 1 and "leaves out the right ring" in contents.notes[0]


@pytest.mark.parametrize(
    "boxes",
    [
        [(2, 1, 2, 1, 2)],
        [(7, 0, 100, 0, 100)],
        [(2, 400, 500, 0, 100)],
        [(2, 0, 100, 0)],
        [(2, 0, 300, 0, 200), (3, 0, 300, 0, 200)],
    ],
    ids=["tiny", "other-hand", "outside", "short", "the-same"],
)
def test_boxes_that_cannot_be_right_are_passed_over(boxes):
    contents = read(transaction(type_14(SMALL, 13, {21: boxes})))
    assert positions(contents) == [13]
    assert "14.021" in contents.notes[0]
