"""What a server with few slots and little memory refuses, and what it still serves."""

import asyncio
import io
import os
import queue
import time
from contextlib import ExitStack

import grpc
import psutil
import pytest
from PIL import Image

from ridgeline.classifier import service as classifier
from ridgeline.formats import limits
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL
from ridgeline.runtime.budget import MIB
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import running
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import Settings
from ridgeline.store import Actor, Print, Put, Store, Subject
from ridgeline_client import Client
from ridgeline_client.errors import Overloaded
from ridgeline_client.v1 import classifier_pb2, subjects_pb2

from .conftest import draw
from .test_processes import wait_for

SLOTS = 16
SERVICE = "/ridgeline.v1.CoordinatorService"
OVERLOADED = grpc.StatusCode.RESOURCE_EXHAUSTED


class Served:
    def __init__(self, data, stack):
        with Store.at(data) as store:
            grants = [Grant(name, frozenset({Scope.ADMIN})) for name in ("greedy", "other")]
            self.key, other = [store.keys.create(grant, Actor("test")) for grant in grants]
            store.gallery("default").set_policy({"keep_images": True}, Actor("test"))
            sizes = {"album": 20 * MIB, "photo": 200_000}
            prints = {name: Print(draw(1).to_bytes(), os.urandom(n)) for name, n in sizes.items()}
            puts = [Put(Subject(name, 0, (each,))) for name, each in prints.items()]
            store.gallery("default").write(puts, Actor("test"))
        [address] = free_addresses(1)
        few = {"max_in_flight": SLOTS, "call_memory": 256, "cores": 1, "log_level": "error"}
        settings = Settings.load(data=data, listen=address, **few)
        self.coordinator, *_ = stack.enter_context(running(settings))
        self.process = psutil.Process(self.coordinator.child.pid)
        self.address, self.metadata = address, [("authorization", f"Bearer {self.key}")]
        self.other = stack.enter_context(Client(address, api_key=other, retries=0))

    def open(self, stack, method, *requests):
        """A call that sends these, and then neither ends nor reads a reply."""
        options = [("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]
        channel = stack.enter_context(grpc.insecure_channel(self.address, options))
        stack.callback((waiting := queue.SimpleQueue()).put, None)
        for request in requests:
            waiting.put(request.SerializeToString())
        rpc = channel.stream_stream(f"{SERVICE}/{method}")
        return rpc(iter(waiting.get, None), metadata=self.metadata)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with ExitStack() as stack:
        yield Served(tmp_path_factory.mktemp("overloaded"), stack)


@pytest.fixture
def stack(served):
    with ExitStack() as stack:
        yield stack
    wait_for(served.coordinator, "ridgeline_calls_in_flight", 0)


def refused(calls, count):
    """Waits until so many of the calls have ended, each as overloaded."""
    deadline = time.monotonic() + 60
    while len(ended := [call for call in calls if call.done()]) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert {call.code() for call in ended} == {OVERLOADED} and len(ended) == count
    return ended[0].details()


@pytest.mark.parametrize("method", ["EnrollStream", "Import", "IdentifyBatch"])
def test_an_idle_stream_holds_no_slot(served, stack, method):
    silent = [served.open(stack, method) for _ in range(SLOTS)]
    for _ in range(SLOTS):
        silent.append(answered := served.open(stack, method, subjects_pb2.EnrollStreamRequest()))
        next(answered)
    assert served.other.identify(draw(2)).decision == "no_match"
    assert not any(call.done() for call in silent)


def test_one_key_cannot_take_every_slot(served, stack):
    request = subjects_pb2.GetBiometricsRequest(subject="photo")
    unread = [served.open(stack, "GetBiometrics", request) for _ in range(SLOTS + 4)]
    assert "other API keys" in refused(unread, 6)
    assert served.other.identify(draw(2)).decision == "no_match"


def test_large_replies_that_are_not_read_count_against_the_memory(served, stack):
    request = subjects_pb2.GetBiometricsRequest(subject="album")
    unread = [served.open(stack, "GetBiometrics", request) for _ in range(5)]
    assert "256 MiB" in refused(unread, 3)  # each holds five copies
    assert served.other.identify(draw(2)).decision == "no_match"


def test_large_requests_are_answered_or_refused_within_the_memory_which_comes_back(served):
    request = subjects_pb2.EnrollRequest(enrollment={"scans": [{"data": bytes(40 * MIB)}]})
    content, before = request.SerializeToString(), served.process.memory_info().rss
    with grpc.insecure_channel(served.address) as channel:
        enroll = channel.unary_unary(f"{SERVICE}/Enroll")
        calls = [enroll.future(content, metadata=served.metadata) for _ in range(32)]
        peak = before
        while not all(call.done() for call in calls):
            peak = max(peak, served.process.memory_info().rss)
            time.sleep(0.005)
        assert {call.code() for call in calls} == {grpc.StatusCode.INVALID_ARGUMENT, OVERLOADED}
        assert peak - before < 800 * MIB, "they are 1,280 MiB before any is copied"

        packed = enroll.future(content, metadata=served.metadata, compression=grpc.Compression.Gzip)
        assert packed.code() == grpc.StatusCode.UNIMPLEMENTED
    deadline = time.monotonic() + 30
    while served.process.memory_info().rss > before + 30 * MIB:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_large_images_are_decoded_one_at_a_time_and_few_may_wait(monkeypatch):
    pixels = Finger(1).impression(0)
    monkeypatch.setattr(limits, "MAX_IMAGE_PIXELS", 2 * pixels.size)
    monkeypatch.setattr(classifier, "LARGE_CALLS", 3)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    request = classifier_pb2.AnalyzeRequest(captures=[{"scans": [{"data": file.getvalue()}]}])
    service, reading, at_once = classifier.Classifier(DEFAULT_MODEL, threads=4), [], []

    def counted(*arguments, real=service._analyzer._prints):
        reading.append(None)
        at_once.append(len(reading))
        time.sleep(0.2)
        return real(*arguments), reading.pop()

    async def flood():
        calls = [service.Analyze(request, context=object()) for _ in range(5)]
        return await asyncio.gather(*calls, return_exceptions=True)

    monkeypatch.setattr(service._analyzer, "_prints", lambda *given: counted(*given)[0])
    outcomes = asyncio.run(flood())
    service.close()
    assert at_once == [1, 1, 1] and sum(isinstance(each, Overloaded) for each in outcomes) == 2
