"""Databases and exports that 0.1.0 wrote. See release-0.1.0/write.py for what they hold."""

import gzip
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from ridgeline.embedded import EmbeddedGallery
from ridgeline.lab.synthesis import Finger
from ridgeline.model import DEFAULT_MODEL
from ridgeline.runtime.keys import Scope
from ridgeline.runtime.local import services
from ridgeline.runtime.settings import Settings
from ridgeline.store import Alias, Delete, Policy, Store
from ridgeline.template import Template
from ridgeline_client import Check, Client
from ridgeline_client.errors import (
    AlreadyExists,
    BadInput,
    Misconfigured,
    NotFound,
    PermissionDenied,
)

from .conftest import unsettled
from .test_exports import contents, names, quiet

FIRST_FORMAT = Path(__file__).parent / "first-format"
RELEASE = Path(__file__).parent / "release-0.1.0"
KEY = FIRST_FORMAT / "published-key"
NFC, NFD, ZOE = "Jos\u00e9", "Jose\u0301", "Zoe\u0308 "
CLINIC = [NFD, NFC, ZOE, "ada", "bob", "cy", "no fingers", "taken", "twin"]


@pytest.fixture(params=["plain", "encrypted"])
def kind(request):
    return request.param


@pytest.fixture
def old(database, kind):
    """The settings for a database as 0.1.0 left it."""
    if "data" in database:
        database["data"].mkdir()
        content = gzip.decompress((RELEASE / f"{kind}.db.gz").read_bytes())
        (database["data"] / "ridgeline.db").write_bytes(content)
    else:
        with psycopg.connect(database["database"]) as connection:
            connection.execute(gzip.decompress((RELEASE / f"{kind}.sql.gz").read_bytes()))
    return Settings.load(**database, encryption_keys=KEY if kind == "encrypted" else None)


def assert_clinic_is_whole(clinic):
    found = {subject.name: subject for subject in clinic.page()}
    assert list(found) == CLINIC
    assert [len(found[name].prints) for name in CLINIC] == [1, 1, 1, 2, 1, 2, 0, 1, 1]
    assert all(Template.from_bytes(p.template).quality for s in found.values() for p in s.prints)
    assert found["ada"].metadata == {"finger ": "1"}
    assert found["ada"].merged == {"ada-2": Alias({"finger ": "2"})}
    assert [pair[:2] for pair in unsettled(clinic)] == [("bob", "twin")]
    assert clinic.cases.different(["bob"]) == {("bob", "cy")}
    states = {names: case.state for case in clinic.cases.page(0, 9) for names in case.pairs}
    assert states == {("bob", "twin"): "open", ("bob", "cy"): "decided"}
    meant = clinic.resolve(["ada-2", "taken", NFC, NFD, "Zo\u00eb"])
    assert [known.subject for [known] in meant.values()] == ["ada", "taken", NFC, NFD, ZOE]


def test_a_database_opens_whole_in_all_services_at_once(old, kind, actor, put):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: Store.open(old).close(), range(3)))
    with Store.open(old) as store:
        assert_clinic_is_whole(clinic := store.gallery("clinic"))
        assert sum(map(len, clinic.load(clinic.head(), 0, 1))) == len(CLINIC)
        assert store.gallery("photos").page(images=True)[0].prints[0].image.startswith(b"\x89PNG")
        assert [s.policy for s in store.states()] == [Policy(), Policy(), Policy(keep_images=True)]

        engine = "sqlite" if old.data else "postgresql"
        keys = json.loads((RELEASE / "published-api-keys.json").read_text())[f"{kind} {engine}"]
        assert {name: store.keys.grant(key).scopes for name, key in keys.items()} == {
            "search": {Scope.SEARCH},
            "enrol": {Scope.ENROL, Scope.AMEND, Scope.REVIEW},
            "admin": {Scope.ADMIN},
        }

        [entry] = store.audit.entries(subject="twin")
        assert (entry["action"], entry["detail"]) == ("enrol by override", "seen side by side")
        clinic.write([put("new")], actor)
        assert (store.audit.verify().entries, store.audit.verify().problems) == (27, ())


def test_an_export_opens_whole_less_whom_the_old_release_erased(old, kind, actor):
    path = RELEASE / f"{kind}.export"
    with Store.open(old) as store:
        with pytest.raises(BadInput, match="clinic, photos"):  # it does not know its gallery
            store.import_gallery("", path, actor, quiet)
        assert store.import_gallery("copy", path, actor, quiet).erased == 1
        assert_clinic_is_whole(store.gallery("copy"))
        store.import_gallery("all", path, actor, quiet, revive=True)
        assert names(store.gallery("all")) == sorted([*CLINIC, "gone"])


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("kind", ["encrypted"])
class TestOneDatabase:
    def test_without_its_key_it_is_left_as_it_was(self, old):
        with pytest.raises(Misconfigured, match="RIDGELINE_ENCRYPTION_KEYS"):
            Store.at(old.data)
        with Store.open(old) as store:
            assert_clinic_is_whole(store.gallery("clinic"))

    def test_a_damaged_row_does_not_keep_the_others_shut(self, old):
        with closing(sqlite3.connect(old.database_location)) as raw, raw:
            raw.execute(
                "UPDATE versions SET templates = substr(templates, 1, 99) WHERE subject = 'bob'"
            )
        with Store.open(old) as store:
            assert store.gallery("clinic").get(["cy"])
            assert store.gallery("clinic").get(["bob"])["bob"].damaged == ("prints",)

    def test_an_erased_alias_stays_out_and_its_namesake_in(self, old, actor):
        with Store.open(old) as store:
            store.export_gallery("clinic", path := old.data / "export", actor, quiet)
            store.gallery("clinic").write([Delete("cy")], actor)
            assert store.import_gallery("copy", path, actor, quiet).erased == 2
            found = store.gallery("copy").get(["cy", "taken"])
        assert list(found) == ["taken"] and not found["taken"].metadata

    def test_its_keys_still_do_their_work_through_a_server(self, old):
        keys = json.loads((RELEASE / "published-api-keys.json").read_text())["encrypted sqlite"]
        bob = Finger(3).impression(0)
        with (
            services(old.data, encryption_keys=KEY) as address,
            Client(address, gallery="clinic", api_key=keys["enrol"]) as desk,
            Client(address, gallery="clinic", api_key=keys["search"]) as kiosk,
        ):
            assert {each.subject for each in kiosk.identify(bob).candidates} == {"bob", "twin"}
            desk.enroll("third", bob, check=Check(override="triplets"))
            desk.enroll("third", bob, if_exists="replace")
            desk.update("third", metadata={"born": "last"})
            desk.delete(desk.get("third").subject)
            assert [each.subject for each in desk.subjects().subjects] == CLINIC
            with pytest.raises(PermissionDenied):
                desk.identify(bob)

    def test_every_stored_name_can_be_used_and_erased(self, old):
        with EmbeddedGallery(old, DEFAULT_MODEL, "clinic") as clinic:
            assert clinic.verify("ada-2", Finger(2).impression(0))
            assert [clinic.get(name).metadata["finger "] for name in (NFC, NFD, "Zoë")] == list(
                "567"
            )
            with pytest.raises(AlreadyExists, match="spelt"):
                clinic.enroll("Zo\u00eb", no_fingers=True)
            clinic.update("Zo\u00eb", metadata={"finger": "seven"})
            assert clinic.get(ZOE).metadata == {"finger": "seven"}
            clinic.merge(NFD, NFC)
            clinic.unmerge(NFD, NFC)
            for name in NFD, NFC, "Zo\u00eb", "ada-2", "taken", "taken":
                clinic.delete(name)
            with pytest.raises(NotFound):
                clinic.delete("taken")
            left = {each.subject: len(each.prints) for each in clinic.subjects().subjects}
        assert left == {"ada": 1, "bob": 1, "cy": 1, "no fingers": 0, "twin": 1}


def test_a_database_and_its_export_agree(tmp_path, database, actor):
    shutil.copytree(FIRST_FORMAT, tmp_path / "old")
    with (
        Store.open(Settings.load(data=tmp_path / "old", encryption_keys=KEY)) as old,
        Store.open(Settings.load(**database, encryption_keys=KEY)) as new,
    ):
        new.import_gallery("clinic", FIRST_FORMAT / "clinic.export", actor, quiet)
        subjects, reviews, different, *_ = found = contents(old.gallery("clinic"))
        assert contents(new.gallery("clinic")) == found
    ada, bob, cy = subjects
    assert (ada.name, ada.metadata, ada.merged) == ("ada", {"site": "north"}, {"ada-2": Alias()})
    assert [each.origin for each in ada.prints] == ["", "ada-2"]
    assert bob.prints[0].image.startswith(b"\x89PNG") and cy.prints == ()
    assert (reviews, different) == ([("ada", "bob", 61.5)], {("bob", "cy")})
