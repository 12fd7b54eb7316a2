"""What TLS, API keys and encryption at rest together add to a search.

    ridgeline synth gallery --count 1000000 --data DIR
    python benchmarks/security.py DIR

Two sets of services run side by side, one with none of the three and one on an encrypted copy
with all of them. Each probe goes to both in turn, so that the machine's noise falls on both.
"""

import argparse
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import CLUSTER, Role, Settings
from ridgeline.store import Actor, Store
from ridgeline_client import Client

PROBES = 300
ACTOR = Actor("benchmark")


def encrypted_copy(data: Path, copy: Path, keys: Path) -> str:
    """Returns an API key for the copy."""
    shutil.copytree(data, copy, ignore=shutil.ignore_patterns("*.snapshot"))
    with Store.at(data) as plain, Store(Settings.load(data=copy, encryption_keys=keys)) as store:
        store.rekey(ACTOR)
        for path in data.rglob("*.snapshot"):
            if arrays := plain.load_snapshot(path):
                store.save_snapshot(copy / path.relative_to(data), arrays)
        return store.keys.create(Grant("benchmark", frozenset({Scope.SEARCH})), ACTOR)


def start(stack: ExitStack, data: Path, secrets: Path | None = None) -> str:
    listen = dict(zip(CLUSTER, free_addresses(len(CLUSTER)), strict=True))
    processes = []
    for role in CLUSTER:
        options: dict[str, Any] = {
            "data": data,
            "snapshots": data / "snapshots",
            "classifier": listen[Role.CLASSIFIER],
            "shard_addresses": listen[Role.SHARD],
            "log_level": "warning",
        }
        if secrets:
            options |= {"tls": secrets / "public", "cluster_tls": secrets / role}
            options |= {"encryption_keys": secrets / "encryption/keys"}
        settings = Settings.load(listen=listen[role], monitor=free_addresses(1)[0], **options)
        processes.append(process := ServiceProcess(role, settings))
        stack.callback(process.wait)
        stack.callback(process.child.terminate)
    wait_until_ready(processes)
    return listen[Role.COORDINATOR]


def compare(clients: list[Client]) -> None:
    seconds = np.empty((PROBES, len(clients)))
    for row, (_, stranger) in enumerate(gallery_subjects(PROBES, seed=987_654)):
        for column in (row % 2, 1 - row % 2):
            began = time.perf_counter()
            clients[column].identify(stranger)
            seconds[row, column] = time.perf_counter() - began
    plain, secure = np.median(seconds, axis=0) * 1000
    added = np.median(seconds[:, 1] - seconds[:, 0]) * 1000
    print(f"{clients[0].status().gallery.prints:,} prints, medians of {PROBES} searches")
    print(f"none {plain:.1f} ms, all {secure:.1f} ms; added {added:.2f} ms, {added / plain:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="an unencrypted gallery with no API keys")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        secrets, copy = Path(scratch, "secrets"), Path(scratch, "copy")
        make_secrets(secrets)
        key = encrypted_copy(data, copy, secrets / "encryption/keys")
        plain = Client(start(stack, data))
        secure = Client(start(stack, copy, secrets), api_key=key, ca=secrets / "public/ca.crt")
        compare([stack.enter_context(plain), stack.enter_context(secure)])
