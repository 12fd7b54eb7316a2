import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from ridgeline.cli.app import app
from ridgeline.extraction import Extractor
from ridgeline.lab.synthesis import Finger
from ridgeline.patterns.hierarchy import Described
from ridgeline.template import CLASSES


@pytest.fixture(scope="session")
def labelled_folder(tmp_path_factory):
    """Five synthetic fingers of each class, two rolled impressions each, and their labels.csv."""
    folder = tmp_path_factory.mktemp("labelled")
    lines = ["file,subject,class"]
    for seed, pattern in enumerate(CLASSES * 5):
        finger = Finger(seed, pattern)
        for number in range(2):
            Image.fromarray(finger.impression(number, True, 0.1)).save(
                folder / f"{seed}_{number}.bmp"
            )
            lines.append(f"{seed}_{number}.bmp,{seed},{pattern}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="session")
def left_loop():
    pixels = Finger(2, "L").impression(0, rolled=True, wear=0.1)
    return Described(Extractor().extract(pixels), pixels)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `ridgeline ... --json` in an empty folder, and gives the objects that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        ran = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert ran.exit_code == 0, ran.output
        return [json.loads(line) for line in ran.stdout.splitlines()]

    return run
