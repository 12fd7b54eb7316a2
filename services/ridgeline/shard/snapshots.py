"""A shard's snapshots, which only speed up its restart, and when to write them."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ridgeline.runtime.files import remove_partial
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
    _next_write: dict[str, float] = field(default_factory=dict)  # by epoch; monotonic clock

    def paused(self, epoch: str) -> bool:
        """Each gallery has its own pause, so that a busy one cannot hold up another's erasures."""
        return time.monotonic() < self._next_write.get(epoch, 0)

    def exists(self, epoch: str) -> bool:
        return self.folder is not None and self._path(epoch).exists()

    def left_behind(self, epoch: str) -> bool:
        """Whether an earlier run wrote a snapshot. One that it did not finish is removed."""
        if self.folder:
            remove_partial(self._path(epoch))
        return self.exists(epoch)

    def load(self, epoch: str) -> Arrays | None:
        return self.store.load_snapshot(self._path(epoch)) if self.left_behind(epoch) else None

    def save(self, epoch: str, arrays: Arrays) -> bool:
        """Whether it was written."""
        started = time.monotonic()
        try:
            self.store.save_snapshot(self._path(epoch), arrays)
        except OSError as error:
            log.warning("cannot write a snapshot: %s", error)
            self._next_write[epoch] = time.monotonic() + LONGEST_PAUSE
            return False
        pause = min((time.monotonic() - started) * PAUSE_RATIO, LONGEST_PAUSE)
        self._next_write[epoch] = time.monotonic() + pause
        return True

    def discard(self, epoch: str) -> None:
        if self.exists(epoch):
            try:
                self._path(epoch).unlink(missing_ok=True)
            except OSError as error:
                log.error("cannot remove a snapshot, which may hold a deleted subject: %s", error)

    def prune(self, epochs: Collection[str]) -> None:
        """Remove the files of former galleries and shard counts, which nobody would erase from."""
        self._next_write = {e: at for e, at in self._next_write.items() if e in epochs}
        current = tuple(f"{epoch}.{self.shards}." for epoch in epochs)
        for path in self.folder.glob("*.snapshot*") if self.folder else ():
            if not path.name.startswith(current):
                path.unlink(missing_ok=True)

    def _path(self, epoch: str) -> Path:
        assert self.folder
        return self.folder / f"{epoch}.{self.shards}.{self.shard}.snapshot"
