import pytest

from ridgeline.lab.synthesis import Finger


@pytest.fixture(scope="session")
def pixels():
    return Finger(1, "W").impression(0)


@pytest.fixture(scope="session")
def analyzer():
    from ridgeline.classifier.analysis import Analyzer

    return Analyzer()


@pytest.fixture(scope="session")
def score():
    """Scores two lists of analysed prints."""
    from ridgeline.matching import Matcher

    matcher = Matcher()
    return lambda a, b: matcher.compare([p.template for p in a], [p.template for p in b]).score
