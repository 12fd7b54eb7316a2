"""Who is in both folds, since data sets can hold one person under different names.

No fold's model may be fitted on such a person, or it would have seen someone whom it is tested on.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ridgeline.lab.datasets import Sample, Track, extract_all, in_parallel, untracked
from ridgeline.matching import Matcher, Terms
from ridgeline.matching.whole import index_of, search_whole
from ridgeline.model import Model

# One pair of strangers in a hundred million reaches this score, which only leaves out two more.
SAME_FINGER = 80.0
MOST_MATCHES = 50  # that one print's search reports


def people_of(
    samples: Sequence[Sample], model: Model, track: Track = untracked
) -> NDArray[np.intp]:
    """A number for each print. It is one for prints of one name, and for prints that match."""
    # A competition's databases use the same names for different people.
    names = [f"{s.database if s.competition else s.population}/{s.person}" for s in samples]
    named = np.unique(names, return_inverse=True)[1]
    usable = [(k, t) for k, t in enumerate(extract_all(samples, model, track)) if t]
    owners, matcher = named[[k for k, _ in usable]], Matcher(model)
    index = index_of(matcher, [[template] for _, template in usable])
    terms = Terms(SAME_FINGER, MOST_MATCHES, exhaustive=True, matches_only=True)

    def links(row: int) -> list[tuple[int, int]]:
        hits = search_whole(matcher, index, [usable[row][1]], terms, owners != owners[row])
        return [(owners[row], owners[hit.subject]) for hit in hits if hit.score >= SAME_FINGER]

    found = in_parallel(links, range(len(usable)), "Searching for people with two names", track)
    ends = np.array([link for own in found for link in own], np.intp).reshape(-1, 2)
    graph = coo_array((np.ones(len(ends)), tuple(ends.T)), (len(samples), len(samples)))
    return np.asarray(connected_components(graph, directed=False)[1][named], np.intp)


def in_both_folds(samples: Sequence[Sample], model: Model, track: Track = untracked) -> set[Sample]:
    """Every print of the people who are."""
    people, folds = people_of(samples, model, track), np.array([s.fold for s in samples])
    shared = np.isin(people, people[folds == 0]) & np.isin(people, people[folds == 1])
    return set(compress(samples, shared))


def without_fold(
    samples: Sequence[Sample], fold: int, model: Model, track: Track = untracked
) -> list[Sample]:
    """The prints that show nobody of this fold."""
    shared = in_both_folds(samples, model, track)
    return [sample for sample in samples if sample.fold != fold and sample not in shared]
