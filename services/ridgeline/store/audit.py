"""The audit trail: who did what, with no biometric data."""

import json
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from ridgeline.names import normal
from ridgeline.runtime import calls, metrics
from ridgeline.store import chain
from ridgeline.store.chain import Entry
from ridgeline.store.database import Database
from ridgeline.store.encryption import Keyring
from ridgeline.store.failures import ReadOnly
from ridgeline.store.records import Actor, Evidence
from ridgeline.store.rows import BATCH, Query
from ridgeline.store.schema import audit
from ridgeline_client.errors import Unavailable

FLUSH_SECONDS = 0.5
MAX_WAITING = 100_000

_NO_EVIDENCE = Evidence()

log = logging.getLogger(__name__)


def entry(
    actor: Actor,
    action: str,
    gallery: str = "",
    subject: str = "",
    detail: str = "",
    evidence: Evidence = _NO_EVIDENCE,
) -> Entry:
    return {
        "at": time.time(),
        "actor": _text(actor.name),
        "request_id": actor.request_id,
        "action": action,
        "gallery": _text(gallery),
        "subject": _text(subject),
        "detail": _text(detail),
        "score": _number(evidence.score),
        "threshold": _number(evidence.threshold),
        "model": evidence.model,
        "checked": evidence.checked,
        "disclosed": json.dumps(evidence.disclosed) if evidence.disclosed else None,
    }


def settings_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def stored(connection: sa.Connection) -> Iterator[Entry]:
    """Every entry as the table has it, in order."""
    query, after = sa.select(audit).order_by(audit.c.id).limit(BATCH), sa.true()
    while batch := connection.execute(query.where(after)).all():
        yield from (row._asdict() for row in batch)
        after = audit.c.id > batch[-1].id  # type: ignore[assignment]


class AuditTrail:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database, self._keyring = database, keyring
        self._waiting: deque[Entry] = deque()
        self._failure: Exception | None = None  # of the last flush
        self._flushing = threading.Lock()
        self._taking = threading.Lock()
        self._scheduled = threading.Lock()
        self._closed = threading.Event()

    @contextmanager
    def writing(self) -> Iterator[tuple[sa.Connection, list[Entry]]]:
        """A transaction, and a list for the entries that describe it, which commit with it.

        The reads that are waiting go first, so that the trail is in order.
        """
        entries: list[Entry] = []
        reads: list[Entry] = []
        try:
            with self._database.writing() as connection:
                yield connection, entries
                reads = self._take_waiting()
                chain.append(connection, self._keyring, reads + entries)
        except BaseException:
            if reads:
                self._waiting.extendleft(reversed(reads))
                self._schedule()
            raise

    def require_room(self) -> None:
        """Refuse a call, before it begins, if its entry would have no prospect of being written."""
        if self._database.read_only and not _local_caller():
            raise Unavailable("the call could not be audited: the server's folder is read-only")
        if isinstance(self._failure, ReadOnly) or len(self._waiting) >= MAX_WAITING:
            cause = self._failure or f"{MAX_WAITING:,} entries are waiting"
            raise Unavailable(f"the call could not be audited, so it was not made: {cause}")

    def note(self, actor: Actor, *what: Any, **more: Any) -> None:
        """Record a read shortly, so that no search waits for the disk. See `entry`."""
        noted = entry(actor, *what, **more)
        if self._database.read_only:
            log.warning("not in the read-only folder's audit trail: %s", json.dumps(noted))
            return
        self._waiting.append(noted)
        self._schedule()

    def flush(self) -> None:
        """Write the waiting entries. If that fails, they wait on."""
        with self._flushing:
            try:
                if self._waiting:
                    with self.writing():
                        pass
            except Exception as error:  # whatever it is, the entries must not go with it
                if not self._failure:
                    log.warning("audit entries are waiting: %s", error)
                self._failure = error
            else:
                self._failure = None
            metrics.AUDIT_WAITING.set(len(self._waiting) if self._failure else 0)

    def close(self) -> None:
        self._closed.set()
        self.flush()
        if lost := self._log_waiting():
            raise Unavailable(
                f"the audit trail lacks its last entries ({lost:,}), which are in the log: "
                f"{self._failure}"
            )

    def entries(
        self, since: float = 0, after: int = 0, subject: str = "", **equal: str
    ) -> Iterator[Entry]:
        """The entries from a Unix time and past a number, in order, that have these values.

        An entry is about a `subject` if it names them, or disclosed their data. An empty
        value stands for any.
        """
        given = {field: value for field, value in equal.items() if value}
        query = sa.select(audit).filter_by(**given).where(audit.c.at >= since)
        spellings = {subject, normal(subject)} if subject else set()
        if spellings:
            query = _mentioning(query, spellings)
        query = query.order_by(audit.c.id).limit(BATCH)
        while True:
            with self._database.reading() as connection:
                batch = connection.execute(query.where(audit.c.id > after)).all()
            for row in batch:
                disclosed = _disclosed(row.disclosed)
                if not spellings or spellings & {row.subject, *disclosed}:
                    yield row._asdict() | {"disclosed": disclosed}
            if len(batch) < BATCH:
                return
            after = batch[-1].id

    def verify(self, anchor: str = "") -> chain.Verification:
        with self._database.frozen() as connection:
            end = chain.End.read(connection, self._keyring)
            return chain.verify(stored(connection), end, anchor)

    def _schedule(self) -> None:
        if self._scheduled.acquire(blocking=False):
            # Not a daemon, whichever thread noted, so that the process waits for it.
            threading.Thread(target=self._flush_soon, daemon=False).start()

    def _flush_soon(self) -> None:
        while not self._closed.wait(FLUSH_SECONDS):
            self.flush()
            if self._failure and not threading.main_thread().is_alive():  # nobody will close it
                self._log_waiting()
            if not self._waiting:
                break
        self._scheduled.release()
        if self._waiting and not self._closed.is_set():  # one came just now
            self._schedule()

    def _take_waiting(self) -> list[Entry]:
        with self._taking:
            return [self._waiting.popleft() for _ in range(len(self._waiting))]

    def _log_waiting(self) -> int:
        """The last resort for entries that the database would not take."""
        with self._flushing:
            lost = self._take_waiting()
        for each in lost:
            log.error("not in the audit trail: %s", json.dumps(each))
        return len(lost)


def _disclosed(stored: str | None) -> list[str]:
    """If damage has broken the list, its text stands for it. Verifying names the entry."""
    try:
        return list(map(str, json.loads(stored or "[]")))
    except (ValueError, TypeError):
        return [str(stored)]


def _local_caller() -> bool:
    """Whether it opened the files itself, and so could read them with no trail anyway."""
    return calls.current().caller is calls.LOCAL.caller


def _mentioning(query: Query, names: set[str]) -> Query:
    """A superset, since SQLite's LIKE ignores case."""
    listed = [audit.c.disclosed.contains(json.dumps(name), autoescape=True) for name in names]
    return query.where(sa.or_(audit.c.subject.in_(names), *listed))


def _text(text: str) -> str:
    """PostgreSQL's text cannot hold NUL, and one refused entry would hold up all the others."""
    if text.isprintable():
        return text
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def _number(value: float | None) -> float | None:
    """As both databases give it back, which the chain needs: a float, and never -0."""
    return None if value is None else round(float(value), 2) + 0.0
