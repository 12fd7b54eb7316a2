"""A shard's snapshots, which only speed up its restart, and when to write them."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ridgeline.shard.slice import Arrays
from ridgeline.store import Store

PAUSE_RATIO = 50  # the pause after a write, to the time that it took
LONGEST_PAUSE = 300.0  # seconds

log = logging.getLogger(__name__)


@dataclass
class Snapshots:
    """One file for each gallery, named by its epoch."""

    store: Store
    folder: Path | None
    shard: int
    shards: int
    next_write: float = 0.0  # on the monotonic clock

    def exists(self, epoch: str) -> bool:
        return self.folder is not None and self._path(epoch).exists()

    def load(self, epoch: str) -> Arrays | None:
        return self.store.load_snapshot(self._path(epoch)) if self.exists(epoch) else None

    def save(self, epoch: str, arrays: Arrays) -> None:
        started = time.monotonic()
        try:
            self.store.save_snapshot(self._path(epoch), arrays)
            pause = min((time.monotonic() - started) * PAUSE_RATIO, LONGEST_PAUSE)
        except OSError as error:
            log.warning("cannot write a snapshot: %s", error)
            self.discard(epoch)  # the old one may hold a deleted subject
            pause = LONGEST_PAUSE
        self.next_write = time.monotonic() + pause

    def discard(self, epoch: str) -> None:
        if self.exists(epoch):
            self._path(epoch).unlink(missing_ok=True)

    def prune(self, epochs: Iterable[str]) -> None:
        """Remove the files of former galleries and shard counts, which nobody would erase from."""
        current = tuple(f"{epoch}.{self.shards}." for epoch in epochs)
        for path in self.folder.glob("*.snapshot*") if self.folder else ():
            if not path.name.startswith(current):
                path.unlink(missing_ok=True)

    def _path(self, epoch: str) -> Path:
        assert self.folder
        return self.folder / f"{epoch}.{self.shards}.{self.shard}.snapshot"
