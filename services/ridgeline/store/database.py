"""Connections, transactions and migrations. All that differs between the two engines is here."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from ridgeline.store import schema
from ridgeline.store.encryption import Keyring
from ridgeline_client.errors import BadInput, DataDamaged, Misconfigured, Unavailable

LOCK_SECONDS = 30
_MIGRATION_LOCK = int.from_bytes(b"ridge")

_SESSION = {
    "sqlite": [
        "PRAGMA synchronous = FULL",
        "PRAGMA secure_delete = ON",
        "PRAGMA foreign_keys = ON",
        "PRAGMA cache_size = -32768",  # KiB
    ],
    "postgresql": [
        f"SET lock_timeout = '{LOCK_SECONDS}s'",
        "SET plan_cache_mode = force_custom_plan",  # a plan for an empty table must not outlive it
        # A frozen coordinator must not keep a gallery locked.
        f"SET idle_in_transaction_session_timeout = '{LOCK_SECONDS // 2}s'",
    ],
}
_BEGIN_WRITE = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "BEGIN ISOLATION LEVEL READ COMMITTED"}
_BEGIN_READ = {"sqlite": "BEGIN", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,  # ms
    "keepalives_idle": 10,
    "client_encoding": "utf8",
}


class ReadOnly(Unavailable):
    """The database refuses every write."""


def one_of(
    connection: sa.Connection, column: sa.Column[Any], keys: Sequence[Any]
) -> sa.ColumnElement[bool]:
    """`IN`, with all the keys in one parameter: naming each costs more than looking it up."""
    if connection.dialect.name == "postgresql":
        return column == sa.any_(sa.literal(list(keys), sa.ARRAY(column.type)))
    listed = sa.func.json_each(json.dumps(list(keys))).table_valued("value")
    return column.in_(sa.select(listed.c.value))


def insert_all(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows that have the same columns in the same order, the quickest way."""
    target = f"{table.name} ({', '.join(rows[0])})"
    if connection.dialect.name == "sqlite":
        insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(rows[0]))})"
        connection.exec_driver_sql(insert, [tuple(row.values()) for row in rows])
        return
    driver = connection.dialect.loaded_dbapi
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(tuple(row.values()))
    except driver.Error as error:
        raise sa.exc.DBAPIError.instance(None, None, error, driver.Error) from error


class Database:
    def __init__(self, location: Path | str, password: str | None, keyring: Keyring) -> None:
        """Open a SQLite file or a PostgreSQL URL, and bring its tables up to date."""
        if isinstance(location, Path):
            self._file: Path | None = location
            self._connect(sa.URL.create("sqlite", database=str(location)), timeout=LOCK_SECONDS)
            self._create_file(location)
        else:
            self._file = None
            url = sa.make_url(location).set(drivername="postgresql+psycopg", password=password)
            self._connect(url, **_POSTGRES_OPTIONS)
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
        except sa.exc.TimeoutError as error:
            raise Unavailable("every connection to the database is busy") from error
        except (sa.exc.DataError, UnicodeEncodeError) as error:
            raise BadInput("a name holds a character that cannot be stored") from error
        except sa.exc.DBAPIError as error:
            if _is_read_only(error.orig):
                raise ReadOnly("the database is read-only") from error
            if isinstance(error, sa.exc.OperationalError) or error.connection_invalidated:
                cause = str(error.orig).partition("\n")[0]
                raise Unavailable(f"the database is unavailable: {cause}") from error
            raise

    @contextmanager
    def frozen(self) -> Iterator[sa.Connection]:
        """All statements see the same commit."""
        with self.reading() as connection:
            connection.exec_driver_sql(_BEGIN_READ[self._engine.name])
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, which is durable once the block ends."""
        with self.reading() as connection:
            connection.exec_driver_sql(_BEGIN_WRITE[self._engine.name])
            yield connection
            connection.commit()

    def scrub(self) -> None:
        """Empty SQLite's log, which still holds deleted rows, unless a reader is in the way."""
        if self._file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 200")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self, url: sa.URL, **options: Any) -> None:
        self._engine = sa.create_engine(
            url,
            connect_args=options,
            isolation_level="AUTOCOMMIT",  # transactions are begun by hand, in each engine's words
            hide_parameters=True,
            pool_pre_ping=not self.local,
            max_overflow=-1 if self.local else 10,
        )

        @sa.event.listens_for(self._engine, "connect")
        def configure(connection: Any, _: object) -> None:
            for statement in _SESSION[self._engine.name]:
                connection.execute(statement)

    def _create_file(self, path: Path) -> None:
        try:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            # SQLite does not wait for its own locks while it changes the journal mode.
            with _lock_beside(path):
                path.touch(0o600)
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        except OSError as error:
            raise BadInput(f"{path.parent}: cannot keep data here: {error.strerror}") from error
        except sa.exc.DatabaseError as error:
            raise DataDamaged(f"{path}: not a Ridgeline database, or a damaged one") from error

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
        waiting = _lock_beside(self._file) if self._file else nullcontext()
        with waiting, self.writing() as connection:
            if not self._file:
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection, "keyring": keyring})
            alembic.set_main_option("script_location", "ridgeline.store:migrations")
            command.upgrade(alembic, "head")
        self.scrub()


def _lock_beside(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), mode=0o600)


def _is_read_only(error: BaseException | None) -> bool:
    return (
        getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY")
        or getattr(error, "sqlstate", "") == "25006"  # read_only_sql_transaction
    )
