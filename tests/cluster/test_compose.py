"""The Compose stack, under a project name, port and secrets of its own."""

import json
import os
import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

from ridgeline.runtime.process import free_addresses
from ridgeline_client import Client
from ridgeline_client.errors import Unauthenticated

pytestmark = pytest.mark.compose

BYSTANDERS = 5000  # enough for each shard to leave a snapshot


class Stack(NamedTuple):
    address: str
    http: str
    secrets: Path

    @property
    def ca(self):
        return self.secrets / "public/ca.crt"

    @property
    def key(self):
        return (self.secrets / "api-key").read_text().strip()


def run(*command):
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)


@pytest.fixture
def stack(tmp_path, monkeypatch):
    address, http = free_addresses(2)
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", f"ridgeline-test-{os.getpid()}")
    monkeypatch.setenv("RIDGELINE_SECRETS", str(tmp_path / "secrets"))
    monkeypatch.setenv("RIDGELINE_PORT", address.partition(":")[2])
    monkeypatch.setenv("RIDGELINE_HTTP_PORT", http.partition(":")[2])
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    yield Stack(address, http, tmp_path / "secrets")
    print(run("docker", "compose", "logs", "--tail", "20"))
    run("docker", "compose", "down", "--volumes")


@pytest.fixture
def pairs(request, images):
    """Two impressions of each of some fingers, real ones if there are any."""
    if not os.environ.get("RIDGELINE_TEST_DATA"):
        return {"ada": (images / "first.png", images / "second.png")}
    folder = request.getfixturevalue("real_data") / "fvc2002"
    firsts = sorted(folder.glob("DB2_B/*_1.*"))
    return {first.stem: (first, first.with_stem(first.stem[:-1] + "2")) for first in firsts}


def up(stack, *options):
    """Start the stack, and give a client of it."""
    run("make", *options, "--old-file=image", "--old-file=install", "up")
    return Client(stack.address, ca=stack.ca, api_key=stack.key)


def identifies(client, pairs):
    return [client.identify(second).match.subject for _, second in pairs.values()] == list(pairs)


def test_prints_are_identified_before_and_after_a_restart(stack, pairs):
    assert pairs
    with up(stack) as client:
        for name, (first, _) in pairs.items():
            client.enroll(name, first)
        assert identifies(client, pairs)
    with Client(stack.address, ca=stack.ca) as stranger, pytest.raises(Unauthenticated):
        stranger.status()

    name, (_, probe) = next(iter(pairs.items()))
    trust = ssl.create_default_context(cafile=stack.ca)
    with httpx.Client(base_url=f"https://{stack.http}", verify=trust, trust_env=False) as web:
        assert "<html" in web.get("/").text
        assert web.get("/v1/caller").status_code == 401
        web.headers["authorization"] = f"Bearer {stack.key}"
        found = web.post("/v1/galleries/default/identify", files={"file": probe.read_bytes()})
        assert found.json()["candidates"][0]["subject"] == name

    listed = run("docker", "compose", "ps", "--format", "json").splitlines()
    published = {
        (service["Service"], port["URL"])
        for service in map(json.loads, listed)
        for port in service["Publishers"] or ()
        if port["PublishedPort"]
    }
    assert published == {("coordinator", "127.0.0.1"), ("gateway", "127.0.0.1")}
    logs = run("docker", "compose", "logs")
    assert '"ready"' in logs and "compiling kernels" not in logs

    run("make", "down")
    with up(stack) as client:
        assert identifies(client, pairs)


def test_a_gallery_that_the_last_release_filled_is_identified(stack, pairs):
    if not (release := os.environ.get("RIDGELINE_TEST_RELEASE")):
        pytest.skip("RIDGELINE_TEST_RELEASE does not name a checkout; see docs/deployment.md")
    options = "--directory", release, "RIDGELINE_IMAGE=ridgeline:release"
    up(stack, *options).close()
    older = Path(release, ".venv/bin/ridgeline")
    variables = {"RIDGELINE_CA": stack.ca, "RIDGELINE_API_KEY": stack.key}
    commands = [["enroll", first, "--subject", name] for name, (first, _) in pairs.items()]
    commands.append(["synth", "gallery", "--count", str(BYSTANDERS)])
    for command in commands:
        subprocess.run([older, *command, "--server", stack.address], env=variables, check=True)
    run("make", *options, "down")

    with up(stack) as client:
        assert client.status().subjects == len(pairs) + BYSTANDERS
        assert identifies(client, pairs)
