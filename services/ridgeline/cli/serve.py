"""`ridgeline serve`: all the services on one machine, or one of them."""

import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from ridgeline.cli import signals
from ridgeline.cli.admin import Location
from ridgeline.cli.options import ModelFile, Scoring

if TYPE_CHECKING:
    from ridgeline.runtime.settings import Role, Settings

MAX_SHARDS = 256


def serve(
    location: Location,
    role: Annotated[
        Literal["coordinator", "classifier", "shard", "gateway"] | None,
        Argument(help="Run only this service."),
    ] = None,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="By default 127.0.0.1:50051.")
    ] = None,
    http: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Serve HTTP, JSON and the console here.")
    ] = None,
    shards: Annotated[
        int | None, Option(min=1, max=MAX_SHARDS, metavar="N", help="Slices; 1 by default.")
    ] = None,
    shard: Annotated[
        int | None, Option(min=0, metavar="I", help="The slice that this shard holds, from 0.")
    ] = None,
    cores: Annotated[
        int | None, Option("--cores", "--threads", min=1, metavar="N", help="By default, all.")
    ] = None,
    model: ModelFile = None,
    scoring: Scoring = None,
    tls: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with tls.crt and tls.key, for clients.")
    ] = None,
    monitor: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Serve /metrics, /ready and /live here.")
    ] = None,
    allow_unauthenticated: Annotated[
        bool, Option("--allow-unauthenticated", help="Listen beyond loopback with no TLS or keys.")
    ] = False,
    supervised: Annotated[bool, Option(hidden=True)] = False,
) -> None:
    """Run the services until stopped.

    These and further settings can be given as RIDGELINE_* variables; see docs/deployment.md.
    """
    from ridgeline.runtime.process import follow_parent

    if supervised:
        follow_parent()
    # gRPC's own notes are not JSON, and any stranger's failed handshake makes one.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")

    from ridgeline.runtime.logs import start_logging
    from ridgeline.runtime.settings import Role

    if http and role not in (None, Role.GATEWAY):
        raise BadParameter(f"a {role} serves no HTTP; run `ridgeline serve gateway` beside it")
    settings = location.settings(
        listen=listen,
        http=http,
        shard_count=shards,
        shard=shard,
        cores=cores,
        model=model,
        scoring=scoring,
        tls=tls,
        monitor=monitor,
        allow_unauthenticated=allow_unauthenticated or None,
    )
    settings.check(Role(role or Role.COORDINATOR))
    start_logging(role or "supervisor", settings.log_level)
    if role:
        _serve_one(Role(role), settings)
    else:
        _serve_all(settings)


def _serve_one(role: "Role", settings: "Settings") -> None:
    import uvloop

    service = import_module(f"ridgeline.{role}.server").run(settings)
    uvloop.new_event_loop().run_until_complete(service)
    signals.exit_now(0)  # a thread may still be compiling, loading, or waiting for the database


def _serve_all(settings: "Settings") -> None:
    from ridgeline.matching import scoring_version
    from ridgeline.model import load_model
    from ridgeline.runtime import local
    from ridgeline.runtime.settings import Role
    from ridgeline.store import Store

    # A bad setting is reported once here, and not by every service.
    scoring_version(load_model(settings.model), settings.scoring)
    if settings.http:
        settings.check(Role.GATEWAY)
    Store.open(settings).close()
    signals.interrupt_on_stop()
    with suppress(KeyboardInterrupt), local.running(settings) as processes:
        print(f"Ridgeline is ready at {processes[0].settings.listen}", flush=True)
        if settings.http:
            scheme = "https" if settings.tls else "http"
            print(f"The console is at {scheme}://{settings.http}/", flush=True)
        local.supervise(processes)
