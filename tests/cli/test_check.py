import sqlite3
from contextlib import closing


def test_check_names_the_damage_and_its_remedy_brings_the_subject_back(run, folder):
    def on(line, status=0):
        return run(f"{line} --data data", status)

    on("enroll people")
    on("export nightly")
    assert "nothing is damaged" in on("check").out
    with closing(sqlite3.connect(folder / "data/ridgeline.db")) as raw, raw:
        raw.execute("UPDATE versions SET templates = zeroblob(999) WHERE subject = 'ada'")

    assert "damaged: 1 subject" in on("status").out and "ada (damaged)" in on("list").out
    assert on("identify probes/ada.png --json").lines[0]["decision"] == "inconclusive"
    assert "1 damaged subject" in on("dedupe", status=1).err
    assert "wrote 3 records" in on("export-records records", status=1).out
    assert "nightly.before-damage" in on("export nightly --force", status=1).err
    assert "gallery default, subject 'ada': the prints" in on("check", status=1).out

    [report] = on("check --repair --yes --json").lines
    assert [each["subject"] for each in report["repaired"]] == ["ada"]
    on("import nightly.before-damage --add")
    assert on("identify probes/ada.png --json").lines[0]["decision"] == "match"
