"""Where compiled kernels are kept. Whatever goes wrong here, the kernel is just compiled again.

The place is chosen through numba's setting for locators. The files are our own, because numba's
have no checksum, and its index can name another kernel's code after a kill or a race. That takes
private parts of `numba.core.caching`, so pyproject.toml caps numba's version.
"""

import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba import config
from numba.core import caching, serialize

from ridgeline.kernels.sources import stamp
from ridgeline.kernels.targets import PREBUILT

_FORMAT = 1  # of a file: a checksum, and then a compressed pickle
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# NUMBA_CACHE_DIR, then __pycache__ beside the source, then the user's own cache folder.
_PLACES = caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator
_NUMBAS_LOCATORS = (*_PLACES, caching.IPythonCacheLocator, caching.ZipCacheLocator)

log = logging.getLogger(__name__)


class Locator:
    """For our kernels only: the place that numba would choose, with our stamp."""

    @staticmethod
    def from_function(function: Callable[..., Any], file: str) -> Any:
        if not function.__module__.startswith("ridgeline."):
            return None
        writable = filter(None, (place.from_function(function, file) for place in _PLACES))
        locator = next(writable, None) or caching.InTreeCacheLocator(function, file)
        locator.get_source_stamp = partial(stamp, Path(file).parent)
        return locator


class KernelCache(caching.FunctionCache):
    """One function's compiled code, in a file for each signature and processor."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        _register_locator()  # each time, as numba resets its settings when the environment changes
        super().__init__(function)
        sources = self._impl.locator.get_source_stamp()
        versions = _FORMAT, numba.__version__, llvmlite.__version__
        self._inputs = repr((sources, options, versions)).encode()

    def file(self, signature: Any, codegen: Any) -> Path:
        digest = hashlib.sha256(repr(self._index_key(signature, codegen)).encode()).hexdigest()
        return Path(self.cache_path, f"{self._impl.filename_base}.{digest[:16]}.kernel")

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        own = self.file(signature, context.codegen())
        for file in *(folder / own.name for folder in PREBUILT.glob("*")), own:
            if entry := self._read(file):
                key, code = entry
                if key == self._index_key(signature, context.codegen()):
                    return self._impl.rebuild(context, code)
        _say_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        key = self._index_key(signature, compiled.codegen)
        body = zlib.compress(serialize.dumps((key, self._impl.reduce(compiled))))
        file = self.file(signature, compiled.codegen)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)  # it may be another user's
            file.write_bytes(self._checksum(body) + body)
        except OSError as error:
            _say_not_kept(error.strerror)

    def _read(self, file: Path) -> Any:
        """The file's entry, or None if it is missing, damaged, or from other sources."""
        with suppress(OSError):
            content = file.read_bytes()
            checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == self._checksum(body):
                return pickle.loads(zlib.decompress(body))
        return None

    def _checksum(self, body: bytes) -> bytes:
        return hashlib.sha256(self._inputs + body).digest()


def _register_locator() -> None:
    """Put ours before the locators that the program's other functions go on using."""
    ours = f"{__name__}.{Locator.__name__}"
    others = config.CACHE_LOCATOR_CLASSES or ",".join(kind.__name__ for kind in _NUMBAS_LOCATORS)
    if not others.startswith(ours):
        config.CACHE_LOCATOR_CLASSES = f"{ours},{others}"


@cache  # so that it is said once
def _say_compiling() -> None:
    log.info("compiling kernels for this machine; a first run can take a minute or two")


@cache
def _say_not_kept(reason: str) -> None:
    log.warning(
        "compiled kernels cannot be saved (%s), so each run compiles them again;"
        " set NUMBA_CACHE_DIR to a folder that can be written",
        reason,
    )
