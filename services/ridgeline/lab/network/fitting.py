"""Trains networks side by side on one stream of samples, on a GPU if there is one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import torch

from ridgeline.lab.network.learner import Learner
from ridgeline.lab.network.pool import Pool, drawing
from ridgeline.lab.network.samples import Labelled

LEARNING_RATE = 2.5e-3
WARM_UP_STEPS = 100  # after every start
COOLING = 0.6  # the last share of the time, over which the rate falls to 0
CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class Budget:
    """In samples, each of two views and 360 kB."""

    batch: int
    pool: int
    least: int  # before the first step


BUDGETS = {"cpu": Budget(4, 4000, 32), "cuda": Budget(32, 40_000, 500)}


def fit_networks(
    prints: Sequence[Labelled],
    seconds: float,
    without_folds: Sequence[int | None] = (None,),
    checkpoints: Path | None = None,
    report: Callable[[list[Learner], Pool], None] = lambda learners, pool: None,
) -> list[Learner]:
    """A network for each fold to leave out, trained until it has had `seconds` in all.

    Training resumes from the folder of checkpoints, also to give finished networks more time.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(0)
    if checkpoints:
        checkpoints.mkdir(parents=True, exist_ok=True)
    learners, budget = [Learner(device) for _ in without_folds], BUDGETS[device.type]
    files = [checkpoint_of(checkpoints, fold) for fold in without_folds] if checkpoints else []
    for learner, file in zip(learners, files, strict=False):
        if file.exists():
            learner.load(file)
    spent = min(learner.seconds for learner in learners)
    if spent >= seconds:
        return learners

    def save() -> None:
        if device.type == "cuda":
            torch.cuda.synchronize()
        for learner, file in zip(learners, files, strict=False):
            learner.save(file)
        report(learners, pool)

    rng = np.random.default_rng(learners[0].steps)  # so that a resumed run sees new samples
    with drawing(prints, max(joblib.cpu_count() - 1, 1), rng) as parcels:
        pool = Pool(parcels, budget.pool, device)
        pool.refill(budget.least)
        start, saved, steps = time.monotonic() - spent, spent, 0
        while spent < seconds:
            steps += 1
            rate = LEARNING_RATE * min(steps / WARM_UP_STEPS, 1, (1 - spent / seconds) / COOLING)
            for learner, fold in zip(learners, without_folds, strict=True):
                pool.refill(budget.least)
                learner.step(pool.batch(budget.batch, fold, rng), rate)
                learner.seconds = spent = time.monotonic() - start
            if spent >= saved + CHECKPOINT_SECONDS:
                saved = spent
                save()
        save()
    return learners


def checkpoint_of(folder: Path, without_fold: int | None) -> Path:
    return folder / ("network.pt" if without_fold is None else f"network-without-{without_fold}.pt")
