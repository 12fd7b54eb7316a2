"""From folders of prints to a model's `extraction` section: label, train, export."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import Sample, Track, analyze_sample, in_parallel, untracked
from ridgeline.lab.folds import in_both_folds
from ridgeline.lab.network.export import export
from ridgeline.lab.network.fitting import fit_networks
from ridgeline.lab.network.labelling import RealPrint, label
from ridgeline.lab.network.samples import BOTH_FOLDS, is_outside, samples
from ridgeline.model import Model, Section

EXAMPLES = 64  # that show the range of each layer's values


def train(
    labelled: Sequence[Sample],
    model: Model,
    seconds: float,
    without_folds: Sequence[int | None] = (None,),
    checkpoints: Path | None = None,
    track: Track = untracked,
) -> list[Section]:
    """A section for each fold to leave out. The model's own network labels the real prints."""
    by_folds = any(fold is not None for fold in without_folds)
    shared = in_both_folds(labelled, model, track) if by_folds else set()
    prints = label(_real_prints(labelled, shared, model, track), model, track)
    learners = fit_networks(prints, seconds, without_folds, checkpoints)
    sections = []
    for learner, fold in zip(learners, without_folds, strict=True):
        drawn = samples(prints, np.random.default_rng(0))
        examples = list(islice((each for each in drawn if is_outside(each.fold, fold)), EXAMPLES))
        sections.append(export(learner.reader, learner.describer, examples))
    return sections


def _real_prints(
    labelled: Sequence[Sample], shared: set[Sample], model: Model, track: Track
) -> list[RealPrint]:
    """Those that are usable images. `shared` are of people who are in both folds."""
    analyzer = Analyzer(model)
    found = in_parallel(lambda each: analyze_sample(analyzer, each), labelled, "Extracting", track)
    databases: dict[str, int] = {}
    fingers: dict[tuple[str, str], int] = {}
    return [
        RealPrint(
            print_.pixels,
            databases.setdefault(sample.database, len(databases)),
            fingers.setdefault((sample.database, sample.finger), len(fingers)),
            BOTH_FOLDS if sample in shared else sample.fold,
        )
        for sample, print_ in zip(labelled, found, strict=True)
        if print_ and print_.pixels is not None
    ]
