"""Writes the files in this folder. Run it with Ridgeline 0.1.0, which is the point of them:

    python write.py postgresql://USER@HOST

The prints are synthetic, and the encryption key is published.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg

import ridgeline
from ridgeline.embedded import EmbeddedGallery
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.settings import Settings
from ridgeline.store import Actor, Store
from ridgeline_client import Check

HERE = Path(__file__).parent
KEY = HERE.parent / "first-format/published-key"
OPERATOR = Actor("operator")
FINGERS = {
    "ada": 1,
    "ada-2": 2,
    "bob": 3,
    "cy": 4,
    "Jos\u00e9": 5,
    "Jose\u0301": 6,
    "Zoe\u0308 ": 7,
    "taken": 8,
    "gone": 9,
}
TEMPLATES = {seed: ridgeline.extract(Finger(seed).impression(0)) for seed in range(1, 11)}


def write(settings: Settings, export: Path) -> dict[str, str]:
    """Fill a database, and give its API keys."""
    with EmbeddedGallery(settings, DEFAULT_MODEL, "default") as default:
        photos = default.create_gallery("photos", keep_images=True)
        photos.enroll("ada", Finger(1).impression(0) & 0xC0)
        clinic = default.create_gallery("clinic")
        for name, seed in FINGERS.items():
            clinic.enroll(name, TEMPLATES[seed], metadata={"finger ": str(seed)})
        clinic.enroll("twin", TEMPLATES[3], check=Check(override="seen side by side"))
        clinic.enroll("no fingers", no_fingers=True)
        clinic.merge("ada", "ada-2")
        clinic.merge("cy", "taken")
        clinic.enroll("taken", TEMPLATES[10])
        clinic.mark_different("bob", "cy")
        clinic.verify("ada", TEMPLATES[1])
        with Store.open(settings) as store:
            store.export_gallery("clinic", export, OPERATOR, lambda *_: None)
        clinic.delete("gone")
    with Store.open(settings) as store:
        return {s: store.keys.create(Grant(s, frozenset({s})), OPERATOR) for s in Scope}


keys = {}
for kind, key in ("plain", None), ("encrypted", KEY):
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.load(data=folder, encryption_keys=key)
        keys[f"{kind} sqlite"] = write(settings, HERE / f"{kind}.export")
        content = settings.database_location.read_bytes()
        (HERE / f"{kind}.db.gz").write_bytes(gzip.compress(content))

        with psycopg.connect(f"{sys.argv[1]}/postgres", autocommit=True) as server:
            server.execute(f"CREATE DATABASE {kind}_0_1_0")
        url = f"{sys.argv[1]}/{kind}_0_1_0"
        settings = Settings.load(database=url, encryption_keys=key)
        keys[f"{kind} postgresql"] = write(settings, Path(folder, "unused.export"))
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url])
        statements = b"".join(x for x in dump.splitlines(True) if not x.startswith(b"\\"))
        (HERE / f"{kind}.sql.gz").write_bytes(gzip.compress(statements))
(HERE / "published-api-keys.json").write_text(json.dumps(keys, indent=2) + "\n")
