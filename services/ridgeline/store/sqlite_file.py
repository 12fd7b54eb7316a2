"""SQLite's file: making it, connecting to it, and taking turns to write to it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from ridgeline.store.failures import ReadOnly
from ridgeline_client.errors import BadInput, DataDamaged, Unavailable

SMALLEST_FILE = 512  # bytes; one page of the smallest size
POLL_SECONDS = 0.002

_SESSION = """
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA cache_size = -32768;  -- KiB
"""


class SqliteFile:
    def __init__(self, path: Path, wait: float) -> None:
        """Make the file if there is none. A write waits its turn for up to `wait` seconds."""
        self.path, self._wait = path, wait
        self._log, self._log_index = (Path(f"{path}-{part}") for part in ("wal", "shm"))
        self._threads = threading.Lock()
        self._processes = FileLock(path.with_suffix(".lock"), mode=0o600)
        try:
            if not path.exists():
                self._create()
        except OSError as error:
            raise BadInput(f"{path.parent}: cannot keep data here: {error.strerror}") from error
        self.read_only = not all(os.access(each, os.W_OK) for each in (path, path.parent))

    def connect(self) -> sqlite3.Connection:
        self._refuse_emptied()
        mode, session = "mode=rw", _SESSION
        if self.read_only:
            mode = "mode=ro"
        if self.unguarded_state():
            # SQLite cannot make the log's index here, so it reads the file alone, or else keeps
            # the index in memory, which it does only for an exclusive connection.
            mode += "&vfs=unix-none" if self._log.exists() else "&immutable=1"
            session = f"PRAGMA locking_mode = EXCLUSIVE; {session}"
        uri = f"{self.path.absolute().as_uri()}?{mode}"
        connection = sqlite3.connect(uri, self._wait, uri=True, check_same_thread=False)
        # Damaged text must not fail the whole query, and be quoted in the error.
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        try:
            connection.executescript(session)
        except UnicodeDecodeError:  # in SQLite's message, which quotes the damaged schema
            connection.close()
            raise DataDamaged(
                f"{self.path}: its list of tables is damaged; restore a backup"
            ) from None
        return connection

    def unguarded_state(self) -> tuple[int, int, int] | None:
        """If it must be read without SQLite's locks, a value that changes when it is written."""
        if not self.read_only or (self._log.exists() and self._log_index.exists()):
            return None
        found = self.path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns

    @contextmanager
    def turn(self, wait: float | None = None) -> Iterator[None]:
        """Around every write and every checkpoint, so that no two overlap. -1 waits for ever.

        Before 3.51.3, a commit that starts the log anew just as a checkpoint begins makes SQLite
        skip pages later (sqlite.org/wal.html#walresetbug). Its own locks allow that overlap, also
        for the automatic checkpoint that follows a commit.
        """
        if self.read_only:
            raise ReadOnly(f"{self.path.parent} is read-only; copy it to a folder that is not")
        wait = self._wait if wait is None else wait
        busy = Unavailable("the database is unavailable: another write is taking long")
        with ExitStack() as held:
            if not self._threads.acquire(timeout=wait):
                raise busy
            held.callback(self._threads.release)
            try:
                held.enter_context(self._processes.acquire(wait, POLL_SECONDS))
            except Timeout:
                raise busy from None
            except OSError as error:
                raise Unavailable(f"{self._processes.lock_file}: {error.strerror}") from error
            yield

    def _create(self) -> None:
        """It appears with its header, so an empty file is always a damaged one."""
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        new = self.path.with_suffix(".new")
        with self._processes:
            if self.path.exists():
                return
            for leftover in new, self._log, self._log_index:
                leftover.unlink(missing_ok=True)
            new.touch(0o600)
            try:
                with closing(sqlite3.connect(new)) as connection:
                    connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                raise OSError(0, str(error)) from error
            new.replace(self.path)

    def _refuse_emptied(self) -> None:
        """SQLite would take it for a new database, and delete its log."""
        try:
            size = self.path.stat().st_size
        except OSError as error:
            raise Unavailable(f"{self.path}: {error.strerror}") from error
        if size < SMALLEST_FILE:
            raise DataDamaged(
                f"{self.path} has been emptied; restore a backup into a new folder, or remove "
                "the file to start again with nobody enrolled"
            )
