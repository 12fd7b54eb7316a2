"""Model files that 0.1.0's `calibrate` and `fit` wrote, from its own synthetic prints."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ridgeline.matching import Matcher
from ridgeline.model import load_model

FOLDER = Path(__file__).parent / "release-0.1.0"


@pytest.fixture(scope="module", params=["calibrated.npz", "fitted.npz"])
def model(request):
    return load_model(FOLDER / request.param)


@pytest.mark.parametrize("kind", ["descriptors", "fields", "minutiae"])
def test_mates_match_and_strangers_keep_the_promise(model, templates, again, kind):
    def of_kind(template):
        if kind == "descriptors":
            return replace(
                template, descriptors=np.zeros(len(template.minutiae), "u8"), extractor=1
            )
        return replace(template, field=None) if kind == "minutiae" else template

    matcher, count = Matcher(model), 100
    probes = matcher.prepare([of_kind(again(t, k)) for k, t in enumerate(templates[:count])])
    gallery = matcher.prepare([of_kind(t) for t in templates[:count]])
    scores = np.array([matcher.scores(probes, a, gallery, np.arange(count)) for a in range(count)])
    assert np.mean(scores.diagonal() >= 60) > 0.85
    np.fill_diagonal(scores, 0)
    assert np.mean(scores >= 20) < 0.02
    assert scores.max() < 60


def test_the_files_own_curves_give_the_scores(model, templates, again):
    halved = {k: v / 2 if k.endswith("levels") else v for k, v in model["calibration"].items()}
    for scoring in ("default", "bit-8-lss-r"):
        own, lower = (
            Matcher(each, scoring).compare([again(templates[0])], templates[:1]).prints[0].score
            for each in (model, model.replacing(calibration=halved))
        )
        assert own == pytest.approx(2 * lower)
