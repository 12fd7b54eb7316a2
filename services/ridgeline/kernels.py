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

SOURCES = ("extraction", "formats", "matching", "patterns", "lab/synthesis", ".")  # folders

kernel: Any = partial(njit, cache=True, nogil=True)


@cache
def _stamp() -> bytes:
    files = (file for folder in SOURCES for file in Path(__file__).parent.glob(f"{folder}/*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).digest()


class _Locator:
    """The place that numba would choose, with our stamp."""

    @staticmethod
    def from_function(function: Callable[..., Any], file: str) -> Any:
        for kind in _USUAL if function.__module__.startswith("ridgeline.") else ():
            if locator := kind.from_function(function, file):
                locator.get_source_stamp = _stamp
                return locator
        return None


_USUAL = caching.CacheImpl._locator_classes
caching.CacheImpl._locator_classes = [_Locator, *_USUAL]
