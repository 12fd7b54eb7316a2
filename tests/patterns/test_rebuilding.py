"""The documented sequence that rebuilds the shipped models, at a tiny size.

A network needs minutes to learn anything, so its own tests cover the first command, and the others
start from the shipped one.
"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ridgeline.lab.scoring import rebuild, tail, trials, weights
from ridgeline.model import DEFAULT_MODEL, SHIPPED, load_model


def test_each_command_adds_its_sections_and_the_result_matches(
    command, labelled_folder, monkeypatch
):
    monkeypatch.setattr(weights, "STRANGERS", 1000)
    monkeypatch.setattr(tail, "MIN_STRANGERS", 600)
    monkeypatch.setattr(trials, "VIEWED", 15)
    monkeypatch.setattr(rebuild, "calibrate", partial(tail.calibrate, strangers=2000))
    monkeypatch.setattr(rebuild, "SCORINGS", ("default", "bit-8-lss"))
    fitted, options = {"patterns", "frequencies", "centroids", "evidence", "calibration"}, []
    if find_spec("torch"):
        monkeypatch.setattr("ridgeline.lab.scoring.projection.STEPS", 40)
        monkeypatch.setattr("ridgeline.lab.scoring.projection.SYNTHETIC_FINGERS", 100)
        fitted, options = fitted | {"codes"}, ["--codes"]
    DEFAULT_MODEL.replacing(extraction=DEFAULT_MODEL["extraction"]).save("1.npz")
    Path("cards.csv").write_text("f1,f2,f3,f4,f5,f6,f7,f8,f9,f10\nR,L,R,W,A,L,T,L,L,L\n")

    quick = ("--no-validate", "--steps", 30, "--networks", 1, "--jobs", 1)
    command("train", labelled_folder, *quick, "--model", "1.npz", "-o", "2.npz")
    command("stats", "--cards", "cards.csv", "--model", "2.npz", "-o", "3.npz")
    command("fit", labelled_folder, *options, "--published", "--model", "3.npz", "-o", "4.npz")

    model = load_model("4.npz")
    assert {*model.own, "codes"} == {file.stem for file in SHIPPED.glob("*.npz")}
    assert all(model.digest(name) != DEFAULT_MODEL.digest(name) for name in fitted)
    [compared] = command("compare", *sorted(labelled_folder.glob("0_?.bmp")), "--model", "4.npz")
    assert compared["decision"] == "match"
