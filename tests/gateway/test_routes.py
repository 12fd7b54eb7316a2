"""What the routes answer, beside what the command line prints."""

import json
import re
import shlex
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ridgeline.cli.app import app
from ridgeline.lab.synthesis import Finger

from .conftest import bearer, png, upload


@pytest.fixture
def printed(site, gallery, monkeypatch, tmp_path):
    """Runs a command with --json, in a folder that has print-0.png."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "print-0.png").write_bytes(png(1, 1))
    variables = {"RIDGELINE_SERVER": site.settings.listen, "RIDGELINE_API_KEY": site.admin_key}

    def run(command):
        arguments = [*shlex.split(command), "--gallery", gallery.name, "--json"]
        lines = CliRunner().invoke(app, arguments, env=variables).stdout.splitlines()
        return list(map(json.loads, lines))

    return run


def untimed(record):
    return record | {"timing_ms": sorted(record["timing_ms"])}


def test_answers_are_what_the_command_line_prints(api, gallery, printed):
    gallery.enroll("ada", png(1), metadata={"born": "1815"})
    gallery.enroll("grace", png(2))
    probe = upload(png(1, 1))

    found = api.post("/identify", files=probe, data={"explain": True, "stop": "exhaustive"}).json()
    assert found["candidates"][0]["subject"] == "ada"
    assert untimed(found) == untimed(*printed("identify print-0.png --explain --stop exhaustive"))
    verified = api.post("/verify", files=probe, data={"subject": "ada"}).json()
    assert untimed(verified) == untimed(*printed("verify ada print-0.png"))
    assert [api.get("/subject?subject=ada").json()] == printed("show ada")
    assert api.get("/subjects").json() == {"subjects": printed("list"), "next_page": ""}
    assert [api.get(str(api.base_url).rstrip("/")).json()] == printed("status")
    assert api.get("/audit").json()["entries"] == printed("audit")

    refused = api.post("/subjects", files=probe, data={"subject": "eve", "check": True})
    [refusal] = printed("enroll print-0.png --subject eve --check")
    assert refused.status_code == 409 and refused.json()["duplicate_of"] == "ada"
    assert refused.json() | {"probe": "print-0.png", "subject": "eve"} == refusal
    [receipt] = printed("enroll print-0.png --subject eve")
    [deleted] = printed("delete eve")
    enrolled = api.post("/subjects", files=probe, data={"subject": "eve"})
    assert enrolled.status_code == 201
    assert enrolled.json() == receipt | {"revision": receipt["revision"] + 2}
    assert api.delete("/subject?subject=eve").json().keys() == deleted.keys()


def test_a_print_comes_as_an_upload_base64_a_data_url_or_raw_pixels(api, gallery):
    gallery.enroll("ada", png(1))
    text, pixels = b64encode(png(1, 1)).decode(), Finger(1).impression(1, wear=0)
    size = dict(zip(("height", "width"), pixels.shape, strict=True))
    requests = [
        {"files": upload(png(1, 1))},
        {"files": {"file": (None, text)}},
        {"json": {"file": text}},
        {"json": {"file": [f"data:image/png;base64,{text}"], "top": 1}},
        {"files": upload(pixels.tobytes()), "data": size},
    ]
    best = [api.post("/identify", **request).json()["candidates"][0] for request in requests]
    assert best[0]["subject"] == "ada" and best == best[:1] * len(requests)


def test_a_text_is_never_taken_for_a_path_on_the_gateway(api, tmp_path):
    (path := tmp_path / "print.png").write_bytes(png(1))
    for request in {"json": {"file": str(path)}}, {"files": {"file": (None, str(path))}}:
        assert api.post("/extract", **request).status_code == 422


def test_extraction_gives_images_when_asked_and_never_templates(api):
    form = {"position": ["right index", "7"]}
    prints = api.post("/extract", files=upload(png(1), png(2)), data=form).json()["prints"]
    assert [each["position"] for each in prints] == [2, 7]
    assert not {"image", "template"} & prints[0].keys()
    [pictured] = api.post("/extract", files=upload(png(1)), data={"images": True}).json()["prints"]
    assert b64decode(pictured["image"]).startswith(b"\x89PNG") and "template" not in pictured


def test_rounds_come_one_a_line_before_the_decision(api, gallery):
    for finger in range(1, 5):
        gallery.enroll(f"s{finger}", png(finger))
    answer = api.post("/identify/rounds", files=upload(png(5)))
    *rounds, found = map(json.loads, answer.text.splitlines())
    assert answer.headers["content-type"] == "application/x-ndjson"
    assert found["decision"] == "no_match" and len(rounds) > 1
    assert [each["bins"] for each in rounds] == [each["bins"] for each in found["rounds"]]
    assert api.post("/identify/rounds", files=upload(b"no print")).status_code == 422


@pytest.mark.parametrize("name", ["a/b", "..", "50% ?#&+=", "Émile 李", '<b>"x"</b>\\'])
def test_any_text_is_a_name(api, name):
    form = {"subject": name, "metadata": json.dumps({name: name})}
    assert api.post("/subjects", files=upload(png(1)), data=form).json()["subject"] == name
    assert api.get("/subject", params={"subject": name}).json()["metadata"] == {name: name}
    assert len(api.get("/subjects", params={"containing": name[1:]}).json()["subjects"]) == 1
    assert api.delete("/subject", params={"subject": name}).status_code == 200
    assert api.get("/subject", params={"subject": name}).status_code == 404


def test_a_subject_is_changed_and_replaced(api, gallery):
    revision = gallery.enroll("ada", png(1), metadata={"born": "1815"}).revision
    change = {"subject": "ada", "metadata": '{"born": "", "rank": "countess"}', "position": 7}
    assert api.patch("/subject", files=upload(png(2)), data=change).status_code == 200
    assert gallery.get("ada").metadata == {"rank": "countess"}
    late = api.patch("/subject", json={"subject": "ada", "remove": 0, "revision": revision})
    assert (late.status_code, late.json()["type"]) == (409, "Conflict")
    api.patch("/subject", json={"subject": "ada", "remove": 0}).raise_for_status()
    assert [each.position for each in gallery.get("ada").prints] == [7]
    api.put("/subject", files=upload(png(3)), data={"subject": "ada"}).raise_for_status()
    assert gallery.verify("ada", png(3, 1))


def test_a_duplicate_is_held_shown_decided_once_and_undone(api, gallery, printed):
    gallery.set_policy(keep_images=True)
    gallery.enroll("ada", png(1))
    held = api.post("/subjects", files=upload(png(1, 1)), data={"subject": "eve", "hold": True})
    assert (held.status_code, held.json()["case"]) == (202, 1)
    assert api.get("/cases?state=open").json()["cases"] == printed("cases list")
    case = api.get("/cases/1").json()
    assert [case] == printed("cases show 1")
    evidence = api.get("/cases/1/evidence").json()
    assert b64decode(evidence["second_prints"][0]["image"]).startswith(b"\x89PNG")

    decision = {"verdict": "same", "reason": "seen", "version": case["version"]}
    assert api.post("/cases/1/decision", json=decision).json()["state"] == "decided"
    assert api.post("/cases/1/decision", json=decision).json()["type"] == "Conflict"
    assert api.post("/cases/1/undo", json={"reason": "a slip"}).json()["state"] == "open"
    assert gallery.get("eve").held


def test_dedupe_reports_its_pairs_as_it_goes(api, gallery, printed):
    assert json.loads(api.post("/dedupe", json={}).text.splitlines()[-1])["total"] == 0
    gallery.enroll("ada", png(1))
    gallery.enroll("eve", png(1, 1))
    reports = map(json.loads, api.post("/dedupe", json={}).text.splitlines())
    pairs = [pair for report in reports for pair in report["pairs"]]
    assert pairs == printed("dedupe") and pairs[0]["subjects"] == ["ada", "eve"]


@pytest.mark.parametrize(
    ("status", "cause", "request_"),
    [
        (400, "'chek'", {"json": {"subject": "a", "chek": True}}),
        (400, "in the body", {"json": {"subject": "a"}, "params": {"check": "true"}}),
        (400, "'subject': Field required", {"files": upload(b"x")}),
        (400, "metadata is JSON", {"files": upload(b"x"), "data": {"metadata": "a=b"}}),
        (400, "Invalid JSON", {"content": "{", "headers": {"content-type": "application/json"}}),
        (400, "boundary", {"content": "x", "headers": {"content-type": "multipart/form-data"}}),
        (415, "Content-Type", {"data": {"subject": "a"}}),
        (422, "print-0.png", {"files": upload(b"not a print"), "data": {"subject": "a"}}),
        (422, "finger position", {"json": {"subject": "a", "file": "x", "position": "toe"}}),
        (422, "once for each", {"json": {"subject": "a", "file": "x", "position": [1, 2]}}),
        (422, "200,000 values", {"json": {"subject": "a", "position": [0] * 300_000}}),
        (422, "a reason", {"json": {"subject": "a", "file": "x", "override": " "}}),
    ],
)
def test_a_bad_request_is_told_its_cause(api, status, cause, request_):
    answer = api.post("/subjects", **request_)
    assert answer.status_code == status and cause in answer.json()["error"]


def test_a_misplaced_print_is_not_repeated_in_the_error(api):
    text = b64encode(png(1)).decode()
    for body in {text: 1}, {"file": "x", "top": text}, {"file": "x", "position": text}:
        answer = api.post("/identify", json=body)
        assert answer.is_client_error and text[100:130] not in answer.text


def test_a_request_keeps_its_id_into_the_audit_trail(site, api, gallery):
    person = {"subject": "traced", "no_fingers": True}
    answer = api.post("/subjects", json=person, headers={"x-request-id": "desk-7"})
    assert answer.headers["x-request-id"] == "desk-7"
    auditor = bearer(site.key("audit"))
    since = {"since": "2020-01-01T00:00:00Z", "subject": "traced"}
    entries = site.http.get("/v1/audit", params=since, headers=auditor).json()["entries"]
    assert (entries[-1]["gallery"], entries[-1]["request_id"]) == (gallery.name, "desk-7")
    assert site.http.get("/v1/audit/verification", headers=auditor).json()["problems"] == []


def test_the_commands_in_the_manual_work(site, gallery, program, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    [script] = re.findall(r"^gallery=\S+\n(.*?)^```", manual, re.M | re.S)
    (tmp_path / "first.png").write_bytes(png(1))
    (tmp_path / "probe.png").write_bytes(png(1, 1))
    curl = f'curl() {{ {program("curl")} -sf --oauth2-bearer {site.admin_key} "$@"; echo; }}'
    start = f"gallery={site.url}/v1/galleries/{gallery.name}; {curl}"
    lines = subprocess.check_output(["sh", "-ec", f"{start}\n{script}"], cwd=tmp_path).splitlines()
    enrolled, *searches, shown = map(json.loads, lines)
    assert [each["decision"] for each in searches] == ["match"] * 3
    assert (enrolled["probe"], shown["metadata"]) == ("first.png", {"born": "1815"})
