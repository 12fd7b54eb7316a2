"""Class probabilities from feature vectors, for each kind of fitted classifier."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ridgeline.model import Section
from ridgeline.patterns.methods import CAO_RULES
from ridgeline.patterns.network import softmax
from ridgeline.template import CLASSES

Table = NDArray[np.floating]  # a row for each print

NEIGHBOURS = 10
CASCADE_RANKS = (0.9, 0.07, 0.01, 0.01, 0.01)  # the cascade only ranks; these stand for its order
A, T, L, R, W = range(len(CLASSES))


def standardised(fitted: Section, vectors: Table) -> Table:
    """The selected features, scaled as in training. A missing value becomes the mean."""
    return np.nan_to_num((vectors[:, fitted["kept"]] - fitted["mean"]) / fitted["scale"])


def squared_distances(a: Table, b: Table) -> Table:
    return (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T


def rbf(a: Table, b: Table) -> Table:
    return np.exp(-squared_distances(a, b) / a.shape[1])


def svm(fitted: Section, features: Table) -> Table:
    """One machine for each class, and a logistic map from their margins."""
    margins = rbf(features, fitted["support"]) @ fitted["dual"] + fitted["intercept"]
    return softmax(margins @ fitted["slopes"] + fitted["offsets"])


def forest(fitted: Section, features: Table) -> Table:
    """The share of the trees' votes. A leaf is its own child."""
    nodes = np.tile(fitted["roots"], (len(features), 1))
    for _ in range(fitted["depth"]):
        values = np.take_along_axis(features.astype(np.float32), fitted["feature"][nodes], axis=1)
        nodes = fitted["children"][nodes, (values > fitted["threshold"][nodes]).astype(np.intp)]
    return np.eye(len(CLASSES))[fitted["vote"][nodes]].mean(axis=1)


def perceptron(fitted: Section, features: Table) -> Table:
    """Four sigmoid outputs; the arches' is shared between plain and tented."""
    values = features @ fitted["projection"] + fitted["shift"]
    for depth in range(fitted["layers"]):
        sums = values @ fitted[f"weights{depth}"] + fitted[f"bias{depth}"]
        values = np.maximum(sums, 0)
    return softmax(-np.logaddexp(0, -sums)) @ fitted["classes"]


def cascade(fitted: Section, features: Table) -> Table:
    """Cao et al.: rules for arches and whorls, a shortlist of two, a rule for loops, an SVM."""
    core, whorl, left, right = features[:, :CAO_RULES].T
    nearest = np.argsort(squared_distances(features, fitted["examples"]), axis=1)[:, :NEIGHBOURS]
    machine = svm(fitted, features)
    votes = np.eye(len(CLASSES))[fitted["labels"][nearest]].sum(axis=1)
    shortlist = np.argsort(np.argsort(-votes - machine, axis=1), axis=1) < 2
    limits = fitted["limits"]
    merit = machine + shortlist  # each earlier stage outweighs all the later ones
    merit[:, L] += 2 * (shortlist[:, L] & ~shortlist[:, W] & (left > limits[2]))
    merit[:, R] += 2 * (shortlist[:, R] & ~shortlist[:, W] & (right > limits[3]))
    merit[:, W] += 4 * (whorl > limits[1])
    merit[:, A] += 8 * (-core > limits[0])
    return np.take(CASCADE_RANKS, np.argsort(np.argsort(-merit, axis=1), axis=1))


LEARNERS: dict[str, Callable[[Section, Table], Table]] = {
    "svm": svm,
    "forest": forest,
    "perceptron": perceptron,
    "cascade": cascade,
}
