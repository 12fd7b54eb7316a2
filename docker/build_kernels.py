"""Compile the services' kernels into the installed package, for each kind of processor.

    python build_kernels.py CACHE

Only the slowest target's code is run, to learn the kernels' signatures, so a machine without
AVX-512 can build for it. Whatever is still valid in the folder CACHE is not compiled again.
"""

import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import repeat
from typing import Any

from numba.core.dispatcher import Dispatcher

from ridgeline.kernels.targets import PREBUILT, TARGETS, Target

Signatures = dict[tuple[str, str], list[Any]]  # by a kernel's module and name


def signatures_in_use(target: Target) -> Signatures:
    """Start as the classifier and the shards do, and see what that has loaded."""
    if target.runs_here():
        target.select()
    from ridgeline.classifier.analysis import Analyzer
    from ridgeline.matching import SCORINGS, Matcher
    from ridgeline.matching.whole import warm_up

    Analyzer().warm_up()
    for scoring in SCORINGS:
        warm_up(Matcher(scoring=scoring))
    return {
        (module, name): value.signatures
        for module in list(sys.modules)
        if module.startswith("ridgeline.")
        for name, value in vars(sys.modules[module]).items()
        if isinstance(value, Dispatcher) and value.py_func.__module__ == module
    }


def build(target: Target, in_use: Signatures) -> None:
    target.select()
    (folder := PREBUILT / target.name).mkdir(parents=True)
    for (module, name), signatures in in_use.items():
        kernel = getattr(import_module(module), name)
        for signature in signatures:
            kernel.compile(signature)
            shutil.copy(kernel._cache.file(signature, kernel.targetctx.codegen()), folder)


def main(cache: str) -> None:
    os.environ["NUMBA_CACHE_DIR"] = cache
    shutil.rmtree(PREBUILT, ignore_errors=True)
    # A process can compile for one target only.
    with ProcessPoolExecutor(max_tasks_per_child=1) as processes:
        # The second run loads no kernel that only other kernels call: they hold its code.
        for _ in range(2):
            in_use = processes.submit(signatures_in_use, TARGETS[-1]).result()
        list(processes.map(build, TARGETS, repeat(in_use)))


if __name__ == "__main__" and TARGETS:
    main(sys.argv[1])
