"""Each kernel against a plain version."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from ridgeline.matching import Terms, codes, lists, parameters, pose
from ridgeline.matching.check import check
from ridgeline.matching.index import Index
from ridgeline.matching.packing import FILED_OF
from ridgeline.matching.segment import file
from ridgeline.matching.vote import NO_FLOOR, leading, vote
from ridgeline.matching.whole import index_of
from ridgeline.model import DEFAULT_MODEL

ENTRY_BITS = np.array([2**32 - 1] * 3 + [2**16 - 1], np.uint32)  # of a code


def minutiae(prints, which):
    header = prints.headers[which]
    own = slice(header["first"], header["first"] + header["count"])
    places = prints.points[own]["x"] - 1j * prints.points[own]["y"].astype(float)
    return places, prints.angles[own].astype(int), prints.codes[own]


def hamming(first, second):
    return np.bitwise_count(first[:, None] ^ second).sum(-1).astype(int)


def described(template, extractor):
    """With descriptors that are about ten bits from one another."""
    rng = np.random.default_rng(len(template.minutiae))
    descriptors = rng.integers(2**20, size=len(template.minutiae), dtype=np.uint64) << np.uint64(30)
    return replace(template, extractor=extractor, descriptors=descriptors if extractor else None)


def turns(steps):
    return np.abs((steps + 128) % 256 - 128)


@pytest.fixture(scope="module")
def prints(matcher, templates, again):
    return matcher.prepare([again(templates[0]), *templates[:30]])


def test_vector_codes_are_the_signs_of_the_projection(prints):
    layers = [DEFAULT_MODEL["codes"][name].astype(float) for name in ("first", "second")]
    for which in range(5):
        words = minutiae(prints, which)[2]
        features = codes.describe(codes.SHAPE, prints, which)[: len(words)]
        values = np.maximum(features @ layers[0], 0) @ layers[1]
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        assert np.array_equal(bits[abs(values) > 1e-2], values[abs(values) > 1e-2] > 0)


@pytest.mark.parametrize(("beam", "count"), [(1, 1), (4, 8), (64, 3)])
def test_a_cylinders_lists_are_the_nearest_of_its_nearest_coarse_centroids(
    matcher, prints, beam, count
):
    section, soft = DEFAULT_MODEL["centroids"], matcher.encode(prints)[:150]
    coarse, fine = (
        c / np.linalg.norm(c, axis=-1, keepdims=True) for c in (section["coarse"], section["fine"])
    )
    nearness = np.einsum("nb,cfb->ncf", soft, fine)
    np.put_along_axis(nearness, np.argsort(-soft @ coarse.T)[:, beam:, None], -np.inf, 1)
    nearness = nearness.reshape(len(soft), -1)
    found = lists.nearest_lists(lists.Centroids.of(section), soft, beam, count)
    expected = -np.sort(-nearness)[:, :count]
    assert np.take_along_axis(nearness, found, 1) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("extractor", [0, 1, 7])
def test_a_vote_adds_up_the_near_entries_of_the_visited_lists(matcher, templates, again, extractor):
    subjects = [
        [described(replace(t, position=k % 3), k % 4)] for k, t in enumerate(templates[:300])
    ]
    probe = described(replace(again(templates[1]), position=1), extractor)
    [visits] = matcher.query([probe], Terms(60), 300).visits
    batch = matcher.batch(subjects)
    filed = FILED_OF[batch.packed.headers["count"]]
    distances = hamming(visits.codes & ENTRY_BITS, batch.codes & ENTRY_BITS)
    apart = np.bitwise_count(visits.descriptors[:, None] ^ batch.descriptors)
    alike = (batch.packed.headers["extractor"].repeat(filed) == extractor) & (extractor > 0)
    joint = np.maximum(distances // 2 + apart - parameters.DESCRIBED_OFFSET, 0)
    distances = np.where(alike, joint, distances)
    visited = (visits.lists[..., None] == batch.lists).any(axis=1)
    worth = (parameters.NEAR + parameters.VOTE_OFFSET - distances) ** parameters.VOTE_POWER
    by_entry = visits.weights @ (worth * visited * (distances <= parameters.NEAR))
    expected = np.bincount(np.arange(300).repeat(filed), by_entry) / np.sqrt(filed + parameters.FEW)
    expected[2::3] *= parameters.OTHER_POSITION_VOTE

    index, visible = Index([file(batch)]), np.arange(300) != 5
    everyone, best = (
        vote(index.segments, index.first_rows, np.arange(1), visits, visible, NO_FLOOR, count)
        for count in (300, 10)
    )
    assert everyone.rows.tolist() == np.flatnonzero(visible).tolist()
    assert everyone.votes == pytest.approx(expected[visible], rel=1e-4)
    assert len(best.rows) == 10 and 1 in best.rows
    assert best.votes.min() >= 0.93 * np.sort(expected[visible])[-10]


@pytest.mark.parametrize("count", [1, 30, 700, 1000, 2000])
def test_the_leaders_are_the_highest_values_to_within_a_few_percent(count):
    rng = np.random.default_rng(count)
    values = (rng.exponential(50, 1000) * (rng.random(1000) < 0.6)).astype(np.float32)
    last = np.sort(values)[::-1][:count][-1]
    found = leading(values, count).tolist()
    assert found == sorted(set(found)) and len(found) == min(count, 1000)
    assert {*np.flatnonzero(values > 1.04 * last)} <= {*found}
    assert values[found].min() >= 0.96 * last


def test_check_is_the_best_support_among_the_most_similar_pairs(matcher, templates, again):
    enrolled = [described(template, (k + 1) % 3) for k, template in enumerate(templates[:30])]
    prints = matcher.prepare([described(again(templates[0]), 1), *enrolled])
    index, everyone = index_of(matcher, [[t] for t in enrolled]), np.arange(30)
    found = check(index.segments, prints, np.zeros(30, np.int64), everyone, 40)
    places, angles, words = minutiae(prints, 0)
    for which in everyone:
        filed = FILED_OF[prints.headers[which + 1]["count"]]
        others, other_angles, other_words = (c[:filed] for c in minutiae(prints, which + 1))
        distances = hamming(words & ENTRY_BITS, other_words & ENTRY_BITS)
        partners = len(words) - 1 - distances[::-1].argmin(0)
        rotations = other_angles - angles[partners]
        weights = np.maximum(parameters.CHANCE - distances.min(0), 0) * (turns(rotations) <= 40)
        if enrolled[which].extractor == 1:
            theirs = prints.descriptors[prints.headers[which + 1]["first"] :][:filed]
            apart = np.bitwise_count(prints.descriptors[partners] ^ theirs).astype(int)
            weights = np.maximum(weights + parameters.NEAR_DESCRIPTOR - apart, 0) * (weights > 0)
        units, expected = np.exp(2j * np.pi * rotations / 256), 0
        for anchor in np.argsort(weights, kind="stable")[-pose.CHECKED_ANCHORS :]:
            arms = places[partners] - places[partners[anchor]]
            miss = abs(others - others[anchor] - units[anchor] * arms) ** 2
            near = 1 - miss / (pose.TOLERANCE + pose.TOLERANCE_GROWTH * abs(arms) ** 2)
            alike = ((units / units[anchor]).real - pose.MIN_COSINE) / (1 - pose.MIN_COSINE)
            if weights[anchor]:
                expected = max(expected, (weights * near.clip(0) * alike.clip(0)).sum())
        likeness = ((weights - parameters.CHANCE + parameters.NEAR).clip(0) ** 2).sum()
        expected += parameters.LIKENESS_SUPPORT * likeness
        assert found[which] == pytest.approx(expected, rel=1e-3, abs=1e-2)


@pytest.mark.skipif(not get_host_cpu_features().get("avx512f"), reason="AVX2 is what just ran")
def test_the_same_source_is_right_as_avx2():
    features = "+avx,+avx2,+bmi,+bmi2,+fma,+popcnt"
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not avx2"],
        env={**os.environ, "NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
