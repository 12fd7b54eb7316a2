"""Policies, keys, backups and the audit trail, from the command line."""

import csv
import io
import sqlite3
import sys
from contextlib import closing

import pytest

from ridgeline.store import sqlite_file


@pytest.fixture
def clinic(run, folder):
    """Runs a command on a folder in which everyone is in the gallery "clinic"."""

    def on(line, status=0):
        return run(f"{line} --data data", status)

    on("galleries create clinic --min-quality 5")
    on("enroll people --gallery clinic")
    return on


def names(on, gallery):
    return [line["subject"] for line in on(f"list --gallery {gallery} --json").lines]


def answer(monkeypatch, text):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal(text))


@pytest.mark.parametrize(
    "line", ["identify probes/ada.png", "enroll probes/ada.png --check", "export out", "status"]
)
def test_a_forgotten_gallery_is_refused_and_the_environment_names_one(
    clinic, folder, monkeypatch, line
):
    assert "(clinic)" in clinic(line, status=1).err and not (folder / "out").exists()
    monkeypatch.setenv("RIDGELINE_GALLERY", "clinic")
    ran = clinic(line, status=line.startswith("enroll"))
    assert any(
        text in ran.out + ran.err for text in ("match ada", "already enrolled", "4 subjects")
    )


def test_the_default_gallery_has_a_policy_too(run, folder, monkeypatch):
    run("galleries set default --require-check --keep-images --max-fmr 1e-9 --data data")
    run("enroll people --data data")
    assert "'ada'" in run("enroll probes/ada.png --subject eve --data data", status=1).err
    assert run("verify ada probes/ada.png --json --data data").lines[0]["threshold"] == 90
    assert "images kept, check required" in run("galleries list --data data").out
    run("galleries set default --data data", status=2)
    answer(monkeypatch, "n\n")
    assert "4 subjects" in run("galleries set default --no-keep-images --data data", status=1).err
    run("show ada --images kept --data data")
    [policy] = run("galleries set default --no-keep-images --yes --json --data data").lines
    assert (policy["keep_images"], policy["require_check"]) == (False, True)
    run("show ada --images gone --data data", status=1)


def test_a_restore_says_whom_it_would_drop_and_whom_it_leaves_out(clinic, monkeypatch):
    clinic("export saved --gallery clinic")
    clinic("enroll probes/stranger.png --gallery clinic")
    clinic("delete bo --gallery clinic")
    in_use = clinic("import saved", status=1).err
    assert "'clinic' is in use" in in_use and "--replace" not in in_use
    assert "erase 1 of the 4 subjects" in clinic("import saved --replace", status=1).err
    answer(monkeypatch, "n\n")
    clinic("import saved --replace", status=1)
    assert "stranger" in names(clinic, "clinic")

    answer(monkeypatch, "y\n")
    assert "left out 1 subject erased" in clinic("import saved --replace").err
    assert names(clinic, "clinic") == ["007", "Zoë", "ada"]
    [done] = clinic("import saved --gallery all --revive --json").lines
    assert done == {"gallery": "all", "subjects": 4, "erased": 1, "dropped": 0}


def test_an_empty_export_does_not_erase_a_gallery_unasked(clinic):
    assert "clinic" in clinic("export empty --gallery default").err
    refusal = clinic("import empty --gallery clinic --replace", status=1).err
    assert "4 of the 4 subjects" in refusal and "of gallery 'default'" in refusal
    clinic("import empty --gallery clinic --replace --yes")
    assert names(clinic, "clinic") == []


def test_a_backup_fills_a_new_database_only(clinic, run):
    clinic("keys create desk --scope enrol")
    clinic("keys set desk --scope enrol --scope amend")
    [held] = clinic("backup whole --json").lines
    assert (held["galleries"], held["subjects"], held["keys"]) == (2, 4, 1)
    assert "exists already" in clinic("backup whole", status=1).err
    assert "in use" in clinic("restore whole", status=1).err
    assert run("restore whole --data new --json").lines == [held]
    assert "match ada" in run("identify probes/ada.png --gallery clinic --data new").out
    assert "quality at least 5" in run("galleries list --data new").out
    assert run("keys list --json --data new").lines[0]["scopes"] == "amend enrol"
    assert "whole" in run("audit --verify --data new").out


def test_a_name_is_deleted_as_it_was_typed_and_an_alias_is_explained(on):
    on("enroll people/ada.png --subject 'Jose\u0301 '")
    on("enroll people/bo.png people/007.png")
    on("update bo --meta site=north")
    on("merge 007 bo")
    shown = on("show bo").out
    assert "bo was merged into 007" in shown and "alias bo: site=north" in shown
    assert "match" in on("verify bo probes/bo.png").out
    assert "an alias of 007, who stays" in on("delete 'Jose\u0301 ' bo").out
    assert [len(line["prints"]) for line in on("list --json").lines] == [1]


def test_a_mistyped_id_in_a_manifest_is_caught_by_the_check(on, folder):
    (folder / "list.csv").write_text(
        "file,subject,position\npeople/ada.png,021,2\nprobes/ada.png,021,2\n"
        "people/bo.png,022,2\npeople/007.png,022,2\n"
    )
    _, refusal = on("enroll --manifest list.csv --check --json", status=1).lines
    assert (refusal["subject"], refusal["type"]) == ("022", "ConflictingPrints")
    assert "021" in on("enroll probes/stranger.png --subject 021 --replace --check", status=1).err


def test_the_trail_comes_through_a_server_with_headings_and_as_csv(on):
    on("enroll people/ada.png --subject =1+1")
    on("enroll probes/ada.png --subject 007 --override '@SUM(A1);=2'")
    on("identify probes/ada.png")
    heading, *rows = on("audit").out.splitlines()
    assert heading.split()[:4] == ["id", "at", "actor", "action"] and len(rows) == 4
    assert on("audit --subject 007 --json").lines[0]["checked"] is True
    text = on("audit --csv").out
    *_, override, search = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (override["subject"], override["detail"]) == ("'007", "'@SUM(A1);'=2")
    assert "'=1+1" in search["disclosed"].splitlines() and float(search["score"]) > 60
    assert on("audit --csv --actor nobody").out.count("\n") == 1


def test_verifying_finds_a_removed_entry(clinic, run, server, folder):
    assert not run(f"audit --verify --json --server {server}").lines[0]["problems"]
    [whole] = clinic("audit --verify --json").lines
    clinic(f"audit --anchor {whole['anchor']}")
    with closing(sqlite3.connect(folder / "data/ridgeline.db")) as raw, raw:
        raw.execute("DELETE FROM audit WHERE subject = 'ada'")
    assert "is missing" in clinic("audit --verify", status=1).out


def test_a_search_of_a_read_only_database_does_not_pass_for_audited(clinic, monkeypatch):
    monkeypatch.setattr(sqlite_file, "_SESSION", "PRAGMA query_only = ON")
    ran = clinic("verify ada probes/ada.png --gallery clinic", status=1)
    assert "audit trail lacks" in ran.err and "read-only" in ran.err
