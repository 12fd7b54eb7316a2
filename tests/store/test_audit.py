import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from ridgeline.runtime.settings import Settings
from ridgeline.store import Actor, Delete, Evidence, Store, audit, schema
from ridgeline.store.database import Database
from ridgeline_client.errors import BadInput, DataDamaged, Unavailable

EVIDENCE = Evidence(171.25, 60, "0badcafe", True, ("ada", 'Zoë "%_'))


def execute(store, statement):
    with store._database.writing() as connection:
        connection.execute(sa.text(statement) if isinstance(statement, str) else statement)


@pytest.fixture
def trail(store, actor):
    for number in range(6):
        store.audit.note(actor, "identify", "default", str(number), "match", EVIDENCE)
    store.audit.flush()
    return store.audit


@contextmanager
def read_only(store):
    """The database itself refuses writes, as a standby or a file on a read-only disk does."""
    engine = store._database._engine
    statement = {"sqlite": "PRAGMA query_only = ON"}.get(
        engine.name, "SET default_transaction_read_only = on"
    )

    def configure(connection, _):
        connection.execute(statement)

    sa.event.listen(engine, "connect", configure)
    engine.dispose()
    try:
        yield
    finally:
        sa.event.remove(engine, "connect", configure)
        engine.dispose()


def test_the_trail_has_writes_and_reads_in_order(store, gallery, actor, put):
    gallery.write([put("ada", action="override", detail="twin"), put("ada")], actor)
    store.audit.note(actor, "verify", "default", "ada")
    gallery.write([Delete("ada")], actor)
    entries = list(store.audit.entries(subject="ada"))
    assert [entry["action"] for entry in entries] == ["override", "verify", "delete"]
    assert {(entry["actor"], entry["request_id"]) for entry in entries} == {("tester", "request-1")}


def test_an_entry_is_found_by_anyone_whose_data_it_disclosed(trail):
    first, *others = trail.entries(subject='Zoe\u0308 "%_ ')
    assert len(others) == 5 and first["disclosed"] == list(EVIDENCE.disclosed)
    assert [first[f] for f in ("score", "threshold", "model", "checked")] == [
        171.25,
        60,
        "0badcafe",
        True,
    ]
    for other in "ADA", "ad", "%", "Zoë":
        assert not list(trail.entries(subject=other))


def test_any_text_and_number_keep_the_chain_whole(store):
    odd = Evidence(-0.0, 1e-300, checked=False, disclosed=("\0\udc80",))
    store.audit.note(Actor("local:\udc80"), "get", "a\0", "é\n", "\t\\N", odd)
    store.audit.flush()
    assert store.audit.verify().entries == 1 and not store.audit.verify().problems


def test_writers_to_several_galleries_make_one_chain(database, actor, put):
    def enrol(name):
        with Store.open(Settings.load(**database)) as store:
            store.create_gallery(name, actor)
            for number in range(10):
                store.gallery(name).write([put(str(number))], actor)
                store.audit.note(actor, "list", name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enrol, "abcd"))
    with Store.open(Settings.load(**database)) as store:
        assert (store.audit.verify().entries, store.audit.verify().problems) == (84, ())


@pytest.mark.parametrize(
    ("statement", "problems"),
    [
        ("DELETE FROM audit WHERE id = 1", ["entry 1 is missing"]),
        (
            "DELETE FROM audit WHERE id IN (2, 3, 6)",
            ["entries 2 to 3 are missing", "entry 6 is missing"],
        ),
        ("DELETE FROM audit", ["entries 1 to 6 are missing"]),
        ("UPDATE audit SET id = -1 WHERE id = 6", ["entry -1 was altered"]),
        ("UPDATE audit SET id = 9 WHERE id = 6", ["entries 6 to 8 are missing"]),
    ],
)
def test_a_removed_entry_is_found(store, trail, statement, problems):
    assert not trail.verify().problems
    execute(store, statement)
    assert list(trail.verify().problems)[: len(problems)] == problems


def test_a_change_to_any_field_is_found(store, trail):
    third = schema.audit.update().filter_by(id=3)
    with store._database.reading() as connection:
        original = list(audit.stored(connection))[2]
    for field in original.keys() - {"id"}:
        value = original[field]
        other = not value if isinstance(value, bool) else value * 2
        execute(store, third.values({field: other}))
        assert trail.verify().problems[0] == "entry 3 was altered", field
        execute(store, third.values(original))
    assert not trail.verify().problems


def test_removing_the_end_does_not_start_a_new_chain(store, trail, gallery, actor, put):
    execute(store, "UPDATE encryption SET audit_end = NULL")
    for call in trail.verify, lambda: gallery.write([put("ada")], actor):
        with pytest.raises(DataDamaged):
            call()


def test_later_entries_do_not_hide_a_cut(store, trail, gallery, actor, put):
    execute(store, "DELETE FROM audit WHERE id > 4")
    gallery.write([put("ada")], actor)
    assert trail.verify().problems == ("entries 5 to 6 are missing",)


def test_an_anchor_shows_that_the_trail_was_put_back(store, trail, gallery, actor, put):
    with store._database.reading() as connection:
        end = connection.scalar(sa.select(schema.encryption.c.audit_end))
    earlier = trail.verify().anchor
    gallery.write([put("ada")], actor)
    later = trail.verify(earlier).anchor
    execute(store, "DELETE FROM audit WHERE id = 7")
    execute(store, schema.encryption.update().values(audit_end=end))
    gallery.write([put("eve")], actor)
    assert not trail.verify(earlier).problems and "entry 7" in trail.verify(later).problems[0]
    with pytest.raises(BadInput, match="anchor"):
        trail.verify("7")


def test_entries_outlast_a_read_only_database_which_stops_further_calls(store, actor):
    with read_only(store):
        store.audit.note(actor, "verify", "default", "ada")
        store.audit.flush()
        with pytest.raises(Unavailable, match="read-only"):
            store.audit.require_room()
    store.audit.flush()
    store.audit.require_room()
    assert [entry["subject"] for entry in store.audit.entries()] == ["ada"]


def test_entries_that_cannot_be_written_by_closing_time_are_logged(store, actor, caplog):
    with read_only(store), pytest.raises(Unavailable, match="lacks its last entries"):
        store.audit.note(actor, "verify", "default", "ada")
        store.close()
    assert json.loads(caplog.messages[-1].partition(": ")[2])["subject"] == "ada"


def test_a_full_queue_stops_calls_loses_nothing_and_empties_itself(store, actor, monkeypatch):
    monkeypatch.setattr(audit, "MAX_WAITING", 3)
    monkeypatch.setattr(audit, "FLUSH_SECONDS", 0.01)
    tried, writing = threading.Event(), Database.writing

    def busy(database):
        tried.set()
        raise Unavailable("every connection to the database is busy")

    monkeypatch.setattr(Database, "writing", busy)
    for number in range(5):
        store.audit.note(actor, "verify", "default", str(number))
    tried.wait()
    with store.audit._flushing, pytest.raises(Unavailable, match="could not be audited"):
        store.audit.require_room()
    monkeypatch.setattr(Database, "writing", writing)
    with store.audit._scheduled:  # its own thread has ended
        assert [entry["subject"] for entry in store.audit.entries()] == list("01234")
