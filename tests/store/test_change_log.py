import random
import shutil
from collections import Counter
from itertools import chain

import pytest

from ridgeline.store import Alias, Delete, Diverged, Put, Store, Subject, revision


def loaded(gallery, head, shard=0, shards=1):
    return list(chain.from_iterable(gallery.load(head, shard, shards)))


def test_followers_and_loads_agree_with_a_plain_model(gallery, actor, put):
    rng, model, followed, old = random.Random(1), {}, {}, gallery.head()
    for step in range(40):
        changes = []
        for name in rng.choices("abcdefghijkl", k=rng.randint(1, 6)):
            if name in model and rng.random() < 0.3:
                del model[name]
                changes.append(Delete(name))
            else:
                model[name] = rng.randrange(4), (rng.randbytes(8),)
                changes.append(put(name, model[name][0], *model[name][1], exists=None))
        gallery.write(changes, actor)
        if step % 3:
            continue
        head = gallery.head()
        for shard in range(3):
            born, died = gallery.follow(old, head, shard, 3)
            followed |= {version.id: version for version in chain.from_iterable(born)}
        for death in died:
            followed.pop(death.id, None)
        old = head
        assert sorted(followed.values()) == sorted(loaded(gallery, head))
        assert {v.subject: (v.bin, v.templates) for v in followed.values()} == model
        assert (head.revision, head.subjects, head.prints) == (step + 1, len(model), len(model))
        assert gallery.bins() == Counter(bin for bin, _ in model.values())


def test_every_bin_is_shared_evenly_for_any_shard_count(gallery, actor, put):
    rng = random.Random(2)
    gallery.write([put(str(n), rng.randrange(5)) for n in range(2500)], actor)
    for shards in 2, 3, 7:
        slices = [
            [v.bin for v in loaded(gallery, gallery.head(), n, shards)] for n in range(shards)
        ]
        assert sum(map(len, slices)) == 2500 and all(bins == sorted(bins) for bins in slices)
        for bin in range(5):
            counts = [bins.count(bin) for bins in slices]
            assert max(counts) - min(counts) <= 1


def test_a_replaced_version_is_readable_until_it_expires(store, gallery, actor, put, monkeypatch):
    heads = []
    for template in b"first", b"second", b"third":
        gallery.write([put("ada", template=template, exists=None)], actor)
        heads.append(gallery.head())
        monkeypatch.setattr(revision, "REPLACED_SECONDS", -1 if len(heads) == 1 else 600)
    assert loaded(gallery, heads[0])[0].templates == (b"first",)
    store.tidy()
    assert [len(loaded(gallery, head)) for head in heads] == [0, 1, 1]


def test_deleting_erases_every_version_and_those_merged_in(gallery, actor, put):
    gallery.write([put("ada"), put("twice")], actor)
    before = gallery.head()
    ids = {version.id for version in loaded(gallery, before)}
    both = Subject("ada", 0, (), merged={"twice": Alias()})
    gallery.write([Put(both, exists=True), Delete("twice", into="ada")], actor)
    merged = gallery.head()
    assert len(loaded(gallery, before)) == 2 and len(loaded(gallery, merged)) == 1
    gallery.write([Delete("ada")], actor)
    assert loaded(gallery, before) == loaded(gallery, merged) == []
    _, died = gallery.follow(merged, gallery.head(), 0, 1)
    assert {death.id for death in died if death.erased} > ids


def test_added_gives_the_subjects_changed_between_two_revisions(gallery, actor, put):
    for name in "ada", "bob", "cy", "di":
        gallery.write([put(name)], actor)
    assert [each.subject for batch in gallery.added(1, 3) for each in batch] == ["bob", "cy"]


def test_a_database_put_back_from_a_copy_is_noticed(tmp_path, actor, put):
    Store.at(tmp_path / "live").close()
    shutil.copytree(tmp_path / "live", tmp_path / "copy")
    with Store.at(tmp_path / "live") as live, Store.at(tmp_path / "copy") as copy:
        live.gallery("default").write([put("ada")], actor)
        restored = copy.gallery("default")
        for name in "bob", "cy":
            restored.write([put(name)], actor)
        with pytest.raises(Diverged):
            restored.follow(live.gallery("default").head(), restored.head(), 0, 1)
