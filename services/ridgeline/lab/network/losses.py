"""How wrong the networks are about a batch."""

import torch
from torch import Tensor
from torch.nn import functional

from ridgeline.extraction import maps
from ridgeline.lab.network.targets import RIDGE_TRUST, TRUST
from ridgeline.template import DESCRIPTOR_BITS

WEIGHTS = {
    "presence": 10.0,
    "offset": 5.0,
    "direction": 5.0,
    "kind": 0.7,
    "orientation": 1.0,
    "period": 2.0,
    "mask": 1.0,
    "ridges": 2.0,
    "descriptor": 0.11,
}
BIT_SHARPNESS = 2.5  # tanh of this times a value stands in for its sign
CONTRAST = 14.0  # log-odds between equal descriptors and unrelated ones


def map_losses(said: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    # One unbinding costs less in the backward pass than a slice for each term.
    own, truth = said[:, : maps.RIDGES.start].unbind(1), wanted.unbind(1)
    trust = truth[TRUST]
    present, inside = truth[maps.PRESENCE] * trust, truth[maps.MASK] * trust

    def errors(channels: slice) -> list[Tensor]:
        return [a - b for a, b in zip(own[channels], truth[channels], strict=True)]

    def surprise(k: int) -> Tensor:
        return functional.binary_cross_entropy_with_logits(own[k], truth[k], reduction="none")

    def squared(channels: slice) -> Tensor:
        return sum(error.square() for error in errors(channels))

    ridges = (said[:, maps.RIDGES] - wanted[:, maps.RIDGES]).square().mean(1)
    terms = {
        "presence": torch.maximum(trust, truth[maps.PRESENCE] / 2) * surprise(maps.PRESENCE),
        "offset": present * sum(error.abs() for error in errors(maps.OFFSET)),
        "direction": present * squared(maps.DIRECTION),
        "kind": present * surprise(maps.ENDING),
        "orientation": inside * (squared(maps.ORIENTATION) + 1e-3).sqrt(),
        "period": inside * (own[maps.PERIOD] - truth[maps.PERIOD]).abs(),
        "mask": surprise(maps.MASK),
        "ridges": truth[RIDGE_TRUST] * ridges,
    }
    return {name: term.mean() for name, term in terms.items()}


def descriptor_loss(values: Tensor, shared: Tensor, databases: Tensor) -> Tensor:
    """Each minutia must be nearer to itself in the other view than to any other minutia.

    Only those of one database compete, so that no bit is spent on telling sensors apart.
    """
    pairs, count = shared.shape
    bits = torch.tanh(BIT_SHARPNESS * values).view(pairs, 2, count, DESCRIPTOR_BITS)
    first, second = (view.flatten(0, 1) for view in bits.unbind(1))
    real, groups = shared.flatten(), databases[:, None].expand(pairs, count).flatten()
    rivals = (groups[:, None] == groups) & real[:, None] & real
    odds = (first @ second.T * (CONTRAST / DESCRIPTOR_BITS)).masked_fill(~rivals, -1e4)
    surprise = (odds.logsumexp(0) + odds.logsumexp(1)) / 2 - odds.diagonal()
    return (surprise * real).sum() / real.sum().clamp(min=1)
