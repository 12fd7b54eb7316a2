"""Templates and model files of every released format version keep opening."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeline.model import DEFAULT_MODEL, Model, load_model
from ridgeline.template import Impression, Template
from ridgeline_client.errors import BadInput

FIRST_FORMAT = bytes.fromhex(
    "524c5401 4001 9001 02 01 02 47 07 02 01 0000 0000 ffff 0000 0000 04030201 08070605"
    "6400 0e00 50 01 5a 2c01 0101 ff 02 01"
    "0000 ff41"
)
SECOND_FORMAT = b"RLT\2" + FIRST_FORMAT[4:] + bytes.fromhex("0100000000000080 ffeeddccbbaa9988")


def test_a_template_of_the_first_format_opens_whole():
    template = Template.from_bytes(FIRST_FORMAT)
    assert template.minutiae.tolist() == [(100, 14, 80, 1, 90), (300, 257, 255, 2, 1)]
    assert (template.width, template.height, template.quality, template.position) == (
        320,
        400,
        71,
        7,
    )
    assert (template.impression, template.examined) == (Impression.ROLLED, True)
    assert template.classes == (0, 0, 1, 0, 0)
    assert (template.extractor, template.classifier) == (0x01020304, 0x05060708)
    field = template.field
    assert field.mask.tolist() == [[False, True]]
    cell = field.orientation[0, 1], field.period[0, 1], field.clarity[0, 1]
    assert cell == pytest.approx((np.pi / 4, 20, 1), rel=1e-5)
    assert template.descriptors is None
    assert template.to_bytes() == FIRST_FORMAT


def test_a_template_of_the_second_format_has_a_descriptor_for_each_minutia():
    template = Template.from_bytes(SECOND_FORMAT)
    assert template.descriptors.tolist() == [0x8000000000000001, 0x8899AABBCCDDEEFF]
    assert template.to_bytes() == SECOND_FORMAT
    assert replace(template, descriptors=None).to_bytes() == FIRST_FORMAT
    for length in range(len(SECOND_FORMAT)):
        with pytest.raises(BadInput):
            Template.from_bytes(SECOND_FORMAT[:length])


def test_the_second_format_marks_faint_minutiae_in_their_kind():
    marked = SECOND_FORMAT.replace(bytes.fromhex("ff 02 01"), bytes.fromhex("ff 82 01"))
    template = Template.from_bytes(marked)
    assert template.faint.tolist() == [False, True]
    assert template.minutiae["kind"].tolist() == [1, 2]
    assert template.to_bytes() == marked
    assert template.keeping(np.array([1])).faint.tolist() == [True]
    for damaged in (b"RLT\1" + marked[4 : len(FIRST_FORMAT)], marked.replace(b"\x82", b"\x83")):
        with pytest.raises(BadInput, match="damaged"):
            Template.from_bytes(damaged)


def test_descriptors_stay_with_their_minutiae():
    template = Template.from_bytes(SECOND_FORMAT)
    last = template.keeping(np.array([False, True]))
    assert (last.minutiae["x"].tolist(), last.descriptors.tolist()) == ([300], [0x8899AABBCCDDEEFF])
    with pytest.raises(ValueError, match="one descriptor for each"):
        replace(template, minutiae=template.minutiae[:1])


@given(st.integers(0, len(FIRST_FORMAT) - 1), st.integers(0, 255))
def test_a_damaged_template_is_refused_or_within_range(at, value):
    with pytest.raises(BadInput):
        Template.from_bytes(FIRST_FORMAT[:at])
    try:
        template = Template.from_bytes(FIRST_FORMAT[:at] + bytes([value]) + FIRST_FORMAT[at + 1 :])
    except BadInput:
        return
    assert all(
        0 <= x < 2048 > y >= 0 and kind < 3 and r <= 100
        for x, y, _, kind, r in template.minutiae.tolist()
    )


def test_a_model_file_supplies_its_sections_and_the_shipped_model_the_rest(tmp_path):
    Model({"evidence": {"weights": np.ones((2, 20))}}).save(tmp_path / "own.npz")
    model = load_model(tmp_path / "own.npz")
    assert model["evidence"]["weights"].sum() == 40
    assert model.digest("codes") == DEFAULT_MODEL.digest("codes")
    assert model.digest("evidence") != DEFAULT_MODEL.digest("evidence")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"format_version": 1, "codes/first": np.array([print], object)}, "not a Ridgeline model"),
        ({"weights": 1}, "not a Ridgeline model"),
    ],
)
def test_newer_pickled_and_foreign_files_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(BadInput, match=message):
        load_model(tmp_path / "model.npz")
