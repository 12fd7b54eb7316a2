"""How kernels are compiled: without the GIL, into a cache that any change to their sources voids.

numba checks a cached kernel against its own file alone, although it holds the code and constants
of others. After an upgrade, it would go on running their old versions.
"""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching

ROOT = Path(__file__).parent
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

kernel: Any = partial(njit, cache=True, nogil=True)


@cache
def _stamp(folder: str) -> bytes:
    patterns = (f"{folder}/*.py", "kernels.py", *SOURCES[folder])
    files = (file for pattern in patterns for file in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).digest()


class _Locator:
    """The place that numba would choose, with our stamp."""

    @staticmethod
    def from_function(function: Callable[..., Any], file: str) -> Any:
        for kind in _USUAL if function.__module__.startswith("ridgeline.") else ():
            if locator := kind.from_function(function, file):
                folder = Path(file).parent.relative_to(ROOT).as_posix()
                locator.get_source_stamp = partial(_stamp, folder)
                return locator
        return None


_USUAL = caching.CacheImpl._locator_classes
caching.CacheImpl._locator_classes = [_Locator, *_USUAL]
