from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_images

from ridgeline.formats import minutiae_records, xyt
from ridgeline.lab.synthesis import Finger
from ridgeline_client.errors import BadInput, UnusablePrint

from . import samples

MATCH = 60
LATENTS = {"type-9-13-m1.an2", "type9.an2k"}
NO_FINGER = {"pass-type-1-mandatory-only.an2", "type-6.an2", "cmp00018.wsq", *LATENTS}


def exports(template):
    return {
        "iso": minutiae_records.write([template], ansi=False),
        "ansi": minutiae_records.write([template], ansi=True),
        "xyt": xyt.write(template, m1=False),
        "xyt-m1": xyt.write(template, m1=True),
        "template": template.to_bytes(),
    }


@pytest.fixture(params=["synthetic", "real"])
def mates(request):
    if request.param == "synthetic":
        return [Finger(1, "W").impression(number) for number in (0, 1)]
    folder = request.getfixturevalue("real_data") / "fvc2002/DB1_B"
    return [cv2.imread(str(folder / f"101_{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (1, 2)]


def test_a_print_in_any_form_matches_its_mate(analyzer, score, mates):
    (first,), mate = (analyzer.analyze(pixels).prints for pixels in mates)
    records = {name: (data, {}) for name, data in exports(first.template).items()}
    for name, (data, options) in (samples.image_forms(mates[0]) | records).items():
        prints = analyzer.analyze(data, **options).prints
        assert score(prints, mate) > MATCH, name
        assert sum(prints[0].template.classes) == pytest.approx(1, abs=0.01), name


@pytest.mark.parametrize("degrees", [20, 90, 180, 250])
def test_exported_records_match_at_any_rotation(analyzer, score, pixels, degrees):
    turn = cv2.getRotationMatrix2D((pixels.shape[1] / 2, pixels.shape[0] / 2), degrees, 1)
    turn[:, 2] += 100
    turned = cv2.warpAffine(pixels, turn, (700, 700), flags=cv2.INTER_CUBIC, borderValue=255)
    upright = analyzer.analyze(pixels).prints
    for name, data in exports(analyzer.analyze(turned).prints[0].template).items():
        assert score(analyzer.analyze(data).prints, upright) > MATCH, name


def test_a_card_goes_on_past_a_blank_finger_and_says_so(analyzer, pixels):
    card = samples.transaction(samples.type_4(pixels, 11), samples.type_4(pixels * 0, 3))
    analysis = analyzer.analyze(card, position=9)
    assert [found.template.position for found in analysis.prints] == [1]
    assert "right middle" in analysis.notes[0] and "blank" in analysis.notes[0]


def test_an_examiner_s_class_is_kept_in_a_template(analyzer, pixels):
    (examined,) = analyzer.analyze(pixels, pattern="A").prints
    (again,) = analyzer.analyze(replace(examined.template, classifier=1).to_bytes()).prints
    assert again.template.classes == (1, 0, 0, 0, 0)


def test_what_is_not_a_print_is_refused_by_name(analyzer):
    with pytest.raises(UnusablePrint, match="blank"):
        analyzer.analyze(np.full((300, 300), 200, np.uint8))
    with pytest.raises(UnusablePrint, match="too few minutiae"):
        analyzer.analyze(exports(samples.template(samples.MINUTIAE[:3]))["iso"])
    noise = np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8)
    photos = load_sample_images().images
    for photo in *photos, cv2.resize(photos[0], None, fx=1.5, fy=1.5), noise:
        with pytest.raises(UnusablePrint, match="not a fingerprint"):
            analyzer.analyze(photo)


def test_every_sample_file_is_read_or_refused_with_a_reason(analyzer, real_data):
    counts = {}
    for file in (real_data / "formats").glob("*/*.*"):
        if file.name in NO_FINGER:
            with pytest.raises(BadInput, match=r"no finger|not a fingerprint"):
                analyzer.analyze(file.read_bytes())
        elif file.suffix != ".json" and "tpcard" not in file.name:
            counts[file.name] = len(analyzer.analyze(file.read_bytes()).prints)
    several = {
        **dict.fromkeys(["a001.wsq", "a018.wsq", "a070.wsq", "a089.wsq", "b157.wsq"], 4),
        **dict.fromkeys(["sample_01.wsq", "sample_04.wsq", "sample_11.wsq"], 2),
        **dict.fromkeys(["pass-type-14-fld21.an2", "pass-type-14-mandatory-only.an2"], 2),
        **{file.name: 2 for file in real_data.glob("formats/minutiae-records/*.dat")},
        **dict.fromkeys(["pass-type-4-14-flats.an2", "type-4-slaps.an2"], 10),
        **{"type-14-amp-nqm-utf8.an2": 9, "type9-efs.an2k": 8},
    }
    assert {name: count for name, count in counts.items() if count != 1} == several


@pytest.mark.parametrize("folder", ["fvc2002/DB1_B-iso", "formats/xyt/default", "formats/xyt/m1"])
def test_other_vendors_minutiae_and_our_images_identify_each_other(
    analyzer, score, real_data, folder
):
    def analysed(files):
        return {file.stem: analyzer.analyze(file.read_bytes()).prints for file in files}

    records = analysed((real_data / folder).glob("*_[12].*"))
    images = analysed((real_data / "fvc2002/DB1_B").glob("*_[12].png"))
    for probes, enrolled in (records, images), (images, records):
        right = 0
        for name, probe in probes.items():
            others = [other for other in enrolled if other[-1] != name[-1]]
            right += max(others, key=lambda other: score(probe, enrolled[other]))[:3] == name[:3]
        assert right >= 0.95 * len(probes) == 19
