import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ridgeline
from ridgeline.lab.datasets import extract_all, read_labelled
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.gallery import synthetic_template
from ridgeline.model import DEFAULT_MODEL, SHIPPED, Model, load_model
from ridgeline.patterns.bins import FLAT, bin_key, bin_label, with_class
from ridgeline.patterns.classifier import PatternClassifier, run_hierarchy, unpack_stages
from ridgeline.patterns.hierarchy import Described
from ridgeline.template import CLASSES, RidgeField, Template
from ridgeline_client.errors import BadInput

PATTERNS = "ALRW" * 25


@pytest.fixture(scope="module")
def classifier():
    return PatternClassifier()


def templates(rolled):
    rng = np.random.default_rng(1)
    return [synthetic_template(pattern, rng, rolled) for pattern in PATTERNS]


def turned(template, quarters):
    field = template.field
    orientation = np.rot90(field.orientation, quarters) + quarters * np.pi / 2
    return replace(template, field=RidgeField.of(orientation, 9, np.rot90(field.clarity, quarters)))


def in_a_large_image(template):
    cells = np.pad(template.field.cells, ((50, 3), (20, 40)))
    return replace(template, field=RidgeField(cells))


@pytest.mark.parametrize(
    ("rolled", "change", "floor"),
    [
        (True, lambda t: t, 0.9),
        (True, in_a_large_image, 0.9),
        (True, lambda t: turned(t, 1), 0.85),
        (True, lambda t: turned(t, 2), 0.85),
        (True, lambda t: replace(t, field=None), 0.8),
        (False, lambda t: t, 0.85),
        (False, lambda t: replace(t, field=None), 0.7),
    ],
)
def test_rolled_flat_turned_and_minutiae_only_prints_get_their_class(
    classifier, rolled, change, floor
):
    found = classifier.classify_all([change(t) for t in templates(rolled)])
    right = [CLASSES[np.argmax(t.classes)] == c for t, c in zip(found, PATTERNS, strict=True)]
    assert np.mean(right) >= floor


def test_a_batch_gives_what_single_calls_give(classifier):
    mixed = [*templates(True)[:9], *templates(False)[:3], replace(templates(True)[0], field=None)]
    alone = np.array([classifier.classify(t).classes for t in mixed])
    assert [t.classes for t in classifier.classify_all(mixed)] == pytest.approx(alone, abs=1e-4)
    assert alone.sum(axis=1) == pytest.approx(1)
    assert classifier.classify_all([]) == []


def test_a_print_that_shows_too_little_gets_flat_probabilities(classifier):
    whorl = templates(True)[3]

    def part(rows, columns):
        return classifier.classify(
            replace(whorl, field=RidgeField(whorl.field.cells[rows, columns]))
        )

    for tiny in (
        part(slice(14, 19), slice(14, 19)),
        part(slice(0, 1), slice(0, 1)),
        classifier.classify(replace(whorl.keeping(slice(4)), field=None)),
    ):
        assert tiny.classes == pytest.approx(FLAT)
        assert bin_label(bin_key([tiny])) == "?"
    assert max(part(slice(0, 10), slice(None)).classes) < 0.5  # the fingertip


def test_an_examiner_s_class_stands(classifier):
    assert classifier.classify(with_class(templates(True)[3], "A")).classes == (1, 0, 0, 0, 0)


def test_a_subject_is_found_after_a_change_to_a_model_that_is_always_wrong(tmp_path):
    wrong = {
        key: np.roll(array, 1, axis=-1) if key.endswith(("head", "bias")) else array
        for key, array in DEFAULT_MODEL["patterns"].items()
    }
    people = dict(zip("abcdefgh", synthetic_subjects(8, rolled=True), strict=True))
    with ridgeline.open(tmp_path) as gallery:
        for name, prints in people.items():
            gallery.enroll(name, prints)
    with ridgeline.open(tmp_path, model=Model({"patterns": wrong})) as gallery:
        found = [gallery.identify(prints) for prints in people.values()]
    assert [each.match.subject for each in found] == list(people)
    assert max(len(each.rounds) for each in found) > 1


def test_a_damaged_model_is_refused():
    section = {k: a for k, a in DEFAULT_MODEL["patterns"].items() if k != "0/head"}
    with pytest.raises(BadInput, match="damaged"):
        PatternClassifier(Model({"patterns": section}))


def test_the_shipped_model_is_small_and_runs_without_scikit_learn():
    assert (SHIPPED / "patterns.npz").stat().st_size < 5_000_000
    script = """import sys
from ridgeline.patterns.classifier import PatternClassifier
PatternClassifier().warm_up()
sys.exit("sklearn" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_flat_impressions_of_one_real_finger_agree(real_data):
    samples = read_labelled(real_data / "uareu")
    given = np.array([np.argmax(t.classes) if t else -1 for t in extract_all(samples)])
    fingers = np.array([sample.finger for sample in samples])
    mates = np.triu(fingers[:, None] == fingers, 1)
    assert (given[:, None] == given)[mates].mean() > 0.83


def test_a_model_stored_in_format_1_still_gives_the_same_answers():
    stored = Path(__file__).parent / "stored"
    loop = Described(Template.from_bytes((stored / "synthetic-loop.rlt").read_bytes()))
    stages = unpack_stages(load_model(stored / "model-1.npz")["patterns"])
    expected = json.loads((stored / "model-1.json").read_text())
    assert [str(stage.level) for stage in stages] == list(expected)
    for stage, classes in zip(stages, expected.values(), strict=True):
        assert run_hierarchy([stage], [loop])[0] == pytest.approx(classes, abs=0.01)
