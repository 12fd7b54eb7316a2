"""Real prints that are hard to score: at another scale, cropped, or beside something else."""

import pytest

import ridgeline


@pytest.fixture(scope="module")
def gallery(cases, tmp_path_factory):
    with ridgeline.open(tmp_path_factory.mktemp("cases")) as gallery:
        for file in sorted((cases / "enrolled").iterdir()):
            gallery.enroll(file.stem, file)
        yield gallery


@pytest.fixture
def compare(run):
    return lambda first, second: run(f"compare {first} {second} --json").lines[0]


@pytest.mark.parametrize(
    ("file", "subject"),
    [
        ("clean.png", "u012_1"),
        ("scale-1.4.png", "u012_1"),
        ("resized-500x500.jpg", "u012_1"),
        ("scale-0.726.png", "u017_9"),
    ],
)
def test_a_print_at_another_scale_is_found(gallery, cases, file, subject):
    assert gallery.identify(cases / "prints" / file).match.subject == subject


@pytest.mark.parametrize("file", ["crop-128.png", "crop-96.png"])
def test_a_crop_matches_or_is_too_small_to_tell(gallery, cases, file):
    result = gallery.identify(cases / "prints" / file)
    assert result.decision == "match" or "too small" in result.notes[-1]
    assert result.decision != "no_match"


def test_strangers_with_fine_ridges_do_not_match(compare, real_data):
    cores = real_data / "sd4-cores"
    assert compare(cores / "s0647_01.png", cores / "f1562_01.png")["decision"] == "no_match"


def test_two_people_beside_one_smear_do_not_match(compare, cases, real_data):
    ghost = cases / "prints/ghost-a.png"
    assert compare(ghost, cases / "prints/ghost-b.png")["decision"] == "no_match"
    assert compare(ghost, real_data / "fvc2002/DB1_B/103_2.png")["decision"] == "match"


def test_two_people_on_one_paper_do_not_match(compare, cases):
    assert compare(*(cases / f"prints/wavy-paper-{side}.png" for side in "ab"))["score"] < 40


def test_a_pair_has_one_score_both_ways_round(compare, real_data):
    files = [real_data / f"fvc2004/DB1_B/102_{number}.png" for number in (2, 3)]
    forwards, backwards = compare(*files), compare(*files[::-1])
    assert forwards["score"] == backwards["score"] >= 60
