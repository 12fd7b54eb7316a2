"""Gradient descent for extraction networks, fed from a buffer that workers keep refreshing."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence

import cv2
import joblib
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from ridgeline.extraction import maps
from ridgeline.lab.network.architecture import RidgeNetwork
from ridgeline.lab.network.samples import TARGET_SCALE, Sample
from ridgeline.lab.network.symmetry import SYMMETRIES, transformed

log = logging.getLogger(__name__)

GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if GPU else "cpu")
BATCH = 48 if GPU else 4
BUFFER = 1000 * BATCH
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05

Source = Callable[[np.random.Generator], Iterator[Sample]]


class _Stream(IterableDataset[Sample]):
    def __init__(self, source: Source) -> None:
        self.source = source

    def __iter__(self) -> Iterator[Sample]:
        worker = get_worker_info()
        assert worker is not None
        cv2.setNumThreads(0)
        return self.source(np.random.default_rng(worker.seed))


class Supply:
    """Drawing a sample takes longer than learning from it, so each is used several times."""

    def __init__(self, source: Source, share: float = 1.0) -> None:
        workers = max(1, round(share * (joblib.cpu_count() - 2)))
        self._batches = iter(DataLoader(_Stream(source), BATCH, num_workers=workers))
        size = max(1, int(share * BUFFER / BATCH)) * BATCH
        self._buffers = [
            t.new_empty((size, *t.shape[1:]), device=DEVICE) for t in next(self._batches)
        ]
        self.drawn = 0
        self._refresh()

    def _refresh(self) -> None:
        for buffer, fresh in zip(self._buffers, next(self._batches), strict=True):
            buffer[self.drawn % len(buffer) :][:BATCH] = fresh.to(DEVICE)
        self.drawn += BATCH

    def refresh_until(self, done: threading.Event) -> None:
        while not done.is_set():
            self._refresh()

    def take(self, count: int) -> tuple[Tensor, Tensor]:
        chosen = torch.randint(min(self.drawn, len(self._buffers[0])), (count,), device=DEVICE)
        steps = SYMMETRIES[np.random.randint(len(SYMMETRIES))]
        pixels, wanted = (transformed(buffer[chosen], steps) for buffer in self._buffers)
        return pixels, wanted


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


class Learner:
    """One network, and how many samples of each batch come from which supply."""

    def __init__(self, network: RidgeNetwork, diet: dict[Supply, int], pace: float = 1.0) -> None:
        self.network, self.diet, self.pace = network, diet, pace
        network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self._rate = torch.tensor(1e-5, device=DEVICE)
        self._filters = [p for p in network.body.parameters() if p.ndim == 4]
        self._momenta = [torch.zeros_like(p) for p in self._filters]
        rest = [p for p in network.parameters() if all(p is not f for f in self._filters)]
        self._optimiser = torch.optim.Adam(rest, self._rate, (0.9, 0.98), fused=GPU, capturable=GPU)
        self._pixels, self._wanted = self._batch()
        self.losses = torch.zeros(8, device=DEVICE)
        self._descend = _recorded(self._descend_once) if GPU else self._descend_once

    def _batch(self) -> list[Tensor]:
        parts = [supply.take(count) for supply, count in self.diet.items()]
        return [torch.cat(column) for column in zip(*parts, strict=True)]

    def _descend_once(self) -> None:
        self.network.zero_grad()
        with torch.autocast(DEVICE.type, torch.bfloat16, cache_enabled=False):
            said = self.network(self._pixels.float())
        terms = losses(said.float().contiguous(), self._wanted / TARGET_SCALE)
        terms.sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        self._optimiser.step()
        for weights, momentum in zip(self._filters, self._momenta, strict=True):
            _muon(weights, momentum, self._rate)
        self.losses.lerp_(terms.detach(), 0.02)

    def step(self, progress: float) -> None:
        self._rate.fill_(self.pace * LEARNING_RATE * min(progress / 0.02, 1, (1 - progress) / 0.6))
        for held, fresh in zip((self._pixels, self._wanted), self._batch(), strict=True):
            held.copy_(fresh)
        self._descend()


@torch.no_grad()
def _muon(weights: Tensor, momentum: Tensor, rate: Tensor) -> None:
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


def _recorded(work: Callable[[], None]) -> Callable[[], None]:
    """As a CUDA graph: a network this small otherwise waits on kernel launches."""
    torch.backends.cudnn.benchmark = True
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            work()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay


def fit(learners: Sequence[Learner], seconds: float) -> None:
    supplies = {supply for learner in learners for supply in learner.diet}
    done = threading.Event()
    threads = [threading.Thread(target=s.refresh_until, args=(done,)) for s in supplies]
    for thread in threads:
        thread.start()
    start, steps = time.monotonic(), 0
    try:
        while (progress := (time.monotonic() - start) / seconds) < 1:
            for learner in learners:
                learner.step(progress)
            steps += 1
            if steps % 1000 == 0:
                state = [each.losses.cpu().numpy().round(3).tolist() for each in learners]
                log.info(
                    "%.0f%%, %d samples: %s", 100 * progress, sum(s.drawn for s in supplies), state
                )
    finally:
        done.set()
        for thread in threads:
            thread.join()
