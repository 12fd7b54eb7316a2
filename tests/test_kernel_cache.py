import shutil
import subprocess
import sys
from pathlib import Path

import ridgeline.kernels

KERNEL = """
from ridgeline.kernels import kernel
from ridgeline.matching.constant import VALUE

@kernel()
def value():
    return VALUE
"""
CALL = "from ridgeline.matching.user import value; print(value(), len(value.stats.cache_hits))"


def test_a_cached_kernel_is_compiled_again_when_a_file_that_it_uses_changes(tmp_path):
    (folder := tmp_path / "ridgeline/matching").mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    shutil.copy(ridgeline.kernels.__file__, folder.parent)
    (folder / "user.py").write_text(KERNEL)

    def value_and_hits(value):
        (folder / "constant.py").write_text(f"VALUE = {value}")
        return subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path).split()

    assert [value_and_hits(n) for n in (1, 1, 2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_every_kernel_lies_in_a_folder_that_the_cache_watches():
    root = Path(ridgeline.kernels.__file__).parent
    folders = {file.parent for file in root.rglob("*.py") if "@kernel(" in file.read_text()}
    assert folders
    assert folders <= {root / folder for folder in ridgeline.kernels.SOURCES}
