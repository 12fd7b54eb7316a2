"""A real coordinator and real shards in one event loop, where a shard can fail on cue."""

import asyncio
from contextlib import aclosing

import pytest

import ridgeline
from ridgeline.classifier.service import Classifier
from ridgeline.coordinator import slices
from ridgeline.coordinator.service import Coordinator
from ridgeline.matching import scoring_version
from ridgeline.model import DEFAULT_MODEL
from ridgeline.runtime.settings import Settings
from ridgeline.shard import search
from ridgeline.shard.service import Shard
from ridgeline.store import Store
from ridgeline_client.errors import Unavailable
from ridgeline_client.inputs import options_message, probe_message
from ridgeline_client.results import Identification, parse
from ridgeline_client.v1.search_pb2 import IdentifyRequest


class Dying:
    """A shard that is lost after so many responses."""

    def __init__(self, shard, responses):
        self.shard, self.responses = shard, responses

    async def Search(self, requests):
        async with aclosing(self.shard.Search(requests)) as responses:
            for _ in range(self.responses):
                yield await anext(responses)
        raise Unavailable("connection lost")


@pytest.fixture(autouse=True)
def predictable(monkeypatch):
    """Replicas are tried in the order given, and every round is asked for."""
    monkeypatch.setattr(slices.random, "sample", lambda replicas, _: replicas)
    monkeypatch.setattr(search, "SMALL_ROUND", 0)


@pytest.fixture
def store(tmp_path, fill):
    with ridgeline.open(tmp_path) as gallery:
        fill(gallery, range(60))
    with Store.at(tmp_path) as store:
        yield store


def shard(store, index, count=2, **settings):
    settings = Settings.load(shard=index, shard_count=count, cores=1, **settings)
    return Shard(store, DEFAULT_MODEL, settings, eager=False)


def identify(store, replicas, probe, **options):
    async def run():
        named = [{f"replica {n}": peer for n, peer in enumerate(each)} for each in replicas]
        peers = Classifier(DEFAULT_MODEL, 1), slices.Slices(named, scoring_version())
        request = IdentifyRequest(probe=probe_message(probe), options=options_message(options))
        return [step async for step in Coordinator(store, *peers, 0).Identify(request, None)]

    return parse(Identification, asyncio.run(run())[-1].identification)


@pytest.mark.parametrize("responses", [0, 1, 4])
def test_another_replica_goes_on_from_the_round_where_one_fails(store, draw, responses):
    first, second = shard(store, 0), shard(store, 1)
    whole = identify(store, [[first], [second]], draw(7, 1), stop="exhaustive")
    replicas = [[Dying(first, responses), shard(store, 0)], [second]]
    moved = identify(store, replicas, draw(7, 1), stop="exhaustive")
    assert (moved.candidates, moved.rounds, moved.work.compared) == (
        whole.candidates,
        whole.rounds,
        whole.work.compared,
    )
    assert whole.work.screened == 60


@pytest.mark.parametrize("responses", [0, 2])
def test_a_lost_slice_is_an_error_or_on_request_a_marked_partial_result(store, draw, responses):
    replicas = [[shard(store, 0)], [Dying(shard(store, 1), responses)]]
    with pytest.raises(Unavailable, match="slice 1 of 2"):
        identify(store, replicas, draw(99))
    partial = identify(store, replicas, draw(99), allow_partial=True)
    assert (partial.decision, partial.missing_slices) == ("inconclusive", (1,))
    assert partial.penetration == 0.5


def test_a_deletion_between_replicas_does_not_end_the_search_early(store, draw, tmp_path):
    class Deleting(Dying):
        async def Search(self, requests):
            with ridgeline.open(tmp_path) as gallery:
                gallery.delete("gone")
            self.shard._maintain(closing=False)
            async for response in self.shard.Search(requests):
                yield response

    with ridgeline.open(tmp_path) as gallery:
        gallery.delete_gallery("default")
        for name, pattern in ("gone", "W"), ("ada", "A"):
            gallery.enroll(name, draw(len(name), pattern=pattern))
    spare = shard(store, 0, count=1)
    identify(store, [[spare]], draw(3))
    replicas = [[Dying(shard(store, 0, count=1), 1), Deleting(spare, 0)]]
    assert identify(store, replicas, draw(3, pattern="W")).match.subject == "ada"


def test_shards_of_another_count_database_or_scoring_are_refused(store, draw, tmp_path):
    with Store.at(tmp_path / "other") as other:
        for wrong, complaint in [
            (shard(store, 1, count=3), "slice 1 of 3"),
            (shard(store, 0), "holds slice 0 of 2"),
            (shard(other, 1), "another database"),
            (shard(store, 1, scoring="bit-8-lss"), "another model"),
        ]:
            with pytest.raises(Unavailable, match=complaint):
                identify(store, [[shard(store, 0)], [wrong]], draw(7))
            replicas = [[shard(store, 0)], [wrong, shard(store, 1)]]
            assert identify(store, replicas, draw(99)).work.screened == 60


def test_a_search_starts_again_if_a_new_replica_lacks_its_revision(store, draw, tmp_path):
    class Overtaken(Dying):
        async def Search(self, requests):
            if self.responses:
                self.responses = 0
                with ridgeline.open(tmp_path) as gallery:
                    gallery.replace("s7", draw(7, pattern="A"))
            async for response in self.shard.Search(requests):
                yield response

    result = identify(store, [[Overtaken(shard(store, 0, count=1), 1)]], draw(7, 1))
    assert (result.match.subject, result.revision) == ("s7", 2)
