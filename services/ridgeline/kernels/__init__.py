"""How kernels are compiled: on first use, without the GIL, and into a cache."""

from collections.abc import Callable
from typing import Any

from numba import njit

from ridgeline.kernels.cache import KernelCache
from ridgeline.kernels.targets import use_prebuilt

use_prebuilt()


def kernel(**options: Any) -> Any:
    """A decorator that takes the options of `numba.njit`."""
    options = {"nogil": True, **options}

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        dispatcher._cache = KernelCache(function, options)  # in place of what cache=True sets
        return dispatcher

    return decorate
