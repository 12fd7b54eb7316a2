"""What each scope and each policy allows, through gRPC with real keys."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import FrozenInstanceError, replace

import grpc
import pytest

import ridgeline
from ridgeline.coordinator import decoding
from ridgeline.coordinator.authorization import METHODS, authorize
from ridgeline.coordinator.requests import Request
from ridgeline.matching import scoring_version
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import services
from ridgeline.store import Actor, Policy, Store
from ridgeline_client import Check, Client, Enrolled, Enrollment, exchange
from ridgeline_client.connection import Connection
from ridgeline_client.errors import (
    BadInput,
    ConflictingPrints,
    Duplicate,
    NotFound,
    PermissionDenied,
    RidgelineError,
    UnusablePrint,
)
from ridgeline_client.inputs import probe_message
from ridgeline_client.v1 import coordinator_pb2, search_pb2
from ridgeline_client.v1.coordinator_pb2_grpc import CoordinatorServiceStub

from .conftest import draw

RPCS = {m.name for m in coordinator_pb2.DESCRIPTOR.services_by_name["CoordinatorService"].methods}
NARROW = ["search", "enrol", "amend", "review", "audit"]
SCOPE_SETS = [
    *(" ".join(some) for n in range(1, 6) for some in itertools.combinations(NARROW, n)),
    "admin",
]
MATE, STRANGER = draw(1, 1), draw(99)
OVERRIDE = Check(override="seen")
WEAKER = [
    Check(fpir=1e-9),
    Check(review_fpir=1e-5),
    Check(effort="fast"),
    Check(positions="own"),
    Check(positions="swapped-hands"),
    Check(rotation=10),
]


def many(gallery, **options):
    """The option is on the last of a batch."""
    return gallery.enroll_many([Enrollment("s1", MATE), Enrollment("", MATE, **options)])


def writes_with(check, also):
    return [
        ("Enroll", f"enrol {also}", lambda g: g.enroll("", MATE, check=check)),
        ("EnrollStream", f"enrol {also}", lambda g: many(g, check=check)),
        ("Replace", f"amend {also}", lambda g: g.replace("nobody", MATE, check=check)),
        ("Update", f"amend {also}", lambda g: g.update("nobody", add=MATE, check=check)),
    ]


# The RPC, the scopes that it needs ("|" parts alternatives), and a call that changes nothing.
CALLS = [
    ("Identify", "search", lambda g: g.identify(MATE, top=1000, fpir=1e-3, stop=5)),
    ("Identify", "search", lambda g: g.identify_rounds(MATE, fpir=1e-9, within=["s1"])),
    ("Identify", "search review", lambda g: g.identify(MATE, explain=True)),
    ("Identify", "search review", lambda g: g.identify(Enrolled("s1"))),
    ("Identify", "admin", lambda g: g.identify(MATE, fpir=0.0011)),
    ("IdentifyBatch", "search", lambda g: g.identify_many([MATE])),
    ("IdentifyBatch", "search review", lambda g: g.identify_many([MATE], explain=True)),
    ("IdentifyBatch", "search review", lambda g: g.identify_many([MATE, Enrolled("s1")])),
    ("IdentifyBatch", "admin", lambda g: g.identify_many([MATE], fpir=0.5)),
    ("Verify", "search", lambda g: g.verify("s1", MATE, fmr=1e-6)),
    ("Verify", "search review", lambda g: g.verify("s1", MATE, explain=True)),
    ("Verify", "admin", lambda g: g.verify("s1", MATE, fmr=0.9)),
    ("Extract", "search|enrol|amend", lambda g: g.extract(MATE)),
    ("GetCaller", "|".join(NARROW), lambda g: g.caller()),
    ("Status", "search|review", lambda g: g.status()),
    ("Enroll", "enrol", lambda g: g.enroll("s1", MATE, if_exists="resume")),
    ("Enroll", "enrol amend", lambda g: g.enroll("", MATE, if_exists="replace")),
    ("EnrollStream", "enrol", lambda g: many(g, if_exists="resume")),
    ("EnrollStream", "enrol amend", lambda g: many(g, if_exists="replace")),
    *writes_with(False, ""),
    *writes_with(Check(fpir=1e-4, effort="thorough", positions="any", rotation=180), ""),
    *writes_with(Check(hold=True), ""),
    *writes_with(OVERRIDE, "review"),
    *writes_with(Check(fpir=0.5), "admin"),
    *writes_with(Check(review_fpir=0.5), "admin"),
    *(row for check in WEAKER for row in writes_with(check, "admin")),
    ("Delete", "amend", lambda g: g.delete("nobody")),
    ("Get", "amend|review", lambda g: g.get("s1")),
    ("List", "amend|review", lambda g: g.subjects()),
    ("Dedupe", "review", lambda g: g.dedupe()),
    ("Dedupe", "admin", lambda g: g.dedupe(fpir=0.5)),
    ("ListReviews", "review", lambda g: g.reviews()),
    ("ListCases", "review", lambda g: g.cases()),
    ("GetCase", "review", lambda g: g.case(999)),
    ("GetEvidence", "review", lambda g: g.evidence(999)),
    ("Decide", "review", lambda g: g.decide(999, "same", "seen")),
    ("Undo", "review", lambda g: g.undo(999, "a slip")),
    ("Import", "enrol", lambda g: g.import_subjects([])),
    ("Import", "enrol review", lambda g: g.import_subjects([], override="seen")),
    ("Import", "enrol amend", lambda g: g.import_subjects([], revive=True)),
    ("MarkDifferent", "review", lambda g: g.mark_different("s1", "nobody")),
    ("Merge", "review", lambda g: g.merge("s1", "nobody")),
    ("Unmerge", "review", lambda g: g.unmerge("s1", "nobody")),
    ("ListAudit", "audit", lambda g: g.audit()),
    ("VerifyAudit", "audit", lambda g: g.verify_audit()),
    ("GetBiometrics", "admin", lambda g: g.get("s1", biometrics=True)),
    ("Check", "admin", lambda g: g.check()),
    ("Reextract", "admin", lambda g: g.reextract()),
    ("CreateGallery", "admin", lambda g: g.create_gallery("default")),
    ("SetPolicy", "admin", lambda g: g.set_policy(min_quality=0)),
    ("ListGalleries", "admin", lambda g: g.galleries()),
    ("DeleteGallery", "admin", lambda g: g.delete_gallery("absent")),
]


class Guarded:
    """A server that needs keys."""

    def __init__(self, address, store, stack):
        self.address, self.store, self._stack = address, store, stack
        self._numbers = itertools.count()
        self.admin = self.client("admin")

    def key(self, scopes, only=None):
        grant = Grant(
            f"{scopes} {next(self._numbers)}", frozenset(map(Scope, scopes.split())), only
        )
        return self.store.keys.create(grant, Actor("test"))

    def client(self, scopes, gallery=None, only=None):
        client = Client(self.address, gallery=gallery, api_key=self.key(scopes, only))
        return self._stack.enter_context(client)

    def gallery(self, **policy):
        """A new gallery of the subjects s0 to s19, as an admin has it."""
        gallery = self.admin.create_gallery(f"g{next(self._numbers)}")
        list(gallery.enroll_many(Enrollment(f"s{n}", draw(n), {"n": str(n)}) for n in range(20)))
        gallery.set_policy(**policy)
        return gallery


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("guarded")
    with services(data) as address, Store.at(data) as store, ExitStack() as stack:
        yield Guarded(address, store, stack)


@pytest.fixture(scope="module")
def strict(guarded):
    return guarded.gallery(require_check=True)


def denied(call, gallery):
    try:
        if isinstance(result := call(gallery), Iterator):
            list(result)
    except RidgelineError as error:
        assert error.code in (
            "PERMISSION_DENIED",
            "INVALID_ARGUMENT",
            "NOT_FOUND",
            "ALREADY_EXISTS",
        )
        return isinstance(error, PermissionDenied)
    return False


def trail(gallery, **filters):
    return gallery.audit(limit=1000, **filters).entries


def test_the_table_makes_every_call_that_it_names(strict, monkeypatch):
    made = []

    class Recording(dict):
        def __getitem__(self, request):
            made.append(method := super().__getitem__(request))
            return method

    monkeypatch.setattr(exchange, "METHODS", Recording(exchange.METHODS))
    assert not any(denied(call, strict) for _, _, call in CALLS)
    assert [method.name for method in made] == [rpc for rpc, _, _ in CALLS]
    assert {rpc for rpc, _, _ in CALLS} == RPCS == METHODS.keys()


@pytest.mark.parametrize("scopes", SCOPE_SETS)
def test_every_call_and_sensitive_option_needs_exactly_its_scopes(guarded, strict, scopes):
    def allowed(needs):
        held = set(scopes.split())
        return "admin" in held or any(set(some.split()) <= held for some in needs.split("|"))

    gallery = guarded.client(scopes, strict.name)
    wrong = [
        (number, rpc, needs)
        for number, (rpc, needs, call) in enumerate(CALLS)
        if denied(call, gallery) == allowed(needs)
    ]
    assert not wrong and strict.status().gallery.revision == 1


def test_a_key_for_another_gallery_is_denied_everything(guarded, strict):
    gallery = guarded.client("admin", strict.name, only="elsewhere")
    assert all(denied(call, gallery) for rpc, _, call in CALLS if rpc != "GetCaller")


def test_a_method_that_no_rule_names_is_denied_even_to_an_admin():
    with pytest.raises(PermissionDenied):
        authorize(Grant("root", frozenset(Scope)), "Added", Request("default"), Policy())


def test_a_request_cannot_be_changed_once_it_is_authorised():
    message = search_pb2.IdentifyRequest(probe=probe_message(MATE))
    request = decoding.identify(message, rounds=False)
    message.options.explain = True
    with pytest.raises(FrozenInstanceError):
        request.explain = True
    assert not request.explain and "RLT" not in repr(request)


def test_a_search_key_learns_who_matches_and_nothing_of_anyone_else(guarded, strict):
    kiosk, reviewer = (guarded.client(s, strict.name) for s in ("search", "search review"))
    everyone = {"top": 1000, "stop": "exhaustive", "effort": "exact"}
    assert len(reviewer.identify(STRANGER, **everyone).candidates) > 10
    for probe, matches in (STRANGER, []), (MATE, ["s1"]):
        steps = [
            *kiosk.identify_rounds(probe, **everyone),
            *kiosk.identify_many([probe], **everyone),
        ]
        assert len(steps) > 2
        assert all([each.subject for each in step.candidates] == matches for step in steps)
        assert not steps[-1].work.compared
    assert steps[-1].match.metadata == {"n": "1"} and steps[-1].match.score > 60
    [seen, told] = (each.identify(STRANGER, within=["s1"]) for each in (reviewer, kiosk))
    assert not told.candidates and [each.rounds[0].bins for each in (seen, told)] == ["T", "all"]
    assert kiosk.identify(MATE, within=["s1", "s2 "]).match.subject == "s1"


def test_a_search_key_gets_no_score_to_climb_on(guarded, strict):
    kiosk, reviewer = (guarded.client(s, strict.name) for s in ("search", "search review"))
    near = draw(1, 1, kept=12)
    seen, told = (each.verify("s1", near, fmr=1e-100) for each in (reviewer, kiosk))
    assert seen.candidate.score > 0 and seen.candidate.metadata and not seen
    assert (bool(told), told.candidate.score, told.candidate.metadata) == (False, 0, {})
    assert kiosk.verify("s1", MATE).candidate.metadata == {"n": "1"}
    # Whether a search stops at a score would tell whether a non-match has it.
    stopping = {"fpir": 1e-100, "stop": seen.candidate.score / 2}
    assert reviewer.identify(near, **stopping).penetration < 1
    assert kiosk.identify(near, **stopping).penetration == 1


def test_an_enrol_key_is_not_told_whom_a_newcomer_resembles(guarded):
    gallery = guarded.gallery()
    weak = Check(fpir=1e-300)
    told = guarded.client("enrol", gallery.name).enroll("a", draw(1, 1), check=weak)
    assert not told.review and "review" in told.notes[-1] and "s1" not in repr(told)
    seen = guarded.client("enrol review", gallery.name).enroll("b", draw(2, 1), check=weak)
    assert [each.subject for each in seen.review] == ["s2"] and len(gallery.reviews().pairs) == 2
    assert [trail(gallery, subject=name)[0].disclosed for name in "ab"] == [(), ("s2",)]


def test_only_the_calls_that_say_so_return_a_template(guarded, strict):
    admin, template = guarded.admin.gallery(strict.name), draw(1).to_bytes()
    carrying = set()

    class Spy(grpc.UnaryUnaryClientInterceptor):
        def intercept_unary_unary(self, proceed, details, request):
            reply = proceed(details, request)
            if not reply.exception() and template[:3] in reply.result().SerializeToString():
                carrying.add(details.method.rpartition("/")[2])
            return reply

    admin._connection = Connection(
        admin._connection._open_channel,
        lambda channel: CoordinatorServiceStub(grpc.intercept_channel(channel, Spy())),
    )
    for _, _, call in CALLS:
        denied(call, admin)
    fresh = admin.create_gallery("receipts", keep_images=True)
    replies = [
        fresh.enroll("a", template),
        fresh.replace("a", template),
        fresh.update("a", add=MATE),
    ]
    replies += [*fresh.enroll_many([Enrollment("b", template)]), *fresh.identify_many([template])]
    assert carrying == {"Extract", "GetBiometrics"}
    assert not any(each.template for reply in replies for each in reply.prints)


def test_a_policy_moves_the_limits_and_a_strict_one_the_defaults(guarded):
    gallery = guarded.gallery(max_fmr=1e-4, max_fpir=0.01)
    kiosk = guarded.client("search", gallery.name)
    assert kiosk.verify("s1", MATE).threshold == 60
    assert kiosk.verify("s1", MATE, fmr=1e-4).threshold == pytest.approx(40)
    assert kiosk.identify(MATE, fpir=0.01).threshold < 60
    with pytest.raises(PermissionDenied, match=r"limit of 0\.0001"):
        kiosk.verify("s1", MATE, fmr=2e-4)

    policy = gallery.set_policy(max_fmr=1e-8, max_fpir=1e-7)
    assert policy == kiosk.status().gallery.policy and not policy.keep_images
    assert kiosk.verify("s1", MATE).threshold == pytest.approx(80)
    assert kiosk.identify(MATE).threshold > 80
    for wrong in {"max_fmr": 0}, {"max_fpir": float("nan")}, {"min_quality": 101}, {"colour": 1}:
        with pytest.raises(BadInput):
            gallery.set_policy(**wrong)


def test_a_required_check_runs_on_every_way_in(guarded):
    gallery = guarded.gallery(require_check=True)
    clerk = guarded.client("enrol amend", gallery.name)
    for call in clerk.enroll, gallery.enroll:
        with pytest.raises(Duplicate):
            call("again", MATE)
    assert isinstance(next(clerk.enroll_many([Enrollment("again", MATE)])), Duplicate)
    with pytest.raises(Duplicate):
        clerk.update("s2", add=MATE)
    with pytest.raises(ConflictingPrints):
        clerk.replace("s2", STRANGER)
    clerk.enroll("new", STRANGER)
    clerk.update("s2", metadata={"n": "two"})


def test_a_poor_print_is_enrolled_only_by_override(guarded):
    gallery = guarded.gallery(min_quality=90)
    clerk = guarded.client("enrol amend review", gallery.name)
    good = replace(draw(98), quality=90)
    for call in clerk.enroll, clerk.replace, lambda name, prints: clerk.update(name, add=prints):
        with pytest.raises(UnusablePrint, match="print 1 has quality 80, and the gallery needs 90"):
            call("s1", [good, STRANGER])
    clerk.enroll("good", good)
    clerk.enroll("worn", STRANGER, check=OVERRIDE)
    assert clerk.enroll("s1", draw(1), if_exists="resume").unchanged


def test_a_call_that_names_no_gallery_is_refused_while_the_default_is_unused(
    guarded, strict, monkeypatch
):
    unnamed = guarded.client("search enrol")
    for call in lambda: unnamed.identify(MATE), lambda: unnamed.enroll("a", MATE, check=True):
        with pytest.raises(BadInput, match=r"never been used.*\(g"):
            call()
    assert unnamed.gallery("default").identify(MATE).decision == "no_match"
    assert unnamed.extract(MATE).prints
    assert guarded.client("search", only="default").identify(MATE).decision == "no_match"
    for other in guarded.client("audit"), guarded.client("search", only=strict.name):
        with pytest.raises(PermissionDenied):  # and so learns no names
            other.identify(MATE)
    monkeypatch.setenv("RIDGELINE_GALLERY", strict.name)
    assert guarded.client("search").identify(MATE).match.subject == "s1"


def test_an_entry_gives_the_evidence_and_whose_data_was_disclosed(guarded):
    gallery = guarded.gallery()
    kiosk, reviewer = (guarded.client(s, gallery.name) for s in ("search", "search review"))
    auditor = guarded.client("audit", gallery.name)
    match, others = kiosk.identify(MATE).match, reviewer.identify(Enrolled("s2"), explain=True)
    kiosk.verify("s3", STRANGER)
    gallery.enroll("checked", STRANGER, check=True)
    with pytest.raises(Duplicate):
        gallery.enroll("again", MATE, check=True)
    reviewer.subjects(limit=2)

    *_, unchecked, _, found, by_subject, verified, checked, refused, listed = trail(auditor)
    assert (found.subject, found.disclosed, found.threshold) == ("s1", ("s1",), 60)
    assert found.score == pytest.approx(match.score, abs=0.01)
    assert by_subject.disclosed == ("s2", *(each.subject for each in others.candidates))
    assert by_subject in trail(auditor, subject="s2")
    assert (verified.subject, verified.detail, verified.disclosed) == ("s3", "no_match", ())
    assert (unchecked.checked, unchecked.score, found.checked) == (False, None, None)
    assert (checked.action, checked.checked, checked.threshold > 60) == ("enrol", True, True)
    assert (refused.action, refused.disclosed, refused.score > 60) == ("refuse", ("s1",), True)
    assert listed.disclosed == ("checked", "s0")
    assert {each.model for each in (found, verified, checked, refused)} == {
        f"{scoring_version():08x}"
    }
    assert auditor.verify_audit()


def test_a_caller_who_leaves_after_a_round_is_audited(tmp_path, fill):
    with ridgeline.open(tmp_path) as gallery:  # embedded, a search waits for its caller
        fill(gallery, range(20))
        rounds = gallery.identify_rounds(STRANGER, effort="exact")
        told = {each.subject for each in next(rounds).candidates}
        rounds.close()
    with Store.at(tmp_path) as store:
        [entry] = store.audit.entries(action="identify")
    assert entry["detail"] == "abandoned" and told and told <= set(entry["disclosed"])


def test_the_trail_is_paged_and_a_limited_key_reads_only_its_gallery(guarded):
    gallery = guarded.gallery()
    auditor = guarded.client("audit", gallery.name, only=gallery.name)
    first = auditor.audit(limit=15)
    last = auditor.audit(page=first.next_page)
    assert first.entries + last.entries == trail(gallery) and not last.next_page
    assert {each.gallery for each in trail(auditor)} == {gallery.name}
    assert trail(auditor, since=last.entries[-1].at) == last.entries[-1:]
    assert {each.gallery for each in trail(guarded.client("audit", only="default"))} == {"default"}
    with pytest.raises(PermissionDenied):
        auditor.verify_audit()
    for wrong in {"page": "x"}, {"page": "9" * 30}, {"since": float("nan")}:
        with pytest.raises(BadInput):
            auditor.audit(**wrong)
    gallery.delete_gallery(gallery.name)
    assert trail(auditor)[-1].action == "drop gallery"
    with pytest.raises(NotFound):
        gallery.status()
