"""Finds the prints among the files of a folder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ridgeline.formats import base64_text
from ridgeline.formats.signatures import HEAD, format_of
from ridgeline_client.errors import BadInput

_SYSTEM = (".", "~$", "__MACOSX", "@eaDir", "$RECYCLE.BIN")  # how such names start
# A file with such an ending is a stray, unless its content is a print's.
_DOCUMENTS = (
    ".csv .db .doc .docx .html .ini .json .lnk .log .md .ods .tsv .txt .xls .xlsx .xml .yml"
)
_UNSUFFIXED = ("readme", "license", "licence", "copying")


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)  # spelt as the user gave them
    strays: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)  # folders that gave no file


def list_prints(paths: Iterable[str]) -> Listing:
    """The files named, and those in and below the folders named, each once."""
    listing = Listing()
    for path in paths:
        found = list(_walk(path, listing.strays)) if os.path.isdir(path) else [path]
        listing.files += found
        if not found:
            listing.empty.append(path)
    listing.files = list({os.path.abspath(file): file for file in listing.files}.values())
    return listing


def _walk(top: str, strays: list[str]) -> Iterator[str]:
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=unreadable.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(_SYSTEM))
        for path in (os.path.join(folder, name) for name in sorted(names)):
            if _is_stray(Path(path)):
                strays.append(path)
            else:
                yield path
    yield from (error.filename for error in unreadable)  # reading them will say what is wrong


def _is_stray(path: Path) -> bool:
    if path.name.startswith(_SYSTEM) or (path.exists() and not path.is_file()):
        return True
    if path.suffix.lower() not in _DOCUMENTS.split() and path.name.lower() not in _UNSUFFIXED:
        return False
    try:
        with path.open("rb") as file:
            name = format_of(head := file.read(HEAD))
        if name == "BASE64":  # or a checksum, a key, any long word
            name = format_of(base64_text.decode(head, cut=True))
    except (OSError, BadInput):
        return True
    return not name or (name == "XYT" and path.suffix.lower() != ".txt")  # any table of numbers
