"""Enrol, replace, delete and search through two coordinators while services fail one by one.

Each fault happens once, or again and again for RIDGELINE_TEST_FAULT_SECONDS.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import NamedTuple

import grpc
import psycopg

from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.runtime.files import write_private
from ridgeline.runtime.keys import Scope
from ridgeline.runtime.local import wait_until_ready
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.store import Actor, Store
from ridgeline_client import Enrollment
from ridgeline_client.connection import RENEW_SECONDS
from ridgeline_client.errors import DeadlineExceeded, RidgelineError, Unavailable
from ridgeline_client.v1.coordinator_pb2_grpc import CoordinatorServiceStub

SECONDS = float(os.environ.get("RIDGELINE_TEST_FAULT_SECONDS", 0))
SEED = int(os.environ.get("RIDGELINE_TEST_FAULT_SEED", 0))
LONGEST_FAULT = 20 if SECONDS else 0.6  # seconds
SETTLING = 1.5 * RENEW_SECONDS  # after a pod is ready, in place of minReadySeconds
USERS = 4
SUBJECTS_EACH = 1100  # so that the shards write snapshots, and restart from them
GALLERY = "faults"


class Failure(NamedTuple):
    start: float
    end: float
    coordinator: int
    error: RidgelineError


class User:
    """Works on subjects of its own, so it knows what each answer must be."""

    def __init__(self, number, clients):
        self.rng, self.clients = random.Random(SEED * USERS + number), clients
        seeds = count(SEED * 10**6 + number, USERS)
        self.people = (each for seed in seeds for each in gallery_subjects(100, seed=seed))
        self.enrolled = dict(next(self.people) for _ in range(SUBJECTS_EACH))
        self.deleted = {}
        self.unsure = set()  # a write failed, and may or may not have been made
        self.unsure_but_enrolled = set()
        self.failures, self.done = [], Counter()

    def run(self, stop):
        while not stop.wait(0.05):
            [action] = self.rng.choices(
                [self.enrol, self.replace, self.delete, self.find, self.miss], [2, 1, 1, 3, 1]
            )
            start, coordinator = time.monotonic(), self.rng.randrange(len(self.clients))
            try:
                action(self.clients[coordinator])
                self.done[action.__name__] += 1
            except (Unavailable, DeadlineExceeded) as error:
                self.failures.append(Failure(start, time.monotonic(), coordinator, error))

    def enrol(self, client):
        name, prints = next(self.people)
        with self.writing(name, self.unsure):
            client.enroll(name, prints)
        self.enrolled[name] = prints

    def replace(self, client):
        name, (_, prints) = self.pick(self.enrolled), next(self.people)
        with self.writing(name, self.unsure_but_enrolled):
            client.replace(name, prints)
        self.enrolled[name] = prints

    def delete(self, client):
        name = self.pick(self.enrolled)
        prints = self.enrolled[name]
        with self.writing(name, self.unsure):
            client.delete(name)
        self.deleted[name] = prints

    def find(self, client):
        name = self.pick(self.enrolled)
        result = client.identify(self.enrolled[name])
        assert result.match and result.match.subject == name, f"{name} was not found"

    def miss(self, client):
        if self.deleted:
            name = self.pick(self.deleted)
            found = {each.subject for each in client.identify(self.deleted[name]).candidates}
            assert name not in found, f"{name} came back"

    def pick(self, subjects):
        """Mostly one of the latest, which a lagging or restarted shard would get wrong."""
        return self.rng.choice(list(subjects)[-self.rng.choice([1, 5, len(subjects)]) :])

    @contextmanager
    def writing(self, name, unsure):
        self.enrolled.pop(name, None)
        unsure.add(name)
        yield
        unsure.remove(name)


@contextmanager
def stopped(process, number):
    process.child.send_signal(number)
    process.wait()
    yield
    process.start()


@contextmanager
def frozen(process):
    process.child.send_signal(signal.SIGSTOP)
    yield
    process.child.send_signal(signal.SIGCONT)


@contextmanager
def crashed(postgres):
    postgres.crash()
    yield
    postgres.start()


@contextmanager
def rekeyed(cluster):
    make_secrets(cluster.secrets, new_key=True)
    with Store.open(cluster.settings) as store:
        store.rekey(Actor("test"))
    keys = cluster.settings.encryption_keys
    write_private(keys, keys.read_bytes().split()[-1])
    yield


@contextmanager
def rolled(cluster, rng):
    """The documented upgrade: one replica a slice at a time, and then all of the other at once."""
    first, second = cluster.shards[::2], cluster.shards[1::2]
    for shards in *([shard] for shard in reversed(first)), second:
        with cluster.replaced(*shards):
            time.sleep(LONGEST_FAULT * rng.random())
        time.sleep(SETTLING)
    yield


@contextmanager
def damaged(cluster, rng):
    """One more subject's row is damaged, and a slice's replica then loads without its snapshot."""
    gallery = cluster.clients[0].gallery(GALLERY)
    [(_, prints)] = gallery_subjects(1, seed=2**31 + rng.randrange(10**6))
    gallery.enroll("damaged", prints)
    with psycopg.connect(cluster.settings.database) as database:
        flipped = "set_bit(templates, 999, 1 - get_bit(templates, 999))"
        change = f"UPDATE versions SET templates = {flipped} WHERE subject = 'damaged'"
        [(slot,)] = database.execute(f"{change} RETURNING slot")
    shard = cluster.shards[2 * (slot % 2)]
    with stopped(shard, signal.SIGKILL):
        for snapshot in shard.settings.snapshots.glob(f"*.{shard.settings.shard}.snapshot"):
            snapshot.unlink()
    wait_until_ready([shard])
    assert gallery.identify(prints).decision != "no_match" and gallery.status().damaged == 1
    yield
    *_, report = gallery.check(repair=True)
    assert [each.subject for each in report.repaired] == ["damaged"] and not report.problems


@contextmanager
def crowded(cluster):
    """Another key opens more idle streams than a coordinator has slots."""
    key, leave = cluster.new_key(f"idle {time.time()}", Scope.ENROL), threading.Event()
    trust = grpc.ssl_channel_credentials(cluster.ca.read_bytes())
    with grpc.secure_channel(cluster.coordinators[0].settings.listen, trust) as channel:
        enroll = CoordinatorServiceStub(channel).EnrollStream
        metadata = [("authorization", f"Bearer {key}")]
        streams = [enroll(iter(leave.wait, True), metadata=metadata) for _ in range(150)]
        yield
        leave.set()
        assert {stream.code() for stream in streams} == {grpc.StatusCode.OK}


def faults(cluster, postgres, rng):
    """One of each fault: its name, the coordinators whose calls it may fail, and itself."""
    both = {0, 1}
    kinds = {"kill": partial(stopped, number=signal.SIGKILL), "freeze": frozen}
    chosen = [
        ("crash PostgreSQL", both, crashed(postgres)),
        ("new encryption key", set(), rekeyed(cluster)),
        ("damage a subject", set(), damaged(cluster, rng)),
        ("open idle streams", set(), crowded(cluster)),
        ("replace every shard", set(), rolled(cluster, rng)),
        ("stop shard", set(), stopped(rng.choice(cluster.shards), signal.SIGTERM)),
    ]
    for name, fault in kinds.items():
        victim = rng.randrange(2)
        chosen += [
            (f"{name} shard", set(), fault(rng.choice(cluster.shards))),
            (f"{name} classifier", both, fault(cluster.classifier)),
            (f"{name} coordinator", {victim}, fault(cluster.coordinators[victim])),
        ]
    return rng.sample(chosen, len(chosen))


def all_subjects(client):
    page = client.subjects(limit=1000)
    while True:
        yield from page.subjects
        if not page.next_page:
            return
        page = client.subjects(page=page.next_page, limit=1000)


def test_faults_lose_nothing_and_give_no_wrong_answer(cluster, postgres, eventually):
    rng, stop, outages, injected = random.Random(SEED), threading.Event(), [], Counter()
    gallery = cluster.clients[0].create_gallery(GALLERY)
    with ExitStack() as stack:
        # Without retries, every failure shows.
        clients = [
            stack.enter_context(cluster.client(each, gallery=GALLERY, retries=0, timeout=30))
            for each in cluster.coordinators
        ]
        users = [User(number, clients) for number in range(USERS)]
        first = [Enrollment(*subject) for user in users for subject in user.enrolled.items()]
        assert all(receipt.revision for receipt in gallery.enroll_many(first))
        probe = first[0].prints

        def recovered():
            try:
                return all(client.identify(probe) for client in clients) and cluster.whole()
            except Unavailable:
                return False

        eventually(recovered)
        pool = stack.enter_context(ThreadPoolExecutor(USERS))
        stack.callback(stop.set)
        running = [pool.submit(user.run, stop) for user in users]
        deadline = time.monotonic() + SECONDS
        while not injected or time.monotonic() < deadline:
            for name, excused, fault in faults(cluster, postgres, rng):
                start = time.monotonic()
                with fault:
                    time.sleep(LONGEST_FAULT * rng.random() ** 2)
                wait_until_ready(cluster.processes)
                eventually(recovered)
                outages.append((start, time.monotonic(), excused))
                injected[name] += 1
    for job in running:
        job.result()

    failures = [failure for user in users for failure in user.failures]
    done = sum((user.done for user in users), Counter())
    print(f"\nfaults: {dict(injected)}\ncalls done: {dict(done)}\ncalls failed: {len(failures)}")
    assert len(done) == 5 and failures
    for failure in failures:
        assert any(
            start <= failure.end and failure.start <= end and failure.coordinator in excused
            for start, end, excused in outages
        ), failure.error

    stored = {subject.subject for subject in all_subjects(gallery)}
    certain = {name for user in users for name in [*user.enrolled, *user.unsure_but_enrolled]}
    assert stored - {name for user in users for name in user.unsure} == certain
    kept = cluster.store.gallery(GALLERY).get(certain)
    for user in users:
        for name, [template] in user.enrolled.items():
            assert template == kept[name].prints[0].template
    assert sum(shard.subjects for shard in gallery.status().shards) == 2 * len(stored)
