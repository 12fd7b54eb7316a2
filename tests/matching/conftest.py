import numpy as np
import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher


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
