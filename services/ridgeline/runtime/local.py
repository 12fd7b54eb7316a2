"""All the services on one machine."""

import logging
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ridgeline.runtime import tls
from ridgeline.runtime.certificates import issue_for_cluster
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.settings import CLUSTER, Role, Settings, join_address, split_address
from ridgeline_client.errors import Unavailable

POLL_SECONDS = 0.05
RESTART_SECONDS = 1

log = logging.getLogger(__name__)


@contextmanager
def services(data: Path, shards: int = 1, **options: Any) -> Iterator[str]:
    """Run the services quietly on free ports, and give the coordinator's address."""
    options = {"listen": free_addresses(1)[0], "log_level": "warning", **options}
    with running(Settings.load(data=data, shard_count=shards, **options)):
        yield options["listen"]


@contextmanager
def running(settings: Settings) -> Iterator[Sequence[ServiceProcess]]:
    """Start the services and wait until they are ready. The first is the coordinator."""
    processes: list[ServiceProcess] = []
    with tempfile.TemporaryDirectory(prefix="ridgeline-") as certificates:
        # Loopback is open to every local user, who could otherwise go round the API keys.
        issue_for_cluster(Path(certificates))
        try:
            for role, own in _layout(settings):
                own["cluster_tls"] = Path(certificates, role) if role in CLUSTER else None
                processes.append(ServiceProcess(role, settings.model_copy(update=own)))
            wait_until_ready(processes)
            yield processes
        finally:
            # The last calls of each group still need those after it.
            for roles in [Role.GATEWAY], [Role.COORDINATOR], [Role.CLASSIFIER, Role.SHARD]:
                group = [process for process in processes if process.role in roles]
                for process in group:
                    process.child.terminate()
                for process in group:
                    process.wait()


def wait_until_ready(processes: Sequence[ServiceProcess]) -> None:
    while not all(process.ready() for process in processes):
        for process in processes:
            if process.child.poll() is not None:
                raise Unavailable(f"the {process.role} stopped while it was starting")
        time.sleep(POLL_SECONDS)


def supervise(processes: Sequence[ServiceProcess]) -> None:
    """Start again any service that exits, until interrupted."""
    while True:
        time.sleep(RESTART_SECONDS)
        for process in processes:
            if (status := process.child.poll()) is not None:
                log.error("the %s exited with status %d; starting it again", process.role, status)
                process.wait()
                process.start()


def _layout(settings: Settings) -> Iterator[tuple[Role, dict[str, Any]]]:
    """Each process's role, and the settings that are its own."""
    count = settings.shard_count
    free = iter(free_addresses(2 * count + 4))
    classifier, shards = next(free), [next(free) for _ in range(count)]
    monitors = free
    if settings.monitor:
        host, port = split_address(settings.monitor)
        monitors = (join_address(host, port + step) for step in range(count + 3))
    listen = settings.address(Role.COORDINATOR)
    peers = {"classifier": classifier, "shard_addresses": ",".join(shards)}
    yield Role.COORDINATOR, {"listen": listen, "monitor": next(monitors), **peers}
    yield Role.CLASSIFIER, {"listen": classifier, "monitor": next(monitors)}

    snapshots, location = settings.snapshots, settings.database_location
    if not snapshots and isinstance(location, Path):
        snapshots = location.parent / "snapshots"
    alike = {"snapshots": snapshots, "cores": math.ceil(settings.threads / count)}
    for shard, address in enumerate(shards):
        yield Role.SHARD, {"listen": address, "monitor": next(monitors), "shard": shard, **alike}
    if settings.http:
        yield Role.GATEWAY, {"monitor": next(monitors), **_reaching(listen, settings.tls)}


def _reaching(coordinator: str, folder: Path | None) -> dict[str, Any]:
    """The gateway's settings for a coordinator on this machine, whose certificate it shares."""
    host, port = split_address(coordinator)
    own = {"0.0.0.0": f"127.0.0.1:{port}", "::": f"[::1]:{port}"}.get(host, coordinator)
    return {
        "coordinator": own,
        "coordinator_ca": folder and folder / tls.CERTIFICATE,
        "coordinator_name": folder and tls.first_name(folder),
    }
