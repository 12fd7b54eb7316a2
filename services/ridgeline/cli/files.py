"""Writes the files that commands make."""

from pathlib import Path

from ridgeline.runtime.files import write_private
from ridgeline_client.errors import BadInput


def write_new(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """Only the owner can read the file, since it may hold a print."""
    if path.exists() and not overwrite:
        raise BadInput(f"{path} exists already; choose another name, or remove it")
    try:
        write_private(path, content)
    except OSError as error:
        raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
