import time
from contextlib import ExitStack

import pytest
from PIL import Image

from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Role, Settings
from ridgeline.store import Actor, Store
from ridgeline_client import Client


def _eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"{check.__qualname__} never held"
        time.sleep(0.05)
    return result


@pytest.fixture(scope="session")
def eventually():
    """Waits until a check holds, and gives its result."""
    return _eventually


class Cluster:
    """Two coordinators, a classifier and two replicas of two slices, with all security on."""

    def __init__(self, folder, database, stack):
        self.secrets, self.log = folder / "secrets", folder / "log"
        self.ca = self.secrets / "public/ca.crt"
        make_secrets(self.secrets)
        shared = {
            "database": database,
            "encryption_keys": self.secrets / "encryption/keys",
            "shard_count": 2,
        }
        self.settings = Settings.load(**shared)
        addresses, log = iter(free_addresses(14)), stack.enter_context(self.log.open("ab"))

        def start(role, **own):
            own |= {"listen": next(addresses), "monitor": next(addresses), "cores": 1}
            settings = Settings.load(cluster_tls=self.secrets / role, **shared, **own)
            process = ServiceProcess(role, settings, log)
            stack.callback(lambda: (process.child.kill(), process.wait()))
            return process

        self.classifier = start(Role.CLASSIFIER)
        self.shards = [
            start(Role.SHARD, shard=shard, snapshots=folder / replica)
            for shard in range(2)
            for replica in "ab"
        ]
        peers = {
            "classifier": self.classifier.settings.listen,
            "shard_addresses": "{}|{},{}|{}".format(*(s.settings.listen for s in self.shards)),
        }
        self.coordinators = [
            start(Role.COORDINATOR, tls=self.secrets / "public", **peers) for _ in range(2)
        ]
        self.processes = [*self.coordinators, self.classifier, *self.shards]
        wait_until_ready(self.processes)
        self.store = stack.enter_context(Store.open(self.settings))
        self.admin_key = self.new_key("admin", Scope.ADMIN)
        self.clients = [stack.enter_context(self.client(each)) for each in self.coordinators]
        _eventually(self.whole)

    def new_key(self, name, *scopes, gallery=None):
        return self.store.keys.create(Grant(name, frozenset(scopes), gallery), Actor("test"))

    def client(self, coordinator, **options):
        options = {"api_key": self.admin_key, "ca": self.ca, "gallery": "default", **options}
        return Client(coordinator.settings.listen, **options)

    def whole(self):
        """Whether each coordinator reaches every shard."""
        return not any(shard.problem for each in self.clients for shard in each.status().shards)


@pytest.fixture(scope="session")
def cluster(postgres, tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), postgres.new_database(), stack)


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """A folder in which first.png and second.png show one finger, and stranger.png another."""
    folder = tmp_path_factory.mktemp("images")
    for name, seed, number in ("first", 1, 0), ("second", 1, 1), ("stranger", 2, 0):
        Image.fromarray(Finger(seed).impression(number)).save(folder / f"{name}.png")
    return folder
