import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import hypothesis
import psycopg
import pytest

from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.settings import PREFIX

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A developer's own server, keys and database stay out of the tests' reach.
for name in list(os.environ):
    if name.startswith(PREFIX) and not name.startswith(f"{PREFIX}TEST_"):
        del os.environ[name]

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.split("/")[1]))


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("RIDGELINE_TEST_DATA")):
        pytest.skip("RIDGELINE_TEST_DATA does not name a folder of real prints")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """Finds a program, or skips the test. CI installs them all, so there it fails."""

    def find(name, *folders):
        path = shutil.which(name, path=os.pathsep.join(map(str, [os.environ["PATH"], *folders])))
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


class Postgres:
    """A throw-away server on loopback."""

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.address = free_addresses(1)[0]
        self.numbers = itertools.count()
        self.as_owner = []
        if os.geteuid() == 0:  # it refuses root; `user=` would fork, which gRPC cannot bear
            self.as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            shutil.chown(folder, "postgres")
        self.run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def run(self, name, *arguments):
        command = [*self.as_owner, self.programs / name, "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        host, port = self.address.split(":")
        self.run("pg_ctl", "start", "-l", "log", "-o", f"-F -h {host} -p {port} -k ''")

    def crash(self):
        self.run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        name = f"test{next(self.numbers)}"
        with psycopg.connect(f"postgresql://test@{self.address}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"postgresql://test@{self.address}/{name}"


@pytest.fixture(scope="session")
def postgres(program):
    initdb = program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The settings for an empty database of each kind: `Settings.load(**database)`."""
    if request.param == "sqlite":
        return {"data": tmp_path / "data"}
    return {"database": request.getfixturevalue("postgres").new_database()}
