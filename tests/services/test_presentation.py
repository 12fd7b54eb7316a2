"""Real people among 5,000 subjects, however their fingers are presented."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import ridgeline
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline_client import Enrollment, Scan
from ridgeline_client.errors import Duplicate, UnusablePrint

SUBJECTS, PEOPLE = 5000, 8
POSITIONS = (2, 3, 4, 7, 8, 9)


def extracted(files, change=lambda pixels: pixels):
    prints = []
    for position, file in files.items():
        try:
            pixels = np.ascontiguousarray(change(np.array(Image.open(file))))
            prints.append(ridgeline.extract(pixels, 500, position=position))
        except UnusablePrint:
            continue
    return prints


def moved(prints, positions):
    to = dict(zip(POSITIONS, positions, strict=True))
    return [replace(each, position=to[each.position]) for each in prints]


def among_a_strangers(prints, stranger):
    own = max(prints, key=lambda each: each.quality)
    return [own, *(each for each in stranger if each.position != own.position)]


@pytest.fixture(scope="module")
def hands(real_data):
    """By person, the files of each impression by position. The last person is never enrolled."""
    files = {}
    for file in sorted((real_data / "minex").glob("*.png")):
        person, position, impression = file.stem.split("_")
        if int(position) in POSITIONS:
            files.setdefault(person, {}).setdefault(impression, {})[int(position)] = file
    return {person: list(files[person].values()) for person in sorted(files)[: PEOPLE + 1]}


@pytest.fixture(scope="module")
def registry(client, hands):
    gallery = client.create_gallery("registry")
    people = [(person, extracted(first)) for person, (first, _) in list(hands.items())[:PEOPLE]]
    strangers = gallery_subjects(SUBJECTS, fingers=2)
    list(gallery.enroll_many(Enrollment(*each) for each in [*strangers, *people]))
    return gallery


@pytest.fixture(scope="module")
def presentations(hands):
    """For each way of coming, each person's prints and what a match must say of them."""
    *enrolled, (_, (_, files)) = hands.items()
    stranger, ways = extracted(files), {}
    for number, (person, (_, second)) in enumerate(enrolled):
        prints, two = extracted(second), {position: second[position] for position in (2, 7)}
        for way, presented in {
            ("turned", ""): extracted(two, lambda pixels, k=1 + number % 3: np.rot90(pixels, k)),
            ("mirrored", "mirrored"): extracted(two, np.flipud),
            ("exchanged", "another position"): moved(prints, (7, 8, 9, 2, 3, 4)),
            ("shifted", "another position"): moved(prints, (3, 4, 5, 8, 9, 10)),
            ("one own", "another finger differs"): among_a_strangers(prints, stranger),
        }.items():
            ways.setdefault(way, {})[person] = presented
    return ways


def test_identify_names_them_and_says_how_they_matched(registry, presentations):
    for (way, note), people in presentations.items():
        for person, prints in people.items():
            result = registry.identify(prints)
            assert result.match and result.match.subject == person, (way, person)
            assert note in " ".join(result.notes), (way, person)
            assert result.work.checked < len(prints) * result.work.screened / 5
            assert registry.verify(person, prints), (way, person)


def test_checked_enrolment_refuses_them_or_lists_them_for_review(registry, presentations):
    for way, people in presentations.items():
        for person, prints in people.items():
            try:
                caught = [each.subject for each in registry.enroll("x", prints, check=True).review]
                registry.delete("x")
            except Duplicate as refusal:
                caught = [refusal.subject]
            assert caught == [person], way


def test_dedupe_pairs_them(registry, presentations):
    for (way, note), people in presentations.items():
        since = registry.status().gallery.revision
        list(registry.enroll_many(Enrollment(f"{p} again", people[p]) for p in people))
        pairs = [pair for report in registry.dedupe(since=since) for pair in report.pairs]
        for person in people:
            registry.delete(f"{person} again")
        found = {pair.first: pair for pair in pairs if pair.second == f"{pair.first} again"}
        assert found.keys() == people.keys(), way
        assert all(note in " ".join(pair.notes) for pair in found.values()), way


def test_the_turned_and_mirrored_cases_are_found(registry, real_data):
    cases = real_data.parent / "cases"
    for name in "u012_1", "u012_4":
        registry.enroll(name, cases / f"enrolled/{name}.png")
    assert registry.identify(cases / "prints/turned-180.png").match.subject == "u012_4"
    for flipped in (
        cases / "prints/mirrored.png",
        Scan(cases / "files/bottom-up.raw", size=(326, 357)),
    ):
        result = registry.identify(flipped)
        assert result.match.subject == "u012_1" and "mirrored" in " ".join(result.notes)
