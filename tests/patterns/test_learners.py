import numpy as np
import pytest
from scipy.signal import correlate
from sklearn.ensemble import RandomForestClassifier

from ridgeline.lab.patterns.descent import gradients, initial, parameters
from ridgeline.lab.patterns.fitting import TREES, Examples, fit_vectors
from ridgeline.lab.patterns.penetration import Pairs, estimated_rates, one_finger, several_fingers
from ridgeline.patterns.classifier import Stage
from ridgeline.patterns.frequencies import frequencies
from ridgeline.patterns.hierarchy import Level
from ridgeline.patterns.learners import standardised
from ridgeline.patterns.network import Layer, Network, softmax
from ridgeline.patterns.ordering import Ordering
from ridgeline.patterns.sketch import Sketch, View, draw


def clusters(seed, count=150):
    """The classes differ in the last five of 20 features."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 5
    features = rng.normal(size=(count, 20))
    features[np.arange(count), 15 + labels] += 5
    features[rng.random(count) < 0.1, 0] = np.nan
    return Examples(features, labels, np.arange(count).astype(str))


@pytest.mark.parametrize("learner", ["svm", "forest", "cascade", "perceptron"])
def test_each_learner_classifies_unseen_examples_from_its_arrays(learner):
    level, unseen = Level(("liu",), learner), clusters(1)
    probabilities = Stage(level, fit_vectors(level, clusters(0))).probabilities(unseen.features)
    first = 1 if learner == "perceptron" else 0  # it cannot tell the arches apart
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.argmax(axis=1).clip(first) == unseen.labels.clip(first)).mean() > 0.9


def test_selection_keeps_the_informative_features():
    assert fit_vectors(Level(("liu",), "svm", 25), clusters(0))["kept"].tolist() == [*range(15, 20)]


def test_the_forest_s_arrays_vote_as_scikit_learn_does():
    level, seen, unseen = Level(("liu",), "forest"), clusters(0), clusters(1).features
    fitted = fit_vectors(level, seen)
    forest = RandomForestClassifier(TREES, class_weight="balanced", random_state=0)
    forest.fit(standardised(fitted, seen.features), seen.labels)
    expected = forest.predict_proba(standardised(fitted, unseen))
    assert Stage(level, fitted).probabilities(unseen) == pytest.approx(expected)


def test_a_layer_is_a_strided_correlation():
    rng = np.random.default_rng(0)
    layer, planes = (
        Layer(rng.normal(size=(4, 4, 3, 2)), np.array([0.5, -1]), 2),
        rng.normal(size=(1, 8, 8, 3)),
    )
    padded = np.pad(planes[0], ((1, 1), (1, 1), (0, 0)))
    sums = np.dstack([correlate(padded, layer.kernel[..., n], "valid") for n in range(2)])
    assert layer(planes)[0] == pytest.approx((sums[::2, ::2] + layer.bias).clip(0))


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = [
        Layer(k.astype(float), rng.normal(0, 0.1, len(b)), s) for k, b, s in initial(3, rng).layers
    ]
    network = Network(layers, rng.normal(0, 0.1, (len(layers[-1].bias), 5)), np.zeros(5))
    planes, targets = rng.normal(size=(2, 16, 16, 3)), rng.dirichlet(np.ones(5), 2)

    def loss():
        return -(targets * np.log(softmax(network.logits(planes)))).sum() / 2

    for array, slope in zip(parameters(network), gradients(network, planes, targets), strict=True):
        step, before = 1e-8 * rng.normal(size=array.shape), loss()
        array += step
        assert loss() - before == pytest.approx((slope * step).sum(), rel=1e-3)


def test_a_point_is_drawn_where_the_view_puts_it_and_mirrored_in_a_mirror():
    sketch = Sketch(np.array([24 + 8j]), np.exp([0.5j]), np.array([2.0]), signed=True)
    planes, mirrored = np.zeros((2, 8, 8, 5), np.float32)
    draw(sketch, View(1j, shift=16), planes)
    draw(sketch, View(1j, shift=16).mirrored(), mirrored)
    angle = 0.5 + np.pi / 2
    values = [1, np.cos(2 * angle), np.sin(2 * angle), np.cos(angle), np.sin(angle)]
    assert planes[2, 4] == pytest.approx(2 * np.array(values))
    assert np.count_nonzero(planes) == 5
    assert mirrored[:, ::-1] == pytest.approx(planes * (1, 1, -1, -1, 1))


def test_peralta_s_rates_for_a_right_a_wrong_and_a_rejected_print():
    probabilities = np.array(
        [[0, 0, 0.9, 0.1, 0], [0, 0, 0.4, 0.6, 0], [0, 0, 0, 1, 0], [np.nan] * 5]
    )
    rates = estimated_rates(probabilities, np.array([2, 2, 3, 4]))
    assert rates == pytest.approx([2.25 / 4, 2.75 / 4, 2.5 / 4])


def test_a_perfect_classifier_reaches_the_ideal_penetration():
    perfect = Pairs(np.arange(5), np.eye(5), np.eye(5))
    one = one_finger(perfect, frequencies(), Ordering.LIKELIHOOD)
    hand = several_fingers(perfect, frequencies(), range(1, 6), Ordering.LIKELIHOOD)
    assert one == pytest.approx((0.2926, 0.2926, 1, 0.2926), abs=1e-4)
    assert hand == pytest.approx((0.0573, 0.0573, 1, 0.0573), abs=1e-4)
