"""Signals at awkward moments: while a process starts, compiles, or has callers that say nothing."""

import os
import queue
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import grpc
import psycopg
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from ridgeline.cli.signals import CLEAN_UP_SECONDS
from ridgeline.runtime.lifetime import LINGER_SECONDS
from ridgeline.runtime.local import wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Role, Settings, split_address

PATIENCE = 15  # seconds; compiling takes longer than this, and a drain is allowed far longer
GET_CALLER = "/ridgeline.v1.CoordinatorService/GetCaller"


@contextmanager
def started(*arguments, **variables):
    """The command with piped output, in a process group of its own as at a terminal."""
    with subprocess.Popen(
        [sys.executable, "-m", "ridgeline", *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_sigterm_stops_a_shard_that_is_compiling(tmp_path):
    place = "--data", tmp_path, "--listen", *free_addresses(1)
    with started("serve", "shard", *place, NUMBA_CACHE_DIR=str(tmp_path / "empty")) as shard:
        assert any("compiling kernels" in line for line in shard.stderr)
        shard.terminate()
        assert shard.wait(PATIENCE) == 0


def test_a_piped_command_says_that_it_is_compiling_and_ctrl_c_ends_that(images, tmp_path):
    files = images / "first.png", images / "second.png"
    verify = "verify", "ada", files[1], "--data", tmp_path
    with started("enroll", files[0], "--subject", "ada", "--data", tmp_path) as enrolling:
        assert enrolling.wait() == 0
    with started(*verify, NUMBA_CACHE_DIR=str(tmp_path / "empty")) as command:
        assert command.stderr.readline().startswith("note: compiling kernels")
        command.send_signal(signal.SIGINT)
        assert command.communicate(timeout=PATIENCE) == ("", "")
        assert command.returncode == 130


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("moment", ["_pydantic_core", "_multiarray_umath", "children"])
def test_ctrl_c_while_serve_starts_prints_nothing_and_leaves_nothing(tmp_path, eventually, moment):
    with started("serve", "--data", tmp_path, "--listen", *free_addresses(1)) as server:
        task = Path(f"/proc/{server.pid}/task/{server.pid}")
        if moment == "children":
            eventually(lambda: (task / "children").read_text())
        else:
            eventually(lambda: moment in (task / "maps").read_text())
        os.killpg(server.pid, signal.SIGINT)
        # This returns only once every process has closed its stderr.
        assert server.communicate(timeout=PATIENCE) == ("", "")
        assert server.returncode == 0


@pytest.mark.parametrize("library", ["typer", "numpy"])
def test_ctrl_c_while_a_command_loads_prints_nothing(tmp_path, library):
    """An extension that is interrupted as it loads reports an ImportError."""
    (tmp_path / f"{library}.py").write_text(
        "import signal\n"
        "try: signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt: raise ImportError('failed to initialise')"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    with started("compare", "a.png", "b.png", PYTHONPATH=path) as command:
        assert command.communicate(timeout=PATIENCE) == ("", "")
        assert command.returncode == 130


@contextmanager
def service(role, **options):
    names = "listen", "monitor", "coordinator", "classifier", "shard_addresses"
    addresses = dict(zip(names, free_addresses(len(names)), strict=True))
    settings = Settings.load(drain_seconds=600, **addresses, **options)
    process = ServiceProcess(role, settings)
    try:
        wait_until_ready([process])
        yield process
    finally:
        process.child.kill()
        process.wait()


def test_callers_with_no_call_in_flight_do_not_hold_up_a_stop(tmp_path):
    make_secrets(secrets := tmp_path / "secrets")
    with ExitStack() as stack:
        coordinator = stack.enter_context(service(Role.COORDINATOR, data=tmp_path))
        channel = stack.enter_context(grpc.insecure_channel(coordinator.settings.listen))
        watching = HealthStub(channel).Watch(HealthCheckRequest())
        next(watching)

        gateway = stack.enter_context(service(Role.GATEWAY, tls=secrets / "public"))
        trust = ssl.create_default_context(cafile=secrets / "public/ca.crt")
        silent = socket.create_connection(split_address(gateway.settings.listen))
        stack.enter_context(trust.wrap_socket(silent, server_hostname="localhost"))

        for process in coordinator, gateway:
            process.child.terminate()
        assert [process.child.wait(PATIENCE) for process in (coordinator, gateway)] == [0, 0]


def test_a_call_whose_request_is_slow_to_come_is_answered_before_the_stop(tmp_path, eventually):
    with (
        service(Role.COORDINATOR, data=tmp_path) as coordinator,
        grpc.insecure_channel(coordinator.settings.listen) as channel,
    ):
        requests = queue.Queue()
        reply = channel.stream_unary(GET_CALLER).future(iter(requests.get, None))
        channel.unary_unary(GET_CALLER)(b"")  # by which time the first has arrived too
        coordinator.child.terminate()
        eventually(lambda: not coordinator.ready())
        time.sleep(LINGER_SECONDS + 0.5)
        for request in b"", None:
            requests.put(request)
        assert reply.code() is grpc.StatusCode.OK
        assert coordinator.child.wait(PATIENCE) == 0


def test_a_database_that_does_not_answer_does_not_hold_up_a_stop(postgres):
    url = postgres.new_database()
    with service(Role.SHARD, database=url) as shard, psycopg.connect(url) as database:
        query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        backends = {pid for (pid,) in database.execute(query)} - {database.info.backend_pid}
        try:
            for pid in backends:
                os.kill(pid, signal.SIGSTOP)
            shard.child.terminate()
            assert backends and shard.child.wait(PATIENCE) == 0
        finally:
            for pid in backends:
                os.kill(pid, signal.SIGCONT)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_demo_erases_its_gallery_even_if_a_service_is_slow_to_stop(tmp_path, eventually):
    with started("demo", TMPDIR=str(tmp_path)) as demo:
        children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children")
        slow = int(eventually(lambda: children.read_text().split()[:-1])[0])
        os.kill(slow, signal.SIGSTOP)
        demo.send_signal(signal.SIGINT)
        time.sleep(CLEAN_UP_SECONDS + 0.5)
        with suppress(ProcessLookupError):
            os.kill(slow, signal.SIGCONT)
        assert demo.wait(PATIENCE) == 130
    assert not list(tmp_path.glob("ridgeline-*"))
