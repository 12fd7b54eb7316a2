"""Writes the files that commands make."""

import os
from pathlib import Path

from ridgeline.runtime.files import write_private
from ridgeline_client.errors import BadInput


def require_writable(file: Path, force: bool) -> None:
    """For a command to check before its long work, so that none is lost."""
    if file.exists() and not force:
        raise BadInput(f"{file} exists already; choose another name, or give --force")
    if file.is_dir() or not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise BadInput(f"{file}: cannot write there; name a file in a folder of your own")


def write_new(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """Only the owner can read the file, since it may hold a print."""
    if path.exists() and not overwrite:
        raise BadInput(f"{path} exists already; choose another name, or remove it")
    try:
        write_private(path, content)
    except OSError as error:
        raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
