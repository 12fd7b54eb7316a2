"""The full comparison: its kernels against plain versions, and what must hold for any pair."""

from dataclasses import replace

import numpy as np
import pytest

from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher, alignment, anchors, parameters, weighing
from ridgeline.matching.evidence import TERM_COUNT, Term
from ridgeline.matching.prints import lay_out
from ridgeline.matching.ridges import ridges_at
from ridgeline.template import CELL, MAX_SIDE, USUAL_PERIOD, RidgeField, Template, minutiae_of


def resized(template, factor):
    """The template of the same finger, this much larger."""
    field, minutiae = template.field, template.minutiae.copy()
    minutiae["x"], minutiae["y"] = (np.rint(minutiae[axis] * factor) for axis in "xy")
    at = np.ix_(
        *(((np.arange(int(n * factor)) + 0.5) / factor).astype(int) for n in field.cells.shape)
    )
    field = RidgeField.of(
        field.orientation[at], field.period[at] * factor, field.clarity[at] - 1e-3
    )
    height, width = np.multiply(field.cells.shape, CELL).tolist()
    return replace(template, minutiae=minutiae, field=field, width=width, height=height)


def described(template, seed=0, extractor=1):
    bits = np.random.default_rng(seed).integers(2**64, size=len(template.minutiae), dtype=np.uint64)
    return replace(template, descriptors=bits, extractor=extractor)


def unpacked(prints, which):
    minutiae = anchors.new_minutiae()
    anchors.unpack(prints, which, minutiae)
    return minutiae, int(prints.headers[which]["count"])


def score(matcher, first, second):
    return matcher.compare([first], [second]).score


@pytest.fixture(scope="module")
def pair(matcher, templates, again):
    """Two impressions, unpacked, and their likeness."""
    prints = matcher.prepare([described(again(templates[0])), described(templates[0], 1)])
    both = *unpacked(prints, 0), *unpacked(prints, 1)
    return prints, both, lambda on: anchors.fill_likeness(*both, on, np.empty(256**2, np.float32))


@pytest.mark.parametrize("descriptors", [False, True])
def test_likeness_follows_the_formula(pair, descriptors):
    prints, (_, count, _, others), likeness = pair
    own, other = np.ogrid[:count, count : count + others]
    codes = np.bitwise_count(prints.codes[own] ^ prints.codes[other]).sum(-1).astype(int)
    looks = np.bitwise_count(prints.descriptors[own] ^ prints.descriptors[other]).astype(int)
    sure, crowding = prints.points["reliability"] / 100, prints.points["crowding"] / 10
    excess = np.maximum(crowding[own], crowding[other]) - parameters.MOST_CROWDED
    expected = (
        parameters.LIKENESS * (parameters.USUAL_DISTANCE - codes)
        + parameters.DESCRIPTOR_LIKENESS
        * (parameters.USUAL_DESCRIPTOR_DISTANCE - looks)
        * descriptors
        + sure[own] * sure[other]
        - parameters.PAIR_COST
        - parameters.CLUTTER * excess.clip(0)
    )
    assert np.allclose(likeness(descriptors)[:, :others], expected, atol=1e-4)


def test_growing_pair_by_pair_gives_the_gaussian_process_posterior(pair):
    _, (first, count, second, others), likeness = pair
    odds = likeness(False)
    i, j = np.unravel_index(odds[:, :others].argmax(), (count, others))
    turn = second.rows[anchors.ANGLE, j] - first.rows[anchors.ANGLE, i]
    rotation, state = 1.02 * np.exp(2j * np.pi * float(turn) / 256), alignment.new_alignment()
    paired, _ = alignment.align(first.rows, second.rows, others, odds, i, j, rotation, 1.0, state)
    alignment.solve(state, paired)
    own, other = state.pairs[:paired].T
    assert len(set(own)) == len(set(other)) == paired > 10

    here, there = (
        m.rows[anchors.X] + 1j * m.rows[anchors.Y].astype(float) for m in (first, second)
    )
    here, there = (here[:count] - here[i]) * rotation, there - there[j]
    kernel = parameters.SHIFT**2 + parameters.STRETCH**2 * (here[:, None] * here[own].conj()).real
    kernel += parameters.BEND**2 / (
        1 + abs(here[:, None] - here[own]) ** 2 / parameters.BEND_REACH**2
    )
    noisy = kernel[own] + parameters.PLACE_ERROR**2 * np.eye(paired)
    expected = kernel @ np.linalg.solve(noisy, there[other] - here[own])
    found = [alignment.displacement(state.rows, paired, point)[0] for point in here]
    assert np.allclose(found, expected, atol=0.05)


def test_the_terms_are_the_plain_sums_for_a_print_and_its_copy(matcher, templates):
    """The copy lacks one minutia, and each of its descriptors differs in five bits."""
    template = described(templates[0])
    copy = replace(template, descriptors=template.descriptors ^ np.uint64(31))
    lost = template.minutiae["reliability"].argmax()
    prints = matcher.prepare([copy.keeping(np.arange(len(copy.minutiae)) != lost), template])
    _, [partners], [terms] = weighing.weigh(
        np.zeros((3, TERM_COUNT)), prints, 0, prints, np.array([1])
    )
    own = np.flatnonzero(partners)
    other = len(partners) + partners[own] - 1
    assert np.array_equal(prints.points[["x", "y"]][own], prints.points[["x", "y"]][other])

    sure = (prints.points["reliability"][own] / 100) ** 2
    codes = np.bitwise_count(prints.codes[own] ^ prints.codes[other]).sum(1).astype(int)
    header = prints.headers[0]
    cells = prints.cells[: int(header["rows"]) * int(header["columns"])]
    clarity = RidgeField(cells.reshape(header["rows"], -1)).clarity
    sampled = clarity[:-1:2, :-1:2] ** 2 * (clarity[1::2, 1::2] > 0) * header["scale"] ** 2
    expected = {
        Term.PAIRS: len(own),
        Term.RELIABLE_PAIRS: sure.sum(),
        Term.CODES: (parameters.USUAL_DISTANCE - codes).sum() / 10,
        Term.SAME_KIND: sure.sum() / 2,
        Term.SAME_RIDGE: sure.sum(),
        Term.DESCRIPTORS: len(own) * (parameters.USUAL_DESCRIPTOR_DISTANCE - 5) / 10,
        Term.NEAR_DESCRIPTORS: len(own) * (parameters.CLOSE_DESCRIPTOR - 5) / 10,
        Term.FAR_DESCRIPTORS: 0,
        Term.FLOW_CONTRADICTS: 0,
    }
    assert {term: terms[term] for term in expected} == pytest.approx(expected, rel=0.01, abs=0.1)
    assert terms[Term.PERIOD_DIFFERS] < 0.01 * terms[Term.OVERLAP]
    assert 0.85 * sampled.sum() < terms[Term.OVERLAP] <= sampled.sum()
    assert 0 < terms[Term.UNPAIRED_SURE] < 2


@pytest.mark.parametrize("factor", [0.6, 1, 1.5])
def test_a_print_is_laid_out_at_the_usual_period_with_each_minutia_on_its_cell(templates, factor):
    template = described(resized(templates[0], factor))
    prints, field = lay_out([template]), template.field
    header, weights = prints.headers[0], field.clarity**2
    period = np.exp(np.average(np.log(field.period), weights=weights))
    assert header["scale"] == pytest.approx(USUAL_PERIOD / period, rel=0.04)
    assert header["area"] == pytest.approx(weights.sum() * header["scale"] ** 2, abs=1)
    assert np.array_equal(prints.descriptors, template.descriptors[prints.points["number"]])

    top, left = (cells.min() for cells in np.nonzero(field.mask))
    originals = template.minutiae[prints.points["number"]]
    top, left = min(top, originals["y"].min() // CELL), min(left, originals["x"].min() // CELL)
    for axis, margin in (("x", left), ("y", top)):
        expected = (originals[axis] - CELL * margin) * header["scale"]
        assert np.allclose(prints.points[axis], expected, atol=0.51)
    for row, column in np.argwhere(field.mask)[::7]:
        centre = complex(column - left + 0.47, top - row - 0.47) * CELL * header["scale"]
        doubled, spacing, clarity = ridges_at(prints.cells, header, centre)
        assert clarity == pytest.approx(field.clarity[row, column], abs=1e-3)
        assert doubled == pytest.approx(
            clarity * np.exp(2j * field.orientation[row, column]), abs=1e-3
        )
        laid_out = field.period[row, column] * header["scale"] / USUAL_PERIOD
        assert spacing / clarity == pytest.approx(np.log(laid_out), abs=2e-3)


def test_the_finest_and_largest_print_stays_within_the_coordinates():
    cells = np.ones((128, 128))
    minutiae = minutiae_of([0, 2047, 5], [2047, 0, 5], 0, 1, 1)
    prints = lay_out([Template(minutiae, 2048, 2048, RidgeField.of(cells, 4 * cells, cells))])
    assert prints.points["x"].max() == prints.points["y"].max() == MAX_SIDE - 1


@pytest.mark.parametrize("factor", [0.6, 0.8, 1.25, 1.4, 1.9])
def test_a_finger_matches_itself_at_another_size(matcher, templates, again, factor):
    mates = [(again(t), t) for t in templates[:12]]
    true = np.mean([score(matcher, probe, enrolled) for probe, enrolled in mates])
    found = np.mean([score(matcher, resized(probe, factor), enrolled) for probe, enrolled in mates])
    assert found > 0.85 * true > 90


def test_strangers_with_fine_ridges_are_no_more_alike(matcher, templates):
    def reaching(level, factor):
        prints = matcher.prepare([resized(t, factor) for t in templates[:120]])
        return sum(
            np.sum(matcher.scores(prints, a, prints, np.arange(a)) >= level) for a in range(120)
        )

    assert reaching(20, 0.6) < 1.5 * reaching(20, 1) + 10


def test_minutiae_alone_match_an_image_of_fine_or_coarse_ridges(matcher, templates, again):
    for factor in (0.85, 1.15):
        fingers = [resized(t, factor) for t in templates[:8]]
        scores = [score(matcher, replace(again(t), field=None), t) for t in fingers]
        assert np.median(scores) > 90


@pytest.mark.parametrize("scoring", ["default", "bit-8-lss-r", "real-8-lsa"])
def test_a_pair_has_one_score_and_one_pairing_whichever_comes_first(templates, again, scoring):
    matcher, first = Matcher(scoring=scoring), again(templates[0], wear=0.8)
    prints = [
        first,
        templates[0],
        templates[0].keeping(slice(len(first.minutiae))),
        replace(templates[0], field=None),
        described(again(templates[0], 1)),
        described(resized(again(templates[0], 2), 0.7)),
        *(t.keeping(slice(20)) for t in templates[:4]),
    ]
    for a, b in zip(*np.triu_indices(len(prints), 1), strict=True):
        one, other = (matcher.compare([prints[i]], [prints[j]]) for i, j in ((a, b), (b, a)))
        assert one.score == other.score
        if scoring != "bit-8-lss-r":  # which may pair a minutia twice
            forwards, backwards = one.prints[0].pairs, other.prints[0].pairs[:, ::-1]
            assert sorted(forwards.tolist()) == sorted(backwards.tolist())


def test_descriptors_of_another_extractor_are_left_out(matcher, templates, again):
    probe, enrolled = again(templates[0]), templates[0]
    plain = score(matcher, probe, enrolled)
    assert score(matcher, described(probe), enrolled) == plain
    assert score(matcher, described(probe), described(enrolled, 1, extractor=2)) == plain


def beside(template, ghost):
    """One template of two prints, side by side."""
    rows, shift = 40, ghost.field.cells.shape[1] * CELL
    cells = [t.field.cells[:rows] for t in (ghost, template)]
    cells = np.hstack([np.pad(own, ((0, rows - len(own)), (0, 0))) for own in cells])
    moved = template.minutiae.copy()
    moved["x"] += shift
    minutiae = np.concatenate([ghost.minutiae, moved])
    return Template(minutiae, cells.shape[1] * CELL, rows * CELL, RidgeField(cells), quality=80)


def test_a_print_matches_its_own_minutiae_though_they_fit_exactly(matcher, templates):
    assert min(score(matcher, replace(t, field=None), t) for t in templates[:40]) > 90


def test_a_clear_region_that_disagrees_counts_against_a_match(matcher, templates, again):
    shared, found = [], []
    for k in range(0, 36, 3):
        ghost, first, second = templates[k : k + 3]
        shared.append(score(matcher, beside(first, ghost), beside(second, ghost)))
        found.append(score(matcher, beside(first, ghost), again(first)))
    assert np.median(shared) < 60
    assert np.median(found) > 90


def grafted(template, other):
    """With its upper third replaced by another print's ridges, turned across its own."""
    field, rows = template.field, np.flatnonzero(template.field.mask.any(1))
    edge, orientation = rows[len(rows) // 3], field.orientation.copy()
    orientation[:edge] += np.pi / 2
    own, theirs = template.minutiae, other.minutiae
    inside = (theirs["y"] < edge * CELL) & (theirs["x"] < template.width)
    minutiae = np.concatenate([own[own["y"] >= edge * CELL], theirs[inside]])
    field = RidgeField.of(orientation, field.period, field.clarity - 1e-3)
    return replace(template, minutiae=minutiae, field=field)


def test_a_part_that_fits_is_no_match_if_clear_ridges_cross_elsewhere(matcher, templates, again):
    """So a residue that was read with the finger does not name the one who left it."""
    mixed, parts = [], []
    for earlier, present in zip(templates[:12], templates[12:24], strict=True):
        both = grafted(earlier, present)
        mixed.append(score(matcher, both, again(earlier)))
        parts.append(score(matcher, replace(both, field=earlier.field), again(earlier)))
    assert max(mixed) < 40
    assert np.median(parts) > 90


def test_descriptors_that_agree_raise_the_score_and_others_lower_it(matcher, templates):
    probe, origins = vary(templates[0], np.random.default_rng(0), 0.6)
    enrolled = described(templates[0])
    agreeing = replace(probe, descriptors=enrolled.descriptors[origins], extractor=1)
    plain = score(matcher, probe, enrolled)
    assert (
        score(matcher, agreeing, enrolled) > plain > score(matcher, described(probe, 1), enrolled)
    )
