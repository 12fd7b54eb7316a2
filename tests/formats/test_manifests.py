import os

import pytest

from ridgeline.formats.folders import list_prints
from ridgeline.formats.manifest import Row, read_manifest
from ridgeline_client.errors import BadInput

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
    }
    strays = {"Thumbs.db": b"\xd0\xcf", "._a.png": b"", "README": b"hello", "d.csv": b"1,2,3\n"}
    for name, data in (prints | strays | {".git/config": b""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    listing = list_prints([str(tmp_path), str(tmp_path / "a.png")])
    assert sorted(listing.files) == sorted(str(tmp_path / name) for name in prints)
    assert len(listing.strays) == len(strays) + 1
