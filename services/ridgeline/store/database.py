"""Connections, transactions and migrations, for SQLite and PostgreSQL alike."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ridgeline.store import failures, schema
from ridgeline.store.encryption import Keyring
from ridgeline.store.failures import ReadOnly
from ridgeline.store.sqlite_file import SqliteFile
from ridgeline_client.errors import BadInput, Misconfigured, Unavailable

LOCK_SECONDS = 30
IDLE_SECONDS = 15  # a frozen coordinator must not keep a gallery locked for longer
SCRUB_SECONDS = 1.0  # of waiting for other writers
_MIGRATION_LOCK = int.from_bytes(b"ridge")

_BEGIN_WRITE = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "BEGIN ISOLATION LEVEL READ COMMITTED"}
_BEGIN_READ = {
    "sqlite": "BEGIN",
    # It keeps no writer waiting, so it may idle while a slow disk takes an export.
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
    " SET LOCAL idle_in_transaction_session_timeout = 0",
}
_POSTGRES_DEFAULTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,  # ms
    "keepalives_idle": 10,
}


def one_of(
    connection: sa.Connection, column: sa.ColumnElement[Any], keys: Sequence[Any]
) -> sa.ColumnElement[bool]:
    """`IN`, with all the keys in one parameter: naming each costs more than looking it up."""
    if connection.dialect.name == "postgresql":
        return column == sa.any_(sa.literal(list(keys), sa.ARRAY(column.type)))
    listed = sa.func.json_each(json.dumps(list(keys))).table_valued("value")
    return column.in_(sa.select(listed.c.value))


def attempt(
    connection: sa.Connection, query: sa.Executable, parameters: dict[str, Any] | None = None
) -> Sequence[Any] | None:
    """The rows, or None if damage is in the way. Any transaction goes on."""
    driver: Any = connection.connection.driver_connection
    fragile = connection.dialect.name == "postgresql" and driver.info.transaction_status
    if fragile:
        connection.exec_driver_sql("SAVEPOINT attempt")
    try:
        found = connection.execute(query, parameters).all()
    except sa.exc.DBAPIError as error:
        if not failures.is_damage(error):
            raise
        found = None
    if fragile:
        connection.exec_driver_sql("ROLLBACK TO attempt; RELEASE attempt")
    return found


def insert_all(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows that have the same columns in the same order, the quickest way."""
    target = f"{table.name} ({', '.join(rows[0])})"
    if connection.dialect.name == "sqlite":
        insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(rows[0]))})"
        connection.exec_driver_sql(insert, [tuple(row.values()) for row in rows])
        return
    driver = connection.dialect.loaded_dbapi
    cursor: Any = connection.connection.cursor()
    statement = f"COPY {target} FROM STDIN"
    try:
        with cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(tuple(row.values()))
    except driver.Error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, driver.Error) from error


class Database:
    def __init__(self, location: Path | str, password: str | None, keyring: Keyring) -> None:
        """Open a SQLite file or a PostgreSQL URL, and bring its tables up to date."""
        if isinstance(location, Path):
            self._file: SqliteFile | None = SqliteFile(location, LOCK_SECONDS)
            self._connect("sqlite", self._file.connect)
        else:
            self._file = None
            self._connect("postgresql+psycopg", _postgresql(location, password))
        self.read_only = bool(self._file and self._file.read_only)  # a folder that was opened so
        self._migrate(keyring)

    @property
    def local(self) -> bool:
        """Whether a read waits for nothing: no network, no writer, and no free connection."""
        return self._file is not None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Each statement sees the latest commit."""
        try:
            with self._engine.connect() as connection:
                yield connection
                if self.read_only and self._outdated(connection.info):
                    raise Unavailable("the read-only folder changed while it was read; try again")
        except sa.exc.TimeoutError as error:
            raise Unavailable("every connection to the database is busy") from error
        except UnicodeEncodeError as error:
            raise BadInput(failures.UNSTORABLE) from error
        except sa.exc.DBAPIError as error:
            failure = failures.meaning(
                error, str(self._file.path) if self._file else "the database"
            )
            if isinstance(failure, ReadOnly) and not self._file:
                self._engine.dispose()  # after a failover, new connections lead to the new primary
            if failure:
                raise failure from error
            raise

    @contextmanager
    def frozen(self) -> Iterator[sa.Connection]:
        """All statements see the same commit."""
        with self.reading() as connection:
            connection.exec_driver_sql(_BEGIN_READ[self._engine.name])
            yield connection

    @contextmanager
    def writing(self, wait: float | None = None) -> Iterator[sa.Connection]:
        """One transaction, which is durable once the block ends."""
        with self._turn(wait), self.reading() as connection:
            connection.exec_driver_sql(_BEGIN_WRITE[self._engine.name])
            yield connection
            connection.commit()

    def scrub(self) -> None:
        """Empty SQLite's log, which still holds deleted rows, unless others are in the way."""
        if self._file:
            with suppress(Unavailable), self._turn(SCRUB_SECONDS), self.reading() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 200")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")

    def faults(self) -> list[str]:
        """What SQLite finds wrong with its file. PostgreSQL checks each page as it reads it."""
        if not self._file:
            return []
        with self.reading() as connection:
            report = "\n".join(connection.exec_driver_sql("PRAGMA integrity_check").scalars())
        return [line for line in report.splitlines() if line != "ok" and not line.startswith("*")]

    def close(self) -> None:
        self._engine.dispose()

    def _turn(self, wait: float | None) -> AbstractContextManager[None]:
        return self._file.turn(wait) if self._file else nullcontext()

    def _connect(self, dialect: str, connect: Callable[[], Any]) -> None:
        self._engine = sa.create_engine(
            f"{dialect}://",
            creator=connect,
            isolation_level="AUTOCOMMIT",  # transactions are begun by hand, in each engine's words
            hide_parameters=True,
            poolclass=sa.QueuePool,
            pool_pre_ping=not self.local,
            max_overflow=-1 if self.local else 10,
        )
        if self._file and self._file.read_only:  # here; someone else may be able to write to it

            @sa.event.listens_for(self._engine, "checkout")
            def renew(_: object, record: Any, __: object) -> None:
                if self._outdated(record.info):
                    raise sa.exc.DisconnectionError

    def _outdated(self, about: dict[str, Any]) -> bool:
        """Whether the file has changed under a connection that takes no locks."""
        assert self._file
        state = self._file.unguarded_state()
        return bool(about.setdefault("state", state) != state)

    def _migrate(self, keyring: Keyring) -> None:
        with self.reading() as connection:
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
                if found == schema.MIGRATION:
                    return
                if found > schema.MIGRATION:
                    raise Misconfigured(f"the database has schema {found}; upgrade Ridgeline")
        from alembic import command, config  # slow to import, and seldom needed

        # The others wait for as long as it takes, which grows with the galleries.
        with self.writing(wait=-1) as connection:
            if not self._file:
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection, "keyring": keyring})
            alembic.set_main_option("script_location", "ridgeline.store:migrations")
            command.upgrade(alembic, "head")
        self.scrub()


def _postgresql(url: str, password: str | None) -> Callable[[], Any]:
    """What makes a connection. Of several hosts, it takes the one that accepts writes."""
    import psycopg

    try:
        given: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url, password=password)
    except psycopg.ProgrammingError:  # its message may quote a password
        raise Misconfigured(
            "the database's URL is not postgresql://USER@HOST:PORT,HOST:PORT/NAME?OPTION=VALUE;"
            " a '%', '@' or '/' in a password must be percent-encoded"
        ) from None
    if "," in given.get("host", ""):
        given.setdefault("target_session_attrs", "read-write")

    def connect() -> Any:
        options: dict[str, Any] = _POSTGRES_DEFAULTS | given | {"client_encoding": "utf8"}
        connection = psycopg.connect(autocommit=True, **options)
        connection.execute(
            f"SET lock_timeout = '{LOCK_SECONDS}s';"
            f" SET idle_in_transaction_session_timeout = '{IDLE_SECONDS}s';"
            " SET plan_cache_mode = force_custom_plan"  # or a plan for an empty table outlives it
        )
        return connection

    return connect
