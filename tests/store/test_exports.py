"""Exports of one gallery, and backups of a whole database."""

from dataclasses import replace

import pytest

from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Settings
from ridgeline.store import Alias, Delete, Diverged, Policy, Print, Put, Ruling, Store, Subject
from ridgeline.store.backup import Contents
from ridgeline.store.restore import Restored, WouldDrop
from ridgeline_client.errors import AlreadyExists, BadInput, DataDamaged, Misconfigured

from .conftest import unsettled

POLICY = {"keep_images": True, "require_check": True, "min_quality": 30, "max_fmr": 1e-4}


def quiet(done, total):
    assert done <= total


def contents(gallery):
    subjects = [replace(each, revision=0) for each in gallery.page(limit=10_000, images=True)]
    names = [subject.name for subject in subjects]
    known = gallery.resolve(["b", "Åda"])
    return subjects, unsettled(gallery), gallery.cases.different(names), gallery.bins(), known


def names(gallery):
    return [subject.name for subject in gallery.page()]


@pytest.fixture
def source(tmp_path, actor, put):
    """A SQLite database with a gallery "clinic"."""
    with Store.at(tmp_path / "source") as source:
        source.create_gallery("clinic", actor, **POLICY)
        gallery = source.gallery("clinic")
        merged = {"b": Alias({"k": "v"}, 1.5)}
        ada = Subject("Åda\n", 7, (Print(b"a", b"image", "b"),), {"site": "北"}, merged, held=True)
        gallery.write([put(str(n), n % 5, bytes(9000)) for n in range(400)], actor)
        gallery.write([Put(ada, review={"1": 61.5}), Delete("2"), put("3", exists=True)], actor)
        gallery.cases.mark_different("4", "5", Ruling(), actor)
        yield source


@pytest.fixture
def export(source, tmp_path, actor):
    """An export of the clinic, and what it held."""
    assert source.export_gallery("clinic", tmp_path / "export", actor, quiet).subjects == 400
    return tmp_path / "export", contents(source.gallery("clinic"))


def test_a_gallery_moves_to_either_database_and_back(store, gallery, export, actor, tmp_path):
    path, expected = export
    assert store.import_gallery("default", path, actor, quiet) == Restored("default", 400, 0, 0)
    assert contents(gallery) == expected and gallery.state().policy == Policy(**POLICY)
    store.export_gallery("default", path, actor, quiet)
    with Store.at(tmp_path / "back") as back:
        back.import_gallery("other", path, actor, quiet)
        assert contents(back.gallery("other")) == expected


def test_an_export_goes_back_under_its_own_name(store, source, export, actor):
    assert store.import_gallery("", export[0], actor, quiet).gallery == "clinic"
    assert contents(store.gallery("clinic")) == export[1]
    cases = source.gallery("clinic").cases.page(0, 9)
    assert store.gallery("clinic").cases.page(0, 9) == cases and cases[1].decisions


def test_an_import_replaces_and_drops_only_with_consent(store, gallery, export, actor, put):
    gallery.write([put("former"), put("1")], actor)  # a namesake is another person
    gallery.set_policy({"max_fmr": 1e-9}, actor)
    before = gallery.head()
    with pytest.raises(AlreadyExists, match="new name") as refusal:
        store.import_gallery("default", export[0], actor, quiet)
    assert "--replace" not in str(refusal.value)
    with pytest.raises(WouldDrop, match=r"2 of the 2 subjects .* of gallery 'clinic'"):
        store.import_gallery("default", export[0], actor, quiet, replace=True, drop=1)
    assert gallery.head() == before

    assert store.import_gallery("default", export[0], actor, quiet, replace=True, drop=2).dropped
    assert contents(gallery) == export[1] and gallery.head().revision > before.revision
    assert gallery.state().policy == Policy(keep_images=True, max_fmr=1e-9)
    with pytest.raises(Diverged):
        gallery.follow(before, gallery.head(), 0, 1)
    assert not store.import_gallery("default", export[0], actor, quiet, replace=True).dropped


def test_an_import_leaves_out_those_erased_since(store, gallery, actor, put, tmp_path):
    gallery.write([put("again")], actor)
    gallery.write([Delete("again")], actor)
    gallery.write([put("again"), put("ada"), put("gone", review={"ada": 61})], actor)
    store.export_gallery("default", path := tmp_path / "export", actor, quiet)
    gallery.write([Delete("gone")], actor)
    store.create_gallery("namesakes", actor)
    store.gallery("namesakes").write([put("ada"), Delete("ada")], actor)

    for name in "default", "default", "copy":
        assert store.import_gallery(name, path, actor, quiet, replace=True) == Restored(
            name, 2, 1, 0
        )
        assert names(store.gallery(name)) == ["ada", "again"] and not unsettled(store.gallery(name))
    assert (
        store.import_gallery("default", path, actor, quiet, replace=True, revive=True).erased == 1
    )
    assert names(gallery) == ["ada", "again", "gone"] and unsettled(gallery)

    # Once revived on purpose, a subject is in later exports like anyone else.
    store.export_gallery("default", path, actor, quiet)
    assert store.import_gallery("default", path, actor, quiet, replace=True).subjects == 3


def test_a_damaged_export_changes_nothing(store, gallery, export, actor, put):
    gallery.write([put("former")], actor)
    before, (path, _) = gallery.head(), export
    whole = path.read_bytes()
    end_frame = 4 + 32
    for content in whole[:-end_frame], whole[:-1], whole[:3_000_000]:
        path.write_bytes(content)
        with pytest.raises(DataDamaged):
            store.import_gallery("default", path, actor, quiet, replace=True, drop=1)
    path.write_bytes(b"something else")
    with pytest.raises(BadInput):
        store.import_gallery("default", path, actor, quiet, replace=True, drop=1)
    assert gallery.head() == before and len(gallery.page()) == 1


def test_an_encrypted_stores_files_need_its_key(tmp_path, actor):
    make_secrets(tmp_path / "secrets")
    keys = tmp_path / "secrets/encryption/keys"
    with Store.open(Settings.load(data=tmp_path / "a", encryption_keys=keys)) as store:
        store.export_gallery("default", tmp_path / "export", actor, quiet)
        store.back_up(tmp_path / "backup", actor, quiet)
    with Store.at(tmp_path / "b") as keyless:
        with pytest.raises(Misconfigured, match="encrypted"):
            keyless.import_gallery("default", tmp_path / "export", actor, quiet)
        with pytest.raises(Misconfigured, match="encrypted"):
            keyless.restore(tmp_path / "backup", actor, quiet)


def test_a_backup_brings_back_the_whole_database(source, database, actor, put, tmp_path):
    kiosk = Grant("kiosk", frozenset({Scope.SEARCH}), "clinic")
    secret, revoked = (source.keys.create(replace(kiosk, name=n), actor) for n in ("kiosk", "old"))
    source.keys.revoke("old", actor)
    source.gallery("default").write([put("ada"), put("gone")], actor)
    source.export_gallery("default", tmp_path / "export", actor, quiet)
    source.gallery("default").write([Delete("gone")], actor)
    held = source.back_up(path := tmp_path / "backup", actor, quiet)
    trail = list(source.audit.entries())[: held.entries]
    assert held == Contents(galleries=2, subjects=401, keys=2, entries=412)

    make_secrets(tmp_path / "secrets")
    keys = tmp_path / "secrets/encryption/keys"
    with Store.open(Settings.load(**database, encryption_keys=keys)) as store:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1])
        with pytest.raises(DataDamaged):
            store.restore(path, actor, quiet)
        path.write_bytes(whole)
        assert store.restore(path, actor, quiet) == held
        for old, new in zip(source.states(), store.states(), strict=True):
            assert (new.name, new.policy) == (old.name, old.policy)
            assert contents(store.gallery(new.name)) == contents(source.gallery(old.name))
        assert store.keys.all() == source.keys.all()
        assert (store.keys.grant(secret), store.keys.grant(revoked)) == (kiosk, None)
        *entries, last = store.audit.entries()
        assert entries == trail and last["action"] == "restore"
        assert not store.audit.verify("{id}:{link}".format(**trail[-1])).problems
        assert store.import_gallery("copy", tmp_path / "export", actor, quiet).erased == 1
        with pytest.raises(AlreadyExists, match="in use"):
            store.restore(path, actor, quiet)


def test_each_kind_of_file_names_the_command_that_reads_it(source, export, store, actor, tmp_path):
    source.back_up(tmp_path / "backup", actor, quiet)
    with pytest.raises(BadInput, match="ridgeline restore"):
        store.import_gallery("", tmp_path / "backup", actor, quiet)
    with pytest.raises(BadInput, match="ridgeline import"):
        store.restore(export[0], actor, quiet)
