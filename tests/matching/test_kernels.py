"""Each kernel against a plain version."""

import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from ridgeline.matching import codes, leads, pose, screen
from ridgeline.model import DEFAULT_MODEL


def minutiae(prints, which):
    header = prints.headers[which]
    own = slice(header["first"], header["first"] + header["count"])
    places = prints.points[own]["x"] - 1j * prints.points[own]["y"].astype(float)
    return places, prints.angles[own].astype(int), prints.codes[own]


def hamming(first, second):
    return np.bitwise_count(first[:, None] ^ second).sum(-1).astype(int)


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


@pytest.mark.parametrize("looks", [[5], [255], [5, 20], [12, 255]])
def test_vector_screen_sums_the_near_codes_of_like_direction(prints, looks):
    _, angles, words = (column[:16] for column in minutiae(prints, 0))
    everyone = np.arange(len(prints.headers))
    table = screen.lane_table(words, angles.astype(np.uint8), 32).ravel()
    none = np.zeros(len(everyone), np.uint8)
    sums = np.zeros((len(everyone), 1), np.int32)
    for done, cylinders in pairwise([0, *looks]):
        found = screen.screen(table, none[:1], prints, none, everyone, done, cylinders, sums)
    for which in everyone:
        count = screen.screened(int(prints.headers[which]["count"]), cylinders)
        _, other_angles, other_words = (c[:count] for c in minutiae(prints, which))
        middles = other_angles // screen.SECTOR * screen.SECTOR + screen.SECTOR // 2
        gate = turns(angles[:, None] - middles) <= 32 + screen.SLACK
        margins = np.maximum(screen.NEAR - hamming(words, other_words), 0)
        expected = (gate * margins**2).sum() / np.sqrt(len(other_words) + screen.FEW)
        assert found[which] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("count", [1, 30, 700, 1000, 2000])
def test_the_leaders_are_the_highest_values_and_any_within_a_percent_of_the_last(count):
    rng = np.random.default_rng(count)
    values = (rng.exponential(50, 1000) * (rng.random(1000) < 0.6)).astype(np.float32)
    last = np.sort(values)[::-1][:count][-1]
    found = leads.leading(values, count).tolist()
    assert found == sorted(found)
    assert {*np.flatnonzero(values >= last)} <= {*found} <= {*np.flatnonzero(values >= 0.99 * last)}


def test_check_is_the_best_support_among_the_most_similar_pairs(prints):
    everyone = np.arange(len(prints.headers))
    found = pose.check(prints, prints, np.zeros(len(everyone), np.uint8), everyone, 40)
    places, angles, words = minutiae(prints, 0)
    for which in everyone:
        others, other_angles, other_words = minutiae(prints, which)
        distances = hamming(words, other_words)
        partners = len(words) - 1 - distances[::-1].argmin(0)
        rotations = other_angles - angles[partners]
        weights = np.maximum(pose.CHANCE - distances.min(0), 0) * (turns(rotations) <= 40)
        units, expected = np.exp(2j * np.pi * rotations / 256), 0
        for anchor in np.argsort(weights, kind="stable")[-pose.CHECKED_ANCHORS :]:
            arms = places[partners] - places[partners[anchor]]
            miss = abs(others - others[anchor] - units[anchor] * arms) ** 2
            near = 1 - miss / (pose.TOLERANCE + pose.TOLERANCE_GROWTH * abs(arms) ** 2)
            alike = ((units / units[anchor]).real - pose.MIN_COSINE) / (1 - pose.MIN_COSINE)
            if weights[anchor]:
                expected = max(expected, (weights * near.clip(0) * alike.clip(0)).sum())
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
