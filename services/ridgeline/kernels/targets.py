"""The kinds of processor for which the container image holds compiled kernels.

numba compiles for the exact model that it runs on, and no other model can use the result. A target
names only features, so its kernels serve every processor that has them.
"""

import platform
from dataclasses import dataclass

from llvmlite.binding import get_host_cpu_features
from numba import config

from ridgeline.kernels.sources import ROOT

PREBUILT = ROOT / "prebuilt"  # a folder for each target; docker/build_kernels.py fills it


@dataclass(frozen=True)
class Target:
    name: str
    cpu: str  # LLVM's name for it, which must imply no feature beyond those listed
    features: tuple[str, ...]

    def runs_here(self) -> bool:
        return all(get_host_cpu_features().get(feature) for feature in self.features)

    def select(self) -> None:
        """numba heeds this only before its first function is defined."""
        config.CPU_NAME = self.cpu
        config.CPU_FEATURES = ",".join(f"+{feature}" for feature in self.features)


_SSE4 = ("cx16", "popcnt", "sahf", "sse3", "ssse3", "sse4.1", "sse4.2")
_AVX2 = (*_SSE4, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
_POPCOUNT = (*_AVX512, "avx512vpopcntdq", "avx512bitalg", "avx512vbmi", "avx512vbmi2", "avx512vnni")

TARGETS = {  # fastest first
    "x86_64": (
        Target("avx512-popcount", "x86-64-v4", _POPCOUNT),  # from Ice Lake and Zen 4
        Target("avx512", "x86-64-v4", _AVX512),  # Skylake and Cascade Lake servers
        Target("avx2", "x86-64-v3", _AVX2),  # from Haswell and Zen
        Target("sse4", "x86-64-v2", _SSE4),  # as some virtual machines show any processor
    ),
    "aarch64": (Target("neon", "generic", ()),),
}.get(platform.machine(), ())


def use_prebuilt() -> None:
    """Select the fastest target that has been built and runs here, unless the user chose a CPU."""
    if config.CPU_NAME is not None or config.CPU_FEATURES is not None:
        return
    for target in TARGETS:
        if (PREBUILT / target.name).is_dir() and target.runs_here():
            target.select()
            return
