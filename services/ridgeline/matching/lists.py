"""Which inverted list a cylinder belongs in: that of the centroid nearest to its projection.

The centroids have two levels. Each coarse one has fine ones of its own, and those name the lists.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.codes import BITS, ROWS, WEIGHT_BITS, panels, product
from ridgeline.matching.lanes import aligned
from ridgeline.model import Section

COARSE, FINE = 64, 128  # centroids; FINE for each coarse one
LISTS = COARSE * FINE
LOWEST = np.iinfo(np.int32).min


class Centroids(NamedTuple):
    """Unit vectors, as `panels` lays them out."""

    coarse: NDArray[np.int32]
    fine: NDArray[np.int32]  # by coarse centroid

    @classmethod
    def of(cls, section: Section) -> Self:
        fine = np.stack([_unit_panels(own) for own in section["fine"]])
        return cls(_unit_panels(section["coarse"]), aligned(fine))


def _unit_panels(centroids: NDArray[np.int8]) -> NDArray[np.int32]:
    units = centroids / np.maximum(np.linalg.norm(centroids, axis=1, keepdims=True), 1)
    return panels(units.T * 2.0 ** (14 - WEIGHT_BITS))  # as fine as 16 bits allow


@kernel()
def nearest_lists(
    centroids: Centroids, soft: NDArray[np.int16], beam: int, count: int
) -> NDArray[np.uint16]:
    """For each row of `soft`, the best `count` lists of its best `beam` coarse centroids."""
    rows = np.arange(len(soft))
    cells = np.zeros((len(soft), beam), np.uint16)
    nearness = np.full((len(soft), beam), LOWEST, np.int32)
    _keep_nearest(soft, rows, centroids.coarse, 0, cells, nearness)

    members, sizes = np.empty((COARSE, len(soft)), np.intp), np.zeros(COARSE, np.intp)
    for row in rows:
        for cell in cells[row]:
            members[cell, sizes[cell]] = row
            sizes[cell] += 1

    lists = np.zeros((len(soft), count), np.uint16)
    nearness = np.full((len(soft), count), LOWEST, np.int32)
    for cell in range(COARSE):
        if sizes[cell]:
            own = members[cell, : sizes[cell]]
            _keep_nearest(soft, own, centroids.fine[cell], cell * FINE, lists, nearness)
    return lists


@kernel()
def _keep_nearest(
    soft: NDArray[np.int16],
    rows: NDArray[np.intp],
    centroids: NDArray[np.int32],
    first: int,
    nearest: NDArray[np.uint16],
    nearness: NDArray[np.int32],
) -> None:
    """Insert centroids, numbered from `first`, into these rows' rankings."""
    block = np.zeros((-(-len(rows) // ROWS) * ROWS, BITS), np.int16)
    for k, row in enumerate(rows):
        for bit in range(BITS):
            block[k, bit] = soft[np.uintp(row), bit]
    products, last = product(block, centroids), nearest.shape[1] - 1
    for k, row in enumerate(rows):
        # The low bits make way for the centroid's number, so that one maximum finds both.
        for column in range(products.shape[1]):
            products[k, column] = products[k, column] & np.int32(-FINE) | np.int32(column)
        while True:
            best = np.int32(LOWEST)
            for column in range(products.shape[1]):
                best = max(best, products[k, column])
            if best <= nearness[row, last]:
                break
            place = last
            while place and nearness[row, place - 1] < best:
                nearness[row, place] = nearness[row, place - 1]
                nearest[row, place] = nearest[row, place - 1]
                place -= 1
            nearness[row, place], nearest[row, place] = best, first + best % FINE
            if place == last:
                break
            products[k, best % FINE] = LOWEST
