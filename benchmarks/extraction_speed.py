"""CPU time from a file to a template, beside another release and NBIS's mindtct, image by image.

    python benchmarks/extraction_speed.py OLD/.venv/bin/python libmindtct.so

Set RIDGELINE_TEST_DATA. mindtct is given decoded pixels, and writes nothing.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ridgeline.formats.reader import read

IMAGES = {"FVC": "fvc200?/DB?_B/*_3.png", "MINEX": "minex/*_1.png", "SD4": "sd4/f*.wsq"}
COUNT, REPEATS = 40, 3  # images of each kind, and calls of which the quickest counts
PIXELS_PER_MM = 500 / 25.4

# For each path that it reads, it prints the seconds of one call.
WORKER = """
import sys, time
from pathlib import Path
from ridgeline.classifier.analysis import Analyzer

analyzer = Analyzer()
for line in sys.stdin:
    content, start = Path(line.strip()).read_bytes(), time.process_time()
    analyzer.analyze(content)
    print(time.process_time() - start, flush=True)
"""


def release_seconds(worker: subprocess.Popen, file: Path) -> float:
    print(file, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def mindtct_seconds(library: ctypes.CDLL, file: Path) -> float:
    """Its results are never freed, which so few calls can afford."""
    pixels = read(file.read_bytes()).scans[0].pixels.copy()
    results = [ctypes.byref(ctypes.c_void_p()) for _ in range(12)]
    image = pixels.ctypes, pixels.shape[1], pixels.shape[0], 8, ctypes.c_double(PIXELS_PER_MM)
    settings = ctypes.byref(ctypes.c_char.in_dll(library, "lfsparms_V2"))
    start = time.process_time()
    if library.get_minutiae(*results, *image, settings):
        sys.exit(f"mindtct failed on {file}")
    return time.process_time() - start


def compare(timers: dict[str, Callable[[Path], float]]) -> None:
    print("Images", *timers, sep=" | ")
    for name, pattern in IMAGES.items():
        files = sorted(Path(os.environ["RIDGELINE_TEST_DATA"]).glob(pattern))
        seconds = [
            [[timer(file) for timer in timers.values()] for _ in range(REPEATS)]
            for file in files[:: len(files) // COUNT][:COUNT]
        ]
        print(name, *(f"{1000 * s:.1f} ms" for s in np.min(seconds, 1).mean(0)), sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", help="the Python of another release's environment")
    parser.add_argument("mindtct", help="NBIS's mindtct library, built as a shared object")
    options = parser.parse_args()
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    # -I keeps this checkout out of the other release's path.
    with start([sys.executable, "-c", WORKER]) as new, start([options.old, "-Ic", WORKER]) as old:
        compare(
            {
                "This release": partial(release_seconds, new),
                "The other": partial(release_seconds, old),
                "mindtct": partial(mindtct_seconds, ctypes.CDLL(options.mindtct)),
            }
        )


if __name__ == "__main__":
    main()
