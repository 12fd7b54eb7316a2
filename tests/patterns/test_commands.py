from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

import ridgeline
from ridgeline.lab.datasets import read_labelled
from ridgeline.lab.patterns import drozdowski, peralta
from ridgeline.lab.patterns.cards import read_cards
from ridgeline.lab.patterns.corpus import extract_corpus
from ridgeline.lab.patterns.study import Study
from ridgeline.lab.patterns.training import Recipe
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.model import DEFAULT_MODEL, load_model
from ridgeline.patterns.bins import with_class
from ridgeline.patterns.classifier import PatternClassifier
from ridgeline.patterns.frequencies import frequencies
from ridgeline_client.errors import BadInput

QUICK = ("--folds", 2, "--steps", 60, "--networks", 1, "--jobs", 1)
CARDS = "Class survey\n\nCard;" + ";".join(f"F{n}" for n in range(1, 11)) + "\n"


@pytest.fixture(scope="module")
def study(labelled_folder):
    corpus = extract_corpus(read_labelled(labelled_folder), DEFAULT_MODEL, 2, pixels=True)
    return Study(corpus, DEFAULT_MODEL, Recipe(steps=60, networks=1, jobs=1))


def test_train_writes_a_model_and_reports_on_unseen_subjects(command, labelled_folder):
    written, accuracy, confusion, penetration = command(
        "train", labelled_folder, "--hierarchy", "flow", "--keep-folds", *QUICK
    )
    assert accuracy["rows"][0]["Accuracy"] >= 70
    assert [sum(row[c] for c in "ATLRW") for row in confusion["rows"]] == [10] * 5
    assert [row["Probe"] for row in penetration["rows"]] == [
        "one finger",
        "right hand",
        "ten fingers",
    ]
    assert len(list(Path().glob("patterns-without-?.npz"))) == 2
    (whorl,) = command("classify", labelled_folder / "4_0.bmp", "--model", written["model"])
    assert whorl["classes"][0]["class"] == "W"
    with pytest.raises(BadInput, match="exists already"):
        command("train", labelled_folder)


@pytest.mark.parametrize(("rows", "cause"), [(slice(1, 11), "needs 3"), (slice(0), "no print has")])
def test_train_says_which_labels_it_lacks(command, labelled_folder, rows, cause):
    lines = (labelled_folder / "labels.csv").read_text().splitlines()[rows] or ["0_0.bmp,0,"]
    Path("few.csv").write_text(
        "\n".join(["file,subject,class", *(f"{labelled_folder}/{x}" for x in lines)])
    )
    with pytest.raises(BadInput, match=cause):
        command("train", "few.csv")


def test_a_print_falls_through_the_levels_to_one_that_can_read_it(study, left_loop):
    def classes(hierarchy, template, pixels):
        model = study.fitted(hierarchy) if hierarchy else DEFAULT_MODEL
        return PatternClassifier(model).classify(template, pixels).classes

    whole, pixels = left_loop.template, left_loop.pixels
    narrow, bare = replace(whole, width=100), replace(whole, field=None)
    assert classes("hong,le,liu", whole, pixels) == classes("hong", whole, pixels)
    assert classes("hong,le,liu", narrow, pixels) == classes("liu", narrow, pixels)
    assert classes("peralta-a", whole, None) == classes(None, whole, None)
    assert classes("peralta-a", bare, None) == classes(None, bare, None)


def test_no_subject_is_in_two_folds(study):
    corpus = study.corpus
    assert len(set(zip(corpus.subjects, corpus.folds, strict=True))) == len(set(corpus.subjects))


def test_peralta_s_experiments_run(study, monkeypatch):
    # Unsegmented, Hong and Le take too few of these prints to learn from.
    monkeypatch.setattr(peralta, "CLASSIFIERS", ("cappelli", "leung", "cao"))
    places, rates, masks, stops = (next(peralta.TABLES[n](study)).rows for n in (7, 8, 9, 11))
    assert sum(places[0][1:]) == pytest.approx(100, abs=0.1)
    assert all(20 <= ideal <= incremental <= basic for _, ideal, basic, incremental in rates)
    assert [row[0] for row in masks] == list(peralta.CLASSIFIERS)
    assert stops[0][-1] < stops[-1][-1] == 100
    assert stops[0][1] <= stops[-1][1] == 25


def test_drozdowski_s_experiments_run(study, monkeypatch):
    monkeypatch.setattr(drozdowski, "PROBES", 10)
    rates, single = (next(drozdowski.TABLES[n](study)).rows for n in (7, 8))
    assert [len(row) for row in rates] == [5, 5]
    assert (single[1][0], single[1][-1]) == ("right index", pytest.approx(30.7, abs=2))


def test_stats_counts_a_gallery(command):
    (template,) = next(synthetic_subjects(1))
    with ridgeline.open("gallery") as gallery:
        for name, classes in {"a": "WR", "b": "WR", "c": "AR", "d": "L"}.items():
            prints = [
                replace(with_class(template, c), position=n) for n, c in enumerate(classes, 1)
            ]
            gallery.enroll(name, prints)
    fingers, twos = command("stats", "--data", "gallery")
    assert fingers["rows"][0] == {
        "Finger": "right thumb",
        "Prints": 4,
        "A": 25,
        "T": 0,
        "L": 25,
        "R": 0,
        "W": 50,
    }
    assert [(row["Classes"], row["Share"]) for row in twos["rows"]] == [
        ("WR", 66.67),
        ("AR", 33.33),
    ]


def test_stats_counts_cards_as_a_spreadsheet_saves_them_and_writes_a_model(command):
    Path("cards.csv").write_text(f"{CARDS}1{';w' * 10}\n\n2;S{';R' * 9}\n3;;whorl{';L' * 8}\n")
    fingers, *_ = command("stats", "--cards", "cards.csv", "--output", "own.npz")
    assert [(row["Prints"], row["W"]) for row in fingers["rows"][:3]] == [
        (1, 100),
        (2, 100),
        (2, 50),
    ]
    assert frequencies(load_model("own.npz")).subjects.sum() == 2
    Path("cards.csv").write_text(f"{CARDS}1{';X' * 10}")
    with pytest.raises(BadInput, match="line 4: 'X' is not a pattern class"):
        command("stats", "--cards", "cards.csv")


def test_the_shipped_frequencies_are_the_sd14_cards(real_data):
    counted = read_cards(real_data / "sd14-tenprint-classes.csv")
    assert (counted.cards == frequencies().cards).all()


def test_a_short_training_on_a_quarter_of_sd4_holds_its_accuracy(real_data):
    firsts = [s for s in read_labelled(real_data / "sd4") if s.path.name.startswith("f")]
    corpus = extract_corpus(firsts, DEFAULT_MODEL, 2, pixels=False)
    assert Study(corpus, DEFAULT_MODEL, Recipe(steps=150, networks=1)).accuracy("flow") >= 87


def test_the_report_is_self_contained_and_keeps_names_as_text(command, labelled_folder):
    folder = Path("<script>$prints & co")
    folder.mkdir()
    for file in labelled_folder.glob("?_?.bmp"):
        (folder / f"<i>{file.name}").symlink_to(file)
    command("evaluate", folder, "--report", "report.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(Path("report.html").read_text())
    assert not {tag for tag, _ in tags} & {"script", "i", "link", "a"}
    sources = [attributes["src"][:15] for tag, attributes in tags if tag == "img"]
    assert sources == ["data:image/svg+"] * 6 + ["data:image/jpeg"] * 8
    assert {str(folder), "Too few people to recommend any setting"} <= set(texts)
    assert Path("report.html").stat().st_mode & 0o077 == 0
