"""Fits the papers' classifiers with scikit-learn, and keeps only their arrays."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from ridgeline.model import Section
from ridgeline.patterns.drozdowski import FOUR_CLASSES, MERGED
from ridgeline.patterns.hierarchy import Level
from ridgeline.patterns.learners import A, L, R, Table, W, rbf, standardised
from ridgeline.template import CLASSES

TREES = 200  # Peralta et al. grow 1,000, which takes five times as long
KL_FEATURES, HIDDEN, EPOCHS = 128, (192, 64, 32), 150  # Drozdowski et al., section 4.2
RULE_PRECISION = 0.97  # on the training prints, for a rule of Cao's cascade to decide
MAX_SVM_PRINTS = 8000  # its kernel matrix grows with the square


class Examples(NamedTuple):
    features: Table
    labels: NDArray[np.intp]
    subjects: NDArray[np.str_]


@threadpool_limits.wrap(1)
def fit_vectors(level: Level, examples: Examples) -> Section:
    """Select the features, scale them, and fit the level's learner."""
    features = np.ma.masked_invalid(examples.features)
    kept = np.arange(features.shape[1])
    if level.keep < 100:
        kept = np.sort(rank_features(examples)[: max(1, len(kept) * level.keep // 100)])
    spread = features.std(axis=0).filled(0)[kept]
    scaling = {
        "kept": kept,
        "mean": features.mean(axis=0).filled(0)[kept],
        "scale": np.where((spread > 1e-9) & (level.learner != "perceptron"), spread, 1),
    }
    scaled = examples._replace(features=standardised(scaling, examples.features))
    return {**scaling, **FITTERS[level.learner](scaled)}


def rank_features(examples: Examples) -> NDArray[np.intp]:
    """From the feature with the most information gain in a random forest to that with the least."""
    trees = RandomForestClassifier(TREES, criterion="entropy", random_state=0)
    gains = trees.fit(np.nan_to_num(examples.features), examples.labels).feature_importances_
    return np.argsort(-gains, kind="stable")


def fit_svm(examples: Examples) -> Section:
    chosen = np.random.default_rng(0).permutation(len(examples.labels))[:MAX_SVM_PRINTS]
    features, labels = examples.features[chosen], examples.labels[chosen]
    kernel = rbf(features, features)

    def machines(rows: NDArray[np.intp]) -> tuple[Table, Table]:
        dual, intercept = np.zeros((len(labels), len(CLASSES))), np.full(len(CLASSES), -1.0)
        for pattern in np.unique(labels[rows]):
            machine = SVC(kernel="precomputed", class_weight="balanced")
            machine.fit(kernel[np.ix_(rows, rows)], labels[rows] == pattern)
            dual[rows[machine.support_], pattern] = machine.dual_coef_[0]
            intercept[pattern] = machine.intercept_[0]
        return dual, intercept

    margins = np.empty((len(labels), len(CLASSES)))
    for seen, unseen in GroupKFold(3).split(features, labels, examples.subjects[chosen]):
        dual, intercept = machines(seen)
        margins[unseen] = kernel[unseen] @ dual + intercept
    logistic = LogisticRegression(class_weight="balanced").fit(margins, labels)
    slopes, offsets = np.zeros((len(CLASSES),) * 2), np.full(len(CLASSES), -20.0)
    slopes[:, logistic.classes_], offsets[logistic.classes_] = logistic.coef_.T, logistic.intercept_
    dual, intercept = machines(np.arange(len(labels)))
    used = dual.any(axis=1)
    return {
        "support": features[used].astype(np.float32),
        "dual": dual[used],
        "intercept": intercept,
        "slopes": slopes,
        "offsets": offsets,
    }


def fit_forest(examples: Examples) -> Section:
    forest = RandomForestClassifier(TREES, class_weight="balanced", random_state=0)
    trees = [each.tree_ for each in forest.fit(examples.features, examples.labels).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    votes = np.concatenate([tree.value[:, 0].argmax(axis=1) for tree in trees])
    return {
        "roots": roots,
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "vote": forest.classes_[votes].astype(np.uint8),
    }


def fit_perceptron(examples: Examples) -> Section:
    """The Karhunen-Loève transform and the scaling to [-2, 2] become one projection."""
    transform = PCA(min(KL_FEATURES, *examples.features.shape), random_state=0)
    reduced = transform.fit_transform(examples.features)
    scaler = MinMaxScaler((-2, 2)).fit(reduced)
    projection = transform.components_.T * scaler.scale_
    merged = np.eye(len(FOUR_CLASSES))[MERGED]
    layers = MLPClassifier(
        HIDDEN,
        batch_size=min(64, len(reduced)),
        learning_rate_init=0.005,
        beta_1=0.95,
        max_iter=EPOCHS,
        n_iter_no_change=EPOCHS,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        layers.fit(scaler.transform(reduced), merged[examples.labels])
    counts = merged.T * (np.bincount(examples.labels, minlength=len(CLASSES)) + 1)
    return {
        "projection": projection.astype(np.float32),
        "shift": scaler.min_ - transform.mean_ @ projection,
        "layers": np.array(len(layers.coefs_)),
        "classes": counts / counts.sum(axis=1, keepdims=True),
        **{f"weights{depth}": weights for depth, weights in enumerate(layers.coefs_)},
        **{f"bias{depth}": bias for depth, bias in enumerate(layers.intercepts_)},
    }


def fit_cascade(examples: Examples) -> Section:
    """Each rule's limit is the loosest at which it is nearly always right."""
    limits = []
    for column, (pattern, sign) in enumerate([(A, -1), (W, 1), (L, 1), (R, 1)]):
        evidence = sign * examples.features[:, column]
        order = np.argsort(-evidence)
        precision = np.cumsum(examples.labels[order] == pattern) / np.arange(1, len(order) + 1)
        limits.append(evidence[order][precision >= RULE_PRECISION].min(initial=np.inf))
    neighbours: Section = {
        "examples": examples.features.astype(np.float32),
        "labels": examples.labels,
    }
    return {**fit_svm(examples), **neighbours, "limits": np.array(limits)}


FITTERS: dict[str, Callable[[Examples], Section]] = {
    "svm": fit_svm,
    "forest": fit_forest,
    "perceptron": fit_perceptron,
    "cascade": fit_cascade,
}
