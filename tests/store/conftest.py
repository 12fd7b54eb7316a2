import pytest

from ridgeline.runtime.settings import Settings
from ridgeline.store import Actor, Print, Put, Store, Subject


@pytest.fixture
def store(database):
    with Store.open(Settings.load(**database)) as store:
        yield store


@pytest.fixture
def gallery(store):
    return store.gallery("default")


@pytest.fixture(scope="session")
def actor():
    return Actor("tester", "request-1")


@pytest.fixture(scope="session")
def put():
    def put(name, bin=0, template=b"template", **options):
        return Put(Subject(name, bin, (Print(template),)), **options)

    return put


def unsettled(gallery, after=("", "")):
    return [(r.first, r.second, r.score) for r in gallery.cases.unsettled_pairs(after, 100)]
