"""The Compose stack, under a project name, port and secrets of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from ridgeline.runtime.process import free_addresses
from ridgeline_client import Client
from ridgeline_client.errors import Unauthenticated

pytestmark = pytest.mark.compose


def run(*command):
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)


@pytest.fixture
def stack(tmp_path, monkeypatch):
    [address] = free_addresses(1)
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", f"ridgeline-test-{os.getpid()}")
    monkeypatch.setenv("RIDGELINE_SECRETS", str(tmp_path / "secrets"))
    monkeypatch.setenv("RIDGELINE_PORT", address.partition(":")[2])
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    yield address, tmp_path / "secrets"
    print(run("docker", "compose", "logs", "--tail", "20"))
    run("docker", "compose", "down", "--volumes")


@pytest.fixture
def pairs(request, images):
    """Two impressions of each of some fingers, real ones if there are any."""
    if not os.environ.get("RIDGELINE_TEST_DATA"):
        return {"ada": (images / "first.png", images / "second.png")}
    folder = request.getfixturevalue("real_data") / "fvc2002"
    firsts = sorted(folder.glob("[dD][bB]2*/*_1.*"))
    return {first.stem: (first, first.with_stem(first.stem[:-1] + "2")) for first in firsts}


def test_prints_are_identified_before_and_after_a_restart(stack, pairs):
    address, secrets = stack
    assert pairs
    for restarted in False, True:
        run("make", "--old-file=image", "--old-file=install", "up")
        ca, key = secrets / "public/ca.crt", (secrets / "api-key").read_text()
        with Client(address, ca=ca) as stranger, pytest.raises(Unauthenticated):
            stranger.status()
        with Client(address, ca=ca, api_key=key) as client:
            if not restarted:
                for name, (first, _) in pairs.items():
                    client.enroll(name, first)
            for name, (_, second) in pairs.items():
                assert client.identify(second).match.subject == name
        listed = run("docker", "compose", "ps", "--format", "json").splitlines()
        published = {
            (service["Service"], port["URL"])
            for service in map(json.loads, listed)
            for port in service["Publishers"] or ()
            if port["PublishedPort"]
        }
        assert published == {("coordinator", "127.0.0.1")}
        run("make", "down")
