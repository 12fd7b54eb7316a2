"""Fits the projection from cylinders to codes. It needs the `train` extra."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import softplus

from ridgeline.lab.scoring.trials import Trials
from ridgeline.lab.synthesis.gallery import synthetic_subjects
from ridgeline.lab.synthesis.variation import as_vendor, vary
from ridgeline.matching import Matcher, codes
from ridgeline.matching.mirror import mirror
from ridgeline.matching.prints import lay_out
from ridgeline.model import Model, Section
from ridgeline.template import Template

BATCH, STEPS = 1024, 3000
SYNTHETIC_FINGERS = 7000
SURE = 15  # the evidence from which two impressions' paired minutiae are trusted
SHARPNESS = 0.17  # log-odds per bit of distance, halved
RIVALS = 2000  # wrong pairs that a right one competes with
BARE_SHARE = 0.15  # of prints that are shown as minutiae alone
SYNTHETIC_SEED = 2**40  # apart from any gallery that is measured


class Mates(NamedTuple):
    """Two impressions of a finger, and the indices of the minutiae that they share."""

    finger: int
    first: Template
    second: Template
    pairs: NDArray[np.intp]


def varied_mates(mates: Iterable[Mates], rng: np.random.Generator, wear: float) -> Iterator[Mates]:
    for finger, first, second, pairs in mates:
        (first, own), (second, other) = (vary(t, rng, wear * rng.random()) for t in (first, second))
        shared = (own[:, None] == pairs[:, 0]).astype(np.float32) @ (pairs[:, 1:] == other)
        yield Mates(finger, first, second, np.argwhere(shared))


def with_itself(finger: int, template: Template) -> Mates:
    return Mates(
        finger, template, template, np.arange(len(template.minutiae)).repeat(2).reshape(-1, 2)
    )


def synthetic_mates(count: int) -> Iterator[Mates]:
    for rolled, share in ((False, count * 3 // 4), (True, count // 4)):
        for number, (template,) in enumerate(
            synthetic_subjects(share, seed=SYNTHETIC_SEED + rolled, rolled=rolled)
        ):
            yield with_itself(-1 - number, template)


def _features(template: Template, rng: np.random.Generator, mirrored: bool) -> NDArray[np.float32]:
    """In the template's own order."""
    if mirrored:
        template = mirror(template)
    prints = lay_out([as_vendor(template, rng) if rng.random() < BARE_SHARE else template])
    return codes.describe(codes.SHAPE, prints, 0)[np.argsort(prints.points["number"])]


def fit_codes(trials: Trials, model: Model, rng: np.random.Generator) -> Section:
    """From real mates, whose minutiae `model` pairs, and from varied real and synthetic prints."""
    matcher, real = Matcher(model), []
    for a, b in trials.mates():
        first, second = trials.templates[a], trials.templates[b]
        if (compared := matcher.compare([first], [second]).prints[0]).evidence > SURE:
            real.append(Mates(trials.fingers[a], first, second, compared.pairs))
    copies = list(map(with_itself, trials.fingers, trials.templates))
    mates = chain(
        real * 2,
        varied_mates(real * 3, rng, 0.4),
        varied_mates(chain(copies * 6, synthetic_mates(SYNTHETIC_FINGERS)), rng, 1.0),
    )
    return _descend(mates, STEPS, rng)


def _descend(mates: Iterable[Mates], steps: int, rng: np.random.Generator) -> Section:
    """Pull the codes of one minutia together, and push all others' apart."""
    parts, owners = [], []
    for finger, first, second, pairs in mates:
        if len(pairs):
            mirrored = rng.random() < 0.5
            both = [
                _features(t, rng, mirrored)[k]
                for t, k in zip((first, second), pairs.T, strict=True)
            ]
            parts.append(torch.from_numpy(np.stack(both, 1)).bfloat16())
            owners += [finger] * len(pairs)
    features, fingers = torch.cat(parts), torch.tensor(owners)
    del parts

    torch.manual_seed(int(rng.integers(2**31)))
    shapes = {"first": (codes.FEATURES, codes.HIDDEN), "second": (codes.HIDDEN, codes.BITS)}
    layers = {name: (torch.randn(shape) * 0.06).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.Muon(list(layers.values()), 0.03, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for step in range(steps):
        chosen = torch.randint(len(features), (BATCH,))
        with torch.autocast("cpu", torch.bfloat16):
            soft = torch.tanh(torch.relu(features[chosen] @ layers["first"]) @ layers["second"])
            bits = soft + (soft.sign() - soft).detach() * min(1.5 * step / steps, 1)
            odds = SHARPNESS * (bits[:, 0] @ bits[:, 1].T).float()
        strangers = fingers[chosen, None] != fingers[chosen]
        chance = (odds.exp() * strangers).mean() * RIVALS
        optimiser.zero_grad()
        softplus(chance.log() - odds.diagonal()).mean().backward()
        optimiser.step()
        schedule.step()
    return {name: layer.detach().numpy().astype(np.float16) for name, layer in layers.items()}
