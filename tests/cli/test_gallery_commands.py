import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from ridgeline.cli import dedupe
from ridgeline.runtime.process import free_addresses

from ..formats import samples


def names(on):
    return sorted(line["subject"] for line in on("list --json").lines)


def test_identify_gives_the_public_json(on):
    on("enroll people")
    found = {line["probe"]: line for line in on("identify probes --top 2 --json").lines}
    stranger = found.pop("probes/stranger.png")
    assert (stranger["decision"], stranger["penetration"]) == ("no_match", 1)
    assert len(found) == 4
    for probe, line in found.items():
        best = line["candidates"][0]
        assert best.keys() == {"subject", "score"} and len(line["candidates"]) <= 2
        assert (line["decision"], probe) == ("match", f"probes/{best['subject']}.png")
        assert best["score"] > line["threshold"] == 60
        assert line["timing_ms"].keys() == {"extract", "search", "total"}


def test_search_options_reach_the_server(on):
    on("enroll people --position 'right index' --meta site=north")

    def found(options):
        return on(f"identify probes/ada.png --json {options}").lines[0]

    assert found("--position 7 --positions own")["decision"] == "no_match"
    assert found("--position 7 --positions swapped-hands")["decision"] == "match"
    assert found("--within bo --within 007")["decision"] == "no_match"
    assert (
        found("--stop 9999 --effort exact --ordering probability --rotation 180")["penetration"]
        == 1
    )
    assert found("--fpir 1e-9")["threshold"] > 90
    best = found("--explain")["candidates"][0]
    assert best["metadata"] == {"site": "north"} and len(best["prints"][0]["pairs"]) > 10
    (together,) = on("identify probes/ada.png people/ada.png --together --json").lines
    assert len(together["files"]) == len(together["prints"]) == 2


def test_verify_answers_either_way_and_fails_for_an_unknown_subject(on):
    on("enroll people")
    assert on("verify ada probes/ada.png --json").lines[0]["decision"] == "match"
    assert on("verify bo probes/ada.png --json").lines[0]["decision"] == "no_match"
    (failure,) = on("verify nobody probes/ada.png --json", status=1).lines
    assert (failure["probe"], failure["type"]) == ("probes/ada.png", "NotFound")


def test_bad_files_are_listed_and_the_rest_can_be_enrolled_again(on, folder):
    (folder / "people/cut.png").write_bytes((folder / "people/ada.png").read_bytes()[:900])
    (folder / "people/Thumbs.db").write_bytes(b"\xd0\xcf")
    shutil.copy("people/bo.png", "people/bo.tif")
    first = on("enroll people gone.png --json", status=1)
    failed = {line["probe"]: line["error"] for line in first.lines if "error" in line}
    causes = {"bo.png": "both be", "bo.tif": "both be", "cut.png": "truncated"}
    assert "cannot read" in failed.pop("gone.png") and "Thumbs.db" in first.err
    assert all(cause in failed.pop(f"people/{name}") for name, cause in causes.items())
    assert not failed and names(on) == ["007", "Zoë", "ada"]
    for name in "bo.tif", "cut.png":
        (folder / "people" / name).unlink()
    assert "enrolled 1 subject; 3 already enrolled; 0 failed" in on("enroll people").out
    assert on("enroll probes/ada.png --json", status=1).lines[0]["type"] == "AlreadyExists"
    on("enroll probes/ada.png --replace")


def test_nobody_is_half_enrolled(on, folder):
    (folder / "list.csv").write_text(
        "File;Subject;Position;Class\n"
        "people\\ada.png;007;right index;arch\nprobes\\ada.png;007;2;\n"
        "people\\bo.png;bo;2;\nprobes\\bo.png;bo;toe;\n"
        "people\\007.png;cy;2;\ngone.png;cy;3;\n"
    )
    assert "line 5" in on("enroll --manifest list.csv", status=1).err
    on("enroll people/bo.png list.csv --subject di", status=1)
    (subject,) = on("list --json").lines
    assert [p["position"] for p in subject["prints"]] == [2, 2]
    assert subject["subject"] == "007" and subject["prints"][0]["classes"]["A"] == 1


def test_checked_enrolment_names_the_duplicate_unless_overridden(on):
    on("enroll people --check")
    (refusal,) = on("enroll probes/ada.png --subject eve --check --json", status=1).lines
    assert (refusal["type"], refusal["duplicate_of"]) == ("Duplicate", "ada")
    on("enroll probes/ada.png --subject eve --override 'seen by a supervisor'")
    on("enroll probes/bo.png --subject fay --refuse-fpir 1e-300")
    assert ["bo", "fay"] in [line["subjects"] for line in on("review --json").lines]
    on("different bo fay")
    assert ["bo", "fay"] not in [line["subjects"] for line in on("review --json").lines]
    on("enroll --subject gil --no-fingers")
    assert on("show gil --json").lines[0]["no_fingers"]


def test_subjects_can_be_changed_merged_and_deleted(on, folder):
    on("enroll people")
    on("update ada --add probes/ada.png --meta a=b=c")
    on("merge ada bo")
    (ada,) = on("show ada --images kept --json").lines
    assert (len(ada["prints"]), ada["merged"], ada["metadata"]) == (3, ["bo"], {"a": "b=c"})
    assert len(list((folder / "kept").iterdir())) == 3
    on("unmerge ada bo")
    on("update ada --remove 0")
    on("delete nobody 007", status=1)
    assert on("reextract --json").lines[0]["done"] == 3
    (status,) = on("status --json").lines
    assert (status["subjects"], status["prints"], names(on)) == (3, 3, ["Zoë", "ada", "bo"])


def test_dedupe_resumes_into_a_file_that_a_spreadsheet_cannot_misread(on, folder, monkeypatch):
    on("enroll people")
    on("enroll probes/007.png --subject =1+1")
    on("enroll probes/ada.png --subject ada-2")
    report, reported = dedupe._report, []

    def interrupted(output, pair):
        reported.append(pair)
        if len(reported) == 2:
            raise KeyboardInterrupt
        report(output, pair)

    with monkeypatch.context() as patch:
        patch.setattr(dedupe, "_report", interrupted)
        on("dedupe --out pairs.csv", status=130)
    assert "other options" in on("dedupe --out pairs.csv --fpir 0.01", status=1).err
    assert "found 2 pairs; expect" in on("dedupe --out pairs.csv").err
    _, *rows = csv.reader((folder / "pairs.csv").read_text("utf-8-sig").splitlines())
    assert sorted(sorted(row[:2]) for row in rows) == [["'007", "'=1+1"], ["ada", "ada-2"]]
    assert "exists already" in on("dedupe --out pairs.csv", status=1).err
    assert all(line.keys() == {"subjects", "score", "case"} for line in on("dedupe --json").lines)


def test_users_text_cannot_drive_the_terminal(on, folder):
    shutil.copy("probes/ada.png", "[red]\x1b[2J.png")
    on("enroll people/ada.png --subject [/b] --meta k=\x1b[31m")
    out = on("identify '[red]\x1b[2J.png'").out
    assert "[red]\\x1b[2J.png: match [/b]" in out and "\x1b" not in out


def test_with_the_server_down_every_file_fails_by_name(run, folder):
    address = free_addresses(1)[0]
    for line in run(f"identify people --server {address} --json", status=1).lines:
        assert line["probe"].startswith("people/") and line["type"] == "Unavailable"
        assert address in line["error"]


@pytest.mark.parametrize("command", ["identify probes", "status", "dedupe"])
def test_a_mistyped_data_folder_is_not_an_empty_gallery(run, folder, command):
    assert "no gallery" in json.loads(run(f"{command} --data typo --json", status=1).out)["error"]
    assert not (folder / "typo").exists()


def test_a_real_print_in_any_form_identifies_the_same_subject(on, folder, real_data):
    prints = real_data / "fvc2002/DB1_B"
    on(f"enroll {' '.join(str(file) for file in prints.glob('*_2.png'))}")
    (folder / "forms").mkdir()
    probes = ["forms"]
    for name, (data, options) in samples.image_forms(
        np.array(Image.open(prints / "101_1.png"))
    ).items():
        path = folder / (name if options else f"forms/{name}")
        path.write_bytes(data)
        if "size" in options:
            probes.append("{} --size {}x{}".format(name, *options["size"]))
        elif options:
            probes.append(f"{name} --ppi {options['ppi']}")
    for record in "fvc2002/DB1_B-iso/101_1.iso", "formats/xyt/m1/101_1.xyt":
        shutil.copy(real_data / record, "forms")
    lines = [line for probe in probes for line in on(f"identify {probe} --json").lines]
    assert len(lines) > 30
    for line in lines:
        assert (line["decision"], line["candidates"][0]["subject"]) == ("match", "101_2"), line[
            "probe"
        ]
