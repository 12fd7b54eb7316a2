"""The eight mirrorings and quarter turns of pictures, and of the network's channels."""

from functools import cache

import torch
from torch import Tensor

from ridgeline.extraction import maps

MIRROR, TRANSPOSE = "mirror", "transpose"
# Each step undoes itself, so the same steps in reverse undo a symmetry.
SYMMETRIES = [((MIRROR, TRANSPOSE) * 4)[:steps] for steps in range(8)]


def transformed(batch: Tensor, steps: tuple[str, ...]) -> Tensor:
    for step in steps:
        batch = _moved(batch, step)
        if batch.shape[1] > 1:
            order, signs = _channels(step)
            batch = batch[:, order] * signs
    return batch


def _moved(planes: Tensor, step: str) -> Tensor:
    return planes.flip(-1) if step == MIRROR else planes.transpose(-1, -2)


@cache
def _channels(step: str) -> tuple[Tensor, Tensor]:
    order = torch.arange(maps.RIDGES.stop)
    signs = torch.ones(maps.RIDGES.stop, dtype=torch.int8)
    order[maps.RIDGES] = _moved(order[maps.RIDGES].view(maps.STRIDE, -1).clone(), step).flatten()
    for vector in (maps.OFFSET, maps.DIRECTION):
        if step == MIRROR:
            signs[vector.start] = -1
        else:
            order[vector], signs[vector] = order[vector].flip(0), -1
    signs[maps.ORIENTATION.start + (step == MIRROR)] = -1
    return order, signs.view(-1, 1, 1)
