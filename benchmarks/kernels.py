"""The matcher's kernels and the extractor, in one process.

For the AVX2 figures, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma,+bmi2,+popcnt.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
from harness import repeated, seconds
from probes import REAL, people

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching import Matcher, Terms
from ridgeline.matching.check import check
from ridgeline.matching.index import Index
from ridgeline.matching.query import MILLION, Query
from ridgeline.matching.search import Search
from ridgeline.matching.threads import CALLER, Threads
from ridgeline.matching.vote import NO_FLOOR, Voted, vote
from ridgeline.matching.whole import warm_up
from ridgeline.template import ANGLE_STEPS, Template

DISTINCT, PROBES = 50_000, 20


def median_seconds(work: Callable[[], object], repeat: int = 5) -> float:
    return float(np.median([seconds(work) for _ in range(repeat)]))


def time_stages(matcher: Matcher) -> None:
    index = Index(repeated(matcher, list(synthetic_subjects(DISTINCT)), MILLION // DISTINCT))
    everyone, segments = np.ones(len(index), bool), np.arange(len(index.sizes))
    probes = list(synthetic_subjects(PROBES, seed=1))
    queries = [matcher.query(probe, Terms(90), index.prints) for probe in probes]

    def vote_for(query: Query) -> Voted:
        how = query.visits[0], everyone, NO_FLOOR, query.budget.checked
        return vote(index.segments, index.first_rows, segments, *how)

    def check_all() -> None:
        for query, (_, prints, _) in zip(queries, leaders, strict=True):
            check(index.segments, query.prints, np.zeros_like(prints), prints, ANGLE_STEPS)

    def search_all(threads: Threads) -> None:
        for query in queries:
            Search(matcher, index, query, everyone, threads).explore(everyone)

    def search_at_once(count: int) -> None:
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(search_all, [CALLER] * count))

    leaders = list(map(vote_for, queries))
    voting, checked = (
        median_seconds(lambda: list(map(vote_for, queries))),
        median_seconds(check_all),
    )
    print(f"Among {index.prints:,} prints")
    print(f"  vote: {1000 * voting / PROBES:.1f} ms")
    print(f"  check: {1e6 * checked / sum(len(each.prints) for each in leaders):.2f} us a print")
    for count in (2**k for k in range(joblib.cpu_count().bit_length())):
        one = median_seconds(partial(search_all, Threads(count))) / PROBES
        rate = count * PROBES / median_seconds(partial(search_at_once, count), 3)
        print(
            f"  {count} threads: {1000 * one:.1f} ms for a stranger; {rate:.0f} searches/s at once"
        )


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
        print(f"  {name}: {1000 * median_seconds(work, 3) / len(probes):.3f}")


if __name__ == "__main__":
    default = Matcher()
    warm_up(default)
    time_stages(default)
    time_prints(default, "flat")
    time_prints(default, "rolled")
