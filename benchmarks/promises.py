"""Do real strangers score no higher than promised, under models that have not seen them?

Set RIDGELINE_TEST_DATA.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
from held_out import DATABASES, Fold, folds, fused, hands, pairs_of

from ridgeline.lab.evaluation import LEVELS, NOTHING
from ridgeline.template import CLASSES, Template

Found = Iterator[tuple[str, np.ndarray]]


def usable(first: list[Template], second: list[Template], pairs: np.ndarray) -> np.ndarray:
    """A refused print matches nobody, which would flatter the counts."""
    own, other = (np.array([t is not NOTHING for t in side]) for side in (first, second))
    return pairs[own[pairs[:, 0]] & other[pairs[:, 1]]]


def whole_prints(fold: Fold) -> Found:
    for name in DATABASES:
        for samples in fold.databases(name):
            templates, (pairs, same) = fold.templates(samples), pairs_of(samples)
            pairs = usable(templates, templates, pairs[~same])
            scores = fold.scores(templates, templates, pairs)
            yield "All of the databases", scores
            yield name, scores
            if not samples[0].pattern:
                continue
            first, second = np.array([s.pattern for s in samples])[pairs.T]
            yield f"{name}, within one class", scores[first == second]
            for pattern in CLASSES if name == "SD4 cores" else "A":
                yield f"{name}, class {pattern}", scores[(first == pattern) & (second == pattern)]
            if name == "SD4 cores":
                plain = [replace(t, descriptors=None) for t in templates]
                alike = pairs[first == second]
                yield f"{name}, one class, no descriptors", fold.scores(plain, plain, alike)


def other_views(fold: Fold) -> Found:
    for samples in (*fold.databases("FVC"), *fold.databases("MINEX")):
        whole, (pairs, same) = fold.templates(samples), pairs_of(samples)
        fine, crops = (
            fold.templates(samples, "resized", 0.6),
            fold.templates(samples, "central", 128),
        )
        plain = [replace(t, descriptors=None) for t in whole]
        bare = [replace(t, descriptors=None, field=None) for t in whole]
        for name, sides in {
            "both at 0.6 times the scale": (fine, fine),
            "one cropped": (crops, whole),
            "both cropped": (crops, crops),
            "no descriptors": (plain, plain),
            "one as minutiae alone": (bare, whole),
        }.items():
            yield f"Flat, {name}", fold.scores(*sides, usable(*sides, pairs[~same]))


def real_hands(fold: Fold) -> Found:
    table = hands(fold)
    strangers = [table[a, :, b] for a, b in permutations(range(len(table)), 2)]
    two = [fused(scores[k::4, k::4]) for scores in strangers for k in range(4)]
    four = [fused(scores[k : k + 4, k : k + 4]) for scores in strangers for k in (0, 4)]
    yield "MINEX hands, 2 fingers", np.array(two)
    yield "MINEX hands, 4 fingers", np.array(four)
    yield "MINEX hands, 8 fingers", np.array([fused(scores) for scores in strangers])


if __name__ == "__main__":
    results: dict[str, list[np.ndarray]] = defaultdict(list)
    for held_out in folds(__doc__):
        for measure in (whole_prints, other_views, real_hands):
            for kind, part in measure(held_out):
                results[kind].append(part)
    print("Strangers", "Pairs", *LEVELS, "Highest", sep=" | ")
    for kind, parts in results.items():
        every = np.concatenate(parts)
        counts = (f"{np.sum(every >= s):,} ({len(every) * 10 ** (-s / 10):,.1f})" for s in LEVELS)
        print(kind, f"{len(every):,}", *counts, f"{every.max():.1f}", sep=" | ")
