import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Settings
from ridgeline.store import Delete, Diverged, Print, Put, Store, Subject
from ridgeline.template import Template
from ridgeline_client.errors import AlreadyExists, BadInput, DataDamaged, Misconfigured

FIRST_FORMAT = Path(__file__).parent / "first-format"


def quiet(done, total):
    assert done <= total


def contents(gallery):
    subjects = [replace(each, revision=0) for each in gallery.page(limit=10_000, images=True)]
    names = [subject.name for subject in subjects]
    return subjects, gallery.reviews(), gallery.different(names), gallery.bins()


@pytest.fixture
def export(tmp_path, actor, put):
    """An export from SQLite, and what its gallery held."""
    with Store.at(tmp_path / "source") as source:
        source.create_gallery("clinic", actor, keep_images=True)
        gallery = source.gallery("clinic")
        ada = Subject("Åda\n", 7, (Print(b"a", b"image", "b"),), {"site": "北"}, {"b": {"k": "v"}})
        gallery.write([put(str(n), n % 5, bytes(9000)) for n in range(400)], actor)
        gallery.write([Put(ada, review={"1": 61.5}), Delete("2"), put("3", exists=True)], actor)
        gallery.set_different("4", "5", actor)
        assert source.export_gallery("clinic", tmp_path / "export", actor, quiet) == 400
        return tmp_path / "export", contents(gallery)


def test_a_gallery_moves_to_either_database_and_back(store, gallery, export, actor, tmp_path):
    path, expected = export
    assert store.import_gallery("default", path, actor, quiet) == 400
    assert contents(gallery) == expected and gallery.head().keep_images
    store.export_gallery("default", path, actor, quiet)
    with Store.at(tmp_path / "back") as back:
        back.import_gallery("other", path, actor, quiet)
        assert contents(back.gallery("other")) == expected


def test_an_import_replaces_only_on_request_and_starts_an_epoch(store, gallery, export, actor, put):
    gallery.write([put("former")], actor)
    before = gallery.head()
    with pytest.raises(AlreadyExists, match="--replace"):
        store.import_gallery("default", export[0], actor, quiet)
    store.import_gallery("default", export[0], actor, quiet, replace=True)
    assert contents(gallery) == export[1] and gallery.head().revision > before.revision
    with pytest.raises(Diverged):
        gallery.follow(before, gallery.head(), 0, 1)


def test_a_damaged_export_changes_nothing(store, gallery, export, actor, put):
    gallery.write([put("former")], actor)
    before, (path, _) = gallery.head(), export
    whole = path.read_bytes()
    end_frame = 4 + 32
    for content in whole[:-end_frame], whole[:-1], whole[:3_000_000]:
        path.write_bytes(content)
        with pytest.raises(DataDamaged):
            store.import_gallery("default", path, actor, quiet, replace=True)
    path.write_bytes(b"something else")
    with pytest.raises(BadInput):
        store.import_gallery("default", path, actor, quiet, replace=True)
    assert gallery.head() == before and len(gallery.page()) == 1


def test_an_encrypted_stores_export_needs_its_key(tmp_path, actor):
    make_secrets(tmp_path / "secrets")
    keys = tmp_path / "secrets/encryption/keys"
    with Store.open(Settings.load(data=tmp_path / "a", encryption_keys=keys)) as store:
        store.export_gallery("default", tmp_path / "export", actor, quiet)
    with Store.at(tmp_path / "b") as keyless, pytest.raises(Misconfigured, match="encrypted"):
        keyless.import_gallery("default", tmp_path / "export", actor, quiet)


def test_the_first_formats_database_and_export_keep_opening(tmp_path, database, actor):
    shutil.copytree(FIRST_FORMAT, tmp_path / "old")
    keys = {"encryption_keys": FIRST_FORMAT / "published-key"}
    with (
        Store.open(Settings.load(data=tmp_path / "old", **keys)) as old,
        Store.open(Settings.load(**database, **keys)) as new,
    ):
        new.import_gallery("clinic", FIRST_FORMAT / "clinic.export", actor, quiet)
        subjects, reviews, different, _ = found = contents(old.gallery("clinic"))
        assert contents(new.gallery("clinic")) == found
    ada, bob, cy = subjects
    assert (ada.name, ada.metadata, ada.merged) == ("ada", {"site": "north"}, {"ada-2": {}})
    assert [each.origin for each in ada.prints] == ["", "ada-2"]
    assert bob.prints[0].image.startswith(b"\x89PNG") and cy.prints == ()
    assert len(Template.from_bytes(bob.prints[0].template).minutiae) > 10
    assert (reviews, different) == ([("ada", "bob", 61.5)], {("bob", "cy")})
