"""Tells a file's format from its first bytes."""

import re
from codecs import BOM_UTF8

HEAD = 1024  # bytes that are enough
IMAGES = {  # by Pillow's name for the format
    "WSQ": rb"\xff\xa0\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "JPEG": rb"\xff\xd8\xff",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PPM": rb"P[1-6]\s+[#\d]",
}
_RECORDS = {"RLT": rb"RLT", "FMR": rb"FMR\0", "FIR": rb"FIR\0", "NIST": rb"1\.0{0,8}1:\d"}
_TEXT = rb"(?:\xef\xbb\xbf)?\s*"
# A tag of BER-TLV, its length and the start of its value: templates, a passport's data groups,
# and a PIV card's object with or without its outer tag.
_TLV = (
    rb"\x7f[\x60\x61]LEN[\x02\x5f\x7f-\x83\xa1]"
    rb"|[\x63\x75\x76]LEN\x7f\x61"
    rb"|(?:\x53LEN)?\xbcLEN\x03"
)
_CBEFF = {
    "PIV": rb"\x03[\0-\x0f]\0.{5}\0\x1b[\x02-\x05]\x01",  # a block in one of INCITS's formats
    "TLV": _TLV.replace(b"LEN", rb"(?:[\0-\x7f]|\x81.|\x82..|\x83...|\x84....)"),
    "BIR": _TEXT + rb"(?=<).*?<(?:[\w.-]+:)?BIR[\s>]",
}
_STARTS = {name: re.compile(start, re.S) for name, start in (_RECORDS | IMAGES | _CBEFF).items()}
_BASE64 = re.compile(_TEXT + rb"""["']?(?:(?i:data:)[^,]*,|(?:[\w+/-]|\\/){32})""")

XYT_SEPARATOR = r"[ \t,;]+"
_NUMBER = r"\d{1,5}(?:\.0+)?"
XYT_ROW = re.compile(rf"{_NUMBER}(?:{XYT_SEPARATOR}{_NUMBER}){{2,3}}")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1f]")


def format_of(data: bytes) -> str:
    """The format's name, or "" if it is none that Ridgeline reads."""
    head = data[:HEAD]
    if name := next((name for name, start in _STARTS.items() if start.match(head)), ""):
        return name
    if _BINARY.search(head):
        return ""
    if any(map(XYT_ROW.fullmatch, xyt_lines(head))):
        return "XYT"
    return "BASE64" if _BASE64.match(head) and data.removeprefix(BOM_UTF8).isascii() else ""


def xyt_lines(data: bytes) -> list[str]:
    return [line.strip(" \t,;") for line in data.decode("utf-8-sig", "replace").splitlines()]
