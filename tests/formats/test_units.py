"""Minutiae records whose resolution or angles are not what they say."""

import struct
from dataclasses import replace

import numpy as np
import pytest

from ridgeline.formats import minutiae_records
from ridgeline.formats.reader import read
from ridgeline.formats.units import resolution_of
from ridgeline_client.errors import BadInput


@pytest.fixture(scope="module")
def template(analyzer, pixels):
    return analyzer.analyze(pixels).prints[0].template


def record(template, zoom=1, field=197):
    minutiae = template.minutiae.copy()
    minutiae["x"], minutiae["y"] = minutiae["x"] * zoom, minutiae["y"] * zoom
    data = bytearray(minutiae_records.write([replace(template, minutiae=minutiae)], ansi=False))
    struct.pack_into(">HH", data, 18, field, field)
    return bytes(data)


def with_ansi_angles(data):
    count, changed = data[27], bytearray(data)
    for at in range(32, 32 + 6 * count, 6):
        changed[at] = round(data[at] * 180 / 256) % 180
    return bytes(changed)


@pytest.mark.parametrize(
    ("zoom", "field", "ppi", "note"),
    [
        (1, 197, 500, ""),
        (2, 394, 1000, ""),
        (1, 512, 512, ""),
        (5.08, 1000, 2540, ""),
        (2, 1000, 1000, "meant per cm"),
        (1, 0, 500, "assumed 500"),
        (2, 0, 1000, "assumed 1000"),
        (1, 20, 500, "assumed 500"),
        (2, 197, None, "ppi"),
    ],
)
def test_a_resolution_is_believed_only_if_the_minutiae_fit_it(
    analyzer, template, zoom, field, ppi, note
):
    analysis = analyzer.analyze(record(template, zoom, field))
    assert ppi in (analysis.prints[0].ppi, None)
    assert [note in text for text in analysis.notes] == ([True] if note else [])


def test_minutiae_that_fit_no_resolution_need_one_stated(analyzer, template):
    with pytest.raises(BadInput, match=r"state the true one \(ppi\)"):
        analyzer.analyze(record(template, 7, 0))
    analysis = analyzer.analyze(record(template, 7, 0), ppi=3500)
    assert (analysis.prints[0].ppi, analysis.notes) == (3500, ())


def test_real_records_keep_their_units_and_wrong_angles_are_never_silent(real_data):
    files = sorted(real_data.glob("fvc*/*-iso/*"))
    assert len(files) == 640
    mended = 0
    for data in (file.read_bytes() for file in files):
        true, wrong = read(data), read(with_ansi_angles(data))
        (view,) = true.views
        assert view.minutiae[:, 2].tolist() == [a * 360 / 256 for a in data[32::6][: data[27]]]
        assert resolution_of(view, true) == (500, 500)
        if len(view.minutiae) >= 10:
            assert "angles" in wrong.notes[0]
        error = (wrong.views[0].minutiae[:, 2] - view.minutiae[:, 2] + 180) % 360 - 180
        mended += np.all(abs(error) <= 1)
    assert mended > 0.9 * len(files)
