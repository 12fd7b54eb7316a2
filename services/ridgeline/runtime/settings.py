"""Settings, each from an option or from the environment as RIDGELINE_<NAME>."""

import ipaddress
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from ridgeline_client.errors import Misconfigured

PREFIX = "RIDGELINE_"
DEFAULT_DATA = Path("ridgeline-data")
_LOCATIONS = {"data", "database"}


class Role(StrEnum):
    COORDINATOR = "coordinator"
    CLASSIFIER = "classifier"
    SHARD = "shard"
    GATEWAY = "gateway"


CLUSTER = (Role.COORDINATOR, Role.CLASSIFIER, Role.SHARD)  # the gateway is only a client
PUBLIC = (Role.COORDINATOR, Role.GATEWAY)
DEFAULT_ADDRESS = {
    Role.COORDINATOR: "127.0.0.1:50051",
    Role.CLASSIFIER: "127.0.0.1:50052",
    Role.SHARD: "127.0.0.1:50053",
    Role.GATEWAY: "127.0.0.1:8080",
}


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 1 << 16):
        raise ValueError(f"{address!r} is not HOST:PORT, with a port from 1 to 65535")
    if ":" in host and not host.startswith(("[", "dns://")):
        raise ValueError(f"{address!r} is not HOST:PORT; for IPv6, write it like [::1]:9090")
    return host.strip("[]"), int(port)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(address: str) -> bool:
    host, _ = split_address(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _address(address: str) -> str:
    split_address(address)
    return address


def _postgresql(url: str) -> str:
    if not url.startswith(("postgresql://", "postgres://")):
        raise ValueError("must be a postgresql:// URL; for SQLite, give a data directory")
    return url


def _usable_cores() -> int:
    from joblib import cpu_count  # unlike os, it sees a container's quota

    return cpu_count()


Address = Annotated[str, AfterValidator(_address)]


class Settings(BaseSettings):
    """docs/deployment.md describes each."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    listen: Address | None = None
    http: Address | None = None
    monitor: Address | None = None
    max_in_flight: PositiveInt = 128
    call_memory: PositiveInt = 1024  # MiB
    drain_seconds: NonNegativeFloat = 20
    log_level: Annotated[str, Field(pattern="(?i)^(debug|info|warning|error)$")] = "info"

    tls: Path | None = None
    cluster_tls: Path | None = None
    allow_unauthenticated: bool = False
    allow_unauthenticated_monitor: bool = False
    encryption_keys: Path | None = None

    data: Path | None = None
    database: Annotated[str, AfterValidator(_postgresql)] | None = Field(None, repr=False)
    database_password_file: Path | None = None
    snapshots: Path | None = None

    model: Path | None = None
    scoring: str = "default"
    cores: PositiveInt | None = None

    coordinator: Address = DEFAULT_ADDRESS[Role.COORDINATOR]
    coordinator_ca: Path | None = None
    coordinator_name: str | None = None
    classifier: Address = DEFAULT_ADDRESS[Role.CLASSIFIER]
    shard_addresses: str = DEFAULT_ADDRESS[Role.SHARD]
    shard: NonNegativeInt = 0
    shard_count: PositiveInt = 1

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Options that are None are left to the environment."""
        given = {name: value for name, value in options.items() if value is not None}
        if given.keys() & _LOCATIONS:  # an option for either overrides the variables for both
            given = dict.fromkeys(_LOCATIONS) | given
        try:
            settings = cls(**given)
        except ValidationError as error:
            faults = [
                f"{PREFIX}{fault['loc'][0]}".upper()
                + f": {fault['msg'].removeprefix('Value error, ')}"
                for fault in error.errors()
            ]
            raise Misconfigured("; ".join(faults)) from None
        if settings.data and settings.database:
            raise Misconfigured("give a data directory or a database URL, not both")
        return settings

    def address(self, role: Role) -> str:
        own = self.http if role is Role.GATEWAY else None
        return own or self.listen or DEFAULT_ADDRESS[role]

    def always_needs_keys(self, role: Role) -> bool:
        """Whether a public service refuses callers without a key, even before any is made."""
        return not (is_loopback(self.address(role)) or self.allow_unauthenticated)

    def check(self, role: Role) -> None:
        """Refuse settings under which this service would let strangers in, or hold no slice."""
        needed = "tls" if role in PUBLIC else "cluster_tls"
        address, monitor = self.address(role), self.monitor
        if not (is_loopback(address) or getattr(self, needed) or self.allow_unauthenticated):
            raise Misconfigured(
                f"{address} can be reached from other machines, so set {PREFIX}{needed.upper()}"
                " (`ridgeline secrets` makes certificates), or pass --allow-unauthenticated"
            )
        if monitor and not (is_loopback(monitor) or self.allow_unauthenticated_monitor):
            raise Misconfigured(
                f"{monitor} would show the metrics to other machines; to allow that,"
                f" set {PREFIX}ALLOW_UNAUTHENTICATED_MONITOR=true"
            )
        if self.shard >= self.shard_count:
            raise Misconfigured(f"shards count from 0, so the last is {self.shard_count - 1}")

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        values = self.model_dump()
        return {
            PREFIX + name.upper(): "" if value is None else str(value)
            for name, value in values.items()
        }

    @cached_property
    def threads(self) -> int:
        return self.cores or _usable_cores()

    @property
    def database_location(self) -> Path | str:
        return self.database or (self.data or DEFAULT_DATA) / "ridgeline.db"

    @property
    def database_password(self) -> str | None:
        if not (path := self.database_password_file):
            return None
        try:
            return path.read_text().strip()
        except OSError as error:
            raise Misconfigured(f"{path}: cannot read the password: {error.strerror}") from None

    @property
    def slices(self) -> list[list[str]]:
        """Each slice's replicas. Commas part slices, `|` replicas, and `{}` counts the slices."""
        slices = self.shard_addresses.split(",")
        if "{}" in (pattern := self.shard_addresses):
            slices = [pattern.replace("{}", str(shard)) for shard in range(self.shard_count)]
        try:
            return [[_address(replica.strip()) for replica in each.split("|")] for each in slices]
        except ValueError as error:
            raise Misconfigured(f"{PREFIX}SHARD_ADDRESSES: {error}") from None
