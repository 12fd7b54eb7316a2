import base64
import csv
import stat
from pathlib import Path

import pytest

from ridgeline.formats.reader import read
from ridgeline_client import Client, Scan

NAMES = ["007", "=cmd|x", "../up/CON", "1E+5", "'=quoted", "a;@b, Zoë"]


@pytest.mark.parametrize("standard", ["iso", "ansi"])
def test_a_gallery_is_written_as_records_and_enrolled_again(run, server, folder, standard):
    with Client(server) as client:
        old = client.create_gallery(f"old-{standard}")
        old.enroll("ada", [Scan("people/ada.png", 2, pattern="A"), Scan("people/bo.png", 7)])
        template = old.extract("people/007.png").prints[0].template
        for name in NAMES:
            old.enroll(name, template, metadata={"note": name, "a;=b": "two\n-lines"})
        old.enroll("no hands", no_fingers=True, metadata={"site": "North"})

        ran = run(
            f"export-records out --to {standard} --server {server} --gallery {old.name} --json"
        )
        assert ran.lines == [{"manifest": "out/manifest.csv", "subjects": 8, "prints": 8}]
        new = client.create_gallery(f"new-{standard}")
        run(f"enroll --manifest out/manifest.csv --server {server} --gallery {new.name}")

        def held(gallery):
            return [
                (s.subject, s.metadata, s.no_fingers, [(p.position, p.minutiae) for p in s.prints])
                for s in (gallery.get(listed.subject) for listed in gallery.subjects().subjects)
            ]

        assert held(new) == held(old)
        assert new.get("ada").prints[0].classes["A"] == 1
        assert new.identify("probes/bo.png").candidates[0].subject == "ada"
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o700
    assert [read(f.read_bytes()).count for f in Path("out").glob(f"*/*.{standard}")] == [1] * 8
    with open("out/manifest.csv", encoding="utf-8-sig", newline="") as file:
        assert not [
            cell
            for row in csv.reader(file)
            for cell in row
            if cell.startswith(("=", "00")) and not cell.endswith(standard)
        ]


def test_an_export_overwrites_nothing_and_leaves_nothing_if_it_fails(run, on, server, folder):
    assert "exists already" in on("export-records people", status=1).err
    run(f"export-records out --server {server} --gallery nowhere", status=1)
    assert sorted(path.name for path in folder.iterdir()) == ["people", "probes"]


def test_a_print_may_be_given_as_text_and_is_never_repeated(run, on, folder):
    text = "data:image/png;base64," + base64.b64encode(Path("people/ada.png").read_bytes()).decode()
    assert "--subject" in on(f"enroll {text}", status=2).err
    runs = [on(f"enroll {text} --subject ada --json"), on(f"identify {text} --json")]
    runs += [run(f"compare {text} probes/ada.png --json"), on(f"identify {text[:999]}", status=1)]
    assert [ran.lines[0]["decision"] for ran in runs[1:3]] == ["match", "match"]
    assert not any(text[30:50] in ran.out + ran.err for ran in runs)
