"""A data folder that cannot be written to, such as a mounted backup."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import ridgeline
from ridgeline.store import Actor, Put, Store, Subject

# A mount in a namespace of its own, which only the command sees.
MOUNT = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c"]


@pytest.fixture
def read_only(program):
    """Starts Python with a folder mounted read-only."""
    program("unshare")
    if subprocess.run([*MOUNT, "true"]).returncode:
        pytest.skip("this user cannot mount a folder")

    def start(folder, *arguments):
        mounted = 'mount --bind -o ro "$0" "$0" && exec "$@"'
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*MOUNT, mounted, folder, sys.executable, *arguments]
        return subprocess.Popen(command, text=True, **pipes)

    return start


def test_it_is_searched_and_exported_and_a_write_is_refused(read_only, folder):
    with ridgeline.open("data") as gallery:
        gallery.enroll("ada", "people/ada.png")

    def run(line):
        with read_only("data", "-m", "ridgeline", *line.split(), "--data", "data") as command:
            return *command.communicate(), command.returncode

    out, err, status = run("identify probes/ada.png --json")
    assert (json.loads(out)["decision"], status) == ("match", 0)
    assert "audit trail" in err and '"identify"' in err and "cannot" not in err
    assert run("export copy")[2] == 0 and (folder / "copy").exists()
    _, err, status = run("delete ada")
    assert status == 1 and "data is read-only" in err


READER = """
import sys
from ridgeline.store import Store
with Store.at(sys.argv[1]) as store:
    for _ in sys.stdin:
        print(store.gallery("default").head().subjects, flush=True)
"""


@pytest.mark.parametrize("copied", ["ridgeline.db-*", "ridgeline.db-wal"])
def test_it_shows_what_is_still_in_the_log_and_what_others_write(read_only, tmp_path, copied):
    def enrol(store, name):
        store.gallery("default").write([Put(Subject(name, 0, ()))], Actor("test"))

    def subjects():
        print(file=reader.stdin, flush=True)
        return int(reader.stdout.readline())

    (copy := tmp_path / "copy").mkdir()
    with Store.at(tmp_path) as store:
        enrol(store, "ada")
        for path in tmp_path / "ridgeline.db", *tmp_path.glob(copied):
            shutil.copy(path, copy)
    with read_only(copy, "-c", READER, copy) as reader:
        assert subjects() == 1
        with Store.at(copy) as store:
            enrol(store, "bob")
        assert subjects() == 2
        with Store.at(copy) as store:
            enrol(store, "cy")
            assert subjects() == 3
