"""Keeps one gallery's slice in step with the database."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from ridgeline.matching import Matcher
from ridgeline.matching.threads import Threads
from ridgeline.runtime import metrics
from ridgeline.shard.segments import NamedSegment, Piece, next_merge, opened, pieces_of, segments_of
from ridgeline.shard.slice import Slice, set_aside_of
from ridgeline.shard.snapshots import Snapshots
from ridgeline.store import Damage, Diverged, Head, StoredGallery, Version
from ridgeline_client.errors import Conflict, Misconfigured, Unavailable
from ridgeline_client.v1.shard_pb2 import View

GRACE_SECONDS = 30.0  # a replaced version stays this long, for searches still on their way here
REPLAY_PRINTS = 2000  # fewer new prints than this load faster than a snapshot is written
COMPACTION_PAUSE = 10  # after making segments again without their erased rows, to the time it took
RETRY_SECONDS = 30.0  # between attempts to read what was set aside
RETRIED = 100  # versions, at each

log = logging.getLogger(__name__)


class Follower:
    def __init__(
        self, gallery: StoredGallery, matcher: Matcher, threads: Threads, snapshots: Snapshots
    ) -> None:
        self._gallery, self._matcher = gallery, matcher
        self._threads, self._snapshots = threads, snapshots
        self._slice: Slice | None = None
        self._writing = threading.Lock()
        self._pins: list[int] = []  # the revisions that searches are reading
        self._heads: deque[tuple[float, int]] = deque()  # recent revisions, and when they were seen
        self._swept: tuple[Head, int] | None = None  # the head and horizon of the last sweep
        self._retried_at: Head | None = None
        self._unsaved_prints = 0
        self._unsaved_erasure = False
        self._next_compaction = self._next_retry = 0.0  # on the monotonic clock

    @contextmanager
    def pinned(self, revision: int) -> Iterator[None]:
        """Keep what this revision shows, unless it is deleted outright."""
        self._pins.append(revision)
        try:
            yield
        finally:
            self._pins.remove(revision)

    def at(self, view: View) -> Slice:
        """The slice, with everything up to the view's revision applied."""
        slice, wanted = self._slice, (view.epoch, view.revision, view.stamp)
        if slice and (slice.head.epoch, slice.head.revision, slice.head.stamp) == wanted:
            return slice
        with self._writing:
            slice = self._catch_up()
            if slice.head.epoch != view.epoch or slice.head.revision < view.revision:
                raise Misconfigured("the shard follows another database than the coordinator's")
            if view.revision < slice.oldest:
                raise Conflict(f"the shard no longer holds revision {view.revision}")
            return slice

    @property
    def erasing(self) -> bool:
        slice = self._slice
        return bool(self._unsaved_erasure and slice and self._snapshots.exists(slice.head.epoch))

    def maintain(self, latest: Head, closing: bool = False) -> None:
        """Catch up, erase what has died, merge, and save a snapshot if one is due.

        One thread calls it. A snapshot that an erasure may have failed to reach is removed.
        """
        try:
            self._maintain(latest, closing)
        except Exception as error:
            if self._unsaved_erasure or not isinstance(error, Unavailable):
                self._snapshots.discard(latest.epoch)
            raise

    def _maintain(self, latest: Head, closing: bool) -> None:
        self._snapshots.claim(latest.epoch)
        lag = metrics.FOLLOWER_LAG.labels(self._gallery.name)
        lag.set(max(0, latest.revision - (self._slice.head.revision if self._slice else 0)))
        with self._writing:
            slice = self._slice if self._slice and self._slice.head == latest else self._catch_up()
            lag.set(0)
            self._slice = slice = self._retried(slice)
            slice = self._sweep(slice, 0 if closing else GRACE_SECONDS)
        metrics.SET_ASIDE.labels(self._gallery.name).set(len(slice.unreadable(slice.head.revision)))
        saving = self._snapshot_due(slice, closing)
        if saving or time.monotonic() >= self._next_compaction:
            self._compact()
        del slice  # or it would hold on to the segments that are merged
        while self._slice and (segments := next_merge(self._slice.sealed)):
            self._merge(segments)
        if saving and (merged := self._slice):
            self._save(merged)

    def _save(self, slice: Slice) -> None:
        prints = self._unsaved_prints  # a search may bring more meanwhile
        if self._snapshots.save(slice.head.epoch, slice.snapshot(self._matcher.version)):
            self._unsaved_prints -= prints
            self._unsaved_erasure = False
        elif self._unsaved_erasure:
            self._snapshots.discard(slice.head.epoch)

    def _catch_up(self) -> Slice:
        head = self._gallery.head()
        slice = self._slice or self._restore(head)
        if slice:
            with suppress(Diverged):
                self._slice = self._retried(self._follow(slice, head))
                return self._slice
        self._slice = slice = None  # its memory is needed for the next
        self._slice = self._load(head)
        return self._slice

    def _restore(self, head: Head) -> Slice | None:
        arrays = self._snapshots.load(head.epoch)
        return Slice.from_snapshot(self._matcher.version, arrays) if arrays else None

    def _load(self, head: Head) -> Slice:
        self._snapshots.discard(head.epoch)
        self._heads.clear()
        self._unsaved_prints = 0
        place, damage = (self._snapshots.shard, self._snapshots.shards), list[Damage]()
        versions = self._gallery.load(head, *place, damage.extend)
        segments = tuple(segments_of(self._pieces(versions)))
        slice = Slice(segments, head, head.revision, set_aside_of(damage))
        log.info("loaded %d subjects of gallery %s", slice.rows, self._gallery.name)
        return slice

    def _follow(self, slice: Slice, head: Head) -> Slice:
        if slice.head == head:
            return slice
        place, damage = (self._snapshots.shard, self._snapshots.shards), list[Damage]()
        births, deaths = self._gallery.follow(slice.head, head, *place, damage.extend)
        return slice.followed(head, self._pieces(births), deaths, damage)

    def _retried(self, slice: Slice) -> Slice:
        """With the versions that can be read again, as after a repair or a passing fault."""
        waiting = time.monotonic() < self._next_retry and slice.head == self._retried_at
        if waiting or not (ids := slice.unreadable(slice.head.revision)):
            return slice
        self._next_retry, self._retried_at = time.monotonic() + RETRY_SECONDS, slice.head
        if not (versions := self._gallery.read_again(ids[:RETRIED])):
            return slice
        read = {version.id for version in versions}
        left = tuple(each for each in slice.set_aside if each.id not in read)
        return replace(slice, set_aside=left).followed(slice.head, self._pieces([versions]), ())

    def _pieces(self, batches: Iterable[Sequence[Version]]) -> Iterator[Piece]:
        for piece in pieces_of(batches, self._matcher, self._threads):
            self._unsaved_prints += piece.size
            yield piece

    def _compact(self) -> None:
        """An erased print is gone, but which lists its entries were in still says much about it."""
        started = time.monotonic()
        while self._slice and (holed := [s for s in self._slice.segments if s.has_erased_rows]):
            self._merge(holed[:1])
        self._next_compaction = started + (time.monotonic() - started) * (1 + COMPACTION_PAUSE)

    def _merge(self, old: Sequence[NamedSegment]) -> None:
        """Searches and writes go on meanwhile."""
        new = list(segments_of(map(opened, old)))
        with self._writing:
            self._slice = self._slice and self._slice.merged(old, new)

    def _sweep(self, slice: Slice, grace: float) -> Slice:
        now = time.monotonic()
        self._heads.append((now, slice.head.revision))
        horizon = slice.oldest
        while self._heads and self._heads[0][0] <= now - grace:
            horizon = self._heads.popleft()[1]
        horizon = min([horizon, *self._pins])
        if self._swept and self._swept[0] == slice.head and self._swept[1] >= horizon:
            return slice
        self._swept = slice.head, horizon
        if (erased := slice.erased(horizon)) is not slice:
            self._unsaved_erasure = True
            self._slice = slice = erased
        for pattern, prints in slice.census(slice.head.revision)[1].items():
            metrics.PRINTS.labels(self._gallery.name, pattern).set(prints)
        return slice

    def _snapshot_due(self, slice: Slice, closing: bool) -> bool:
        snapshots = self._snapshots
        if not snapshots.may_save(slice.head.epoch, closing):
            return False
        if snapshots.exists(slice.head.epoch):
            return self._unsaved_erasure or self._unsaved_prints >= REPLAY_PRINTS
        return max(self._unsaved_prints, slice.rows) >= REPLAY_PRINTS
