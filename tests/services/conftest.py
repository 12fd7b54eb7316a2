import itertools
from dataclasses import replace

import numpy as np
import pytest

import ridgeline
from ridgeline.patterns.bins import with_class
from ridgeline.runtime.local import services
from ridgeline.template import CLASSES, Kind, Template, minutiae_of
from ridgeline_client import Client, Enrollment

SIDE = 360
_galleries = itertools.count()


def draw(finger, impression=0, *, pattern=None, position=0, degrees=0, kept=45):
    """A template of random minutiae. An examiner's class puts it in a known bin."""
    rng = np.random.default_rng(finger)
    cells = rng.choice(100, 45, replace=False)
    points = 26 * (cells % 10 - 4.5 + 1j * (cells // 10 - 4.5)) + [1, 1j] @ rng.uniform(
        -8, 8, (2, 45)
    )
    angles = rng.uniform(0, 2 * np.pi, 45)
    noise = np.random.default_rng([finger, impression]).normal(size=(3, 45))
    turn = np.radians(degrees)
    points = (points + noise[0] + 1j * noise[1]) * np.exp(1j * turn)
    nearest = np.argsort(abs(points))[:kept]
    points, angles = points[nearest], (angles + turn + 0.03 * noise[2])[nearest]
    minutiae = minutiae_of(SIDE / 2 + points.real, SIDE / 2 - points.imag, angles, Kind.ENDING, 0.9)
    template = Template(minutiae, SIDE, SIDE, quality=80)
    return with_class(replace(template, position=position), pattern or CLASSES[finger % 5])


def fill(gallery, fingers):
    """Enrol each finger as the subject "s" and its number."""
    receipts = list(gallery.enroll_many(Enrollment(f"s{n}", draw(n)) for n in fingers))
    assert [receipt.subject for receipt in receipts] == [f"s{n}" for n in fingers]


@pytest.fixture(name="draw", scope="session")
def draw_fixture():
    return draw


@pytest.fixture(name="fill", scope="session")
def fill_fixture():
    return fill


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="session")
def server(data):
    """The address of real processes, with three shards."""
    with services(data, shards=3) as address:
        yield address


@pytest.fixture(scope="session")
def client(server):
    with Client(server) as client:
        yield client


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with ridgeline.open(tmp_path_factory.mktemp("embedded")) as gallery:
        yield gallery


@pytest.fixture
def remote(client):
    """An empty gallery on the server."""
    return client.create_gallery(f"g{next(_galleries)}")


@pytest.fixture(params=["embedded", "client"])
def gallery(request):
    """An empty gallery of each kind: they must behave alike."""
    return request.getfixturevalue(request.param).create_gallery(f"g{next(_galleries)}")
