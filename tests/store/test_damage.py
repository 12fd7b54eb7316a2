"""Damage to the stored bytes: nothing is ever read wrongly, and the rest stays readable."""

import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import chain

import pytest
import sqlalchemy as sa

from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.secret_files import new_encryption_key
from ridgeline.runtime.settings import Settings
from ridgeline.store import Alias, Delete, Print, Put, Store, Subject
from ridgeline.store.schema import versions
from ridgeline_client.errors import DataDamaged, Misconfigured

PAGE = 4096
NAMES = [f"person-{n:02}" for n in range(20)]
VICTIM = NAMES[7]


def quiet(*_):
    pass


def person(name):
    noise = random.Random(name).randbytes
    prints = (Print(noise(700), noise(300)),)
    return Subject(name, 3, prints, {"of": name}, {f"alias of {name}": Alias()})


def fill(store, actor):
    gallery = store.gallery("default")
    gallery.set_policy({"keep_images": True}, actor)
    gallery.write([Put(person(name)) for name in [*NAMES, "deleted"]], actor)
    gallery.write([Delete("deleted")], actor)
    return gallery


def searchable(gallery):
    """What three shards would load, and set aside."""
    aside, head = [], gallery.head()
    batches = chain.from_iterable(gallery.load(head, n, 3, aside.extend) for n in range(3))
    return sorted((v.subject, v.templates, v.born, v.held) for b in batches for v in b), aside


def problems(store):
    return store.checkup.examine(store.galleries(), True, quiet)


def repair(store, actor):
    store.checkup.repair(problems(store), actor, quiet)
    assert problems(store) == []


def execute(store, statement):
    with store._database.writing() as connection:
        connection.execute(sa.text(statement) if isinstance(statement, str) else statement)


def alter(store, column, change, name=VICTIM):
    with store._database.writing() as connection:
        value = connection.scalar(sa.select(versions.c[column]).filter_by(subject=name))
        connection.execute(versions.update().filter_by(subject=name), {column: change(value)})


def flip(at):
    return lambda data: data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.fixture
def keys(tmp_path):
    (tmp_path / "keys").write_bytes(new_encryption_key() + b"\n")
    return tmp_path / "keys"


@pytest.fixture
def filled(store, actor):
    return fill(store, actor)


HIDING = {
    "templates": flip(100),
    "subject": lambda name: name + "x",
    "bin": lambda bin: bin ^ 1 << 40,
    "slot": lambda slot: -slot,
    "born": lambda born: born ^ 1 << 20,
    "enrolled_at": lambda at: at * 2,
    "held": lambda held: not held,
}


def test_a_subject_is_set_aside_whichever_column_would_hide_it(store, filled, actor, tmp_path):
    for name, (column, change) in zip(NAMES, HIDING.items(), strict=False):
        alter(store, column, change, name)
    alter(store, "templates", lambda _: b"not sealed at all, and under no key", NAMES[7])
    execute(store, versions.delete().filter_by(subject=NAMES[8]))
    sound = NAMES[9:]

    found, aside = searchable(filled)
    assert [each[0] for each in found] == sound and len(aside) == len(filled.damaged()) == 9
    assert [subject.name for subject in filled.page() if not subject.damaged] == sound
    assert {each.subject for each in problems(store)} >= {NAMES[0], NAMES[1] + "x", *NAMES[2:9]}

    (path := tmp_path / "export").write_text("last night's")
    with pytest.raises(DataDamaged, match=f"was written, but without .* prints of '{NAMES[0]}'"):
        store.export_gallery("default", path, actor, quiet)
    assert (tmp_path / "export.before-damage").read_text() == "last night's"
    store.import_gallery("copy", path, actor, quiet)
    assert store.gallery("copy").get(sound, True)[sound[0]].prints == person(sound[0]).prints
    assert store.gallery("copy").head().subjects == len(sound)

    repair(store, actor)
    assert searchable(filled) == (found, []) and not filled.damaged()
    assert (filled.head().subjects, filled.bins()) == (len(sound), {3: len(sound)})
    assert not filled.erasures(NAMES), "an import may bring them back"


@pytest.mark.parametrize(("column", "part"), [("details", "metadata"), ("images", "images")])
def test_damaged_metadata_or_images_cost_no_prints(store, filled, actor, tmp_path, column, part):
    before = searchable(filled)
    alter(store, column, flip(40))
    assert searchable(filled) == before
    assert filled.subject(VICTIM, images=True).damaged == (part,)
    with pytest.raises(DataDamaged, match=f"the {part} of '{VICTIM}'"):
        store.back_up(tmp_path / "backup", actor, quiet)
    with Store.at(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup", actor, quiet)
        [kept] = restored.gallery("default").subject(VICTIM).prints
        assert kept.template == person(VICTIM).prints[0].template
    repair(store, actor)
    assert searchable(filled) == before


def test_what_is_only_misfiled_is_searched_and_then_mended(store, filled, actor):
    before, whole = searchable(filled), filled.page(images=True)
    alter(store, "died", lambda _: 0, NAMES[0])
    alter(store, "expires", lambda _: 0, NAMES[1])
    alter(store, "prints", lambda prints: prints + 8, NAMES[2])
    alter(store, "templates", flip(0), NAMES[3])  # in the key's id
    execute(store, f"UPDATE names SET subject = '{NAMES[5]}' WHERE subject = '{NAMES[4]}'")
    execute(store, "UPDATE galleries SET last_version = last_version + 1099511000000")
    store.tidy()
    assert searchable(filled) == before
    assert {each.subject for each in problems(store)} == {"", *NAMES[0:3:2], *NAMES[4:6]}
    repair(store, actor)
    assert filled.page(images=True) == whole


def test_deleting_or_replacing_a_damaged_subject_clears_it(store, filled, actor):
    for name in NAMES[:2]:
        alter(store, "templates", flip(50), name)
    assert len(searchable(filled)[1]) == len(filled.damaged()) == 2
    filled.write([Delete(NAMES[0]), Put(person(NAMES[1]), exists=True)], actor, atomic=True)
    assert not searchable(filled)[1] and not filled.damaged() and not problems(store)


def test_a_missing_key_is_not_taken_for_damage_nor_damage_for_one(database, keys, actor):
    settings, old = Settings.load(**database, encryption_keys=keys), keys.read_bytes()
    with Store.open(settings) as store:
        fill(store, actor)
        alter(store, "templates", flip(50))
    keys.write_bytes(old + (new := new_encryption_key()))
    with Store.open(settings) as store, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "_reseal", lambda *_: 0)  # it is interrupted
        store.rekey(actor)
    keys.write_bytes(new)
    with Store.open(settings) as store, pytest.raises(Misconfigured, match="does not hold it"):
        problems(store)
    keys.write_bytes(old + new)
    with Store.open(settings) as store:
        store.rekey(actor)
    keys.write_bytes(new)
    with Store.open(settings) as store:
        assert [each.subject for each in problems(store)] == [VICTIM]


def test_damage_to_keys_and_the_trail_is_named_and_allows_nothing(store, filled, actor):
    secret = store.keys.create(Grant("desk", frozenset({Scope.SEARCH, Scope.ENROL})), actor)
    execute(store, "UPDATE api_keys SET scopes = 'enrol searci'")
    execute(store, "UPDATE audit SET disclosed = '[\"ada' WHERE id = 3")
    assert store.keys.grant(secret).scopes == {Scope.ENROL}
    assert len(list(store.audit.entries())) == store.audit.verify().entries
    key, entry = problems(store)
    assert "'desk'" in key.what and "entry 3 was altered" in entry.what


def test_a_damaged_case_stops_neither_the_queue_nor_an_erasure(store, filled, actor):
    reviewed = [
        replace(Put(person(n), exists=True), review={o: 70}) for n, o in (NAMES[:2], NAMES[2:4])
    ]
    filled.write(reviewed, actor)
    execute(store, "UPDATE cases SET decisions = '[}'")
    assert len(filled.cases.page(0, 10)) == len(problems(store)) == 2
    with pytest.raises(DataDamaged, match="case 1"):
        filled.cases.get(1)
    filled.write([Delete(NAMES[2])], actor, atomic=True)
    repair(store, actor)
    assert filled.cases.get(1).names == set(NAMES[:2])


def test_postgresql_reads_on_past_zeroed_pages(postgres, actor, tmp_path):
    with Store.open(Settings.load(database=postgres.new_database())) as store:
        gallery = fill(store, actor)
        gallery.write([Put(Subject("large", 0, (Print(random.Random(0).randbytes(9000)),)))], actor)
        toast = "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class"
        toast += " WHERE relname = 'versions'"
        with store._database.reading() as connection:
            file = postgres.folder / "data" / connection.exec_driver_sql(toast).scalar_one()
            connection.exec_driver_sql("CHECKPOINT")
        postgres.crash()
        file.write_bytes(bytes(file.stat().st_size))  # where it keeps values of over 2 kB
        postgres.start()
        assert len(searchable(gallery)[0]) == len(NAMES)
        assert [each.name for each in gallery.page() if each.damaged] == ["large"]
        with pytest.raises(DataDamaged, match="was written"):
            store.export_gallery("default", tmp_path / "export", actor, quiet)
        assert [each.subject for each in problems(store)] == ["large"]
        repair(store, actor)


class TestSqlitesFile:
    @pytest.fixture(autouse=True)
    def written(self, tmp_path, actor):
        self.folder, self.file = tmp_path / "data", tmp_path / "data/ridgeline.db"
        with Store.at(self.folder) as store:
            self.whole, _ = searchable(fill(store, actor))
        with closing(sqlite3.connect(self.file)) as raw:
            [(sealed,)] = raw.execute("SELECT templates FROM versions WHERE subject = ?", [VICTIM])
        self.bytes = self.file.read_bytes()
        self.at = self.bytes.index(sealed)

    def test_a_zeroed_page_costs_only_its_own_subjects(self, tmp_path, actor):
        start = self.at // PAGE * PAGE
        self.file.write_bytes(self.bytes[:start] + bytes(PAGE) + self.bytes[start + PAGE :])
        with Store.at(self.folder) as store:
            gallery = store.gallery("default")
            found, aside = searchable(gallery)
            lost = [subject.name for subject in gallery.page() if subject.damaged]
            assert VICTIM in lost and len(lost) == len(aside) == len(NAMES) - len(found) <= 3
            assert [each.subject for each in problems(store) if each.subject] == lost
            assert all("ridgeline backup" in each.remedy for each in problems(store))
            with pytest.raises(DataDamaged, match="was written"):
                store.back_up(tmp_path / "backup", actor, quiet)
        with Store.at(tmp_path / "new") as store:
            store.restore(tmp_path / "backup", actor, quiet)
            assert store.gallery("default").head().subjects == len(found) and not problems(store)

    def test_a_name_that_the_index_still_has_right_is_mended(self, actor):
        at = self.bytes.rindex(VICTIM.encode(), 0, self.at)
        self.file.write_bytes(self.bytes[:at] + b"\xf0" + self.bytes[at + 1 :])  # not even UTF-8
        with Store.at(self.folder) as store:
            assert len(searchable(store.gallery("default"))[1]) == 1
            repair(store, actor)
            assert searchable(store.gallery("default")) == (self.whole, [])

    def test_a_row_whose_id_became_anothers_is_missed(self):
        at = self.bytes.rindex(b"\xa0\x80\x80\x80\x80\x08", 0, self.at) + 5  # the victim is eighth
        self.file.write_bytes(flip(at)(self.bytes))
        with Store.at(self.folder) as store:
            found, aside = searchable(store.gallery("default"))
            assert set(found) < set(self.whole) and aside

    def test_a_damaged_schema_is_a_typed_error(self):
        self.file.write_bytes(self.bytes.replace(b"CREATE TABLE bins", b"CREATE T\xc1BLE bins"))
        with pytest.raises(DataDamaged):
            Store.at(self.folder)

    def test_no_flipped_bit_in_a_row_changes_or_hides_a_subject_unnoticed(self, tmp_path):
        """A seeded sample of the bits of its header, its plain columns and the sealed start."""
        bits = range(8 * (self.at - 56), 8 * (self.at + 20))
        for bit in random.Random(1).sample(bits, 40):
            damaged = bytearray(self.bytes)
            damaged[bit // 8] ^= 1 << bit % 8
            shutil.rmtree(self.folder)
            self.folder.mkdir()
            self.file.write_bytes(damaged)
            with Store.at(self.folder) as store:
                found, aside = searchable(gallery := store.gallery("default"))
                assert set(found) <= set(self.whole) and len(found) + len(aside) >= len(NAMES), bit
                assert len(found) >= len(NAMES) - 2, bit
                for subject in gallery.page():
                    assert subject.damaged or subject.metadata == {"of": subject.name}, bit
                assert problems(store) or not aside, bit
