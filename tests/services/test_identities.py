"""An identity stays with its person: through replacement, merging, spelling and retries."""

import grpc
import pytest

import ridgeline
from ridgeline.store import Actor, Store
from ridgeline_client import Check, Enrolled, Enrollment
from ridgeline_client.errors import AlreadyExists, BadInput, ConflictingPrints, NotFound
from ridgeline_client.inputs import scan_messages
from ridgeline_client.v1 import subjects_pb2
from ridgeline_client.v1.coordinator_pb2_grpc import CoordinatorServiceStub

COMPOSED, DECOMPOSED = "Jos\u00e9", "Jose\u0301"


def pairs(gallery):
    return [(pair.first, pair.second) for report in gallery.dedupe() for pair in report.pairs]


@pytest.mark.parametrize(("enrolled", "offered"), [(0, 0), (2, 2), (2, 0), (0, 2), (2, 9)])
def test_a_stranger_cannot_replace_a_subject_under_the_check(gallery, draw, enrolled, offered):
    gallery.enroll("022", draw(1, position=enrolled))
    stranger = draw(2, position=offered)
    for takeover in (
        lambda: gallery.enroll("022", stranger, if_exists="replace", check=True),
        lambda: gallery.replace("022", stranger, check=True),
        lambda: gallery.update("022", add=stranger, remove=[0], check=True),
    ):
        with pytest.raises(ConflictingPrints, match="'022'"):
            takeover()
    assert gallery.verify("022", draw(1, 1))
    assert [entry.action for entry in gallery.audit().entries].count("refuse") == 3

    gallery.replace("022", draw(1, 1, position=offered), check=True)
    gallery.replace("022", stranger, check=Check(override="the first was a clerk's finger"))
    assert gallery.verify("022", draw(2, 1))


def test_each_finger_that_a_subject_has_must_match_and_others_may_be_added(gallery, draw):
    gallery.enroll("ada", [draw(1, position=2), draw(2, position=3)])
    with pytest.raises(ConflictingPrints, match="position 3"):
        gallery.replace("ada", [draw(1, 1, position=2), draw(9, position=3)], check=True)
    with pytest.raises(ConflictingPrints):
        gallery.update("ada", add=draw(9, position=2), check=True)
    gallery.update("ada", add=[draw(1, 1, position=2), draw(3, position=4)], check=True)
    gallery.enroll("bo", no_fingers=True)
    gallery.replace("bo", draw(4), check=True)


def test_two_fingers_under_one_position_are_refused(gallery, draw):
    own = [draw(1, n, position=2) for n in range(3)]
    mistyped = Enrollment("ada", [*own[:2], draw(2, position=2), own[2]], check=True)
    [refusal] = gallery.enroll_many([mistyped])
    assert isinstance(refusal, ConflictingPrints) and "position 2" in str(refusal)
    gallery.enroll("ada", [*own, draw(3), draw(4)], check=True)


def test_real_people_recapture_their_fingers_and_nobody_elses(embedded, real_data):
    def hand(person, impression):
        files = sorted(real_data.glob(f"minex/{person}_0[23]_{impression}.png"))
        return [ridgeline.extract(file, position=int(file.stem.split("_")[1])) for file in files]

    gallery = embedded.create_gallery("real-people")
    people = sorted({file.name[:3] for file in real_data.glob("minex/*_02_2.png")})[:8]
    hands = {person: (hand(person, 1), hand(person, 2)) for person in people}
    for person, other in zip(people[:4], people[4:], strict=True):
        gallery.enroll(person, hands[person][0])
        with pytest.raises(ConflictingPrints):
            gallery.replace(person, hands[other][1], check=True)
        gallery.replace(person, hands[person][1], check=True)


@pytest.fixture
def merged(gallery, draw):
    """b is merged into a, and c is apart."""
    for finger, name in enumerate("abc"):
        gallery.enroll(name, draw(finger), metadata={"of": name})
    gallery.merge("a", "b")
    return gallery


def test_a_merged_name_verifies_and_shows_where_it_went(merged, draw):
    verification = merged.verify("b", draw(1, 1))
    assert verification and verification.candidate.subject == "a"
    assert not merged.verify("b", draw(2))
    found = merged.get("b")
    assert found.subject == "a"
    assert [(alias.name, alias.metadata) for alias in found.aliases] == [("b", {"of": "b"})]
    assert merged.identify(draw(1, 1), within=["b", "c"]).match.subject == "a"
    assert "a" not in [each.subject for each in merged.identify(Enrolled("b")).candidates]


def test_a_merged_name_cannot_be_taken_or_changed(merged, draw):
    merged.replace("a", [draw(0, 1)])
    for if_exists in "fail", "resume":
        with pytest.raises(AlreadyExists, match="merged into 'a'"):
            merged.enroll("b", draw(9), if_exists=if_exists)
    for change in (
        lambda: merged.enroll("b", draw(9), if_exists="replace"),
        lambda: merged.replace("b", draw(9)),
        lambda: merged.update("b", metadata={"of": "nobody"}),
        lambda: merged.merge("c", "b"),
        lambda: merged.mark_different("b", "c"),
    ):
        with pytest.raises(NotFound, match="merged into 'a'"):
            change()
    assert merged.get("b").aliases[0].metadata == {"of": "b"}


def test_an_interrupted_enrolment_resumes_past_a_merge(merged, draw):
    again = [Enrollment(name, draw(n), if_exists="resume") for n, name in enumerate("abc")]
    assert [(r.subject, r.unchanged) for r in merged.enroll_many(again)] == [
        (n, True) for n in "abc"
    ]


def test_erasing_an_alias_takes_what_it_brought_and_frees_the_name(merged, draw):
    merged.delete("b")
    assert merged.identify(draw(1)).decision == "no_match" and merged.verify("a", draw(0))
    assert not merged.get("a").aliases
    assert [entry.action for entry in merged.audit(subject="b").entries][-1] == "delete"
    merged.enroll("b", draw(9))


def test_erasing_a_subject_takes_its_aliases(merged, draw):
    merged.delete("a")
    with pytest.raises(NotFound):
        merged.get("b")
    merged.enroll("b", draw(9))


@pytest.mark.parametrize("steps", [["delete b"], ["delete a"], ["unmerge a b", "delete b"]])
def test_no_earlier_version_keeps_an_erased_alias(tmp_path, draw, steps):
    with ridgeline.open(tmp_path) as gallery:
        heads = []
        with Store.at(tmp_path) as store:
            stored = store.gallery("default")
            for step in "enroll a", "enroll b", "merge a b", *steps:
                method, *names = step.split()
                prints = [draw(len(heads))] if method == "enroll" else []
                getattr(gallery, method)(*names, *prints)
                heads.append(stored.head())
            versions = [v for head in heads for batch in stored.load(head, 0, 1) for v in batch]
    assert draw(1).to_bytes() not in {each for version in versions for each in version.templates}


def test_an_unmerge_undoes_one_merge_of_several(merged):
    enrolled_at = merged.get("a").enrolled_at
    merged.merge("c", "a")
    assert merged.get("b").subject == "c"
    merged.unmerge("c", "a")
    found = merged.get("b")
    assert (found.subject, found.enrolled_at) == ("a", enrolled_at)
    assert [each.origin for each in found.prints] == ["", "b"] and not merged.get("c").aliases


def test_verdicts_outlive_merging_and_unmerging(gallery, draw):
    gallery.enroll("a", draw(2))
    for impression, name in enumerate(["b", "twin"]):
        gallery.enroll(name, draw(1, impression))
    gallery.mark_different("b", "twin")
    gallery.merge("a", "b")
    assert not pairs(gallery)
    gallery.replace("twin", draw(1, 3), check=True)
    gallery.unmerge("a", "b")
    assert not pairs(gallery)
    gallery.merge("twin", "b")
    gallery.unmerge("twin", "b")
    assert not pairs(gallery)
    gallery.merge("a", "b")
    gallery.delete("b")
    gallery.enroll("b", draw(1, 4))
    assert pairs(gallery) == [("b", "twin")]


def test_a_pair_under_review_follows_a_merge(gallery, draw):
    gallery.enroll("a", draw(2))
    gallery.enroll("c", draw(1))
    gallery.enroll("b", draw(1, 1), check=Check(override="unsure"))
    gallery.merge("a", "b")
    assert [(pair.first, pair.second) for pair in gallery.reviews().pairs] == [("a", "c")]
    gallery.merge("a", "c")
    assert not gallery.reviews().pairs


@pytest.mark.parametrize(
    ("steps", "left"),
    [
        (["delete b"], {"a": ["", "c"]}),
        (["unmerge a c", "delete a"], {"c": [""]}),
        (["delete a"], {}),
    ],
)
def test_a_restore_leaves_out_erased_aliases_and_keeps_the_others(tmp_path, draw, steps, left):
    def quiet(*_):
        pass

    with ridgeline.open(tmp_path) as gallery, Store.at(tmp_path) as store:
        for finger, name in enumerate("abc"):
            gallery.enroll(name, draw(finger))
        store.export_gallery("default", tmp_path / "apart", Actor("test"), quiet)
        gallery.merge("a", "b")
        gallery.merge("a", "c")
        store.export_gallery("default", tmp_path / "merged", Actor("test"), quiet)
        for method, *names in map(str.split, steps):
            getattr(gallery, method)(*names)
        for name in "apart", "merged":
            store.import_gallery(name, tmp_path / name, Actor("test"), quiet)
        found = {s.name: [p.origin for p in s.prints] for s in store.gallery("merged").page()}
        assert found == left
        kept = {name for subject, origins in left.items() for name in (subject, *origins) if name}
        assert {subject.name for subject in store.gallery("apart").page()} == kept


@pytest.mark.parametrize("spelling", [DECOMPOSED, f"{COMPOSED} ", f"\ufeff{DECOMPOSED}\u00a0\n"])
def test_every_spelling_of_a_name_is_one_subject(gallery, draw, spelling):
    assert gallery.enroll(spelling, draw(1), metadata={spelling: spelling}).subject == COMPOSED
    with pytest.raises(AlreadyExists):
        gallery.enroll(COMPOSED, draw(2))
    assert gallery.enroll(spelling, draw(1), if_exists="resume").unchanged
    assert gallery.replace(spelling, draw(1, 1)).subject == COMPOSED
    assert gallery.verify(spelling, draw(1)).candidate.metadata == {COMPOSED: COMPOSED}
    assert gallery.identify(draw(1), within=[spelling]).match.subject == COMPOSED
    gallery.update(spelling, metadata={spelling: " "})
    assert not gallery.get(spelling).metadata
    with pytest.raises(BadInput, match="twice"):
        gallery.update(spelling, metadata={spelling: "one", COMPOSED: "another"})

    gallery.enroll("other", draw(2))
    gallery.mark_different(spelling, "other")
    gallery.merge("other ", spelling)
    assert gallery.get(spelling).subject == "other"
    gallery.unmerge("other", spelling)
    with pytest.raises(BadInput, match="itself"):
        gallery.merge(COMPOSED, spelling)
    gallery.delete(spelling)
    assert gallery.status().subjects == 1
    assert gallery.audit(subject=spelling).entries[-1].action == "delete"


def test_another_writes_token_is_refused_by_every_kind_of_write(server, remote, draw):
    remote.enroll("other", draw(2))
    scans, both = scan_messages(draw(1)), {"subject": "ada", "other": "other"}
    with grpc.insecure_channel(server) as channel:

        def call(method, **fields):
            request = getattr(subjects_pb2, f"{method}Request")(gallery=remote.name, **fields)
            return getattr(CoordinatorServiceStub(channel), method)(request)

        call("Enroll", enrollment={"subject": "ada", "scans": scans, "token": "0"})
        call("Update", subject="ada", metadata={"a": "1"}, token="1")
        before = remote.status().gallery.revision
        for token in "01":
            again = {"subject": "ada", "scans": scan_messages(draw(3)), "token": token}
            for method, fields in [
                ("Update", {"subject": "ada", "metadata": {"a": "2"}, "token": token}),
                ("Update", {"subject": "other", "metadata": {"a": "1"}, "token": token}),
                ("Replace", {"enrollment": again}),
                ("Enroll", {"enrollment": again | {"subject": "new", "check": {}}}),
                ("Merge", {**both, "token": token}),
                ("Unmerge", {**both, "token": token}),
                ("Delete", {"subject": "ada", "token": token}),
            ]:
                with pytest.raises(grpc.RpcError, match="another write had this token"):
                    call(method, **fields)
    assert remote.status().gallery.revision == before
