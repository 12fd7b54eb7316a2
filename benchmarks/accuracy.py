"""How often do real mates match, under models that have not seen them?

Set RIDGELINE_TEST_DATA.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from held_out import Fold, folds, fused, hands, pairs_of

from ridgeline.lab.evaluation import FMR, FPIR, equal_errors, missed_at
from ridgeline.matching.reach import reach_of

SCALES = (0.6, 0.8, 1.4, 2.0)
Found = Iterator[tuple[str, np.ndarray]]  # a figure is the mean of its values


def whole_prints(fold: Fold) -> Found:
    for name in ("FVC", "FVC records", "MINEX", "SD4", "SD4 cores", "U.are.U"):
        for samples in fold.databases(name):
            templates, (pairs, same) = fold.templates(samples), pairs_of(samples)
            mates = fold.paid(templates, templates, pairs[same])
            plain = [replace(t, descriptors=None) for t in templates]
            reach = np.array([reach_of([t]) for t in templates])
            yield f"{name}: mates at 60", mates >= 60
            yield f"{name}: mates at 90", mates >= 90
            yield (
                f"{name}: the same without descriptors",
                fold.paid(plain, plain, pairs[same]) >= 90,
            )
            for threshold in (60, 90):
                yield f"{name}: prints too poor for {threshold}", reach < threshold
            if name.startswith("FVC"):
                strangers = fold.paid(templates, templates, pairs[~same])
                yield f"{name}: EER", np.array([equal_errors(mates, strangers)[0]])
                yield f"{name}: FNMR", missed_at(FMR, mates, strangers)


def records_against_images(fold: Fold) -> Found:
    for images, records in zip(fold.databases("FVC"), fold.databases("FVC records"), strict=True):
        pairs, same = pairs_of(images)
        mates = fold.paid(fold.templates(records), fold.templates(images), pairs[same])
        yield "FVC records against images: mates at 60", mates >= 60
        yield "FVC records against images: mates at 90", mates >= 90


def other_views(fold: Fold) -> Found:
    for name in ("FVC", "MINEX"):
        for samples in fold.databases(name):
            whole, (pairs, same) = fold.templates(samples), pairs_of(samples)
            mates, crops = pairs[same], fold.templates(samples, "central", 128)
            for factor in SCALES:
                scores = fold.paid(fold.templates(samples, "resized", factor), whole, mates)
                yield f"{name}: probes at {factor} times the scale, at 90", scores >= 90
            matched = fold.paid(crops, whole, mates) >= 60
            poor = np.array([reach_of([t]) < 60 for t in crops])[mates[:, 0]]
            yield f"{name}: crops at 60", matched
            yield f"{name}: other crops that are inconclusive or refused", poor[~matched]


def two_fingers(fold: Fold) -> Found:
    table = hands(fold)
    scores = [fused(table[p, k::4, p, k::4]) for p in range(len(table)) for k in range(4)]
    yield "MINEX: two fingers at 90", np.array(scores) >= 90


def rolled_search(fold: Fold) -> Found:
    """The gallery is all the first impressions, of both folds."""
    (samples,), (everyone,) = fold.databases("SD4"), fold.databases("SD4", held_out=False)
    enrolled = [s for s in everyone if s.path.name.startswith("f")]
    probes = {
        s: t for s, t in zip(samples, fold.templates(samples), strict=True) if s not in enrolled
    }
    same = np.equal.outer([s.finger for s in probes], [s.finger for s in enrolled])
    pairs = np.argwhere(np.ones_like(same))
    scores = fold.scores([*probes.values()], fold.templates(enrolled), pairs).reshape(same.shape)
    mates, rivals = scores[same], np.where(same, 0, scores).max(1)
    yield "SD4: rank-1", mates > rivals
    yield "SD4: FNIR", missed_at(FPIR, mates, rivals)


if __name__ == "__main__":
    results: dict[str, list[np.ndarray]] = defaultdict(list)
    for held_out in folds(__doc__):
        for measure in (
            whole_prints,
            records_against_images,
            other_views,
            two_fingers,
            rolled_search,
        ):
            for figure, values in measure(held_out):
                results[figure].append(values)
    for figure, parts in sorted(results.items(), key=lambda item: item[0].split(":")[0]):
        every = np.concatenate(parts)
        print(f"{figure:60}{every.mean():8.2%} of {len(every):,}")
