"""The eight mirrorings and quarter turns of pictures, of the network's channels and of minutiae."""

import math
from functools import cache

import torch
from torch import Tensor

from ridgeline.extraction import maps

MIRROR, TRANSPOSE = "mirror", "transpose"
# Each step undoes itself, so the same steps in reverse undo a symmetry.
SYMMETRIES = [((MIRROR, TRANSPOSE) * 2)[:steps] for steps in range(5)]
SYMMETRIES += [(TRANSPOSE, MIRROR, TRANSPOSE)[:steps] for steps in range(1, 4)]


def transformed(batch: Tensor, steps: tuple[str, ...]) -> Tensor:
    for step in steps:
        batch = _moved(batch, step)
        if batch.shape[1] > 1:
            order, signs = _channels(step, batch.shape[1], batch.device)
            batch = batch[:, order] * signs
    return batch


def transformed_minutiae(minutiae: Tensor, steps: tuple[str, ...], side: int) -> Tensor:
    """For rows of x, y and angle in a square picture."""
    x, y, angle = minutiae.unbind(-1)
    for step in steps:
        if step == MIRROR:
            x, angle = side - 1 - x, math.pi - angle
        else:
            x, y, angle = y, x, -math.pi / 2 - angle
    return torch.stack([x, y, angle], -1)


def _moved(planes: Tensor, step: str) -> Tensor:
    return planes.flip(-1) if step == MIRROR else planes.transpose(-1, -2)


@cache
def _channels(step: str, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    order, signs = torch.arange(count), torch.ones(count, dtype=torch.int8)
    order[maps.RIDGES] = _moved(order[maps.RIDGES].view(maps.STRIDE, -1).clone(), step).flatten()
    for vector in (maps.OFFSET, maps.DIRECTION):
        if step == MIRROR:
            signs[vector.start] = -1
        else:
            order[vector], signs[vector] = order[vector].flip(0), -1
    signs[maps.ORIENTATION.start + (step == MIRROR)] = -1
    return order.to(device), signs.view(-1, 1, 1).to(device)
