"""/openapi.json, against what the gateway does."""

import os
import subprocess

from ridgeline_client import Check

from .conftest import png

CONFIG = """
[parameters]
"path.gallery" = "{gallery}"

# A schema cannot say that a file is a fingerprint. What does not fit the schema gets 400.
[checks.positive_data_acceptance]
expected-statuses = ["2xx", 404, 409, 422]
"""


def test_schemathesis_finds_nothing(site, gallery, program, tmp_path):
    """RIDGELINE_TEST_EXAMPLES asks for a longer run, with all the phases."""
    gallery.enroll("ada", png(1))
    gallery.enroll("eve", png(1, 1), check=Check(hold=True))
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(gallery=gallery.name))
    examples = os.environ.get("RIDGELINE_TEST_EXAMPLES")
    depth = ["--max-examples", examples] if examples else ["-n", "10", "--phases", "fuzzing"]
    command = [
        program("schemathesis"),
        "run",
        f"{site.url}/openapi.json",
        "--checks",
        "all",
        *depth,
    ]
    command += ["--header", f"Authorization: Bearer {site.admin_key}", "--seed", "1", "--no-color"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
