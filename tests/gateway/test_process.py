"""The gateway as a service: its limits, its records and its stopping."""

import json
import os
import resource
import socket
import ssl
import subprocess
import sys
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil
import pytest

from ridgeline.runtime.local import running
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Role, Settings, split_address
from ridgeline_client.limits import MAX_MESSAGE

from .conftest import bearer, png, service, upload

EXTRACT = "/v1/galleries/default/extract"


@pytest.fixture(scope="module")
def own(site, tmp_path_factory):
    """A second gateway, for two calls and 64 MiB, and whose environment holds a key."""
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("wb") as log:
        patch.setenv("RIDGELINE_API_KEY", site.admin_key)
        options = {"coordinator": site.settings.listen, "max_in_flight": 2, "call_memory": 64}
        with service(Role.GATEWAY, log, **options) as process:
            patch.undo()
            process.url, process.folder = f"http://{process.settings.listen}", folder
            yield process


def begun(address, key, length, sent=b""):
    """A request whose body has not all been sent."""
    connection = HTTPConnection(*split_address(address), timeout=20)
    headers = {"content-length": length, "content-type": "application/json", **bearer(key)}
    connection.request("POST", EXTRACT, sent, headers)
    return closing(connection)


def await_metric(process, line):
    deadline = time.monotonic() + 20
    while f"\n{line}" not in httpx.get(f"http://{process.settings.monitor}/metrics").text:
        assert time.monotonic() < deadline, line
        time.sleep(0.02)


def test_the_gateways_own_environment_lends_no_key(own):
    assert httpx.get(f"{own.url}/v1/caller").status_code == 401


def test_a_request_too_large_or_without_a_good_key_is_refused_before_it_is_read(site):
    with begun(site.settings.http, site.admin_key, MAX_MESSAGE + 1) as connection:
        assert connection.getresponse().status == 413
    for sent in bytes(2 << 20), b"slow":
        with begun(site.settings.http, "rl_wrong", MAX_MESSAGE, sent) as connection:
            assert connection.getresponse().status == 401


def test_a_request_of_unstated_length_is_cut_off_at_the_limit(site):
    chunks = (bytes(1 << 20) for _ in range((MAX_MESSAGE >> 20) + 1))
    answer = site.http.post(EXTRACT, content=chunks, headers=bearer(site.admin_key))
    assert (answer.status_code, answer.json()["type"]) == (413, "LimitExceeded")


def test_calls_past_the_limit_are_refused_until_others_leave(site, own):
    address, key = own.settings.listen, site.admin_key
    with begun(address, key, 10), begun(address, key, 10):
        await_metric(own, "ridgeline_calls_in_flight 2.0")
        answer = httpx.get(f"{own.url}/v1/caller", headers=bearer(key))
        assert (answer.status_code, answer.headers["retry-after"]) == (429, "1")
    await_metric(own, "ridgeline_calls_in_flight 0.0")
    assert httpx.get(f"{own.url}/v1/caller", headers=bearer(key)).status_code == 200


def test_uploads_share_the_gateways_memory(site, own):
    with begun(own.settings.listen, site.admin_key, (9 << 20) + 1, bytes(9 << 20)):
        await_metric(own, "ridgeline_call_memory_bytes 5")
        second = {"files": upload(bytes(9 << 20)), "headers": bearer(site.key("search"))}
        assert httpx.post(own.url + EXTRACT, **second).status_code == 429
    await_metric(own, "ridgeline_call_memory_bytes 0.0")
    assert httpx.post(own.url + EXTRACT, **second).status_code == 422


def test_a_failed_upload_leaves_memory(site, own):
    gateway, deadline = psutil.Process(own.child.pid), time.monotonic() + 20
    before, large = gateway.memory_info().rss, upload(bytes(40 << 20))
    with httpx.Client(base_url=own.url, headers=bearer(site.admin_key)) as kept_alive:
        assert kept_alive.post(EXTRACT, files=large).status_code == 422
        while gateway.memory_info().rss > before + (30 << 20):
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_no_print_name_or_key_reaches_the_disk_the_log_or_the_metrics(site, own):
    resource.prlimit(own.child.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    padded = png(1) + bytes(3 << 20)  # too large for any file that it may now write
    with httpx.Client(base_url=own.url, headers=bearer(site.admin_key)) as http:
        assert http.post(EXTRACT, files=upload(padded)).status_code == 200
        http.get("/v1/galleries/default/subject", params={"subject": "Lovelace"})
        http.get("/v1/Lovelace")
    await_metric(own, 'ridgeline_calls_total{code="NOT_FOUND",method="get_subject"} 1.0')
    log = (own.folder / "log").read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert ("extract", "OK") in [(line["message"], line.get("code")) for line in lines]
    recorded = log + httpx.get(f"http://{own.settings.monitor}/metrics").text
    assert "Lovelace" not in recorded and site.admin_key not in recorded


def test_a_caller_who_leaves_cancels_the_call():
    """This coordinator accepts the connection and never answers."""
    [address] = free_addresses(1)
    with (
        socket.create_server(split_address(address)) as silent,
        service(Role.GATEWAY, coordinator=address) as gateway,
        ThreadPoolExecutor(1) as thread,
    ):
        url = f"http://{gateway.settings.listen}/v1/caller"
        with pytest.raises(httpx.ReadTimeout):
            httpx.get(url, timeout=0.3)
        await_metric(gateway, 'ridgeline_calls_total{code="CANCELLED",method="get_caller"} 1.0')
        waiting = thread.submit(httpx.get, url, timeout=30)
        silent.close()
        assert (waiting.result().status_code, waiting.result().json()["type"]) == (
            503,
            "Unavailable",
        )


def test_stopping_lets_a_request_in_flight_finish(site):
    body = json.dumps({"file": b64encode(png(1)).decode()}).encode()
    with (
        service(Role.GATEWAY, coordinator=site.settings.listen) as gateway,
        begun(gateway.settings.listen, site.admin_key, len(body), body[:10]) as connection,
    ):
        await_metric(gateway, "ridgeline_calls_in_flight 1.0")
        gateway.child.terminate()
        await_metric(gateway, "ridgeline_ready 0.0")
        connection.send(body[10:])
        assert connection.getresponse().status == 200
        assert gateway.child.wait(20) == 0


def test_one_certificate_serves_both_ports_on_one_machine(tmp_path):
    make_secrets(tmp_path / "secrets", hosts=["afis.example.com"])
    (listen, http), folder = free_addresses(2), tmp_path / "secrets/public"
    trust = ssl.create_default_context(cafile=folder / "ca.crt")
    (folder / "ca.crt").unlink()  # `--tls` asks only for tls.crt and tls.key
    with running(Settings.load(data=tmp_path / "data", listen=listen, http=http, tls=folder)):
        assert httpx.get(f"https://{http}/v1/caller", verify=trust).status_code == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--http 0.0.0.0:1", "RIDGELINE_TLS"),
        ("gateway --tls absent", "cannot use it for TLS"),
        ("gateway --listen {taken}", "cannot listen on"),
    ],
)
def test_a_bad_setting_is_named(site, tmp_path, arguments, cause):
    arguments = arguments.format(taken=site.settings.http).split()
    command = [sys.executable, "-m", "ridgeline", "serve", *arguments]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and cause in ended.stderr and not os.listdir(tmp_path)


def test_the_demo_serves_a_console_with_cases_and_leaves_nothing():
    command = [sys.executable, "-m", "ridgeline", "demo", "--console", "--subjects", "5", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as demo:
        try:
            told = json.loads(demo.stdout.readline())
            with httpx.Client(base_url=told["console"]) as http:
                assert "<title>Ridgeline" in http.get("/").text
                cases = http.get("/v1/galleries/default/cases").json()["cases"]
                probe = upload(Path(told["prints"], "person-003-left-index.png").read_bytes())
                found = http.post("/v1/galleries/default/identify", files=probe).json()
        finally:
            demo.terminate()
    assert [case["origin"] for case in cases] == ["check", "override", "dedupe", "dedupe"]
    assert found["candidates"][0]["subject"] == "person-003"
    assert demo.returncode == 0 and not Path(told["prints"]).parent.exists()
