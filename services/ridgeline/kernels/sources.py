"""Which sources a compiled kernel depends on.

numba checks a cached kernel against its own file alone, although it holds the code and constants
of others. After an upgrade, it would go on running their old versions.
"""

import hashlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each folder that holds kernels, and the other sources whose code or constants they take in.
SOURCES = {
    "extraction": ("template.py",),
    "formats": (),
    "matching": ("template.py",),
    "patterns": ("template.py",),
    "lab/synthesis": (
        "template.py",
        "matching/parameters.py",
        "matching/prints.py",
        "matching/ridges.py",
    ),
}


@cache
def stamp(folder: Path) -> bytes:
    """A digest of all that the kernels in this folder are compiled from."""
    name = folder.relative_to(ROOT).as_posix()
    files = (file for pattern in (f"{name}/*.py", *SOURCES[name]) for file in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).digest()
