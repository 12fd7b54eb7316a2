import base64
import json
import traceback
from pathlib import Path

import pytest

from ridgeline.formats import minutiae_records
from ridgeline.formats.manifest import read_manifest
from ridgeline.formats.reader import read
from ridgeline_client import Scan
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.inputs import scan_messages

from . import samples
from .samples import cbeff_xml, passport, piv, tlv

MINUTIAE = [*samples.MINUTIAE, *((255, 255, 358, 1, 63) for _ in range(3))]  # gives "/" in base64
RECORD = minutiae_records.write([samples.template(MINUTIAE)], ansi=False)
TEXT = base64.b64encode(RECORD)
FACE = b"FAC\0" + bytes(50)
WRAPPED = {
    "base64": TEXT,
    "lines": b"\xef\xbb\xbf" + base64.encodebytes(RECORD).replace(b"\n", b"\r\n  "),
    "url-safe": base64.urlsafe_b64encode(RECORD).rstrip(b"="),
    "json-string": json.dumps(TEXT.decode()).replace("/", "\\/").encode(),
    "data-url": b"data:application/octet-stream;charset=x;BASE64," + TEXT + b"\n",
    "piv": piv(RECORD),
    "piv-object": tlv("53", tlv("bc", piv(RECORD)), tlv("fe")) + b"\x90\0",
    "passport": passport((RECORD, 0)),
    "template": tlv("7f60", tlv("a1"), tlv("5f2e", RECORD)),
    "xml": cbeff_xml((RECORD, "")),
    "base64-of-xml-of-piv": base64.b64encode(cbeff_xml((piv(RECORD), ""))),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_a_wrapped_record_reads_as_the_record_does(name):
    contents = read(WRAPPED[name])
    assert [v.minutiae.tolist() for v in contents.views] == [
        read(RECORD).views[0].minutiae.tolist()
    ]
    assert not contents.notes


def test_images_templates_and_raw_buffers_may_be_base64(pixels):
    assert (read(base64.b64encode(samples.saved(pixels))).scans[0].pixels == pixels).all()
    assert (read(base64.b64encode(pixels), pixels.shape[::-1]).scans[0].pixels == pixels).all()
    stored = samples.template().to_bytes()
    assert read(base64.b64encode(stored)).templates[0].to_bytes() == stored


def test_cbeff_gives_every_finger_and_its_position_where_the_record_has_none():
    placed = minutiae_records.write([samples.template(position=3)], ansi=True)
    for data in (
        passport((RECORD, 0b01010), (FACE, 0), (placed, 0b00101)),
        cbeff_xml((RECORD, "Left IndexFinger"), (FACE, ""), (placed, "Right Thumb")),
    ):
        contents = read(data)
        assert [view.position for view in contents.views] == [7, 3]
        assert "face or iris" in contents.notes[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TEXT[:40] + b"*" + TEXT[40:], "base64 text is truncated or damaged"),
        (TEXT[:40] + b" " + TEXT[41:], "spaces"),
        (base64.b64encode(b"%PDF-1.7" + bytes(99)), "base64: this is a PDF"),
        (b"data:text/plain,hello", "not in base64"),
        (b'{"template": "%s"}' % TEXT, "JSON"),
        (piv(RECORD, security=0x0F), "encrypted"),
        (piv(RECORD)[:100], "CBEFF"),
        (passport((RECORD, 0))[:-1], "CBEFF"),
        (passport((FACE, 0)), "face"),
        (b'<!DOCTYPE BIR [<!ENTITY a "b">]><BIR>&a;</BIR>', "DTD"),
        (cbeff_xml((RECORD, ""))[:-3], "CBEFF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_wrapper_is_refused_by_name_and_not_repeated(data, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        read(data)
    assert TEXT[:16].decode() not in "".join(traceback.format_exception(refusal.value))


def test_wrappers_past_a_limit_are_refused():
    nested, groups = RECORD, tlv("5f2e", RECORD)
    for _ in range(5):
        nested, groups = base64.b64encode(nested), tlv("7f61", groups)
    many = tlv("7f61", *[tlv("7f60")] * 1001)
    for data in nested, groups, many, b"<BIR>" * 60_000 + b"</BIR>" * 60_000:
        with pytest.raises(LimitExceeded):
            read(data)


def test_deep_xml_below_the_limit_is_read():
    assert read(b"<BIR>" * 5000 + b"<BDB>%s</BDB>" % TEXT + b"</BIR>" * 5000).count == 1


@pytest.mark.parametrize("name", ["base64", "url-safe", "json-string", "data-url", "xml"])
def test_a_string_may_be_the_print_itself(name):
    text = WRAPPED[name].decode()
    for source in text, Scan(text, 2):
        (message,) = scan_messages(source)
        assert (message.data, message.name) == (WRAPPED[name], "")


def test_a_path_stays_a_path_whatever_it_looks_like(tmp_path):
    path = tmp_path / ("a" * 80)
    path.write_bytes(RECORD)
    assert scan_messages(str(path))[0].data == RECORD
    with pytest.raises(BadInput, match=r"missing\.png: cannot read it"):
        scan_messages(path / "missing.png")
    assert scan_messages(Path(WRAPPED["data-url"].decode()))[0].name == ""


def test_a_manifest_may_hold_a_print_and_never_repeats_one(tmp_path):
    text = TEXT.decode()
    (tmp_path / "m.csv").write_text(f"subject,file,position\nada,{text},\nbo,a.png,{text}\n")
    good, bad = read_manifest(tmp_path / "m.csv").rows
    assert (good.file, good.name) == (text, f"{tmp_path / 'm.csv'}, line 2")
    assert "not a finger position" in str(bad.error) and text[:16] not in str(bad.error)
