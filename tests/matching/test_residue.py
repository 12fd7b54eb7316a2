"""A match may not rest on a print's faint minutiae alone."""

from dataclasses import replace

import numpy as np
import pytest

from ridgeline.matching import anchors, parameters
from ridgeline.matching.residue import residue_doubt
from ridgeline.template import CELL, RidgeField


def score(matcher, first, second):
    return matcher.compare([first], [second]).score


def middle(template):
    return int(np.median(template.minutiae["y"]))


def faint_below(template, y):
    return replace(template, faint=template.minutiae["y"] >= y)


def run_on(earlier, present):
    """The earlier finger's lower half, and above it other minutiae in the same flow."""
    edge, theirs = middle(earlier), present.minutiae
    above = theirs[(theirs["y"] < edge) & (theirs["x"] < earlier.width)]
    minutiae = np.concatenate([earlier.minutiae[earlier.minutiae["y"] >= edge], above])
    return faint_below(replace(earlier, minutiae=minutiae), edge)


def test_a_faint_part_does_not_match_where_the_strong_part_fails(matcher, templates, again):
    marked, unmarked = [], []
    for earlier, present in zip(templates[:12], templates[12:24], strict=True):
        both, owner = run_on(earlier, present), again(earlier)
        marked.append(score(matcher, both, owner))
        unmarked.append(score(matcher, replace(both, faint=None), owner))
        assert score(matcher, owner, both) == marked[-1]
    assert max(marked) < 40
    assert np.median(unmarked) > 90


def test_a_mate_loses_little_by_a_faint_half(matcher, templates, again):
    kept = []
    for template in templates[:12]:
        marked, mate = faint_below(template, middle(template)), again(template)
        kept.append(score(matcher, marked, mate) / score(matcher, template, mate))
    assert min(kept) > 0.8
    assert np.median(kept) > 0.99


def test_a_small_print_of_the_faint_part_alone_still_matches(matcher, templates):
    for template in templates[:12]:
        field, row = template.field, middle(template) // CELL
        window = np.zeros_like(field.mask)
        window[row : row + 7, 4:16] = True
        minutiae = template.minutiae
        small = template.keeping(window[minutiae["y"] // CELL, minutiae["x"] // CELL])
        small = replace(small, field=RidgeField(field.cells * window))
        marked = faint_below(template, row * CELL)
        assert score(matcher, marked, small) > 0.95 * score(matcher, template, small)


@pytest.mark.parametrize("seed", range(5))
def test_the_doubt_follows_the_formula(seed):
    rng, sides = np.random.default_rng(seed), [anchors.new_minutiae() for _ in range(2)]
    for side in sides:
        side.rows[anchors.RELIABILITY, :40] = rng.random(40)
        side.rows[anchors.FAINT, :40] = rng.random(40) < rng.random()
    pairs = np.column_stack([rng.permutation(40)[:25] for _ in sides])
    unpaired, areas = 9 * rng.random(2), rng.integers(50, 400, 2)

    reliability, faint = (
        np.array([side.rows[row, own] for side, own in zip(sides, pairs.T, strict=True)])
        for row in (anchors.RELIABILITY, anchors.FAINT)
    )
    sure = reliability.prod(0)
    share = faint @ sure / (sure.sum() + parameters.FEW_PAIRS)
    whole = np.minimum(areas[::-1] / parameters.WHOLE_AREA, 1)
    signs = (share * whole) ** 2 * (1 + unpaired) / ((1 - faint) @ sure + parameters.FEW_STRONG)
    expected = (signs.max() / parameters.RESIDUE_SIGN) ** parameters.RESIDUE_STEEPNESS
    doubt = residue_doubt(*sides, pairs, tuple(unpaired), tuple(areas))
    assert doubt == pytest.approx(expected, rel=1e-3)
