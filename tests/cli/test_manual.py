import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import typer.main

from ridgeline.cli.app import app
from ridgeline.formats.manifest import read_manifest
from ridgeline.runtime.process import free_addresses
from ridgeline_client import Client, RidgelineError

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def serve(line, address, stack):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *shlex.split(line)]))
    stack.callback(process.terminate)
    with Client(address) as client:
        while process.poll() is None:
            try:
                return client.identify("people/enroll/person-0001.png")
            except RidgelineError as error:
                assert error.retryable
                time.sleep(0.2)
    raise AssertionError("the server stopped")


def test_the_tutorial_prints_what_it_shows(run, tmp_path, monkeypatch):
    """Indented tables, and the values of scores, may differ."""
    monkeypatch.chdir(tmp_path)
    (address,) = free_addresses(1)
    with ExitStack() as stack:
        for language, text in blocks("docs/tutorial.md"):
            text = text.replace("127.0.0.1:50051", address)
            if language == "python":
                exec(text, {})
                continue
            for line, *shown in (step.splitlines() for step in text.split("$ ")[1:]):
                if line.startswith("ridgeline serve"):
                    serve(line, address, stack)
                    continue
                ran = run(line.removeprefix("ridgeline"), status=shown[0].startswith("error:"))
                for wanted in (row for row in shown if not row.startswith("  ")):
                    pattern = ".*".join(map(re.escape, re.split(r"\.\.\.| *\d+\.\d\b", wanted)))
                    assert re.search(f"^{pattern}$", ran.out + ran.err, re.M), (line, ran)


def test_the_manifest_in_the_manual_reads(tmp_path):
    (tmp_path / "list.csv").write_text(dict(blocks("docs/formats.md"))["csv"])
    rows = read_manifest(tmp_path / "list.csv").rows
    assert [(row.subject, row.position, row.error) for row in rows] == [
        ("007", 2, None),
        ("007", 7, None),
        ("008", 0, None),
    ]


def test_the_manual_lists_every_command_and_shows_only_options_that_exist():
    def options(command):
        below = getattr(command, "commands", {}).values()
        return {
            name for option in command.params for name in option.opts + option.secondary_opts
        }.union(*map(options, below))

    commands = typer.main.get_command(app).commands
    reference = (ROOT / "docs/cli.md").read_text()
    assert [name for name in commands if f"`{name}" not in reference] == []
    known = set().union(*map(options, commands.values()), {"--help"})
    assert set(re.findall(r"--[a-z][a-z-]+", reference)) <= known
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for name, rest in re.findall(
            r"(?:^|[`$] ?|bin/)ridgeline ([a-z][a-z-]*)\b([^`|#\n]*)", page.read_text(), re.M
        ):
            assert name in commands, (page.name, name)
            unknown = (
                set(re.findall(r"--[a-z][a-z-]+", rest)) - options(commands[name]) - {"--help"}
            )
            assert not unknown, (page.name, name)
