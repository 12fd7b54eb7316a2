import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeline.formats import minutiae_records, xyt
from ridgeline.formats.positions import parse_position
from ridgeline.formats.reader import read
from ridgeline.template import Impression
from ridgeline_client.errors import BadInput, LimitExceeded

from . import samples

FILES = samples.small_files()
RECORDS = [*FILES["image-record"], *FILES["transaction"], *FILES["wsq"]]
ranges = (0, 399), (0, 499), (0, 359), (0, 2), (1, 100)
minutiae = st.lists(st.tuples(*(st.integers(*bounds) for bounds in ranges)), max_size=30)


def templates(data):
    return [view.template(view.ppi or (500, 500)) for view in read(data).views]


def assert_same(got, wanted, fields=("x", "y", "kind"), steps=0):
    for name in fields:
        assert got.minutiae[name].tolist() == wanted.minutiae[name].tolist()
    assert np.all(abs((got.minutiae["angle"] - wanted.minutiae["angle"]).view(np.int8)) <= steps)


@given(st.lists(st.tuples(minutiae, st.integers(0, 10)), min_size=1, max_size=3), st.booleans())
def test_records_round_trip(views, ansi):
    wanted = [samples.template(rows, position=position) for rows, position in views]
    for got, one in zip(templates(minutiae_records.write(wanted, ansi=ansi)), wanted, strict=True):
        assert_same(got, one, ("x", "y", "kind", "reliability"), steps=ansi)
        assert (got.position, got.width, got.height) == (one.position, 400, 500)


@pytest.mark.parametrize("ansi", [False, True])
def test_a_record_over_64_kib_round_trips(ansi):
    wanted = [samples.template(samples.MINUTIAE * 60, position=n % 10) for n in range(50)]
    assert_same(templates(minutiae_records.write(wanted, ansi=ansi))[-1], wanted[-1])


@given(minutiae, st.booleans())
def test_xyt_round_trips_in_both_conventions(rows, m1):
    ridge = [(0, 0, 10, 0, 50), (0, 0, 190, 0, 50)] * 2 + [(399, 500, 10, 0, 50)]
    wanted = samples.template(ridge + [row for row in rows if row[:2] != (0, 0)])
    (got,) = templates(xyt.write(wanted, m1=m1))
    assert_same(got, wanted, ("x", "y", "reliability"), steps=1)


def test_xyt_as_people_save_it_gives_the_same_minutiae():
    clean = xyt.write(samples.template(), m1=False)
    messy = b"\xef\xbb\xbfx;y;theta;q\n\n" + clean.replace(b" ", b";").replace(b"\n", b"\r\n\r\n")
    assert_same(*templates(messy), *templates(clean))
    with pytest.raises(BadInput, match="line 5"):
        read(clean + b"17 80")


def test_xyt_that_fits_either_convention_is_refused():
    with pytest.raises(BadInput, match="mindtct -m1"):
        read(b"".join(b"%d 50 40 9\n" % x for x in range(0, 200, 20)))


@pytest.mark.parametrize(
    "data",
    [
        samples.minutiae_record_2009(),
        samples.minutiae_record_2011(),
        samples.minutiae_record_2011(size=5),
        samples.minutiae_record_2011(per_cm=500),
        *(samples.transaction(samples.type_9(block)) for block in ("incits", "extended")),
    ],
    ids=["ansi-2009", "iso-2011", "no-quality", "ppi-for-cm", "incits", "extended"],
)
def test_each_layout_gives_the_same_minutiae(data):
    (got,) = templates(data)
    assert_same(got, samples.template())
    assert (got.position, got.impression) == (7, Impression.ROLLED)


def test_legacy_type_9_is_turned_the_right_way_up():
    (got,) = templates(samples.transaction(samples.type_9("legacy")))
    assert_same(got, samples.template([(x, y - 14, *rest) for x, y, *rest in samples.MINUTIAE]))


def test_a_record_at_1000_ppi_is_scaled():
    (got,) = templates(samples.minutiae_record_2011(per_cm=394))
    assert got.minutiae["x"].tolist() == [50, 82, 28, 30]


def test_too_many_minutiae_are_refused():
    with pytest.raises(LimitExceeded):
        read(b"1 2 300 4\n" * 2001)


@pytest.mark.parametrize("data", RECORDS, ids=range(len(RECORDS)))
def test_a_record_cut_anywhere_is_refused(data):
    for end in range(len(data)):
        with pytest.raises(BadInput):
            read(data[:end])


@pytest.mark.parametrize("data", FILES["minutiae"], ids=range(len(FILES["minutiae"])))
def test_a_cut_minutiae_record_is_refused_or_gives_whole_views_with_a_note(data):
    whole = [view.minutiae.tolist() for view in read(data).views]
    for end in range(len(data)):
        with suppress(BadInput):
            contents = read(data[:end])
            assert [view.minutiae.tolist() for view in contents.views] == whole[: contents.count]
            assert contents.notes or data[end - 7 :].count(b"FMR")  # cut between two records


def iso(*positions, ansi=False):
    return minutiae_records.write([samples.template(position=p) for p in positions], ansi=ansi)


@pytest.mark.parametrize("between", [b"", b"\0\0\0", b"\r\n"])
def test_records_that_are_joined_in_one_file_are_all_read(pixels, between):
    image = samples.image_record_2005([pixels])
    records = [iso(1, 3), iso(4, ansi=True), image, samples.minutiae_record_2011(), image]
    contents = read(between.join(records))
    assert [view.position for view in contents.views] == [1, 3, 4, 7]
    assert len(contents.scans) == 2
    assert contents.notes == ["read 5 records that are joined in the file, as one person's"]


def test_a_damaged_record_among_joined_ones_costs_only_itself():
    contents = read(iso(1) + iso(2, 3)[:-9] + iso(4))
    assert [view.position for view in contents.views] == [1, 4]
    assert "record 2" in contents.notes[0]
    with pytest.raises(LimitExceeded):
        read(iso(1) + b"FMR\0 20\0" * 2000)


@pytest.mark.parametrize("positions", [(2,), (2, 7)])
@pytest.mark.parametrize("stated", [5, 6, 9, 11, 14])
def test_miscounted_extended_data_costs_no_minutiae(positions, stated):
    block = b"\0\1\0\x0a\1\1\x14\x0c\5\7"
    data = samples.with_extension(iso(*positions), block, stated)
    if stated == 5 and len(positions) == 2:  # too far off to find the next view
        assert [view.position for view in read(data).views] == [2]
        assert "the views after view 1" in read(data).notes[0]
        return
    assert [template.position for template in templates(data)] == list(positions)
    for template in templates(data):
        assert_same(template, samples.template())
    if stated > len(block) or len(positions) == 2:
        assert "extended data" in read(data).notes[0]


@pytest.mark.parametrize("data", FILES["minutiae"][:2] + FILES["minutiae"][-3:], ids=range(5))
def test_a_record_whose_last_byte_is_missing_is_read_with_a_note(data):
    contents = read(data[:-1])
    assert contents.count == read(data).count
    assert "extended data" in contents.notes[0]


@pytest.mark.parametrize("views", [1, 50])
def test_an_ansi_record_names_a_product_owner_and_holds_its_minutiae(views):
    outside = samples.MINUTIAE * 60 + [(400, 500, 0, 1, 50)]
    prints = [samples.template(outside, position=n % 10) for n in range(views)]
    data = minutiae_records.write(prints, ansi=True)
    assert data[10 if views == 1 else 14 :][:2] == b"\x01\x03"
    assert read(data).views[0].size == (401, 501)


@given(
    st.sampled_from(RECORDS + FILES["minutiae"] + FILES["wrapper"] + FILES["image"] + FILES["xyt"]),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_prints_or_a_typed_error(data, changes):
    damaged = bytearray(data)
    for at, value in changes:
        damaged[at % len(data)] = value
    with suppress(BadInput):
        contents = read(bytes(damaged))
        assert contents.count


def test_sample_records_agree_with_their_expected_parses(real_data):
    files = sorted((real_data / "formats/minutiae-records").glob("*.dat"))
    assert len(files) == 5
    for file in files:
        record = json.loads(file.with_suffix(".json").read_text())
        step = 2 if "2009" in file.name else 360 / 256  # the 2004 example has ISO's angles
        for view, wanted in zip(read(file.read_bytes()).views, record["fingerprints"], strict=True):
            kinds = {"OTHER": 0, "EITHER": 0, "ENDING": 1, "BIFURCATION": 2}
            assert view.minutiae.tolist() == [
                [
                    m["positionX"],
                    m["positionY"],
                    m["angle"] * step,
                    kinds[m["type"]],
                    m["quality"],
                ]
                for m in wanted["minutiae"]
            ]
            assert view.position == parse_position(wanted["position"])
            assert view.size == tuple((record | wanted)[side] for side in ("width", "height"))


def test_mindtct_files_agree_in_both_conventions(real_data):
    files = sorted((real_data / "formats/xyt/m1").iterdir())
    assert len(files) == 20
    for file in files:
        (m1,), (default,) = (
            templates((file.parents[1] / c / file.name).read_bytes()) for c in ("m1", "default")
        )
        a, b = (np.sort(t.minutiae, order=["x", "y"]) for t in (m1, default))
        assert np.ptp(a["y"] - b["y"]) == 0
        assert abs((a["angle"] - b["angle"]).view(np.int8)).max() <= 2
