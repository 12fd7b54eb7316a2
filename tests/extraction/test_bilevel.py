import numpy as np
from PIL import Image

import ridgeline
from ridgeline.extraction.bilevel import softened
from ridgeline.lab.synthesis import Finger


def test_prints_in_black_and_white_are_read_whole(real_data):
    for file in sorted((real_data / "sd4-cores").glob("*.png"))[:200:20]:
        assert ridgeline.extract(file).field.mask.mean() > 0.7, file.name


def test_a_thresholded_print_matches_its_grey_mate(real_data):
    first, second = (real_data / f"fvc2002/DB1_B/101_{n}.png" for n in (1, 2))
    thresholded = np.where(np.array(Image.open(first)) < 110, 0, 255).astype(np.uint8)
    assert ridgeline.compare(thresholded, second) > 90


def test_a_grey_print_is_left_as_it_is_even_on_a_large_white_page():
    page = np.pad(Finger(1).impression(0), 800, constant_values=255)
    assert softened(page) is page
