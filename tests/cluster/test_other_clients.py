"""The Node example and the manual's grpcurl lines, run as written against live services."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from ridgeline.runtime.local import services

ROOT = Path(__file__).parents[2]


def shell_blocks(page, mentioning):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return "".join(block for block in blocks if mentioning in block)


def bash(script, folder, **variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    options = {"cwd": folder, "env": os.environ | variables, "timeout": 120}
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_grpcurl_lines_enrol_and_identify(program, images, tmp_path):
    program("grpcurl")
    with services(tmp_path) as address:
        script = shell_blocks(ROOT / "docs/api.md", "grpcurl")
        result = bash(re.sub(r"(127.0.0.1|localhost):50051", address, script), images)
    assert result.returncode == 0, result.stderr
    assert "DECISION_MATCH" in result.stdout


def test_the_node_example_enrols_and_identifies(program, cluster, images):
    program("node")
    node = ROOT / "clients/node"
    if not (node / "node_modules").exists() and not os.environ.get("CI"):
        pytest.skip("run `npm install` in clients/node")
    cluster.clients[0].create_gallery("node")
    script = shell_blocks(node / "README.md", "example.js").replace("npm install\n", "")
    script += "node example.js identify stranger.png\nnode example.js enroll ada first.png\n"
    result = bash(
        script.replace("example.js", '"$EXAMPLE"'),
        images,
        EXAMPLE=str(node / "example.js"),
        RIDGELINE_SERVER=cluster.coordinators[0].settings.listen.replace("127.0.0.1", "localhost"),
        RIDGELINE_CA=str(cluster.ca),
        RIDGELINE_API_KEY=cluster.admin_key,
        RIDGELINE_GALLERY="node",
    )
    steps = r"enrolled ada .*\n(explored .*\n)+match: ada, .*\n(explored .*\n)+no match\n"
    assert re.fullmatch(steps, result.stdout), result.stderr
    assert result.returncode == 1 and "ALREADY_EXISTS" in result.stderr
