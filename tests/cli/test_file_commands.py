import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


def test_classify_and_inspect_give_the_public_json(run, folder):
    classified, failure = run("classify people/ada.png gone.png --json", status=1).lines
    chances = [entry["probability"] for entry in classified["classes"]]
    assert sorted(entry["class"] for entry in classified["classes"]) == sorted("ATLRW")
    assert chances == sorted(chances, reverse=True) and sum(chances) == pytest.approx(1, abs=0.01)
    assert failure["probe"] == "gone.png" and "cannot read" in failure["error"]
    (found,) = run("inspect people/ada.png --position 2 --json").lines[0]["prints"]
    assert (found["position"], found["ppi"]) == (2, 500) and found["quality"] > 40
    assert found["minutiae"][0].keys() == {"x", "y", "angle", "kind", "reliability"}


def test_a_poor_print_gets_its_reason_in_words(run, folder):
    image = Image.open("people/ada.png")
    x, y = image.width // 2, image.height // 2
    image.crop((x - 90, y - 90, x + 90, y + 90)).save("tip.png")
    assert "too small" in run("inspect tip.png").out


@pytest.mark.parametrize("target", ["iso", "ansi", "xyt", "xyt-m1", "template"])
def test_a_converted_print_matches_and_overwrites_nothing(run, folder, target):
    (file,) = run(f"convert people/ada.png --to {target} --out out --json").lines[0]["files"]
    assert run(f"compare {file} probes/ada.png --json").lines[0]["decision"] == "match"
    assert run(f"compare {file} probes/bo.png --json").lines[0]["decision"] == "no_match"
    assert "exists already" in run(f"convert probes/ada.png --to {target} --out out", status=1).err


def test_different_positions_are_compared_unless_narrowed(run, folder):
    line = "compare people/ada.png probes/ada.png --position 2 --position 3 --json"
    assert run(f"{line} --positions own").lines[0]["decision"] == "inconclusive"
    assert "another position" in run(line).lines[0]["notes"][0]
    assert run(f"{line} --positions any").lines[0]["decision"] == "match"


def test_a_raw_buffer_needs_its_size(run, folder):
    image = Image.open("people/ada.png")
    (folder / "raw").write_bytes(image.tobytes())
    assert "state its size" in run("inspect raw", status=1).err
    assert run(f"compare raw probes/ada.png --size {image.width}x{image.height}").out[:5] == "match"


def test_pictures_mark_the_minutiae_and_replace_only_pictures(run, folder):
    (found,) = run("inspect people/ada.png --picture out.png --json").lines[0]["prints"]
    drawn = np.asarray(Image.open("out.png"), int)
    for minutia in found["minutiae"]:
        x, y = 2 * minutia["x"], 2 * minutia["y"] + 64
        ring = drawn[y - 9 : y + 9, max(x - 9, 0) : x + 9]
        assert (abs(ring[..., 0] - ring[..., 2]) > 150).any()
    run("compare people/ada.png probes/ada.png --picture out.png")
    assert Image.open("out.png").width > 1.9 * drawn.shape[1]
    assert "exists already" in run("inspect people/ada.png --picture people/bo.png", status=1).err


def test_help_loads_no_heavy_library():
    code = "import sys, ridgeline.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "grpc", "sqlalchemy", "pydantic", "PIL", "cv2"} & set(loaded)
