"""Trains one network by gradient descent. It is small enough to need nothing but NumPy."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.learners import Table
from ridgeline.patterns.network import Layer, Network, softmax
from ridgeline.patterns.sketch import Planes
from ridgeline.template import CLASSES

SHAPE = (
    (4, 2, 24),
    (3, 1, 32),
    (3, 2, 48),
    (3, 1, 48),
    (3, 2, 64),
    (3, 1, 64),
)  # size, stride, out
KERNEL_RATE, ADAM_RATE, DECAY = 0.02, 0.004, 0.05
MOMENTUM, VARIANCE_MEMORY = 0.9, 0.99
WARM_UP_STEPS = 20
SMOOTHING = 0.01  # of the targets, since examiners err too

Array = NDArray[np.float32]


def initial(channels: int, rng: np.random.Generator) -> Network:
    layers = []
    for size, stride, outputs in SHAPE:
        spread = (2 / (size * size * channels)) ** 0.5
        kernel = rng.normal(0, spread, (size, size, channels, outputs)).astype(np.float32)
        layers.append(Layer(kernel, np.zeros(outputs, np.float32), stride))
        channels = outputs
    head = np.zeros((channels, len(CLASSES)), np.float32)
    return Network(layers, head, np.zeros(len(CLASSES), np.float32))


def parameters(network: Network) -> list[Array]:
    layers = [array for layer in network.layers[::-1] for array in (layer.kernel, layer.bias)]
    return [network.head, network.bias, *layers]


def gradients(network: Network, planes: Planes, targets: Table) -> list[Array]:
    """Of the mean cross-entropy, in the order of `parameters`."""
    tape = []
    for layer in network.layers:
        shape, patches = planes.shape, layer.patches(planes)
        inputs = patches.reshape(-1, patches.shape[-1])
        planes = layer.respond(inputs).reshape(*patches.shape[:3], -1)
        tape.append((layer, shape, inputs, planes))
    peaks = planes.max(axis=(1, 2))
    errors = (softmax(peaks @ network.head + network.bias) - targets) / len(targets)
    errors = errors.astype(planes.dtype)
    found = [peaks.T @ errors, errors.sum(axis=0)]
    strongest = planes == peaks[:, None, None]
    slope = strongest * (errors @ network.head.T)[:, None, None]
    slope /= strongest.sum(axis=(1, 2), keepdims=True)
    for layer, shape, inputs, outputs in reversed(tape):
        slope = slope * (outputs > 0)
        rows = slope.reshape(-1, len(layer.bias))
        found += [(inputs.T @ rows).reshape(layer.kernel.shape), rows.sum(0)]
        if layer is not network.layers[0]:
            slope = _backward(layer, slope, shape)
    return found


def _backward(layer: Layer, slope: Planes, shape: tuple[int, ...]) -> Planes:
    """The slope at a layer's input, from that at its sums."""
    count, rows, columns, channels = shape
    padded = np.zeros((count, rows + 2, columns + 2, channels), slope.dtype)
    step, (_, height, width, outputs) = layer.stride, slope.shape
    for y, x in np.ndindex(layer.kernel.shape[:2]):
        part = (slope.reshape(-1, outputs) @ layer.kernel[y, x].T).reshape(count, height, width, -1)
        padded[:, y : y + height * step : step, x : x + width * step : step] += part
    return padded[:, 1:-1, 1:-1]


def descend(network: Network, batches: Iterator[tuple[Planes, Table]], steps: int) -> Network:
    """Orthogonalised momentum (Muon) for the kernels, and Adam for the rest."""
    state = [(p, np.zeros_like(p), np.zeros_like(p)) for p in parameters(network)]
    for step, (planes, targets) in enumerate(islice(batches, steps), 1):
        pace = min(step / WARM_UP_STEPS, 1 - (step - 1) / steps)
        slopes = gradients(network, planes, (1 - SMOOTHING) * targets + SMOOTHING / len(CLASSES))
        for (array, mean, variance), slope in zip(state, slopes, strict=True):
            mean += (1 - MOMENTUM) * (slope - mean)
            if array.ndim == 4:
                ahead = mean + (1 - MOMENTUM) * (slope - mean)
                array -= pace * KERNEL_RATE * (_orthogonalised(ahead) + DECAY * array)
            else:
                variance += (1 - VARIANCE_MEMORY) * (slope * slope - variance)
                spread = np.sqrt(variance / (1 - VARIANCE_MEMORY**step))
                array -= pace * ADAM_RATE * mean / (spread + 1e-8)
    return network


def _orthogonalised(kernel: Array) -> Array:
    """With all but its smallest singular values made 1."""
    matrix = kernel.reshape(-1, kernel.shape[-1])
    squares, axes = np.linalg.eigh(matrix.T @ matrix)
    scales = np.sqrt(np.abs(squares) + 1e-4 * squares[-1] + 1e-20)
    return (matrix @ (axes / scales @ axes.T)).reshape(kernel.shape)
