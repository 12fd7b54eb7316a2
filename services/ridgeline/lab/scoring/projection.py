"""Fits the projection from cylinders to codes. It needs the `train` extra."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import softplus

from ridgeline.lab.synthesis.gallery import synthetic_subjects
from ridgeline.lab.synthesis.variation import as_vendor, mirror, vary
from ridgeline.matching import codes
from ridgeline.matching.prints import lay_out
from ridgeline.model import Section
from ridgeline.template import Template

BATCH = 1024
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


def fit_projection(
    mates: Iterable[Mates], steps: int, rng: np.random.Generator, start: Section | None = None
) -> Section:
    """Pull the codes of one minutia together, and push all others' apart."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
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
    features, fingers = torch.cat(parts).to(device), torch.tensor(owners, device=device)
    del parts

    torch.manual_seed(int(rng.integers(2**31)))
    shapes = {"first": (codes.FEATURES, codes.HIDDEN), "second": (codes.HIDDEN, codes.BITS)}
    layers = {
        name: (torch.tensor(start[name]).float() if start else torch.randn(shape) * 0.06)
        .to(device)
        .requires_grad_()
        for name, shape in shapes.items()
    }
    optimiser = torch.optim.Muon(list(layers.values()), 0.03, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for step in range(steps):
        chosen = torch.randint(len(features), (BATCH,), device=device)
        with torch.autocast(device.type, torch.bfloat16):
            soft = torch.tanh(torch.relu(features[chosen] @ layers["first"]) @ layers["second"])
            bits = soft + (soft.sign() - soft).detach() * min(1.5 * step / steps, 1)
            odds = SHARPNESS * (bits[:, 0] @ bits[:, 1].T).float()
        strangers = fingers[chosen, None] != fingers[chosen]
        chance = (odds.exp() * strangers).mean() * RIVALS
        optimiser.zero_grad()
        softplus(chance.log() - odds.diagonal()).mean().backward()
        optimiser.step()
        schedule.step()
    return {name: layer.detach().cpu().numpy().astype(np.float16) for name, layer in layers.items()}
