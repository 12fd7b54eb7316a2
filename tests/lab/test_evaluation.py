import json
import subprocess
import sys

import numpy as np
import pytest

from ridgeline.lab import evaluation
from ridgeline.lab.datasets import read_labelled
from ridgeline.matching import Matcher
from ridgeline.model import load_model
from ridgeline_client.errors import BadInput


def test_error_rates_on_a_worked_example():
    genuine, impostor = np.array([3.0, 8, 9, 10]), np.array([0.0, 1, 2, 5])
    assert evaluation.equal_errors(genuine, impostor) == (0.25, 5)
    assert evaluation.missed_at(0.001, genuine, impostor).mean() == 0.25
    assert evaluation.missed_at(0.25, genuine, impostor).mean() == 0
    assert evaluation.missed_at(0.001, impostor[-1:], impostor).all()  # a tie is a miss


def test_names_give_fingers_and_a_competition_stays_in_one_fold(tmp_path):
    names = ["fvc2002/a/101_1.png", "fvc2002/b/102_1.png", "fvc2004/a/101_1.png", "p/7_2_1.png"]
    for name in [*names, "sd/f0001_05.wsq", "sd/s0001_05.wsq"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    samples = read_labelled(tmp_path)
    assert [s.finger for s in samples] == ["101", "102", "101", "7_2", "0001_05", "0001_05"]
    assert samples[0].fold == samples[1].fold != samples[2].fold
    (tmp_path / "p/left.png").touch()
    with pytest.raises(BadInput, match=r"left\.png.*FINGER_IMPRESSION"):
        read_labelled(tmp_path)


def test_drawn_prints_can_be_evaluated_and_calibrated_on(tmp_path):
    def ridgeline(*arguments):
        command = [sys.executable, "-m", "ridgeline", *arguments, "--json"]
        lines = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout
        return json.loads(lines.splitlines()[-1])

    assert (
        ridgeline("synth", "images", "people", "--subjects=17", "--impressions=4")["images"] == 68
    )
    assert 15 < ridgeline("calibrate", "people/manifest.csv", "-o", "own.npz")["measured_to"] < 40
    assert list(load_model(tmp_path / "own.npz").own) == ["calibration"]
    assert ridgeline("evaluate", "people/manifest.csv", "--model", "own.npz")["mean"]["rank_1"] == 1


class TestFloors:
    """What the shipped model has reached on real prints, less a little."""

    def test_the_three_hardest_flat_databases(self, real_data):
        names = ("DB1_B", "DB2_B", "DB4_B")
        samples = [s for name in names for s in read_labelled(real_data / "fvc2004" / name)]
        results = evaluation.evaluate(samples)
        assert evaluation.figures(results)["eer"].value < 0.005
        assert evaluation.figures(results)["fnmr"].value < 0.008
        assert all(seen <= 2 * promised + 2 for _, promised, seen in evaluation.promises(results))

    def test_rolled_prints(self, real_data):
        samples = [s for s in read_labelled(real_data / "sd4") if int(s.person) % 3 == 0]
        (result,) = evaluation.evaluate(samples)
        assert evaluation.figures([result])["rank_1"].value > 0.98
        assert evaluation.figures([result])["strong_mates"].value > 0.94
        assert all(seen <= 2 * promised + 2 for _, promised, seen in evaluation.promises([result]))

    def test_four_fingers_name_each_person_and_nobody_else(self, real_data):
        samples = [s for s in read_labelled(real_data / "uareu") if s.path.stem[-1] in "12"]
        hands = {}
        for sample, template in zip(samples, evaluation.extract_all(samples), strict=True):
            hands.setdefault((sample.person, sample.path.stem[-1]), []).append(template)
        matcher, people = Matcher(), {person for person, _ in hands}
        for probe in people:
            scores = {
                p: matcher.compare(hands[probe, "2"][:4], hands[p, "1"]).score for p in people
            }
            assert scores.pop(probe) > 200
            assert max(scores.values()) < 40
