from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeline.matching import Terms
from ridgeline.matching.batch import joined, selected
from ridgeline.matching.index import Index
from ridgeline.matching.segment import arrays_of, erase, file, from_arrays, unfile
from ridgeline.matching.whole import search_whole
from ridgeline.template import RidgeField, Template, minutiae_of


def clutter(seed, count, side):
    """The least compressible template of its size."""
    rng = np.random.default_rng(seed)
    x, y, angle, reliability = rng.random((4, count))
    cells = rng.integers(2**16, size=rng.integers(1, 40, 2), dtype=np.uint16)
    return Template(
        minutiae_of(x * side, y * side, 7 * angle, rng.integers(3, size=count), reliability),
        2048,
        2048,
        RidgeField(cells * (cells & 7 > 0)) if seed % 3 else None,
        extractor=7,
        descriptors=rng.integers(2**64, size=count, dtype=np.uint64) if seed % 2 else None,
        faint=rng.random(count) < 0.3,
    )


def assert_holds(matcher, segment, subjects):
    index, expected = Index([segment]), matcher.prepare([t for s in subjects for t in s])
    prints, owners, _ = index.prints_of(np.arange(len(subjects)))
    assert owners.tolist() == [row for row, subject in enumerate(subjects) for _ in subject]
    matcher.encode(found := index.unpacked(prints))
    expected.points["number"] = 0
    for column, wanted in zip(found, expected, strict=True):
        assert np.array_equal(column, wanted)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 50, 255]), st.integers(1, 2047)), max_size=4))
def test_packing_loses_nothing(matcher, templates, sizes):
    subjects = [[clutter(side, count, side)] for count, side in sizes] + [templates[:2]]
    assert_holds(matcher, file(matcher.batch(subjects)), subjects)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 5), min_size=1, unique=True))
def test_a_merged_segment_is_the_one_that_its_rows_would_have_made(matcher, templates, rows):
    subjects = [[clutter(1, 60, 300)], [], templates[1:4], templates[4:5], [], templates[5:7]]
    parts = [unfile(file(matcher.batch(subjects[at:][:3])), np.arange(3)) for at in (0, 3)]
    merged = file(selected(joined(parts), np.array(rows)))
    fresh = file(matcher.batch([subjects[row] for row in rows]))
    restored = from_arrays({name: array.copy() for name, array in arrays_of(merged).items()})
    for name, array in arrays_of(fresh).items():
        assert np.array_equal(arrays_of(restored)[name], array), name


def test_erasing_a_row_leaves_nothing_of_its_print_and_all_of_the_others(matcher, templates):
    descriptors = np.ones(len(templates[1].minutiae), np.uint64)
    described = replace(templates[1], descriptors=descriptors, extractor=7)
    segment = file(matcher.batch([templates[:1], [described], templates[2:3]]))
    filed = segment.labels["filed"][1]
    erase(segment, np.array([1]))
    assert np.count_nonzero(~segment.entries[: segment.offsets[-1], :3].any(axis=1)) == filed
    erased = unfile(segment, np.array([1])).packed
    assert not erased.minutiae.any() and not erased.stream.any() and not segment.descriptors.any()
    assert search_whole(matcher, Index([segment]), templates[1:2], Terms(60))[0].score < 40
    assert_holds(matcher, file(unfile(segment, np.array([0, 2]))), [templates[:1], templates[2:3]])


def test_a_flat_print_takes_under_one_and_a_half_kilobytes(matcher, templates):
    segment = file(matcher.batch([[template] for template in templates]))
    taken = sum(array.nbytes for array in arrays_of(segment).values()) - segment.offsets.nbytes
    assert taken / len(templates) < 1450  # which leaves room for the roster


def test_a_segment_refuses_more_rows_than_its_entries_can_name(matcher):
    with pytest.raises(ValueError, match="at most"):
        file(matcher.batch([[]] * 2**16))
