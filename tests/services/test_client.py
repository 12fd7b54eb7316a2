import asyncio
import re
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

import ridgeline
from ridgeline.runtime.process import free_addresses
from ridgeline_client import AsyncClient, Client, Enrollment, errors
from ridgeline_client.inputs import scan_messages
from ridgeline_client.status import from_message, to_message
from ridgeline_client.v1 import subjects_pb2
from ridgeline_client.v1.coordinator_pb2_grpc import CoordinatorServiceStub

ERRORS = [kind for kind in vars(errors).values() if isinstance(kind, type)]


@pytest.mark.parametrize("kind", ERRORS)
def test_every_error_crosses_the_wire_as_itself(kind):
    class Private(kind):
        pass

    error = from_message(to_message(Private("the cause")))
    assert (type(error), str(error)) == (kind, "the cause") and grpc.StatusCode[kind.code]


def test_the_async_client_has_the_same_calls(server, remote, draw):
    async def scenario():
        async with AsyncClient(server, gallery=remote.name) as gallery:
            await gallery.enroll("ada", draw(1))
            people = (Enrollment(f"s{n}", draw(n)) for n in range(2, 12))
            assert len([receipt async for receipt in gallery.enroll_many(people)]) == 10
            with pytest.raises(errors.AlreadyExists):
                await gallery.enroll("ada", draw(1))
            steps = [step async for step in gallery.identify_rounds(draw(1, 1))]
            results = await asyncio.gather(*(gallery.identify(draw(n, 1)) for n in range(2, 12)))
            return steps, results

    (first, last), results = asyncio.run(scenario())
    assert first.candidates[0].subject == "ada"
    assert last.candidates == remote.identify(draw(1, 1)).candidates
    assert [result.match.subject for result in results] == [f"s{n}" for n in range(2, 12)]


def test_a_server_that_is_down_is_named(draw):
    [address] = free_addresses(1)
    with Client(address, retries=1) as client:
        for call in client.status, lambda: list(client.enroll_many([Enrollment("a", draw(1))])):
            with pytest.raises(errors.Unavailable, match=address) as failure:
                call()
            assert failure.value.retryable


def test_a_failing_iterator_is_raised_once_its_earlier_items_are_enrolled(gallery, draw):
    def people():
        yield Enrollment("ada", draw(1))
        raise KeyError("the caller's own fault")

    receipts = gallery.enroll_many(people())
    assert next(receipts).subject == "ada"
    with pytest.raises(KeyError):
        next(receipts)
    assert list(gallery.enroll_many([])) == list(gallery.identify_many([])) == []


def test_a_write_that_is_sent_twice_applies_once(server, remote, draw):
    remote.enroll("other", draw(2))
    scans = scan_messages(draw(1))
    enrollment = {"subject": "ada", "scans": scans, "check": {}, "token": "0"}
    both = {"subject": "ada", "other": "other"}
    with grpc.insecure_channel(server) as channel:
        stub = CoordinatorServiceStub(channel)
        for method, fields in [
            ("Enroll", {"enrollment": enrollment}),
            ("Update", {"subject": "ada", "add": scans, "token": "1"}),
            ("Merge", {**both, "token": "2"}),
            ("Unmerge", {**both, "token": "3"}),
            ("Delete", {"subject": "other", "token": "4"}),
        ]:
            request = getattr(subjects_pb2, f"{method}Request")(gallery=remote.name, **fields)
            assert getattr(stub, method)(request) == getattr(stub, method)(request)
    held = remote.status().gallery
    assert (held.subjects, held.prints, held.revision) == (1, 2, 6)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) > 5
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})


def test_a_closed_gallery_says_so(tmp_path):
    gallery = ridgeline.open(tmp_path)
    gallery.close()
    gallery.close()
    with pytest.raises(errors.Unavailable, match="closed"):
        gallery.status()


def test_the_client_and_the_coordinator_load_nothing_that_they_do_not_need():
    script = """if True:
        import sys, ridgeline, ridgeline_client.errors
        assert not {"grpc", "numpy"} & set(sys.modules)
        from ridgeline_client import Client
        assert not {"numpy", "sqlalchemy"} & set(sys.modules)
        import ridgeline.coordinator.server, ridgeline.embedded
        assert not {"numba", "cv2", "onnxruntime"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
