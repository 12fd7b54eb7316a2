"""The default classifier: a few small convolutional networks that vote on a sketch of the print."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.model import Section
from ridgeline.patterns.sketch import Planes, Sketch, View, draw
from ridgeline.template import CELL, CLASSES

SIDES = (24, 32, 40, 48)  # cells to a side of the planes: the least that holds the print
MIRRORED = [CLASSES.index(c) for c in "ATRLW"]  # each class as a mirror shows it
BATCH = 8
LARGEST_PRODUCT = 500_000  # multiplications


class Layer(NamedTuple):
    """A convolution over planes padded by one cell, then a rectifier."""

    kernel: NDArray[np.float32]  # (size, size, inputs, outputs)
    bias: NDArray[np.float32]
    stride: int

    def patches(self, planes: Planes) -> NDArray[np.float32]:
        """(prints, rows, columns, inputs under the kernel)."""
        count, rows, columns, channels = planes.shape
        padded = np.zeros((count, rows + 2, columns + 2, channels), planes.dtype)
        padded[:, 1:-1, 1:-1] = planes
        size, (image, row, column, value) = len(self.kernel), padded.strides
        height, width = ((side + 2 - size) // self.stride + 1 for side in (rows, columns))
        strides = image, row * self.stride, column * self.stride, row, value
        shape = count, height, width, size, size * channels
        return np.ndarray(shape, padded.dtype, padded, 0, strides).reshape(count, height, width, -1)

    def respond(self, patches: NDArray[np.float32]) -> Planes:
        sums = patches @ self.kernel.reshape(-1, len(self.bias))
        sums += self.bias
        return np.maximum(sums, 0, out=sums)

    def __call__(self, planes: Planes) -> Planes:
        """In products of as many rows as BLAS will take on without starting its threads."""
        patches = self.patches(planes)
        count, rows, columns, inputs = patches.shape
        most = max(LARGEST_PRODUCT // (columns * self.kernel.size), 1)
        together = next(n for n in range(most, 0, -1) if count * rows % n == 0)
        responses = self.respond(patches.reshape(-1, together * columns, inputs))
        return responses.reshape(count, rows, columns, -1)


class Network(NamedTuple):
    """Layers, then each channel's maximum over the print, then a linear map to the classes."""

    layers: list[Layer]
    head: NDArray[np.float32]
    bias: NDArray[np.float32]

    def logits(self, planes: Planes) -> NDArray[np.float32]:
        for layer in self.layers:
            planes = layer(planes)
        return planes.max(axis=(1, 2)) @ self.head + self.bias


def pack(networks: Sequence[Network]) -> Section:
    """Networks of one shape as a model's arrays."""
    arrays = {
        "strides": np.array([layer.stride for layer in networks[0].layers]),
        "head": np.array([network.head for network in networks]),
        "bias": np.array([network.bias for network in networks]),
    }
    for depth, layers in enumerate(zip(*(network.layers for network in networks), strict=True)):
        arrays[f"kernel{depth}"] = np.array([layer.kernel for layer in layers], np.float16)
        arrays[f"bias{depth}"] = np.array([layer.bias for layer in layers])
    return arrays


def unpack(arrays: Section) -> list[Network]:
    return [
        Network(
            [
                Layer(arrays[f"kernel{d}"][n].astype(np.float32), arrays[f"bias{d}"][n], stride)
                for d, stride in enumerate(arrays["strides"].tolist())
            ],
            arrays["head"][n],
            arrays["bias"][n],
        )
        for n in range(len(arrays["head"]))
    ]


def softmax(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def vote(
    networks: Sequence[Network], sketches: Sequence[Sketch], mirror: bool = True
) -> NDArray[np.floating]:
    """Class probabilities, from every network's view of each print and of its mirror image."""
    views = [(View(1), list(range(len(CLASSES)))), (View(1).mirrored(), MIRRORED)][: 1 + mirror]
    logits = np.zeros((len(sketches), len(CLASSES)))
    sides = np.array([_side(sketch) for sketch in sketches])
    for side in set(sides.tolist()):
        chosen = np.flatnonzero(sides == side)
        for batch in np.array_split(chosen, -(-len(chosen) // BATCH)):
            shape = side, side, sketches[0].channels
            planes = np.zeros((len(views), len(batch), *shape), np.float32)
            for (view, _), canvases in zip(views, planes, strict=True):
                for index, canvas in zip(batch, canvases, strict=True):
                    draw(sketches[index], view, canvas)
            votes = sum(network.logits(planes.reshape(-1, *shape)) for network in networks)
            for (_, order), seen in zip(views, np.split(votes, len(views)), strict=True):
                logits[batch] += seen[:, order]
    return softmax(logits / (len(networks) * len(views)))


def _side(sketch: Sketch) -> int:
    reach = np.abs(sketch.points.view(np.float64)).max(initial=0) / CELL
    return next((side for side in SIDES if reach <= side / 2 + 2), SIDES[-1])
