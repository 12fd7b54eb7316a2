import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest
from PIL import Image

from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Role, Settings, split_address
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


class Resolver:
    """A DNS server that knows only the names it is given, and asks no other server."""

    def __init__(self, dnsmasq, folder, stack, address=None, inside=list):
        self.address = address or free_addresses(1)[0]
        self._names, self._hosts, self._log = {}, folder / "names", folder / "dnsmasq.log"
        self._hosts.touch()
        host, port = split_address(self.address)
        options = "--no-daemon --conf-file= --no-resolv --no-hosts --local=/#/ --bind-interfaces"
        place = f"--listen-address={host}", f"--port={port}", f"--addn-hosts={self._hosts}"
        with self._log.open("w") as log:
            command = inside([dnsmasq, *options.split(), *place])
            self._server = stack.enter_context(subprocess.Popen(command, stderr=log))
        stack.callback(self._server.kill)
        _eventually(self._readings)

    def publish(self, name, address):
        """Give the name the host of this address, and return a target that looks it up here."""
        host, port = split_address(address)
        self._names[name] = host
        self._reload()
        return f"dns://{self.address}/{name}:{port}"

    def withdraw(self, name):
        del self._names[name]
        self._reload()

    def _reload(self):
        self._hosts.write_text("".join(f"{host} {name}\n" for name, host in self._names.items()))
        before = self._readings()
        self._server.send_signal(signal.SIGHUP)
        _eventually(lambda: self._readings() > before)

    def _readings(self):
        assert self._server.poll() is None, self._log.read_text()
        return self._log.read_text().count(f"read {self._hosts}")


@pytest.fixture(scope="session")
def start_resolver(program):
    return partial(Resolver, program("dnsmasq", "/usr/sbin"))


class Cluster:
    """Two coordinators, a classifier and two replicas of two slices, with all security on.

    The coordinators find the others by name, as they do in Kubernetes.
    """

    def __init__(self, folder, database, resolver, stack):
        self.resolver = resolver
        self.secrets, self.log = folder / "secrets", folder / "log"
        self.ca = self.secrets / "public/ca.crt"
        make_secrets(self.secrets, ["coordinator.test"])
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
            "classifier": self.publish(self.classifier),
            "shard_addresses": "{}|{},{}|{}".format(*map(self.publish, self.shards)),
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

    def publish(self, process):
        return self.resolver.publish(_name(process), process.settings.listen)

    @contextmanager
    def replaced(self, *processes):
        """Like pods: each loses its name, stops, and has it again, elsewhere, once it is ready."""
        for process in processes:
            self.resolver.withdraw(_name(process))
            process.child.terminate()
        for process in processes:
            process.wait()
            host, port = split_address(process.settings.listen)
            elsewhere = f"{'127.0.0.2' if host == '127.0.0.1' else '127.0.0.1'}:{port}"
            process.settings = process.settings.model_copy(update={"listen": elsewhere})
            process.start()
        yield
        wait_until_ready(processes)
        for process in processes:
            self.publish(process)

    def whole(self):
        """Whether each coordinator reaches every shard."""
        return not any(shard.problem for each in self.clients for shard in each.status().shards)


def _name(process):
    return f"{process.role}-{split_address(process.settings.listen)[1]}.test"


@pytest.fixture(scope="session")
def cluster(postgres, start_resolver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        yield Cluster(folder, postgres.new_database(), start_resolver(folder, stack), stack)


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """A folder in which first.png and second.png show one finger, and stranger.png another."""
    folder = tmp_path_factory.mktemp("images")
    for name, seed, number in ("first", 1, 0), ("second", 1, 1), ("stranger", 2, 0):
        Image.fromarray(Finger(seed).impression(number)).save(folder / f"{name}.png")
    return folder
