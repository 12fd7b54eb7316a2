import itertools
import json
import shlex
import sys
from dataclasses import dataclass

import pytest
from PIL import Image

from ridgeline.cli import main
from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.local import services
from ridgeline_client import Client

PEOPLE = {"ada": 31, "bo": 32, "007": 33, "Zoë": 34}
_numbers = itertools.count()


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command line in this process, and checks its exit status."""

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ridgeline", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        ran = Ran(ended.value.code, *capsys.readouterr())
        assert ran.status == status, (line, ran)
        return ran

    return run


@pytest.fixture(scope="session")
def cases(real_data):
    if not (folder := real_data.parent / "cases").is_dir():
        pytest.skip("there is no folder of cases beside RIDGELINE_TEST_DATA")
    return folder


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with services(tmp_path_factory.mktemp("data")) as address:
        yield address


@pytest.fixture(scope="package")
def images():
    fingers = {name: Finger(seed) for name, seed in (PEOPLE | {"stranger": 35}).items()}
    return {(name, n): f.impression(n, wear=0.1) for name, f in fingers.items() for n in (0, 1)}


@pytest.fixture
def folder(tmp_path, monkeypatch, images):
    """The working folder, with people/NAME.png and another impression in probes/NAME.png."""
    monkeypatch.chdir(tmp_path)
    for (name, number), pixels in images.items():
        if number or name in PEOPLE:
            path = tmp_path / ("people", "probes")[number] / f"{name}.png"
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(pixels).save(path, compress_level=0)
    return tmp_path


@pytest.fixture
def on(run, server, folder):
    """Runs a command on a fresh gallery of the server."""
    name = f"test-{next(_numbers)}"
    with Client(server) as client:
        client.create_gallery(name, keep_images=True)
    return lambda line, status=0: run(f"{line} --server {server} --gallery {name}", status)
