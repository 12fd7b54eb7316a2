from itertools import islice

import cv2
import numpy as np
import pytest

from ridgeline.extraction import maps
from ridgeline.extraction.network import Network
from ridgeline.lab.network.samples import BOTH_FOLDS, SYNTHETIC, is_outside, samples
from ridgeline.lab.network.targets import SCALE
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL, Model, load_model


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def labelled(torch):
    """Two impressions of a finger, the second with a smudge."""
    from ridgeline.lab.network.labelling import RealPrint, label

    clear, smudged = (Finger(1, "W").impression(number, wear=0.1) for number in (0, 1))
    smudged[SMUDGE] = cv2.GaussianBlur(smudged, (0, 0), 9)[SMUDGE]
    prints = [RealPrint(pixels, database=0, finger=0, fold=1) for pixels in (clear, smudged)]
    return label(prints, DEFAULT_MODEL), label(prints[1:], DEFAULT_MODEL)


SMUDGE = np.s_[165:235, 125:195]


def agreement(drawn):
    """Of the shipped network with the targets: on orientation, minutiae's direction, and ridges."""
    network, found = Network(DEFAULT_MODEL), [[], [], []]
    for pixels, wanted in drawn:
        products = network.read(pixels[0]) * np.pad(wanted / SCALE, ((0, 4), (0, 0), (0, 0)))
        inside, present = wanted[maps.MASK] > 0, wanted[maps.PRESENCE] > SCALE / 2
        found[0] += list(products[maps.ORIENTATION].sum(0)[inside])
        found[1] += list(products[maps.DIRECTION].sum(0)[present])
        found[2] += list(2 * products[maps.RIDGES].mean(0)[inside])
    return min(map(np.mean, found))


def test_the_shipped_network_says_what_synthetic_targets_ask():
    drawn = islice(samples([], np.random.default_rng(1)), 8)
    assert agreement((each.pixels[0], each.wanted[0]) for each in drawn) > 0.7


def test_labels_follow_a_print_that_is_turned_and_worn(labelled):
    drawn = (each for each in samples(labelled[0], np.random.default_rng(1)) if each.fold == 1)
    assert agreement((each.pixels[0], each.wanted[0]) for each in islice(drawn, 8)) > 0.7


def test_a_clear_mate_supplies_the_minutiae_under_a_smudge(labelled):
    def hidden(each):
        x, y = each.truth.points.real, -each.truth.points.imag
        return np.count_nonzero(
            (abs(x - 160) < 28) & (abs(y - 200) < 28) & (each.truth.chances > 0.6)
        )

    (_, with_mate), (alone,) = labelled
    assert list(with_mate.mates) == [0]
    assert hidden(with_mate) >= hidden(alone) + 2


def test_every_symmetry_moves_pictures_targets_and_minutiae_alike(torch):
    from ridgeline.lab.network.symmetry import SYMMETRIES, transformed, transformed_minutiae

    sample = max(islice(samples([], np.random.default_rng(2)), 6), key=lambda s: s.shared.sum())
    pictures = set()
    for steps in SYMMETRIES:
        pixels, wanted = (transformed(torch.tensor(part), steps).numpy() for part in sample[:2])
        pictures.add(pixels.tobytes())
        assert agreement(zip(pixels, wanted, strict=True)) > 0.6
        minutiae = transformed_minutiae(torch.tensor(sample.minutiae[0]), steps, pixels.shape[-1])
        x, y, angle = minutiae.numpy()[sample.shared].T
        cosine, sine = wanted[0, maps.DIRECTION][:, y.astype(int) // 4, x.astype(int) // 4] / SCALE
        assert np.median(cosine * np.cos(angle) + sine * np.sin(angle)) > 0.95
    assert len(pictures) == 8


def test_a_fold_s_network_never_learns_from_its_fold(torch, labelled):
    from ridgeline.lab.network.pool import Pool, drawing

    rng = np.random.default_rng(0)
    with drawing(labelled[0], 1, rng) as parcels:
        pool = Pool(parcels, 16, torch.device("cpu"))
        pool.refill(32)
    assert 1 in pool.batch(16, None, rng).folds
    assert 1 not in pool.batch(16, 1, rng).folds


def test_no_fold_s_network_learns_from_someone_in_both_folds():
    folds = [0, 1, SYNTHETIC, BOTH_FOLDS]
    assert is_outside(folds, 0).tolist() == [False, True, True, False]
    assert is_outside(folds, None).all()


def test_a_learner_resumes_exactly_and_exports_what_it_has_learnt(torch, tmp_path):
    from ridgeline.lab.network.export import export
    from ridgeline.lab.network.learner import Learner
    from ridgeline.lab.network.pool import Batch

    drawn = list(islice(samples([], np.random.default_rng(0)), 2))
    fields = [torch.tensor(np.array(field)) for field in zip(*drawn, strict=True)]
    batch = Batch(*(field.flatten(0, 1) for field in fields[:3]), *fields[3:])
    torch.manual_seed(0)
    first, resumed = Learner(torch.device("cpu")), Learner(torch.device("cpu"))
    first.step(batch, 1e-3)
    first.save(tmp_path / "state.pt")
    resumed.load(tmp_path / "state.pt")
    for learner in first, resumed:
        learner.step(batch, 2e-3)
    assert resumed.steps == 2
    assert all(map(torch.equal, first.networks.parameters(), resumed.networks.parameters()))

    network = Network(Model({"extraction": export(first.reader, first.describer, drawn)}))
    pixels, poses = drawn[0].pixels[0, 0, :160, :224], drawn[0].minutiae[0] / 2
    with torch.no_grad():
        expected = first.reader(torch.tensor(pixels).float()[None, None])
        values = first.describer(expected, torch.tensor(poses)[None], torch.tensor([224.0, 160.0]))
    said = network.read(pixels)
    # A barely trained network has wide ranges, and loses about 6% to rounding.
    assert np.abs(said - expected[0].numpy()).mean() < 0.12 * expected.abs().mean()
    bits = np.unpackbits(network.describe(said, poses).view(np.uint8))
    assert np.mean(bits == (values.flatten() > 0).numpy()) > 0.93


def test_the_command_trains_for_each_fold_and_goes_on_where_it_stopped(torch, tmp_path):
    from typer.testing import CliRunner

    from ridgeline.cli.app import app

    def steps_after(minutes, *options):
        arguments = [tmp_path / "prints", "-o", tmp_path / "own.npz", "--checkpoints", tmp_path]
        arguments += ["--minutes", minutes, "--force", *options]
        ran = CliRunner().invoke(app, ["fit-network", *map(str, arguments)], catch_exceptions=False)
        assert ran.exit_code == 0
        return torch.load(tmp_path / "network.pt")["steps"]

    (tmp_path / "prints").mkdir()
    for number in 0, 1:
        cv2.imwrite(str(tmp_path / f"prints/1_{number}.png"), Finger(1).impression(number))
    steps = steps_after(0.01, "--keep-folds")
    models = [load_model(file) for file in tmp_path.glob("own*.npz")]
    assert len({model.digest("extraction") for model in [*models, DEFAULT_MODEL]}) == 4
    assert steps_after(0.01) == steps > 0
