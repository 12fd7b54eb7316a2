"""Prints whose class an examiner gave."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ridgeline.classifier.analysis import Analyzer
from ridgeline.lab.datasets import Sample, Track, analyze_sample, in_parallel, untracked
from ridgeline.model import Model
from ridgeline.patterns.hierarchy import Described
from ridgeline.template import CLASSES, MINUTIA, Template
from ridgeline_client.errors import BadInput

UNUSABLE = Template(
    np.empty(0, MINUTIA), 0, 0
)  # gets flat probabilities, and so counts as an error


@dataclass(frozen=True, eq=False)
class Corpus:
    prints: list[Described]
    labels: NDArray[np.intp]  # indices into CLASSES
    second_labels: NDArray[np.intp]  # the same as `labels`, unless the examiner gave two classes
    subjects: NDArray[np.str_]
    fingers: list[str]  # the same for all impressions of a finger
    folds: NDArray[np.intp]  # the same for all prints of a subject

    @property
    def single(self) -> NDArray[np.bool_]:
        return self.labels == self.second_labels

    def first_impressions(self) -> dict[str, int]:
        return {finger: row for row, finger in reversed(list(enumerate(self.fingers)))}

    def pairs(self) -> list[tuple[int, int]]:
        """Each finger's first impression, with each of its later ones."""
        first = self.first_impressions()
        return [(first[name], row) for row, name in enumerate(self.fingers) if first[name] != row]


def corpus_of(samples: Sequence[Sample], prints: list[Described], folds: int) -> Corpus:
    return Corpus(
        prints,
        np.array([CLASSES.index(s.pattern or "") for s in samples], np.intp),
        np.array([CLASSES.index(s.second_pattern or s.pattern or "") for s in samples], np.intp),
        np.array([sample.person for sample in samples]),
        [sample.finger for sample in samples],
        np.array([zlib.crc32(sample.person.encode()) % folds for sample in samples], np.intp),
    )


def extract_corpus(
    samples: Sequence[Sample], model: Model, folds: int, pixels: bool, track: Track = untracked
) -> Corpus:
    """The samples that have a class. Their images are held only if `pixels` are needed."""
    labelled = [sample for sample in samples if sample.pattern]
    if not labelled:
        raise BadInput(
            "no print has a class; list the files in a manifest, or in the folder's labels.csv, "
            "with the columns file, subject and class"
        )
    analyzer = Analyzer(model)

    def describe(sample: Sample) -> Described:
        if found := analyze_sample(analyzer, sample):
            return Described(found.template, found.pixels if pixels else None)
        return Described(UNUSABLE)

    return corpus_of(labelled, in_parallel(describe, labelled, "Extracting", track), folds)
