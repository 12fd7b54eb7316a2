"""The matcher's kernels and the extractor, in one process.

For the AVX2 figures, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma,+bmi2,+popcnt.
"""

import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from probes import REAL, people
from ridgeline.matching.screen import screen

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Index, Matcher
from ridgeline.matching.prints import Prints
from ridgeline.template import Template

PRINTS, CYLINDERS = 400_000, 40


def seconds(work: Callable[[], object], repeat: int = 5) -> float:
    """The median time."""
    return float(np.median(timeit.repeat(work, number=1, repeat=repeat)))


def time_screen(matcher: Matcher) -> None:
    rich = [t for (t,) in synthetic_subjects(6000) if len(t.minutiae) >= CYLINDERS]
    index = Index(matcher)
    index.add([[replace(t, minutiae=t.minutiae[:CYLINDERS])] for t in rich])
    # Copies take as long to screen as distinct prints, and are quicker to make.
    _, *columns = index.select(np.arange(PRINTS) % len(rich)).arrays().values()
    gallery, query = Prints(*columns), matcher.query(rich[:1], threshold=90)

    def run(prints: np.ndarray) -> None:
        first, sums = np.zeros(len(prints), np.uint8), np.zeros((len(prints), 1), np.int32)
        screen(query.tables, query.turns, gallery, first, prints, 0, CYLINDERS, sums)

    everyone = np.arange(PRINTS)
    scattered = np.flatnonzero(np.random.default_rng(0).random(PRINTS) < 0.1)
    with ThreadPoolExecutor(2) as pool:
        one = seconds(lambda: run(everyone), 15)
        two = seconds(lambda: list(pool.map(run, np.split(everyone, 2))), 15)
    tenth = seconds(lambda: run(scattered), 15)
    read = gallery.codes.nbytes + gallery.angles.nbytes + gallery.headers.nbytes
    bandwidth = gallery.codes.nbytes / seconds(gallery.codes.max)
    print(f"Screen, {PRINTS:,} prints of {CYLINDERS} cylinders")
    print(f"  one thread: {PRINTS / one / 1e6:.1f} million prints/s; two: {one / two:.2f} x that")
    print(f"  a scattered tenth: {len(scattered) / tenth / 1e6:.1f} million prints/s")
    print(f"  reads {read / one / 1e9:.1f} GB/s; a plain scan reads {bandwidth / 1e9:.1f} GB/s")


def time_prints(matcher: Matcher, kind: str) -> None:
    enrolled, probes = people(kind)
    probes = [p for p in probes if p.template and p.subject in enrolled][::4]
    analyzer = Analyzer()
    images = [analyzer.analyze(p.file).prints[0].pixels for p in probes]
    prepared = matcher.prepare([p.template for p in probes])
    stored = [enrolled[p.subject].to_bytes() for p in probes]

    def compare(shift: int) -> None:
        gallery = matcher.prepare([Template.from_bytes(data) for data in stored])
        for k in range(len(probes)):
            matcher.scores(prepared, k, gallery, np.array([(k + shift) % len(probes)]))

    print(f"{kind.capitalize()} prints, {'real' if REAL else 'synthetic'}: ms each")
    for name, work in {
        "extraction": lambda: [analyzer.extractor.extract(pixels) for pixels in images],
        "file to classified template": lambda: [analyzer.analyze(p.file) for p in probes],
        "full comparison from the stored template, mates": lambda: compare(0),
        "the same, strangers": lambda: compare(len(probes) // 2),
    }.items():
        print(f"  {name}: {1000 * seconds(work, 3) / len(probes):.3f}")


if __name__ == "__main__":
    default = Matcher()
    default.warm_up()
    time_screen(default)
    time_prints(default, "flat")
    time_prints(default, "rolled")
