"""The audit trail: who did what, with no biometric data."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from ridgeline.store.database import Database
from ridgeline.store.records import Actor
from ridgeline.store.rows import BATCH
from ridgeline.store.schema import audit
from ridgeline_client.errors import Unavailable

FLUSH_SECONDS = 0.5
MAX_WAITING = 100_000

Entry = dict[str, Any]

log = logging.getLogger(__name__)


def entry(actor: Actor, action: str, gallery: str, subject: str = "", detail: str = "") -> Entry:
    texts = {"action": action, "gallery": gallery, "subject": subject, "detail": detail}
    texts |= {"actor": actor.name, "request_id": actor.request_id}
    # PostgreSQL's text cannot hold NUL, and one refused entry would take its batch with it.
    return {"at": time.time(), **{key: text.replace("\0", "\\0") for key, text in texts.items()}}


def record(connection: sa.Connection, actor: Actor, *what: str) -> None:
    """Add an entry in the transaction of the write that it describes."""
    connection.execute(audit.insert(), entry(actor, *what))


class AuditTrail:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Entry] = deque(maxlen=MAX_WAITING)
        self._flushing = threading.Lock()
        self._scheduled = threading.Lock()
        self._closed = threading.Event()

    def note(
        self, actor: Actor, action: str, gallery: str, subject: str = "", detail: str = ""
    ) -> None:
        """Record a read shortly, so that no search waits for the disk."""
        self._waiting.append(entry(actor, action, gallery, subject, detail))
        if self._scheduled.acquire(blocking=False):
            # Not a daemon, whichever thread noted, so that the process waits for it.
            threading.Thread(target=self._flush_soon, daemon=False).start()

    def close(self) -> None:
        self._closed.set()
        self.flush()

    def flush(self) -> None:
        with self._flushing:
            entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                if entries:
                    with self._database.writing() as connection:
                        connection.execute(audit.insert(), entries)
            except Unavailable as error:
                self._waiting.extendleft(reversed(entries))
                log.warning("%d audit entries are waiting: %s", len(entries), error)

    def entries(self, since: float = 0, **equal: str) -> Iterator[Entry]:
        """Entries from a Unix time on, in the order written, whose fields have these values."""
        query = sa.select(audit).filter_by(**equal).where(audit.c.at >= since)
        query, last = query.order_by(audit.c.id).limit(BATCH), 0
        while True:
            with self._database.reading() as connection:
                batch = connection.execute(query.where(audit.c.id > last)).all()
            if not batch:
                return
            yield from (row._asdict() for row in batch)
            last = batch[-1].id

    def _flush_soon(self) -> None:
        self._closed.wait(FLUSH_SECONDS)
        self._scheduled.release()
        self.flush()
