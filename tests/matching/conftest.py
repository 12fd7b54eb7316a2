import numpy as np
import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher
from ridgeline.template import Template, minutiae_of, radians


@pytest.fixture(scope="session")
def matcher():
    return Matcher()


@pytest.fixture(scope="session")
def templates():
    return [template for (template,) in synthetic_subjects(1500, seed=7)]


@pytest.fixture(scope="session")
def again():
    """Another impression of a template."""
    return lambda template, seed=0, wear=0.2: vary(template, np.random.default_rng(seed), wear)[0]


@pytest.fixture(scope="session")
def turned():
    """A template's minutiae, rotated by so many degrees."""

    def turn(template, degrees):
        m, angle = template.minutiae, np.radians(degrees)
        places = (m["x"] - 1j * m["y"].astype(float)) * np.exp(1j * angle) + 600 - 600j
        moved = minutiae_of(places.real, -places.imag, radians(m) + angle, m["kind"], 0.9)
        return Template(moved, 1200, 1200, quality=template.quality)

    return turn
