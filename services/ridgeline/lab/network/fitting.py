"""Gradient descent for the extraction network, on the CPU."""

import time
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ridgeline.extraction import maps
from ridgeline.lab.network.architecture import RidgeNetwork
from ridgeline.lab.network.samples import SIDE, TARGET_SCALE, synthetic_samples
from ridgeline.lab.network.symmetry import SYMMETRIES, transformed

BATCH = 7
CROP = 192  # pixels
FIRST_SAMPLES, KEPT_SAMPLES = 320, 20_000
LEARNING_RATE = 2.5e-3
WEIGHT_DECAY = 0.05


def fit_network(seconds: float, rng: np.random.Generator) -> RidgeNetwork:
    """A new network, trained on synthetic prints for about this long."""
    torch.manual_seed(int(rng.integers(2**31)))
    network = RidgeNetwork()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    momenta = {p: torch.zeros_like(p) for p in network.body.parameters() if p.ndim == 4}
    adam = torch.optim.Adam(
        [p for p in network.parameters() if p not in momenta], betas=(0.9, 0.98)
    )
    start = time.monotonic()
    for pixels, wanted in _batches(rng):
        if (progress := (time.monotonic() - start) / seconds) >= 1:
            break
        rate = LEARNING_RATE * min(progress / 0.02, 1, (1 - progress) / 0.6)
        network.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            said = network(pixels.float())
        losses(said.float().contiguous(), wanted / TARGET_SCALE).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        for weights, momentum in momenta.items():
            _muon(weights, momentum, rate)
    return network


def _batches(rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """Drawing a sample costs as much as learning from it, so each is used in several crops."""
    samples = synthetic_samples(rng)
    kept = deque((next(samples) for _ in range(FIRST_SAMPLES)), KEPT_SAMPLES)
    for sample in samples:
        kept.append(sample)
        crops = []
        for k in rng.integers(len(kept), size=BATCH):
            top, left = rng.integers((SIDE - CROP) // maps.STRIDE + 1, size=2) * maps.STRIDE
            crops.append(
                [
                    planes[
                        :, top // step : (top + CROP) // step, left // step : (left + CROP) // step
                    ]
                    for planes, step in zip(kept[k], (1, maps.STRIDE), strict=True)
                ]
            )
        steps = SYMMETRIES[rng.integers(len(SYMMETRIES))]
        yield [
            transformed(torch.tensor(np.array(part)), steps) for part in zip(*crops, strict=True)
        ]


def losses(said: Tensor, wanted: Tensor) -> Tensor:
    """Presence, offset, direction, kind, orientation, period, mask and ridges, weighted."""
    present, inside = wanted[:, maps.PRESENCE], wanted[:, maps.MASK]

    def error(channels: slice) -> Tensor:
        return said[:, channels] - wanted[:, channels]

    def surprise(channel: int) -> Tensor:
        return cross_entropy(said[:, channel], wanted[:, channel], reduction="none")

    terms = [
        10 * surprise(maps.PRESENCE),
        5 * present * error(maps.OFFSET).abs().sum(1),
        5 * present * error(maps.DIRECTION).square().sum(1),
        1 * present * surprise(maps.ENDING),
        1 * inside * (error(maps.ORIENTATION).square().sum(1) + 1e-3).sqrt(),
        2 * inside * (said[:, maps.PERIOD] - wanted[:, maps.PERIOD]).abs(),
        0.5 * surprise(maps.MASK),
        2 * error(maps.RIDGES).square().mean(1),
    ]
    return torch.stack([term.mean() for term in terms])


@torch.no_grad()
def _muon(weights: Tensor, momentum: Tensor, rate: float) -> None:
    """A step along the orthogonalised momentum. torch.optim.Muon takes no convolutions."""
    assert weights.grad is not None
    momentum.lerp_(weights.grad, 0.05)
    step = weights.grad.lerp(momentum, 0.95).flatten(1)
    step = (step / (step.norm() + 1e-12)).bfloat16()
    for _ in range(4):  # Newton-Schulz
        gram = step @ step.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        step = torch.addmm(step, polynomial, step, beta=3.4445)
    weights -= rate * (4 * step.view(weights.shape) + WEIGHT_DECAY * weights)
