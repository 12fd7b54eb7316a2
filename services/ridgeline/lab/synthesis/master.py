"""A master print: ridges grown from seeds along a flow, with the minutiae that arise."""

import cmath
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.lab.synthesis.flow import Flow, flow_over, grid

SPAN = 640  # pixels of skin, each way
SAMPLES_PER_PERIOD = 5.0  # ridges are grown on a grid just fine enough to hold them
PASSES = 14
KERNEL = 16  # samples; one vector register a row
DIRECTIONS = 48
PERIODS = SAMPLES_PER_PERIOD * np.exp(np.linspace(-0.35, 0.45, 17))


@dataclass(frozen=True)
class Master:
    flow: Flow
    ridges: NDArray[np.float32]  # 1 on a ridge's crest, -1 in a valley
    step: float  # pixels between samples of `ridges`
    points: NDArray[np.complex128]  # the minutiae
    directions: NDArray[np.complex128]
    endings: NDArray[np.bool_]


def grow_master(flow: Flow, rng: np.random.Generator) -> Master:
    step = flow.period / SAMPLES_PER_PERIOD
    size = round(SPAN / step)
    places = grid(size, size, step)
    orientation, period = flow_over(flow, places)
    turn = np.rint(orientation * DIRECTIONS / np.pi).astype(np.intp) % DIRECTIONS
    width = np.searchsorted(PERIODS[:-1], period / step)
    normal = 1j * np.exp(1j * np.pi * turn / DIRECTIONS)

    seeds = rng.random((size, size)) < rng.uniform(120, 700) / size**2
    ridges = (seeds * rng.choice([-1, 1], seeds.shape)).astype(np.float32)
    for _ in range(PASSES):
        wave = _filter(np.pad(ridges, KERNEL // 2), _gabor_bank(), turn, width)
        ridges = wave.real / (np.abs(wave) + np.float32(0.02))
    for _ in range(rng.integers(4, 30)):
        _add_short_ridge(wave, normal, places, rng)
    ridges = np.cos(np.angle(wave))
    ridges = cv2.GaussianBlur(ridges, (3, 3), 0.45) * np.float32(1.1)

    rows, columns, spin = _spirals(wave, normal).T
    directions = -1j * spin * normal[rows, columns]
    ahead = directions * SAMPLES_PER_PERIOD / 2
    row, column = np.clip(
        np.rint([rows + 0.5 - ahead.imag, columns + 0.5 + ahead.real]), 0, size - 1
    )
    points = places[rows, columns] + step * (0.5 - 0.5j)
    return Master(
        flow, ridges, step, points, directions, ridges[row.astype(int), column.astype(int)] > 0
    )


@cache
def _gabor_bank() -> NDArray[np.float32]:
    """Even and odd kernels by direction and period, scaled to pass their own wave unchanged."""
    offsets = grid(KERNEL + 1, KERNEL + 1, 1)[:KERNEL, :KERNEL]
    normals = 1j * np.exp(1j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    across = (offsets * normals.conj()[:, None, None, None]).real
    periods = PERIODS[:, None, None]
    envelope = np.exp(-(np.abs(offsets) ** 2) / (2 * (0.48 * periods) ** 2))
    envelope /= envelope.sum((-2, -1), keepdims=True)
    kernels = 2 * envelope * np.exp(-2j * np.pi * across / periods)
    kernels -= envelope * kernels.sum((-2, -1), keepdims=True)
    return np.stack([kernels.real, kernels.imag], 2).astype(np.float32)


@kernel(fastmath=True)
def _filter(
    padded: NDArray[np.float32],
    bank: NDArray[np.float32],
    turn: NDArray[np.intp],
    width: NDArray[np.intp],
) -> NDArray[np.complex64]:
    """The local wave at each sample, whose phase grows along the ridges' normal."""
    wave = np.empty(turn.shape, np.complex64)
    # A column's neighbourhoods are contiguous in this strip, so each product is one vector loop.
    strip = np.empty(len(padded) * KERNEL, np.float32)
    kernels = bank.reshape(DIRECTIONS, -1, 2, KERNEL * KERNEL)
    for x in range(turn.shape[1]):
        for y in range(len(padded)):
            for k in range(KERNEL):
                strip[y * KERNEL + k] = padded[y, x + k]
        for y in range(len(turn)):
            patch, taps = strip[y * KERNEL :], kernels[turn[y, x], width[y, x]]
            even = odd = np.float32(0)
            for k in range(KERNEL * KERNEL):
                even += patch[k] * taps[0, k]
                odd += patch[k] * taps[1, k]
            wave[y, x] = complex(even, odd)
    return wave


def _add_short_ridge(
    wave: NDArray[np.complex64],
    normal: NDArray[np.complex128],
    places: NDArray[np.complex128],
    rng: np.random.Generator,
) -> None:
    """Wind two opposite spirals into the phase: an island or lake, which growth smooths away."""
    reach = 28
    row, column = rng.integers(reach, len(wave) - reach, 2)
    near = np.s_[row - reach : row + reach, column - reach : column + reach]
    agreement = (normal[near] * normal[row, column].conj()).real
    if np.abs(agreement).min() < 0.3:
        return  # too near a core or delta
    step = abs(places[0, 1] - places[0, 0])
    local = (places[near] - places[row, column]) / step / normal[row, column] + (0.3 + 0.4j)
    half = complex(rng.normal(0, 1.0), rng.uniform(2.5, 7) * (1 if rng.random() < 0.8 else -0.6))
    fade = np.clip(1.4 * (1 - np.abs(local) / reach), 0, 1)
    wave[near] *= np.exp(1j * np.angle((local + half) / (local - half)) * fade * np.sign(agreement))


@kernel()
def _spirals(wave: NDArray[np.complex64], normal: NDArray[np.complex128]) -> NDArray[np.int64]:
    """Row, column and spin of each square around which the phase winds: a minutia."""
    found = []
    for y in range(KERNEL // 2, len(wave) - KERNEL // 2):
        for x in range(KERNEL // 2, len(wave) - KERNEL // 2):
            winding, last = 0.0, complex(wave[y, x])
            for corner in ((y + 1, x), (y + 1, x + 1), (y, x + 1), (y, x)):
                value = complex(wave[corner])
                agreement = (normal[corner] * normal[y, x].conjugate()).real
                if abs(agreement) < 0.94:
                    winding = 0.0  # at a core or delta, the phase means nothing
                    break
                if agreement < 0:
                    value = value.conjugate()
                winding += cmath.phase(value * last.conjugate())
                last = value
            if abs(winding) > np.pi:
                found.append((y, x, 1 if winding > 0 else -1))
    return np.array(found).reshape(-1, 3)
