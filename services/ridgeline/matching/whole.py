"""Making and searching a whole index in one step, where there are no revisions and no rounds."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ridgeline.matching.batch import Batch, joined
from ridgeline.matching.hits import Hit, ranked, settled
from ridgeline.matching.index import Index
from ridgeline.matching.matcher import Matcher
from ridgeline.matching.query import Terms
from ridgeline.matching.search import Mask, Search
from ridgeline.matching.segment import CAPACITY, file, unfile
from ridgeline.matching.threads import CALLER, Threads
from ridgeline.matching.vote import leading
from ridgeline.template import Template, minutiae_of

T = TypeVar("T")

ENCODED_AT_ONCE = 64  # prints, by one thread


def in_groups(items: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Consecutive items whose sizes add up to at most `most`. A larger item is alone."""
    group: list[T] = []
    total = 0
    for item in items:
        total += size(item)
        if group and total > most:
            yield group
            group, total = [], size(item)
        group.append(item)
    if group:
        yield group


def batch_of(
    matcher: Matcher, subjects: Sequence[Sequence[Template]], threads: Threads = CALLER
) -> Batch:
    """Of at least one subject."""
    groups = list(in_groups(subjects, len, ENCODED_AT_ONCE))
    return joined(list(threads.map(matcher.batch, groups)))


def index_of(matcher: Matcher, subjects: Sequence[Sequence[Template]]) -> Index:
    """A row for each subject, in order."""
    groups = in_groups(subjects, lambda subject: max(len(subject), 1), CAPACITY)
    return Index([file(batch_of(matcher, group)) for group in groups])


def search_whole(
    matcher: Matcher,
    index: Index,
    probe: Sequence[Template],
    terms: Terms,
    visible: Mask | None = None,
    stop: threading.Event | None = None,
) -> list[Hit[int]]:
    """The probe as it is, and then its mirror image unless a match has settled the search."""
    visible = np.ones(len(index), bool) if visible is None else visible
    prints = index.prints_of_so_many(int(np.count_nonzero(visible)))
    query = matcher.query(probe, terms, prints)
    hits, _ = Search(matcher, index, query, visible, stop=stop).explore(visible)
    if terms.exhaustive or not settled(hits, terms.threshold):
        query = matcher.mirrored(query, prints)
        hits += Search(matcher, index, query, visible, stop=stop).explore(visible)[0]
    return ranked(hits, terms.threshold)[: terms.top + 1]


def warm_up(matcher: Matcher) -> None:
    """Compile the kernels, or load them from numba's cache."""
    x, y, angle = np.random.default_rng(0).uniform(0, 200, (3, 30))
    template = Template(minutiae_of(x, y, angle, 1, 0.9), 200, 200)
    segment = file(unfile(file(matcher.batch([[template]])), np.arange(1)))
    search_whole(matcher, Index([segment, segment]), [template], Terms(threshold=60))
    leading(np.zeros(1, np.float32), 1)
