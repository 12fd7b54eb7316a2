"""The latest samples, kept on the training device while other processes draw more."""

import mmap
import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ridgeline.lab.network.samples import Labelled, Sample, is_outside, samples
from ridgeline.lab.network.symmetry import SYMMETRIES, transformed, transformed_minutiae
from ridgeline.lab.network.views import SIDE

PARCEL = 16  # samples that a process hands over at a time
PARCELS_PER_PROCESS = 3
PATIENCE = 600  # seconds to wait for a parcel


class Batch(NamedTuple):
    """The fields of several samples, stacked."""

    pixels: Tensor
    wanted: Tensor
    minutiae: Tensor
    shared: Tensor
    databases: Tensor
    folds: Tensor


class Parcels:
    """Memory shared with forked processes. The queues pass the numbers of its parcels."""

    def __init__(self, example: Sample, count: int) -> None:
        self.fields = [_shared(np.asarray(field), count) for field in example]
        context = multiprocessing.get_context("fork")
        self.empty, self.full = context.Queue(), context.Queue()

    def fill(self, prints: Sequence[Labelled], rng: np.random.Generator) -> None:
        cv2.setNumThreads(0)
        drawn = samples(prints, rng)
        while True:
            number = self.empty.get(timeout=PATIENCE)  # so an orphaned process ends
            for row in range(PARCEL):
                for field, value in zip(self.fields, next(drawn), strict=True):
                    field[number, row] = value
            self.full.put(number)


def _shared(example: NDArray[Any], count: int) -> NDArray[Any]:
    memory = mmap.mmap(-1, count * PARCEL * example.nbytes)
    return np.frombuffer(memory, example.dtype).reshape(count, PARCEL, *example.shape)


@contextmanager
def drawing(prints: Sequence[Labelled], jobs: int, rng: np.random.Generator) -> Iterator[Parcels]:
    """Processes that draw samples until the block ends."""
    count = PARCELS_PER_PROCESS * jobs
    parcels = Parcels(next(samples([], rng)), count)  # which compiles the kernels once for all
    workers = [
        multiprocessing.get_context("fork").Process(target=parcels.fill, args=(prints, own))
        for own in rng.spawn(jobs)
    ]
    for worker in workers:
        worker.start()
    try:
        for number in range(count):
            parcels.empty.put(number)
        yield parcels
    finally:
        for worker in workers:
            worker.terminate()
            worker.join()


class Pool:
    """Drawing a sample costs more than learning from it, so each is used several times."""

    def __init__(self, parcels: Parcels, capacity: int, device: torch.device) -> None:
        self._parcels, self._capacity = parcels, capacity // PARCEL * PARCEL
        self._sources = Batch(*map(torch.from_numpy, parcels.fields))
        self._kept = Batch(
            *(f.new_empty(self._capacity, *f.shape[2:], device=device) for f in self._sources)
        )
        self._folds = np.empty(self._capacity, np.int64)
        self.drawn = 0

    def refill(self, least: int) -> None:
        """Take a parcel if one is ready, and wait until there have been `least` samples in all."""
        while self.drawn < least:
            self._add(self._parcels.full.get(timeout=PATIENCE))
        with suppress(Empty):
            self._add(self._parcels.full.get_nowait())

    def batch(self, size: int, without_fold: int | None, rng: np.random.Generator) -> Batch:
        """Random samples, all mirrored and turned alike, with their views side by side."""
        allowed = np.flatnonzero(is_outside(self._folds[: self.drawn], without_fold))
        chosen = torch.from_numpy(rng.choice(allowed, size, replace=len(allowed) < size))
        chosen = chosen.to(self._kept.pixels.device, non_blocking=True)
        batch = Batch(*(field[chosen] for field in self._kept))
        steps = SYMMETRIES[rng.integers(len(SYMMETRIES))]
        return batch._replace(
            pixels=transformed(batch.pixels.flatten(0, 1), steps),
            wanted=transformed(batch.wanted.flatten(0, 1), steps),
            minutiae=transformed_minutiae(batch.minutiae.flatten(0, 1), steps, SIDE),
        )

    def _add(self, number: int) -> None:
        start = self.drawn % self._capacity
        for kept, source in zip(self._kept, self._sources, strict=True):
            kept[start : start + PARCEL] = source[number]
        self._folds[start : start + PARCEL] = self._sources.folds[number].numpy()
        self._parcels.empty.put(number)
        self.drawn += PARCEL
