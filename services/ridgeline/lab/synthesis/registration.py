"""A small registration of synthetic people, with a case of each kind, for trying the console."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ridgeline.lab.datasets import Track, in_parallel, untracked
from ridgeline.lab.synthesis.finger import Finger
from ridgeline.template import PPI
from ridgeline_client import Check, Client, Scan

HANDS = {2: "right-index", 7: "left-index"}  # by position
DISTRICTS = ("North", "Harbour", "Uplands", "Old Town")
TIP = np.s_[60:220, 70:230]  # pixels: too little of a finger

_finger = cache(Finger)  # growing its ridges takes most of the time


def name_of(person: int) -> str:
    return f"person-{person:03}"


def register(gallery: Client, people: int, track: Track = untracked) -> None:
    """The first three people come a second time, and a newcomer gives one of their fingers."""
    gallery.set_policy(keep_images=True)

    def enrol(number: int, prints: list[Scan], check: Check | bool = False, like: int = -1) -> None:
        born = 1950 + 7 * (number if like < 0 else like) % 55
        details = {"born": str(born), "district": DISTRICTS[number % len(DISTRICTS)]}
        gallery.enroll(name_of(number), prints, metadata=details, check=check)

    in_parallel(lambda person: enrol(person, _hands(person, 0)), range(people), "Enrolling", track)
    turned = [Scan(np.rot90(_impression(0, at, 1)), at) for at in HANDS]
    enrol(people + 1, turned, Check(hold=True), like=0)
    enrol(people + 2, _hands(1, 1), Check(override="says that this is a twin"), like=1)
    enrol(people + 3, _hands(2, 1), like=2)
    enrol(people + 4, [_hands(people + 4, 0)[0], _hands(people - 1, 1)[1]])
    list(gallery.dedupe())


def write_samples(folder: Path, people: int) -> None:
    """Files to drop on the console: of someone who is registered, and of someone who is not."""
    folder.mkdir()
    for position, finger in HANDS.items():
        for who, person in (name_of(3), 3), ("newcomer", people):
            image = Image.fromarray(_impression(person, position, 2))
            image.save(folder / f"{who}-{finger}.png", dpi=(PPI, PPI))
    Image.fromarray(_impression(people, 2, 3)[TIP]).save(folder / "poor.png", dpi=(PPI, PPI))


def _hands(person: int, number: int) -> list[Scan]:
    return [Scan(_impression(person, position, number), position) for position in HANDS]


def _impression(person: int, position: int, number: int) -> np.ndarray:
    return _finger(10 * person + position).impression(number, wear=0.2)
