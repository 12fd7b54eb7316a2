from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import ridgeline
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL
from ridgeline_client import Enrollment, Scan
from ridgeline_client.errors import (
    AlreadyExists,
    BadInput,
    Conflict,
    LimitExceeded,
    NotFound,
    UnusablePrint,
)


def names(gallery):
    return [subject.subject for subject in gallery.subjects().subjects]


def test_an_image_enrolled_from_a_file_is_identified_from_an_array(gallery, tmp_path):
    ada, grace = Finger(1), Finger(2)
    Image.fromarray(ada.impression(0, wear=0)).save(tmp_path / "ada.png")
    receipt = gallery.enroll("ada", tmp_path / "ada.png", metadata={"born": "1815"})
    assert receipt.prints[0].ppi == 500 and not receipt.prints[0].template

    match = gallery.identify(ada.impression(1, wear=0)).match
    assert (match.subject, match.metadata) == ("ada", {"born": "1815"})
    assert gallery.verify("ada", ada.impression(1, wear=0))
    assert gallery.identify(grace.impression(0)).decision == "no_match"
    assert not gallery.verify("ada", grace.impression(0))


def test_the_package_extracts_and_compares_without_a_gallery(embedded):
    one, again, other = Finger(1).impression(0), Finger(1).impression(1), Finger(2).impression(0)
    template = ridgeline.extract(one)
    assert template.to_bytes() == embedded.extract(one).prints[0].template
    assert ridgeline.compare(template, again) > 60 > ridgeline.compare(template, other)


def test_arrays_of_any_layout_and_pillow_images_give_the_same_template():
    pixels = Finger(1).impression(0)
    shuffled = Image.fromarray(pixels * np.uint8(7)).convert("P")
    shuffled.putpalette(np.argsort(np.arange(256) * 7 % 256).repeat(3).tolist())
    forms = pixels, np.asfortranarray(pixels), np.dstack([pixels] * 3), shuffled
    assert len({ridgeline.extract(form).to_bytes() for form in forms}) == 1
    for wrong in pixels[0], pixels.astype(complex), pixels.astype(object), 7, None:
        with pytest.raises(BadInput):
            ridgeline.extract(wrong)


def test_a_subject_is_read_replaced_and_deleted(gallery, draw):
    first = gallery.enroll("ada", draw(1, position=2), metadata={"born": "1815"})
    second = gallery.replace("ada", draw(2))
    ada = gallery.get("ada")
    assert first.revision < second.revision == ada.revision
    assert (ada.metadata, ada.bin, ada.prints[0].template) == ({"born": "1815"}, "L", b"")
    assert gallery.get("ada", biometrics=True).prints[0].template == draw(2).to_bytes()
    assert gallery.identify(draw(1)).decision == "no_match"
    assert gallery.identify(draw(2)).match.subject == "ada"

    gallery.delete("ada")
    assert gallery.identify(draw(2)).candidates == ()
    for call in gallery.get, gallery.delete, lambda name: gallery.replace(name, draw(1)):
        with pytest.raises(NotFound, match="'ada'"):
            call("ada")


def test_a_taken_name_is_refused_replaced_or_resumed_as_asked(gallery, draw):
    revision = gallery.enroll("ada", draw(1)).revision
    for if_exists in "fail", "resume":
        with pytest.raises(AlreadyExists, match="'ada'"):
            gallery.enroll("ada", draw(2), if_exists=if_exists)
    again = gallery.enroll("ada", draw(1), if_exists="resume")
    assert (again.unchanged, again.revision) == (True, revision)
    assert gallery.enroll("ada", draw(2), if_exists="replace").revision > revision


def test_bad_items_of_a_batch_name_their_cause_and_the_rest_go_on(gallery, draw, tmp_path):
    (tmp_path / "notes.png").write_text("not an image")
    outcomes = gallery.enroll_many(
        [
            Enrollment("007", draw(1)),
            Enrollment("text", [draw(2), tmp_path / "notes.png"]),
            Enrollment("missing", tmp_path / "missing.png"),
            Enrollment("blank", Scan(np.full((300, 300), 255, np.uint8), name="blank.raw")),
            Enrollment("007", draw(3)),
            Enrollment("a\nb", draw(4)),
            Enrollment("nothing"),
            Enrollment("Zoë 🙂", draw(5)),
        ]
    )
    _, text, missing, blank, taken, control, nothing, _ = outcomes
    assert isinstance(text, BadInput) and "notes.png" in str(text)
    assert isinstance(missing, BadInput) and "missing.png" in str(missing)
    assert isinstance(blank, UnusablePrint) and "blank.raw" in str(blank)
    assert [type(each) for each in (taken, control, nothing)] == [AlreadyExists, BadInput, BadInput]
    assert names(gallery) == ["007", "Zoë 🙂"]


def test_one_subject_can_be_replaced_twice_in_a_batch(gallery, draw):
    gallery.enroll("ada", draw(1), metadata={"born": "1815"})
    list(gallery.enroll_many(Enrollment("ada", draw(n), if_exists="replace") for n in (2, 3)))
    assert gallery.identify(draw(3)).match.metadata == {"born": "1815"}


@pytest.mark.parametrize(
    "arguments",
    [
        {"subject": "x" * 201},
        {"metadata": {"photo": "x" * 20_000}},
        {"prints": [b"RLT"] * 65},
    ],
)
def test_an_enrolment_past_a_limit_is_refused(gallery, draw, arguments):
    with pytest.raises(LimitExceeded):
        gallery.enroll(**{"subject": "ada", "prints": draw(1)} | arguments)


def test_pages_list_every_subject_once(gallery, fill):
    fill(gallery, range(6))
    first = gallery.subjects(limit=3)
    last = gallery.subjects(page=first.next_page, limit=3)
    assert [each.subject for each in first.subjects + last.subjects] == [f"s{n}" for n in range(6)]
    assert not last.next_page


def test_subjects_are_found_by_part_of_a_name(gallery):
    for name in "Émile Zola", "ИВАНОВ", "100%", "100x", "a_b", "axb":
        gallery.enroll(name, no_fingers=True)
    wanted = {"e\u0301mile z": "Émile Zola", "zOLA ": "Émile Zola", "иван": "ИВАНОВ"}
    for part, name in (wanted | {"0%": "100%", "_": "a_b"}).items():
        assert [each.subject for each in gallery.subjects(containing=part).subjects] == [name]


def test_prints_and_metadata_are_added_and_removed(gallery, draw):
    revision = gallery.enroll("ada", draw(1), metadata={"a": "1", "b": "2"}).revision
    gallery.update("ada", add=draw(2), metadata={"a": "", "c": "3"})
    assert gallery.identify(draw(2)).match.metadata == {"b": "2", "c": "3"}
    with pytest.raises(Conflict):
        gallery.update("ada", remove=[0], revision=revision)
    gallery.update("ada", remove=[0])
    assert gallery.identify(draw(1)).decision == "no_match"
    for index, complaint in (0, "no print"), (1, "numbered from 0"):
        with pytest.raises(BadInput, match=complaint):
            gallery.update("ada", remove=[index])


def test_a_merge_is_undone_with_each_subjects_own_prints_and_metadata(gallery, draw):
    gallery.enroll("ada", draw(1), metadata={"n": "1"})
    gallery.enroll("ada-2", draw(2), metadata={"n": "2"})
    gallery.merge("ada", "ada-2")
    assert names(gallery) == ["ada"] and gallery.get("ada").merged == ("ada-2",)
    assert gallery.identify(draw(2)).match.subject == "ada"

    gallery.unmerge("ada", "ada-2")
    matches = [gallery.identify(draw(n)).match for n in (1, 2)]
    assert [(m.subject, m.metadata["n"]) for m in matches] == [("ada", "1"), ("ada-2", "2")]
    with pytest.raises(NotFound):
        gallery.unmerge("ada", "ada-2")


def test_a_person_without_fingers_is_registered_and_marked(gallery, draw):
    gallery.enroll("ada", no_fingers=True, check=True)
    assert gallery.get("ada").no_fingers
    assert gallery.identify(draw(1)).decision == "no_match"
    with pytest.raises(BadInput, match="without fingers"):
        gallery.verify("ada", draw(1))


def test_galleries_are_isolated_and_a_deleted_one_leaves_nothing(gallery, draw):
    other = gallery.create_gallery(f"{gallery.name}-other")
    other.enroll("ada", draw(1))
    assert other.identify(draw(1)).match and not gallery.identify(draw(1)).candidates
    assert {each.name: each.subjects for each in gallery.galleries()}[other.name] == 1

    gallery.delete_gallery(other.name)
    with pytest.raises(NotFound, match=other.name):
        other.identify(draw(1))
    assert not gallery.create_gallery(other.name).identify(draw(1)).candidates


def test_images_are_kept_only_where_asked_and_extracted_again(gallery):
    pixels = Finger(1).impression(0)
    keeping = gallery.create_gallery(f"{gallery.name}-images", keep_images=True)
    for each in gallery, keeping:
        each.enroll("ada", Scan(pixels, position=2, pattern="T"))
    assert not gallery.get("ada", biometrics=True).prints[0].image
    before = keeping.get("ada", biometrics=True).prints[0]
    assert before.image.startswith(b"\x89PNG")

    *_, last = keeping.reextract()
    assert (last.done, last.changed, last.failures) == (1, 0, ())
    assert keeping.get("ada", biometrics=True).prints[0] == before


def test_status_counts_the_prints_from_an_older_extractor(gallery, draw):
    own = ridgeline.extract(Finger(1).impression(0))
    gallery.enroll("new", own)
    gallery.enroll("vendor's", draw(1))
    for name in "old", "gone":
        gallery.enroll(name, [replace(draw(n, position=n), extractor=7) for n in (2, 3)])
    gallery.delete("gone")
    assert gallery.status().outdated == 2
    gallery.merge("new", "old")
    gallery.update("new", remove=[1])
    assert gallery.status(shards=False).outdated == 1


def test_subjects_filed_by_another_model_are_found_and_can_be_filed_again(tmp_path):
    fingers = [Finger(seed, pattern) for seed, pattern in enumerate("ALW")]
    weights = DEFAULT_MODEL["patterns"]
    backwards = {
        name: -a if a.dtype.kind == "f" and a.ndim > 1 else a for name, a in weights.items()
    }
    with ridgeline.open(tmp_path, model=DEFAULT_MODEL.replacing(patterns=backwards)) as gallery:
        for finger in fingers:
            gallery.enroll(finger.pattern, finger.impression(0, rolled=True))
    with ridgeline.open(tmp_path) as gallery:
        assert [gallery.get(name).bin for name in "ALW"] != list("ALW")
        assert [gallery.identify(f.impression(1)).match.subject for f in fingers] == list("ALW")
        *_, last = gallery.reextract()
        assert last.changed == 3 and [gallery.get(name).bin for name in "ALW"] == list("ALW")
