"""The inverse wavelet transform of WSQ: 64 subbands, with symmetric extension at the edges."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel

Plane = NDArray[np.float32]
# A subband (None), or a split into top left, top right, bottom left and bottom right.
Tree: TypeAlias = "tuple[Tree, ...] | None"

_4 = (None,) * 4
_16 = (_4,) * 4
_LOWEST = ((_4, None, None, None), _4, _4, _4)
DECOMPOSITION: Tree = ((_LOWEST, _16, _16, None), _4, _4, None)  # the last is never transmitted


class Filter(NamedTuple):
    """An analysis filter, which is symmetric or antisymmetric."""

    length: int
    right_half: tuple[float, ...]


def subbands(plane: Plane, tree: Tree = DECOMPOSITION, corner: int = 0) -> Iterator[Plane]:
    """Views of the plane's subbands, in the order that they are transmitted."""
    if tree is None:
        yield plane
        return
    for index, quarter in enumerate(_quarters(plane, corner)):
        yield from subbands(quarter, tree[index], index)


def reconstruct(
    plane: Plane, low: Filter, high: Filter, tree: Tree = DECOMPOSITION, corner: int = 0
) -> None:
    """Turn the subbands into the image, in place."""
    if tree is None:
        return
    for index, quarter in enumerate(_quarters(plane, corner)):
        reconstruct(quarter, low, high, tree[index], index)
    height, width = plane.shape
    down = _mix_rows(np.ascontiguousarray(plane), *_taps(height, corner >= 2, low, high))
    turned = np.asarray(cv2.transpose(down), np.float32)
    across = _mix_rows(turned, *_taps(width, corner % 2 == 1, low, high))
    plane[:] = cv2.transpose(across)


def _quarters(plane: Plane, corner: int) -> tuple[Plane, ...]:
    """A lower or right quarter has a mirrored spectrum, so its shorter high band comes first."""
    y, x = (plane.shape[0] + (corner < 2)) // 2, (plane.shape[1] + (corner % 2 == 0)) // 2
    return plane[:y, :x], plane[:y, x:], plane[y:, :x], plane[y:, x:]


@lru_cache(maxsize=128)
def _taps(size: int, mirrored: bool, low: Filter, high: Filter) -> tuple[NDArray[np.int64], Plane]:
    """For each output sample, the coefficients that make it and their weights."""
    even = low.length % 2 == 0
    lows, highs = (size + 1) // 2, size // 2
    period = 2 * size if even else 2 * size - 2
    sources, weights = [], []
    # Each band's synthesis filter is the other band's analysis filter with alternating signs.
    for is_high, count, start, other in (
        (False, lows, highs * mirrored, high),
        (True, highs, lows * (not mirrored), low),
    ):
        sign = -1 if even and is_high else 1
        half = np.array(other.right_half) * (-1.0) ** np.arange(len(other.right_half))
        taps = np.concatenate([half[::-1], sign * half[0 if even else 1 :]])
        # Coefficient k is centred on sample 2k + 1/2 if even, else on 2k (low) or 2k + 1 (high).
        place = np.arange(size)[:, None] - np.arange(len(taps)) + (len(taps) - 1) // 2
        present = place % 2 == (is_high and not even)
        place %= period
        reflected = place >= size
        index = np.where(reflected, period - 2 * even - place, place) // 2
        present &= index < count
        sources.append(np.where(present, start + index, 0))
        weights.append(present * np.where(reflected, sign, 1) * taps)
    return np.hstack(sources), np.hstack(weights).astype(np.float32)


@kernel(fastmath=True)
def _mix_rows(rows: Plane, sources: NDArray[np.int64], weights: Plane) -> Plane:
    mixed = np.zeros_like(rows)
    for i in range(len(rows)):
        for tap in range(sources.shape[1]):
            weight, source, target = weights[i, tap], rows[sources[i, tap]], mixed[i]
            if weight != 0:
                for j in range(len(target)):
                    target[j] += weight * source[j]
    return mixed
