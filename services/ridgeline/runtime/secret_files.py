"""The folder of secrets for a cluster. Each folder in it is one mount or Kubernetes secret."""

import base64
import secrets
from collections.abc import Sequence
from pathlib import Path

from ridgeline.runtime import certificates, tls
from ridgeline.runtime.files import write_private
from ridgeline.runtime.keys import KEY_BYTES
from ridgeline.runtime.settings import CLUSTER
from ridgeline_client.errors import BadInput

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def make_secrets(folder: Path, hosts: Sequence[str] = (), new_key: bool = False) -> list[Path]:
    """Make whichever secrets are missing, and list the files written."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        raise BadInput(f"{folder}: other users can open it; name a new folder, or `chmod 700` it")
    written = []
    for path in folder / "database/password", folder / "grafana/password":
        if not path.exists():
            write_private(path, secrets.token_urlsafe().encode())
            written.append(path)
    if not (keys := folder / "encryption/keys").exists() or new_key:
        old = keys.read_bytes().split() if keys.exists() else []
        write_private(keys, b"\n".join([*old, new_encryption_key(), b""]))
        written.append(keys)
    if hosts or not (folder / "public" / tls.PRIVATE_KEY).exists():
        written += certificates.issue({folder / "public": [*hosts, *LOOPBACK_NAMES]})
    if not all((folder / role / tls.PRIVATE_KEY).exists() for role in CLUSTER):
        written += certificates.issue_for_cluster(folder)
    # Containers run as other users and mount the inner folders. The outer one keeps people out.
    for path in written:
        path.chmod(0o644)
        path.parent.chmod(0o755)
    return written


def new_encryption_key() -> bytes:
    return base64.b64encode(secrets.token_bytes(KEY_BYTES))
