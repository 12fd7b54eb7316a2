import numpy as np
import pytest

from ridgeline.extraction import Extractor, maps
from ridgeline.lab.network.samples import TARGET_SCALE, synthetic_samples
from ridgeline.model import Model


def test_the_shipped_network_says_what_its_targets_ask():
    samples, extractor = synthetic_samples(np.random.default_rng(1)), Extractor()
    agreements = []
    for _ in range(8):
        pixels, wanted = next(samples)
        said, wanted = extractor.read(pixels[0]), wanted / TARGET_SCALE
        inside = wanted[maps.MASK] > 0.5
        agreements.append((said[maps.ORIENTATION] * wanted[maps.ORIENTATION]).sum(0)[inside])
    assert np.concatenate(agreements).mean() > 0.85


def test_a_trained_network_exports_to_a_model_that_reads_alike():
    torch = pytest.importorskip("torch")
    from ridgeline.lab.network.architecture import RidgeNetwork, export

    network = RidgeNetwork().eval()
    pixels = np.random.default_rng(0).integers(256, size=(96, 128), dtype=np.uint8)
    expected = network(torch.tensor(pixels).float()[None, None])[0].detach().numpy()
    said = Extractor(Model({"extraction": export(network)})).read(pixels)
    assert np.abs(said - expected).max() < 0.02
