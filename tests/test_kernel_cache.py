import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ridgeline.kernels.sources import ROOT, SOURCES
from ridgeline.kernels.targets import TARGETS

KERNEL = """
from ridgeline.kernels import kernel
from ridgeline.matching.constant import VALUE

@kernel()
def value():
    return VALUE
"""
CALL = """
from ridgeline.matching.user import value
print(value(), "loaded" if value.stats.cache_hits else "compiled")
"""
NOT_A_FOLDER = "/dev/null/cache"  # which even root cannot write


class Package:
    """A copy of the package, with one small kernel in place of the algorithms."""

    def __init__(self, folder):
        self.folder, self.matching = folder, folder / "ridgeline/matching"
        self.matching.mkdir(parents=True)
        (folder / "ridgeline/__init__.py").touch()
        shutil.copytree(ROOT / "kernels", folder / "ridgeline/kernels")
        (self.matching / "user.py").write_text(KERNEL)
        self.set_value(1)

    def set_value(self, value):
        (self.matching / "constant.py").write_text(f"VALUE = {value}")

    def cached(self):
        return list(self.matching.glob("__pycache__/*"))

    def run(self, code=CALL, **variables):
        usual = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
        command = [sys.executable, "-B", "-c", code]
        done = subprocess.run(
            command, cwd=self.folder, env=usual | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        self.stderr = done.stderr
        return done.stdout.strip()


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_a_cached_kernel_is_compiled_again_when_a_file_that_it_uses_changes(package):
    assert [package.run(), package.run()] == ["1 compiled", "1 loaded"]
    package.set_value(2)
    assert package.run() == "2 compiled"


def test_every_kernel_lies_in_a_folder_that_the_cache_watches():
    folders = {file.parent for file in ROOT.rglob("*.py") if "@kernel(" in file.read_text()}
    assert folders
    assert folders <= {ROOT / folder for folder in SOURCES}


def test_a_damaged_cache_is_compiled_again_and_mended(package):
    def with_a_flipped_bit(content):
        return content[:-99] + bytes([content[-99] ^ 1]) + content[-98:]

    package.run()
    for damage in lambda content: b"", with_a_flipped_bit:
        assert package.cached()
        for file in package.cached():
            file.write_bytes(damage(file.read_bytes()))
        assert package.run() == "1 compiled"
    assert package.run() == "1 loaded"


def test_kernels_run_with_no_folder_to_keep_them_in(package):
    (package.matching / "__pycache__").touch()
    assert package.run(NUMBA_CACHE_DIR=NOT_A_FOLDER, XDG_CACHE_HOME=NOT_A_FOLDER) == "1 compiled"
    assert "set NUMBA_CACHE_DIR" in package.stderr


def test_a_write_that_is_cut_short_loses_only_the_cache(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert package.run(limit + CALL) == "1 compiled"
    assert "File too large" in package.stderr
    assert package.run() == "1 compiled"


def test_a_programs_own_functions_keep_numbas_cache_and_the_users_locators(package):
    (package.folder / "own.py").write_text(
        "import ridgeline.matching.user, numba\n@numba.njit(cache=True)\ndef one(): return 1"
    )
    user = package.folder / "user"
    package.run("import own; own.one()")
    assert list(package.folder.glob("__pycache__/own.one*.nbi"))
    chosen = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator", "XDG_CACHE_HOME": str(user)}
    package.run("import own; own.one()", **chosen)
    assert list(user.rglob("own.one*.nbi"))


@pytest.mark.skipif(not any(t.runs_here() for t in TARGETS), reason="no target runs here")
def test_a_prebuilt_kernel_serves_another_model_of_processor_but_not_one_without_its_features(
    package,
):
    prebuilt = Path(package.folder, "ridgeline/prebuilt", TARGETS[-1].name)
    prebuilt.mkdir(parents=True)
    assert package.run() == "1 compiled"
    for file in package.cached():
        shutil.move(file, prebuilt)
    another_model = "import llvmlite.binding as llvm; llvm.get_host_cpu_name = lambda: 'generic'"
    assert package.run(another_model + CALL) == "1 loaded"
    if TARGETS[-1].features:
        older = "; llvm.get_host_cpu_features = lambda: llvm.FeatureMap(sse2=True)"
        assert package.run(another_model + older + CALL) == "1 compiled"
