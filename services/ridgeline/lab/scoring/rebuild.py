"""Refits what matching depends on, in order."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from ridgeline.lab.datasets import Sample, Track, untracked
from ridgeline.lab.scoring.centroids import fit_centroids
from ridgeline.lab.scoring.tail import calibrate
from ridgeline.lab.scoring.trials import View, extract_trials
from ridgeline.lab.scoring.weights import fit_weights
from ridgeline.matching import SCORINGS
from ridgeline.model import Model
from ridgeline_client.errors import BadInput


def rebuild(
    samples: Sequence[Sample],
    model: Model,
    codes: bool = False,
    published: bool = False,
    network_seconds: float = 0,
    track: Track = untracked,
) -> Model:
    """The centroids, weights and calibration, after the network and codes if those are wanted."""
    if (codes or network_seconds) and not find_spec("torch"):
        raise BadInput("fitting codes or a network needs PyTorch: pip install '.[train]'")
    rng = np.random.default_rng(0)
    if network_seconds:
        from ridgeline.lab.network.training import train

        (extraction,) = train(samples, model, network_seconds, track=track)
        model = model.replacing(extraction=extraction)
    trials = extract_trials(samples, model, track)
    fielded = trials.with_fields()
    if not len(fielded.mates()):
        raise BadInput("fitting needs images, with several impressions of each finger")
    if codes:
        from ridgeline.lab.scoring.projection import fit_codes

        model = model.replacing(
            codes=fit_codes(fielded.where(fielded.views == View.WHOLE), model, rng)
        )
    whole = fielded.where(fielded.views == View.WHOLE).templates
    model = model.replacing(centroids=fit_centroids(whole, model, rng))
    model = model.replacing(evidence=fit_weights(trials, model, rng, track))
    scorings = SCORINGS if published else SCORINGS[:1]
    return model.replacing(calibration=calibrate(trials, model, scorings, track=track))
