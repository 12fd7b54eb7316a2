"""`ridgeline serve` and the operator's commands, as a user runs them."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.runtime.local import services
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import PUBLIC, Role, Settings, split_address
from ridgeline.store import Store
from ridgeline_client import Client, Enrollment
from ridgeline_client.errors import Misconfigured, Unauthenticated, Unavailable

RIDGELINE = [sys.executable, "-m", "ridgeline"]


def ridgeline(*arguments):
    return subprocess.run([*RIDGELINE, *arguments], capture_output=True, text=True, timeout=300)


@contextmanager
def serving(data):
    [address] = free_addresses(1)
    command = [*RIDGELINE, "serve", "--data", data, "--listen", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as server:
        try:
            assert address.encode() in server.stdout.readline()
            with Client(address, retries=0) as client:
                yield server, client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def children(server):
    return [
        int(pid)
        for pid in Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_serve_survives_kills_and_stops_cleanly(tmp_path, eventually):
    [(_, prints)] = gallery_subjects(1)
    acknowledged = []
    with serving(tmp_path) as (server, client), pytest.raises(Unavailable):
        for receipt in client.enroll_many(Enrollment(f"s{n}", prints) for n in range(100_000)):
            acknowledged.append(receipt.subject)
            if len(acknowledged) == 1200:
                os.killpg(server.pid, signal.SIGKILL)
    with Store.at(tmp_path) as store:
        assert store.gallery("default").get(acknowledged).keys() == set(acknowledged)

    with serving(tmp_path) as (server, client):
        last = acknowledged[-1]
        assert client.identify(prints, within=[last]).match.subject == last

        coordinator, _, _ = children(server)
        os.kill(coordinator, signal.SIGKILL)

        def restarted():
            with suppress(Unavailable):
                return client.verify(last, prints)

        eventually(restarted)

        key = ridgeline("keys", "create", "kiosk", "--scope", "search", "--data", tmp_path).stdout
        with pytest.raises(Unauthenticated):
            client.status()
        with Client(client.server, api_key=key) as kiosk:
            assert kiosk.verify(last, prints)

        server.terminate()
        assert server.wait(60) == 0
        with pytest.raises(ProcessLookupError):
            os.killpg(server.pid, 0)
    trail = ridgeline("audit", "--data", tmp_path, "--actor", "kiosk", "--json").stdout
    assert (json.loads(trail)["action"], json.loads(trail)["subject"]) == ("verify", last)


def test_a_port_in_use_is_named_and_no_service_is_left(tmp_path):
    [address] = free_addresses(1)
    with socket.create_server(split_address(address)):
        # This returns only once every process has closed its stderr.
        result = ridgeline("serve", "--data", tmp_path, "--listen", address)
    assert result.returncode == 1 and f"cannot listen on {address}" in result.stderr


@pytest.mark.parametrize("role", Role)
def test_no_service_listens_beyond_loopback_unless_it_authenticates_or_is_told_to(role):
    own, other = ("tls", "cluster_tls") if role in PUBLIC else ("cluster_tls", "tls")
    for listen in "0.0.0.0:1", "[::]:1", "example.com:1":
        for refused in {}, {other: "folder"}:
            with pytest.raises(Misconfigured, match="--allow-unauthenticated"):
                Settings.load(listen=listen, **refused).check(role)
        for allowed in {own: "folder"}, {"allow_unauthenticated": True}:
            Settings.load(listen=listen, **allowed).check(role)
    for listen in None, "localhost:1", "[::1]:1":
        Settings.load(listen=listen).check(role)
    with pytest.raises(Misconfigured, match="metrics"):
        Settings.load(monitor="0.0.0.0:1").check(role)


def test_a_bad_setting_is_named_without_its_value(monkeypatch):
    monkeypatch.setenv("RIDGELINE_DATABASE", "mysql://user:hunter2@host/db")
    with pytest.raises(Misconfigured, match="RIDGELINE_DATABASE") as refusal:
        Settings.load()
    assert "hunter2" not in str(refusal.value)
    assert Settings.load(data="here").database_location == Path("here/ridgeline.db")


def test_secrets_are_made_once(tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    assert ridgeline("secrets", tmp_path / "secrets").returncode == 0
    first = contents()
    assert ridgeline("secrets", tmp_path / "secrets").stdout == ""
    assert contents() == first and len(first) == 15
    assert (tmp_path / "secrets").stat().st_mode & 0o077 == 0


def test_the_network_runtime_is_told_to_send_no_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = "import os, ridgeline; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"


def test_every_address_can_be_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    listen, http, monitor = (each.replace("127.0.0.1", "[::1]") for each in free_addresses(3))
    with services(tmp_path, listen=listen, http=http, monitor=monitor), Client(listen) as client:
        assert client.status().subjects == 0
        fetch = build_opener(ProxyHandler({})).open
        assert b"ridgeline_ready 1" in fetch(f"http://{monitor}/metrics").read()
        assert fetch(f"http://{http}/v1/caller").status == 200
    with pytest.raises(Misconfigured, match=r"\[::1\]:9090"):
        Settings.load(monitor="::1:9090")
