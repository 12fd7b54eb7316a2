"""A shard's snapshots, which only speed up its restart, and when to write them.

Services with different shard counts may share a folder, as an embedded command does with `serve`.
"""

import fcntl
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ridgeline.runtime.files import remove_partial
from ridgeline.shard.slice import Arrays, Slice
from ridgeline.store import Store

PAUSE_RATIO = 50  # the pause after a write, to the time that it took
LONGEST_PAUSE = 300.0  # seconds
WRITING_SECONDS = 60  # an unfinished file that has not grown for longer was left by a crash

log = logging.getLogger(__name__)


@dataclass
class Snapshots:
    """One file for each gallery, named by its epoch."""

    store: Store
    folder: Path | None
    shard: int
    shards: int
    _next_write: dict[str, float] = field(default_factory=dict)  # by epoch; monotonic clock
    _claims: dict[str, BinaryIO] = field(default_factory=dict)  # by epoch; open and locked
    _erased_to: dict[tuple[Path, int], int] = field(default_factory=dict)  # of others', by mtime

    def may_save(self, epoch: str, closing: bool) -> bool:
        """Each gallery has its own pause, so that a busy one cannot hold up another's erasures."""
        paused = time.monotonic() < self._next_write.get(epoch, 0) and not closing
        return bool(self.folder) and not (paused or self.store.read_only)

    def exists(self, epoch: str) -> bool:
        return self.folder is not None and self._path(epoch).exists()

    def left_behind(self, epoch: str) -> bool:
        """Whether an earlier run wrote a snapshot. One that it did not finish is removed."""
        if self.folder and not self.store.read_only:
            remove_partial(self._path(epoch))
        return self.exists(epoch)

    def load(self, epoch: str) -> Arrays | None:
        self.claim(epoch)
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
        self.claim(epoch)
        pause = min((time.monotonic() - started) * PAUSE_RATIO, LONGEST_PAUSE)
        self._next_write[epoch] = time.monotonic() + pause
        return True

    def claim(self, epoch: str) -> None:
        """Tell other services that this one will keep the file's erasures up to date."""
        earlier = self._claims.pop(epoch, None)
        if self.folder:
            with suppress(OSError):
                self._claims[epoch] = file = self._path(epoch).open("rb")
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if earlier:
            earlier.close()

    def discard(self, epoch: str) -> None:
        if self.exists(epoch):
            self._remove(self._path(epoch))
            self.claim(epoch)

    def prune(self, galleries: Mapping[str, str]) -> None:
        """Remove the files that nobody would erase from. `galleries` has their names by epoch."""
        self._next_write = {e: at for e, at in self._next_write.items() if e in galleries}
        for epoch in self._claims.keys() - galleries.keys():
            self._claims.pop(epoch).close()
        for path in self.folder.glob("*.snapshot*") if self.folder else ():
            epoch, shards, *_ = path.name.split(".")
            with suppress(FileNotFoundError):
                if epoch not in galleries or (
                    shards != str(self.shards) and self._is_abandoned(path, galleries[epoch])
                ):
                    self._remove(path)

    def close(self) -> None:
        while self._claims:
            self._claims.popitem()[1].close()

    def _is_abandoned(self, path: Path, gallery: str) -> bool:
        """Whether another shard count's file may hold erased prints, with nobody to remove them."""
        written = path.stat().st_mtime_ns
        if path.suffix == ".partial":
            return written < time.time_ns() - WRITING_SECONDS * 1e9
        with path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        if (path, written) not in self._erased_to:
            self._erased_to[path, written] = Slice.erased_to(
                self.store.load_snapshot(path, first=1)
            )
        return self.store.gallery(gallery).died_after(self._erased_to[path, written])

    def _remove(self, path: Path) -> None:
        try:
            if not self.store.read_only:
                path.unlink(missing_ok=True)
        except OSError as error:
            log.error("cannot remove a snapshot, which may hold a deleted subject: %s", error)

    def _path(self, epoch: str) -> Path:
        assert self.folder
        return self.folder / f"{epoch}.{self.shards}.{self.shard}.snapshot"
