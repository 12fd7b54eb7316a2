from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ridgeline.runtime.settings import Settings
from ridgeline.store import Alias, Delete, Print, Put, Ruling, Stale, Store, Subject, Token
from ridgeline_client.errors import AlreadyExists, BadInput, NotFound

from .conftest import unsettled


def kinds(outcomes):
    return [outcome if isinstance(outcome, int) else type(outcome) for outcome in outcomes]


def test_a_subject_comes_back_as_it_was_written(store, actor):
    store.create_gallery("kept", actor, keep_images=True)
    prints = Print(b"one", b"image"), Print(b"\0two", origin="bob")
    subject = Subject("Åsa'; --", 2**54, prints, {"site": "北"}, {"bob": Alias({"a": "b"}, 1.5)})
    gallery = store.gallery("kept")
    gallery.write([Put(subject), Put(Subject("no fingers", 0, ()))], actor)
    found = gallery.get([subject.name, "no fingers", "absent"], images=True)
    assert replace(found[subject.name], revision=0, enrolled_at=0) == subject
    assert found["no fingers"].prints == () and len(found) == 2
    assert gallery.metadata(found) == {subject.name: {"site": "北"}, "no fingers": {}}
    assert gallery.get([subject.name])[subject.name].prints[0].image == b""
    assert store.gallery("default").page() == []


def test_images_are_dropped_unless_the_gallery_keeps_them(gallery, actor):
    gallery.write([Put(Subject("ada", 0, (Print(b"one", b"image"),)))], actor)
    assert gallery.get(["ada"], images=True)["ada"].prints == (Print(b"one"),)


def test_a_refused_change_does_not_stop_its_batch(gallery, actor, put):
    batch = [put("ada"), put("ada"), put("bob", exists=True), Delete("cy"), put("a\0"), put("di")]
    assert kinds(gallery.write(batch, actor)) == [1, AlreadyExists, NotFound, NotFound, BadInput, 1]
    assert [subject.name for subject in gallery.page()] == ["ada", "di"]


def test_a_write_that_changes_nothing_takes_no_revision(gallery, actor, put):
    before = gallery.head()
    gallery.write([Delete("absent")], actor)
    with pytest.raises(NotFound):
        gallery.write([put("ada"), Delete("absent")], actor, atomic=True)
    assert gallery.head() == before


def test_a_repeated_token_applies_once_even_after_a_deletion(gallery, actor, put):
    t, u = Token("t", 1), Token("u", 2)
    assert gallery.write([put("ada", token=t)] * 2, actor) == [1, 1]
    assert gallery.write([Delete("ada", token=u)], actor) == [2]
    assert gallery.write([put("ada", token=t), Delete("ada", token=u)], actor) == [1, 2]
    assert kinds(gallery.write([put("bob", token=Token("t", 3))], actor)) == [BadInput]
    assert gallery.applied([t, Token("v", 1), None]) == {t: 1}
    assert gallery.head().subjects == 0


def test_an_edit_of_a_subject_that_changed_meanwhile_is_stale(gallery, actor, put):
    gallery.write([put("ada")], actor)
    edit = put("ada", exists=True, expect=1)
    assert kinds(gallery.write([edit, edit], actor)) == [2, Stale]


def test_a_checked_write_needs_every_addition_to_have_been_searched(gallery, actor, put):
    gallery.write([put("ada"), put("bob")], actor)
    gallery.write([Delete("bob")], actor)
    assert gallery.write([put("cy")], actor, searched=1) == [3]
    with pytest.raises(Stale):
        gallery.write([put("di")], actor, searched=2)


def test_writers_that_start_together_migrate_once_and_leave_no_gaps(database, actor, put):
    def enrol(writer):
        with Store.open(Settings.load(**database)) as store:
            gallery = store.gallery("default")
            names = ["contested", *(f"{writer}-{n}" for n in range(10))]
            return [gallery.write([put(name)], actor)[0] for name in names]

    with ThreadPoolExecutor(6) as pool:
        outcomes = kinds(outcome for each in pool.map(enrol, range(6)) for outcome in each)
    assert outcomes.count(AlreadyExists) == 5
    assert sorted(n for n in outcomes if n is not AlreadyExists) == list(range(1, 62))


def test_pages_sort_alike_in_both_databases(gallery, actor, put):
    names = ["007", "B", "a", "a b", "ab", "é"]
    gallery.write([put(name) for name in reversed(names)], actor)
    assert [subject.name for subject in gallery.page(limit=2) + gallery.page("B")] == names


def test_a_pair_stays_under_review_until_a_verdict_or_a_deletion(gallery, actor, put):
    gallery.write([put("bob"), put("cy"), put("ada", review={"bob": 70, "cy": 65, "x": 1})], actor)
    assert unsettled(gallery) == [("ada", "bob", 70), ("ada", "cy", 65)]
    assert unsettled(gallery, after=("ada", "bob")) == [("ada", "cy", 65)]
    gallery.cases.mark_different("bob", "ada", Ruling(), actor)
    gallery.write([put("ada", exists=True, review={"bob": 71}), Delete("cy")], actor)
    assert unsettled(gallery) == []
    assert gallery.cases.different(["bob"]) == {("ada", "bob")}
    gallery.write([Delete("bob"), put("bob")], actor)
    assert gallery.cases.different(["ada"]) == set()


def test_a_dropped_gallery_takes_its_subjects_and_epoch_with_it(store, actor, put):
    store.create_gallery("clinic", actor)
    with pytest.raises(AlreadyExists):
        store.create_gallery("clinic", actor)
    with pytest.raises(BadInput):
        store.create_gallery("../clinic", actor)
    clinic = store.gallery("clinic")
    clinic.write([put("ada")], actor)
    old = clinic.head()
    store.drop_gallery("clinic", actor)
    with pytest.raises(NotFound):
        clinic.head()
    store.create_gallery("clinic", actor)
    assert clinic.page() == [] and clinic.head().epoch != old.epoch
