"""What only separate processes can show. One server with one shard is killed and started again."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from ridgeline.runtime.local import running, wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.settings import Role, Settings
from ridgeline_client import AsyncClient, Client, Enrollment
from ridgeline_client.errors import DeadlineExceeded, Duplicate, Unavailable


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    """The coordinator, the classifier and the shard."""
    data, [listen] = tmp_path_factory.mktemp("single"), free_addresses(1)
    with running(Settings.load(data=data, listen=listen, cores=1, log_level="error")) as processes:
        yield processes


@pytest.fixture
def single(processes, request):
    with Client(processes[0].settings.listen, retries=10) as client:
        yield client.create_gallery(f"g{abs(hash(request.node.name))}")


def restart(processes):
    for process in processes:
        process.child.kill()
    for process in processes:
        process.wait()
        process.start()
    wait_until_ready(processes)


def wait_for(process, metric, value):
    for _ in range(600):
        with closing(HTTPConnection(process.settings.monitor)) as monitor:
            monitor.request("GET", "/metrics")
            if f"\n{metric} {value:.1f}\n" in monitor.getresponse().read().decode():
                return
        time.sleep(0.05)
    pytest.fail(f"{metric} never came to {value}")


def assert_alike(answers):
    """The kernels may add up single-precision numbers in another order in another process."""
    first, *others = answers
    for other in others:
        assert [c.subject for c in other] == [c.subject for c in first]
        assert [c.score for c in other] == pytest.approx([c.score for c in first], abs=1e-3)


def test_exhaustive_search_agrees_embedded_on_one_shard_and_on_three(
    embedded, single, remote, draw, fill
):
    galleries = embedded.create_gallery("congruence"), single, remote
    for gallery in galleries:
        fill(gallery, range(600))
    mates = [draw(n, 1, degrees=n % 60 - 30, kept=14 + n % 30) for n in range(0, 600, 61)]
    for probe in [*mates, draw(1000), draw(1001)]:
        results = [gallery.identify(probe, stop="exhaustive") for gallery in galleries]
        assert (
            len({(result.decision, result.threshold, result.match is None) for result in results})
            == 1
        )
        assert_alike([[result.match] if result.match else [] for result in results])
    for probe in draw(1000), draw(7, 1):
        exact = [g.identify(probe, stop="exhaustive", effort="exact").candidates for g in galleries]
        assert_alike(exact)


def test_killing_the_services_in_a_bulk_enrolment_loses_nothing_acknowledged(
    processes, single, draw
):
    impatient = single.gallery(single.name)
    impatient.retries = 0
    acknowledged = []
    with pytest.raises(Unavailable):
        for receipt in impatient.enroll_many(Enrollment(f"s{n}", draw(n)) for n in range(10**6)):
            acknowledged.append(receipt.subject)
            if len(acknowledged) == 600:
                restart(processes)
    assert len(acknowledged) >= 600
    result = single.identify(draw(len(acknowledged) - 1), within=acknowledged, stop="exhaustive")
    assert result.match.subject == acknowledged[-1]
    assert sum(each.subjects for each in result.rounds) == len(acknowledged)


def test_a_bulk_enrolment_outlives_its_coordinator_and_applies_each_write_once(
    processes, single, draw
):
    template = draw(1)

    def people():
        for n in range(1600):
            if n == 1100:
                restart(processes[:1])
            yield Enrollment(f"s{n}", template)

    assert [r.subject for r in single.enroll_many(people())] == [f"s{n}" for n in range(1600)]
    assert single.status().gallery.subjects == 1600


def test_of_simultaneous_enrolments_through_two_coordinators_one_succeeds(processes, single, draw):
    own = dict(zip(["listen", "monitor"], free_addresses(2), strict=True))
    second = ServiceProcess(Role.COORDINATOR, processes[0].settings.model_copy(update=own))
    start = threading.Barrier(4)

    def register(gallery, person, desk):
        start.wait()
        try:
            return gallery.enroll(f"{person}-{desk}", draw(person, desk), check=True).subject
        except Duplicate as refusal:
            return refusal.subject

    try:
        wait_until_ready([second])
        with Client(own["listen"], gallery=single.name) as other, ThreadPoolExecutor(4) as pool:
            for person in range(10):
                known_as = pool.map(register, [single, other] * 2, [person] * 4, range(4))
                assert len(set(known_as)) == 1
    finally:
        second.child.terminate()
        second.wait()
    assert single.status().gallery.subjects == 10


def test_a_client_that_cancels_or_runs_out_of_time_stops_the_shards_work(processes, single, draw):
    probe = [draw(n, pattern="W") for n in range(48)]
    list(single.enroll_many(Enrollment(f"s{n}", probe[0]) for n in range(2000)))
    single.status()  # the shard has caught up
    shard, single.timeout = processes[2], 1

    with pytest.raises(DeadlineExceeded):
        single.identify(probe, effort="exact")
    wait_for(shard, "ridgeline_abandoned_rounds_total", 1)

    async def cancel():
        async with AsyncClient(single.server, gallery=single.name) as client:
            await asyncio.wait_for(client.identify(probe, effort="exact"), 1)

    with pytest.raises(TimeoutError):
        asyncio.run(cancel())
    wait_for(shard, "ridgeline_abandoned_rounds_total", 2)


def test_a_frozen_shard_is_an_error_that_names_its_slice(processes, single, draw):
    single.enroll("ada", draw(1))
    assert single.identify(draw(1)).match
    processes[2].child.send_signal(signal.SIGSTOP)
    try:
        with Client(single.server, gallery="default", retries=0) as client:
            with pytest.raises(Unavailable, match="slice 0 of 1"):
                client.gallery(single.name).identify(draw(1))
            assert client.status().shards[0].problem
    finally:
        processes[2].child.send_signal(signal.SIGCONT)
    assert single.identify(draw(1)).match
