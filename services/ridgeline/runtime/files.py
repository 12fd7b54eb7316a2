"""Writing a file that only its owner can read, whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    descriptor, partial = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)


def remove_partial(path: Path) -> None:
    """Remove what was left by processes that were killed while they replaced this file."""
    for partial in path.parent.glob("*.partial"):
        if partial.name.rsplit(".", 2)[0] == path.name:
            partial.unlink(missing_ok=True)
