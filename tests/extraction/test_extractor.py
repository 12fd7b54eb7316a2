import cv2
import numpy as np
import pytest

from ridgeline.extraction import Extractor, assess
from ridgeline.extraction.quality import flows_like_skin
from ridgeline.lab.synthesis import Finger
from ridgeline.lab.synthesis.finger import FLAT_SHAPE, touch
from ridgeline.lab.synthesis.ink import capture
from ridgeline.lab.synthesis.pose import draw_pose
from ridgeline.template import RidgeField, radians
from ridgeline_client.errors import LimitExceeded, UnusablePrint


@pytest.fixture(scope="module")
def extractor():
    return Extractor()


@pytest.fixture(scope="module")
def pixels():
    return Finger(1).impression(0, wear=0.1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("inverted", [False, True])
def test_it_finds_the_minutiae_and_ridges_that_were_drawn(extractor, seed, inverted):
    rng = np.random.default_rng(seed)
    truth = touch(Finger(seed).master, draw_pose(rng, False), FLAT_SHAPE)
    picture = capture(truth.inked(rng, 0.2), rng, 0.2)
    template = extractor.extract(255 - picture if inverted else picture)

    sure = template.minutiae[template.minutiae["reliability"] > 60]
    near = abs(sure["x"] - 1j * sure["y"].astype(float) - truth.points[:, None]) < 5
    near &= np.cos(radians(sure) - truth.angles[:, None]) > 0.9
    depth = truth.depth[sure["y"], sure["x"]]
    assert depth.min() > -16  # finger 2 lies beside a ghost
    assert near.any(0)[depth > 3].mean() > 0.85
    assert near.any(1).mean() > 0.7

    rows, columns = template.field.cells.shape
    inside = truth.depth[8::16, 8::16][:rows, :columns] > 16
    assert template.field.mask[inside].mean() > 0.98
    orientation, period = (
        a[2::4, 2::4][:rows, :columns] for a in (truth.orientation, truth.period)
    )
    assert np.median(abs(np.sin(template.field.orientation - orientation))[inside]) < 0.06
    assert np.median(abs(template.field.period / period - 1)[inside]) < 0.06


def test_margins_only_shift_the_minutiae(extractor, pixels):
    placed = [np.pad(pixels, ((m, 40), (2 * m, 40)), constant_values=255) for m in (32, 320)]
    first, second = (extractor.extract(picture).minutiae for picture in placed)
    assert np.array_equal(first["x"] + 576, second["x"])
    assert np.array_equal(first["y"] + 288, second["y"])


def test_quality_falls_and_says_why(extractor, pixels):
    good = assess(extractor.extract(pixels))
    small = assess(extractor.extract(pixels[110:290, 70:250]))
    smeared = pixels.copy()
    smeared[170:] = cv2.GaussianBlur(pixels, (0, 0), 7)[170:]
    noise = np.random.default_rng(0).normal(0, 12, pixels.shape)
    smudged = assess(extractor.extract((smeared + noise).clip(0, 255).astype(np.uint8)))
    assert good.reasons == ()
    assert "too small" in small.reasons
    assert smudged.reasons
    assert good.score > max(small.score, smudged.score)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (300, 300)])
@pytest.mark.parametrize("spread", [1, 256])
def test_blank_and_noisy_images_are_refused(extractor, shape, spread):
    with pytest.raises(UnusablePrint):
        extractor.extract(np.random.default_rng(0).integers(spread, size=shape, dtype=np.uint8))


def test_an_image_too_large_for_a_finger_is_refused(extractor):
    with pytest.raises(LimitExceeded, match="2048"):
        extractor.extract(np.zeros((10, 2049), np.uint8))


def test_unclear_ridges_pass_for_skin_only_if_they_turn_and_do_so_smoothly():
    rows, columns = np.mgrid[:20, :20]
    arch = np.arctan2(columns - 10, rows - 22)
    rough = arch + np.random.default_rng(0).normal(0, 0.3, arch.shape)

    def passes(orientation, clarity):
        return flows_like_skin(RidgeField.of(orientation, 9, np.full(arch.shape, clarity)))

    assert passes(arch, 0.4) and passes(0 * arch, 0.9)
    assert not (passes(arch, 0.2) or passes(rough, 0.4) or passes(0 * arch, 0.4))
