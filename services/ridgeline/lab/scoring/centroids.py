"""Fits the centroids that name the inverted lists, by spherical k-means on two levels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ridgeline.lab.synthesis.gallery import synthetic_subjects
from ridgeline.matching import Matcher
from ridgeline.matching.batch import leading_minutiae
from ridgeline.matching.lists import COARSE, FINE
from ridgeline.matching.mirror import mirror
from ridgeline.matching.prints import lay_out
from ridgeline.model import Model, Section
from ridgeline.template import Template

SYNTHETIC_SEED = 2**41  # apart from any gallery that is measured
SYNTHETIC_SHARE = 3  # synthetic prints for each real one,
FEWEST_SYNTHETIC = 2000  # and at least so many, which give each list about ten cylinders
COARSE_SAMPLE = 60_000  # cylinders
ITERATIONS = 10


def fit_centroids(templates: Sequence[Template], model: Model, rng: np.random.Generator) -> Section:
    """For `model`'s codes, from these prints, their mirror images and synthetic ones."""
    count = max(SYNTHETIC_SHARE * len(templates), FEWEST_SYNTHETIC)
    synthetic = [template for (template,) in synthetic_subjects(count, seed=SYNTHETIC_SEED)]
    prints = lay_out([*templates, *map(mirror, templates), *synthetic])
    values = Matcher(model).encode(prints)[leading_minutiae(prints.headers)].astype(np.float32)
    coarse = _k_means(rng.permutation(values)[:COARSE_SAMPLE], COARSE, rng)
    cells = (values @ coarse.T).argmax(axis=1)
    # A cell's own centroid is among its members, so that none is empty.
    members = (np.vstack([values[cells == cell], coarse[cell]]) for cell in range(COARSE))
    fine = np.stack([_k_means(own, FINE, rng) for own in members])
    return {"coarse": _bytes(coarse), "fine": _bytes(fine)}


def _k_means(
    values: NDArray[np.float32], count: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Unit vectors. One that attracts nothing starts again from a random value."""
    centroids = _units(rng.choice(values, count, replace=len(values) < count))
    for _ in range(ITERATIONS):
        nearest = (values @ centroids.T).argmax(axis=1)
        ones, columns = np.ones(len(values), np.float32), np.arange(len(values))
        sums = sparse.csr_array((ones, (nearest, columns)), (count, len(values))) @ values
        empty = ~sums.any(axis=1)
        sums[empty] = rng.choice(values, empty.sum())
        centroids = _units(sums)
    return centroids


def _units(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


def _bytes(centroids: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.rint(127 * centroids / abs(centroids).max(axis=-1, keepdims=True)).astype(np.int8)
