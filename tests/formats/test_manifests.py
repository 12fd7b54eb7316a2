import base64
import csv
import io
import os
import zipfile
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeline.formats import csv_text, workbooks
from ridgeline.formats.folders import list_prints
from ridgeline.formats.manifest import Row, read_manifest
from ridgeline_client.errors import BadInput, LimitExceeded

from . import samples


@pytest.fixture
def manifest(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "people.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "people.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,position,ppi,class\nscans/é.png,007,2,1000,W\n",
        "\ufeffFile;SUBJECT;Position;PPI;Class\r\n;;;;\r\n"
        "scans\\é.png;007;Right Index;1.000;whorl\r\n",
        "sep=,\nIntake, May\n\nsubject, file, dpi, class, position\n"
        '"007", scans/é.png ,"1,000",w,02',
        "File name\tSubject ID\tposition\tppi\tclass\t\r"
        "scans/é.png\t007\tR_INDEX_FINGER\t1000,0\tW\t\r",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(manifest, tmp_path, text):
    assert manifest(text).rows == [Row(str(tmp_path / "scans/é.png"), "007", 2, 1000, "W")]


def test_other_columns_are_metadata_only_on_request(manifest):
    read = manifest("file,subject,Meta:Site,birthday\na.png,ada,North,1815\n")
    assert (read.rows[0].metadata, read.ignored) == ({"Site": "North"}, ["birthday"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.png,,,", "subject is missing"),
        ("b.png,bo,index,", "not a finger position"),
        ("b.png,bo,2,72", "not a resolution"),
        ("b.png,1.23457E+15,,", "rounded"),
        ("b.png,Lovelace, Ada,2,500", "more cells"),
    ],
)
def test_a_bad_row_names_its_line_and_spares_the_others(manifest, row, cause):
    good, bad = manifest(f"file,subject,position,ppi\na.png,ada,,\n{row}\n").rows
    assert good.error is None
    assert "line 3" in str(bad.error) and cause in str(bad.error)


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("a.png,ada\n", "utf-8", "no header"),
        ("file,subject\n", "utf-8", "no files"),
        ("file,subject\na.png,Zoë\n", "cp1252", "UTF-8"),
        ('file,subject\na.png,"ada\nb.png,bo\n', "utf-8", "quotation"),
        ("file,subject,path\n", "utf-8", "twice"),
    ],
)
def test_an_unreadable_manifest_names_the_cause(manifest, text, encoding, cause):
    with pytest.raises(BadInput, match=cause):
        manifest(text, encoding)


def test_folders_give_their_prints_but_not_their_strays(tmp_path, pixels):
    prints = {
        "a.png": b"damaged",
        "sub/ü": b"",
        "b.txt": b"1 2 300 4\n",
        "c.db": samples.saved(pixels),
        "e.txt": base64.encodebytes(samples.saved(pixels)),
        "f.xml": samples.cbeff_xml((b"", "")),
    }
    strays = {"Thumbs.db": b"\xd0\xcf", "._a.png": b"", "README": b"hello", "d.csv": b"1,2,3\n"}
    strays["sums.txt"] = b"0123456789abcdef" * 4 + b"\n"
    for name, data in (prints | strays | {".git/config": b""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    listing = list_prints([str(tmp_path), str(tmp_path / "a.png")])
    assert sorted(listing.files) == sorted(str(tmp_path / name) for name in prints)
    assert len(listing.strays) == len(strays) + 1


@pytest.fixture
def workbook(tmp_path):
    def read(*sheets):
        (tmp_path / "people.xlsx").write_bytes(samples.workbook(*sheets))
        return read_manifest(tmp_path / "people.xlsx")

    return read


def test_a_workbook_reads_like_a_csv_file(workbook, tmp_path):
    header = ["File", "Subject", "Position", "PPI", "Class", "meta:born"]
    row = ["scans\\é.png", "007", 2, 1000.0, "whorl", datetime(1815, 12, 10)]
    read = workbook([["How to fill this in"]], [["Intake, May"], [], header, [], row])
    file = str(tmp_path / "scans/é.png")
    assert read.rows == [Row(file, "007", 2, 1000, "W", metadata={"born": "1815-12-10"})]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("007", "007"),
        (7, "7"),
        (7.0, "7"),
        ((7, "000"), "007"),
        ((1234, "000"), "1234"),
        ((7, '"P-"0000'), "P-0007"),
        ((7, "\\A000;@"), "A007"),
        ((12345678, "000\\-00\\-0000"), "012-34-5678"),
        ((7, "#00"), "07"),
        ((1.1, "0.00"), "1.10"),
        (123456789012345, "123456789012345"),
    ],
)
def test_a_workbook_s_subject_is_what_the_cell_shows(workbook, cell, shown):
    (row,) = workbook([["subject", "file"], [cell, "a.png"]]).rows
    assert (row.subject, row.error) == (shown, None)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [(1234567890123456, "rounded"), (datetime(2024, 3, 1), "a date"), ("#N/A", "formula")],
)
def test_a_subject_that_a_workbook_has_changed_is_refused(workbook, cell, cause):
    (row,) = workbook([["subject", "file"], [cell, "a.png"]]).rows
    assert "line 2" in str(row.error) and cause in str(row.error)


def test_an_unreadable_workbook_names_the_cause(workbook, tmp_path):
    sheet = [["subject", "file"], ["ada", "a.png"]]
    with pytest.raises(BadInput, match="each have a header"):
        workbook(sheet, sheet)
    path = tmp_path / "people.xlsx"
    for data, cause in (samples.workbook(sheet)[:-99], "damaged"), (b"\xd0\xcf\x11\xe0", ".xls"):
        path.write_bytes(data)
        with pytest.raises(BadInput, match=cause):
            read_manifest(path)


@pytest.mark.parametrize(
    "rows",
    [
        b" " * 20_000,
        b'<row r="99999999999"><c t="n"><v>1</v></c></row>',
        b"".join(b'<row r="%d"><c r="XFD%d"/></row>' % (n, n) for n in range(1, 9)),
    ],
    ids=["long", "far-down", "far-right"],
)
def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 30_000)
    with (
        zipfile.ZipFile(io.BytesIO(samples.workbook([]))) as plain,
        zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as big,
    ):
        for name in plain.namelist():
            big.writestr(name, plain.read(name).replace(b"<sheetData>", b"<sheetData>" + rows))
    with pytest.raises(LimitExceeded):
        read_manifest(tmp_path / "big.xlsx")


@pytest.mark.parametrize(
    "header",
    [
        "right thumb,right index,left little",
        "Right Thumb File,RightIndexFinger,L_Pinky",
        "RT,RI,LL",
        "R1,R2,L5",
    ],
)
def test_a_row_may_be_a_person_with_a_column_for_each_finger(manifest, tmp_path, header):
    read = manifest(f"Subject,{header},meta:site\n007,a.png,amputated,b.png,North\n008,,c.png,-,\n")
    assert read.rows == [
        Row(str(tmp_path / "a.png"), "007", 1, metadata={"site": "North"}),
        Row(str(tmp_path / "b.png"), "007", 10, metadata={"site": "North"}),
        Row(str(tmp_path / "c.png"), "008", 2),
    ]


@pytest.mark.parametrize(
    ("heading", "columns", "positions"),
    [
        ("Finger {}", 10, [1, 2]),
        ("{}", 10, [1, 2]),
        ("finger_{}", 2, [0, 0]),
        ("file{}", 10, [0, 0]),
    ],
)
def test_numbered_columns_are_positions_only_if_all_ten_fingers_have_one(
    manifest, heading, columns, positions
):
    header = ",".join(heading.format(number + 1) for number in range(columns))
    assert [row.position for row in manifest(f"subject,{header}\nada,a,b\n").rows] == positions


def test_a_person_without_files_is_an_error_unless_marked_as_without_fingers(manifest):
    forgotten, marked, both = manifest("subject,RT,no fingers\na,,\nb,n/a,Yes\nc,c.png,x\n").rows
    assert "line 2" in str(forgotten.error) and "line 4" in str(both.error)
    assert marked == Row("", "b")


@given(st.text("'=+-@;\n \"0E1a", min_size=1).filter(lambda text: text == text.strip()))
def test_text_that_was_marked_for_a_spreadsheet_reads_back_the_same(text):
    (cell,) = next(csv.reader(io.StringIO(csv_text.csv_lines([[text]]))))
    assert csv_text.unmarked(cell) == text
