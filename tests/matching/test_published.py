"""MCC as published, against the formulas written out one cell and one pair at a time."""

import itertools
from math import atan2, cos, dist, erf, exp, pi, sin, sqrt

import cv2
import numpy as np
import pytest

from ridgeline.matching import SCORINGS, Matcher, published
from ridgeline.matching.prints import POINT, lay_out

R, SPATIAL, DIRECTIONAL = 70, 28 / 3, 2 * pi / 9


def wrap(angle):
    return (angle + pi) % (2 * pi) - pi


def z(value, mu, tau):
    return 1 / (1 + exp(min(-tau * (value - mu), 700)))


def triples(prints):
    return [
        (int(p["x"]), int(p["y"]), a * pi / 128)
        for p, a in zip(prints.points, prints.angles, strict=True)
    ]


def plain_cylinder(minutiae, own, side):
    """S by layer and cell, NaN where not valid."""
    x, y, theta = minutiae[own]
    hull = cv2.convexHull(np.float32([m[:2] for m in minutiae]))
    sums = np.full((6, side, side), np.nan)
    for i, j in itertools.product(range(side), repeat=2):
        u, v = ((n - (side - 1) / 2) * 2 * R / side for n in (i, j))
        p = (x + u * cos(theta) + v * sin(theta), y - u * sin(theta) + v * cos(theta))
        if dist(p, (x, y)) > R or cv2.pointPolygonTest(hull, p, True) < -50:
            continue
        sums[:, i, j] = 0
        for (t, other), k in itertools.product(enumerate(minutiae), range(6)):
            if t != own and (d := dist(other[:2], p)) <= 3 * SPATIAL:
                alpha = wrap(-pi + (k + 0.5) * pi / 3 - wrap(theta - other[2]))
                ends = [erf((alpha + s * pi / 6) / (DIRECTIONAL * sqrt(2))) for s in (1, -1)]
                spatial = exp(-(d**2) / (2 * SPATIAL**2)) / (SPATIAL * sqrt(2 * pi))
                sums[k, i, j] += spatial * (ends[0] - ends[1]) / 2
    return sums.reshape(6, -1)


def plain_score(first, second, gamma, method):
    wanted = 4 + round(8 * z(min(gamma.shape), 20, 0.4))
    if method.startswith("lsa"):
        pairs = list(zip(*published.linear_sum_assignment(-gamma), strict=True))
    else:
        pairs = sorted(np.ndindex(gamma.shape), key=lambda pair: -gamma[pair])[: min(gamma.shape)]
    start = values = [gamma[pair] for pair in pairs]
    if not method.endswith("-r"):
        return np.mean(sorted(values)[-wanted:])

    def radial(m, n):
        return wrap(m[2] - atan2(m[1] - n[1], n[0] - m[0]))

    def rho(t, k):
        at, bt, ak, bk = first[t[0]], second[t[1]], first[k[0]], second[k[1]]
        return (
            z(abs(dist(at[:2], ak[:2]) - dist(bt[:2], bk[:2])), 5, -1.6)
            * z(abs(wrap(at[2] - ak[2] - bt[2] + bk[2])), pi / 12, -30)
            * z(abs(wrap(radial(at, ak) - radial(bt, bk))), pi / 12, -30)
        )

    for _ in range(5):
        values = [
            v / 2
            + sum(rho(t, k) * w for k, w in zip(pairs, values, strict=True) if k != t)
            / (len(pairs) - 1)
            / 2
            for t, v in zip(pairs, values, strict=True)
        ]
    efficient = sorted(zip(values, start, strict=True), key=lambda v: v[0] / v[1] if v[1] else 0)
    return np.mean([value for value, _ in efficient[-wanted:]])


def test_the_worked_example_sets_two_bits():
    points = np.zeros(2, POINT)
    points["x"], points["y"] = (100, 130), (100, 110)
    sums = published.cell_sums(points, np.uint8([0, 43]), 8)[0][0].reshape(6, 8, 8)
    assert (np.argwhere(sums >= 0.01) + 1).tolist() == [[2, 6, 5], [3, 6, 5]]
    assert sums[1:3, 5, 4].mean() == pytest.approx(0.01693, rel=2e-3)
    assert published.sigmoid([0, 0.01693], published.CELL_SIGMOID) == pytest.approx(
        [0.01799, 0.9411], abs=1e-4
    )
    assert [published.pair_count(n) for n in (10, 15, 20, 25, 30)] == [4, 5, 8, 11, 12]


@pytest.mark.parametrize(("side", "in_circle"), [(8, 52), (16, 208)])
def test_cylinders_follow_the_formulas(templates, side, in_circle):
    prints = lay_out(templates[:1], true_size=True)
    found = published.cylinders_of(prints, 0, side, bits=False)
    assert found.valid.sum(1).max() == in_circle
    for k in (0, len(found.minutiae) // 2, -1):
        sums = plain_cylinder(triples(prints), found.minutiae[k], side)
        assert np.array_equal(found.valid[k], np.isfinite(sums[0]))
        expected = np.nan_to_num(1 / (1 + np.exp(-400 * (sums - 0.01))))
        assert np.abs(found.values[k] - expected).max() < 0.03


@pytest.mark.parametrize("bits", [False, True])
def test_similarity_and_consolidation_follow_the_formulas(templates, again, bits):
    both = [lay_out([t], true_size=True) for t in (templates[0], again(templates[0]))]
    a, b = (published.cylinders_of(prints, 0, 8, bits) for prints in both)
    first, second = ([triples(p)[k] for k in c.minutiae] for p, c in zip(both, (a, b), strict=True))
    gamma = published.similarities(a, b)
    for i, j in np.ndindex(gamma.shape):
        shared = (a.valid[i] * b.valid[j]) > 0
        own, other, expected = a.values[i][:, shared], b.values[j][:, shared], 0
        norms = np.linalg.norm(own) + np.linalg.norm(other)
        if (
            abs(wrap(first[i][2] - second[j][2])) <= pi / 2 + 1e-9
            and shared.mean() >= 0.6
            and norms
        ):
            expected = 1 - np.linalg.norm(own - other) / norms
        assert gamma[i, j] == pytest.approx(expected, abs=1e-3)
    for method in ("lss", "lsa", "lss-r", "lsa-r"):
        expected = plain_score(first, second, gamma, method)
        assert published.consolidate(a, b, gamma, method)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scoring", SCORINGS[1:])
def test_every_variant_tells_a_mate_from_a_stranger(templates, again, scoring):
    matcher, probe = Matcher(scoring=scoring), [again(templates[0], wear=0)]
    mate, stranger = (matcher.compare(probe, [template]).score for template in templates[:2])
    assert mate > 25 > stranger
    assert matcher.compare(probe, [templates[0].keeping(slice(2))]).score < 5
