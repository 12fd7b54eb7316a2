"""From laptops in the field to decisions at the centre."""

import base64
import os

import pytest

from ridgeline.cli.app import TASKS


@pytest.fixture
def laptop(run, folder):
    run("galleries set default --keep-images --data laptop")
    run("enroll people/ada.png people/bo.png --meta site=north --data laptop")
    run("export first.rlx --data laptop")


def test_an_export_is_added_through_a_server_and_a_duplicate_is_decided(run, on, laptop):
    on("enroll probes/ada.png --subject lovelace")
    ran = on("import first.rlx --add")
    assert "1 added; 1 held for a decision" in ran.out and "in case 1" in ran.err
    assert "2 already there" in on("import first.rlx --add").out
    on("show bo --images kept")
    assert os.listdir("kept") == ["print-0.png"] and "site=north" in on("show bo").out

    assert "lovelace, ada (held)" in on("cases list").out and "ada (held)" in on("list").out
    assert "held for a decision: 1" in on("status").out
    assert "of 2 subjects" in on("export-records records").out
    assert on("review --json").lines[0]["case"] == 1
    [case] = on("cases show 1 --json").lines
    assert case["pairs"][0]["fingers"][0]["score"] > 60
    assert "merged into lovelace" in on("cases decide 1 same --reason 'one face'").out
    assert "0 open cases" in on("cases list").out
    assert "ended: " in on("cases undo 1 --reason slip").out
    assert (
        "changed" in on(f"cases decide 1 different --reason x --version {case['version']}", 1).err
    )
    assert "case 1" in on("enroll probes/ada.png --subject third --hold").out


def test_since_makes_a_small_file_that_only_adds(run, laptop):
    [first] = run("export first.rlx --force --data laptop --json").lines
    run("enroll people/007.png --data laptop")
    for since in "first.rlx", first["revision"]:
        assert "1 subject " in run(f"export next.rlx --force --since {since} --data laptop").out
    assert "--add" in run("import next.rlx --data centre", 1).err
    ran = run("import next.rlx --add --prefix north- --data centre")
    assert "images were left out" in ran.err
    assert [line["subject"] for line in run("list --data centre --json").lines] == ["north-007"]
    assert "another gallery" in run("export x.rlx --since first.rlx --data centre", 1).err
    assert "no revision" in run("export x.rlx --since 99 --data laptop", 1).err


def test_a_name_that_is_taken_is_reported_after_the_others_are_added(run, laptop):
    run("enroll people/007.png --subject ada --data centre")
    ada, bo = sorted(run("import first.rlx --add --data centre --json", 1).lines, key=len)
    assert (ada["subject"], ada["type"], bo["subject"]) == ("ada", "AlreadyExists", "bo")


def test_an_export_under_the_laptops_own_key(run, folder, monkeypatch):
    (folder / "laptop.keys").write_bytes(base64.b64encode(os.urandom(32)))
    with monkeypatch.context() as patched:
        patched.setenv("RIDGELINE_ENCRYPTION_KEYS", "laptop.keys")
        run("enroll people/ada.png --data laptop")
        run("export first.rlx --data laptop")
    assert "encrypted" in run("import first.rlx --add --data centre", 1).err
    assert "1 added" in run("import first.rlx --add --keys laptop.keys --data centre").out


def test_a_cut_file_is_refused_and_the_whole_one_completes_it(run, laptop, folder):
    (folder / "cut.rlx").write_bytes((folder / "first.rlx").read_bytes()[:-10])
    assert "truncated" in run("import cut.rlx --add --data centre", 1).err
    run("import first.rlx --add --data centre")
    assert len(run("list --data centre --json").lines) == 2


def test_help_groups_the_commands_by_task(run):
    sections = run("--help").out.split("\n\n")[-len(TASKS) :]
    for section, (task, commands) in zip(sections, TASKS.items(), strict=True):
        assert section.startswith(task) and all(f"\n  {name} " in section for name in commands)
