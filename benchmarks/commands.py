"""How long commands take from start to exit, and what reading a file adds to extraction."""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.local import services

RUNS = 5


def median_seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments: object) -> None:
    line = [sys.executable, "-m", "ridgeline", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    def show(label: str, *arguments: object) -> None:
        print(f"{label:28}{median_seconds(partial(command, *arguments)):6.2f} s", flush=True)

    pixels, png = Finger(0).impression(0), io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    with tempfile.TemporaryDirectory() as folder:
        probe, data = Path(folder, "ada.png"), Path(folder, "data")
        probe.write_bytes(png.getvalue())
        command("enroll", probe, "--data", data)
        show("--help", "--help")
        show("inspect", "inspect", probe)
        show("compare", "compare", probe, probe)
        show("status, embedded", "status", "--data", data)
        show("identify, embedded", "identify", probe, "--data", data)
        with services(data) as address:
            show("identify, on a server", "identify", probe, "--server", address)
    analyzer = Analyzer()
    alone = median_seconds(partial(analyzer.extractor.extract, pixels), 30)
    whole = median_seconds(partial(analyzer.analyze, png.getvalue()), 30)
    print(f"PNG to classified template {whole * 1e3:.1f} ms; extraction alone {alone * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
