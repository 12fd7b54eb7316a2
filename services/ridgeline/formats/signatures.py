"""Tells a file's format from its first bytes."""

import re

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
_RECORDS = {"FMR": rb"FMR\0", "FIR": rb"FIR\0", "NIST": rb"1\.0{0,8}1:\d", "RLT": rb"RLT"}
_STARTS = {name: re.compile(start, re.DOTALL) for name, start in (IMAGES | _RECORDS).items()}

XYT_SEPARATOR = r"[ \t,;]+"
_NUMBER = r"\d{1,5}(?:\.0+)?"
XYT_ROW = re.compile(rf"{_NUMBER}(?:{XYT_SEPARATOR}{_NUMBER}){{2,3}}")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1f]")


def format_of(data: bytes) -> str:
    """The format's name, or "" if it is none that Ridgeline reads."""
    head = data[:HEAD]
    name = next((name for name, start in _STARTS.items() if start.match(head)), "")
    if not (name or _BINARY.search(head)) and any(map(XYT_ROW.fullmatch, xyt_lines(head))):
        return "XYT"
    return name


def xyt_lines(data: bytes) -> list[str]:
    return [line.strip(" \t,;") for line in data.decode("utf-8-sig", "replace").splitlines()]
