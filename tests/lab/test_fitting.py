"""Fitting the evidence's weights and the calibration."""

from pathlib import Path

import numpy as np
import pytest

from ridgeline.lab.datasets import Sample
from ridgeline.lab.scoring import tail, weights
from ridgeline.lab.scoring.trials import Trials, View
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher
from ridgeline.matching.calibration import score_of
from ridgeline.matching.evidence import AGAINST, Term
from ridgeline.model import DEFAULT_MODEL


def trials_of(templates, impressions, databases=1, view=lambda k: View.WHOLE):
    def sample(k):
        finger = k // impressions
        return Sample(Path(f"{k}.png"), f"db{finger % databases}", str(finger), str(finger))

    return Trials.of([(sample(k), view(k), t) for k, t in enumerate(templates)])


def test_a_fitted_tail_keeps_its_promise_for_fresh_strangers_who_are_alike():
    rng, count, fitted = np.random.default_rng(0), 400_000, slice(60_000)
    shifts = np.column_stack([np.ones(count), rng.normal(size=(count, 2))])
    alike = rng.random(count) < 0.5
    raw = 3 * shifts[:, 1] + 2 * rng.exponential(size=count) + 4 * alike
    curve = tail.fit_curve(raw[fitted], shifts[fitted], alike[fitted])
    scores = np.array([score_of(curve, *pair) for pair in zip(raw, shifts, strict=True)])
    for level in (10, 20, 30):
        promised = 10 ** (-level / 10)
        assert np.mean(scores[alike] >= level) == pytest.approx(promised, rel=0.4)
        assert np.mean(scores[~alike] >= level) < promised / 3
    assert np.mean(scores[alike] >= 45) < 2 * 10**-4.5


def test_strangers_are_drawn_once_each_and_alike_ones_first():
    templates = [t for (t,) in synthetic_subjects(90)]
    trials = trials_of(templates, 3, databases=2, view=lambda k: View(k % 3))
    everyone = trials.strangers(10**5, np.random.default_rng(0))
    expected = {
        (a, b) for b in range(90) for a in range(b) if a // 3 != b // 3 and (a % 3, b % 3) != (2, 2)
    }
    assert sorted(map(tuple, everyone.tolist())) == sorted(expected)
    assert not trials.alike(everyone).all()
    few = trials.strangers(100, np.random.default_rng(0))
    assert trials.alike(few).all()
    assert np.bincount(trials.databases[few[:, 0]]).tolist() == [50, 50]
    assert trials.mates().tolist() == [[k, k + 1] for k in range(0, 90, 3)]


def test_refitted_weights_keep_their_signs_and_separate_mates(monkeypatch):
    rng = np.random.default_rng(0)
    templates = [vary(t, rng)[0] for (t,) in synthetic_subjects(40) for _ in range(3)]
    monkeypatch.setattr(weights, "STRANGERS", 3000)
    fitted = weights.fit_weights(trials_of(templates, 3), DEFAULT_MODEL, rng)
    signs = [-1 if term in AGAINST else term != Term.CONSTANT for term in Term]
    assert np.all(fitted["weights"] * signs >= 0)
    matcher = Matcher(DEFAULT_MODEL.replacing(evidence=fitted))
    mate, stranger = (matcher.compare(templates[:1], [templates[k]]).prints[0] for k in (1, 3))
    assert mate.evidence > 0 > stranger.evidence
