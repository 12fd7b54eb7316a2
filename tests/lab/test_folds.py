"""People who are in both folds, under different names."""

import cv2

from ridgeline.lab.datasets import read_labelled
from ridgeline.lab.folds import in_both_folds, without_fold
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL


def test_someone_with_several_names_is_fitted_in_neither_fold(tmp_path):
    # One person is "one" in the first data set, and "ten" and "two" in the second.
    fingers = {"a/one_1": 1, "a/one_2": 2, "b/ten_1": 1, "b/two_2": 2, "a/six_1": 3, "b/five_1": 4}
    for number, (name, seed) in enumerate(fingers.items()):
        (file := tmp_path / f"{name}_1.png").parent.mkdir(exist_ok=True)
        cv2.imwrite(str(file), Finger(seed).impression(number, wear=0.1))
    samples = read_labelled(tmp_path)
    assert {sample.person for sample in samples if sample.fold == 0} == {"two"}

    assert {s.person for s in in_both_folds(samples, DEFAULT_MODEL)} == {"one", "ten", "two"}
    assert [s.person for s in without_fold(samples, 0, DEFAULT_MODEL)] == ["six", "five"]
