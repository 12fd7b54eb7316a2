"""Everything that can be done with a gallery, the same embedded, remote and asynchronous."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Any, Self, Unpack

from ridgeline_client import batches, results
from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.exchange import Call, single, streamed
from ridgeline_client.inputs import (
    Check,
    Effort,
    Enrolled,
    Enrollment,
    IfExists,
    PolicyChanges,
    Positions,
    Prints,
    SearchOptions,
    check_message,
    enrollment_message,
    new_token,
    options_message,
    probe_message,
    scan_messages,
    with_enums,
)
from ridgeline_client.limits import DEFAULT_GALLERY
from ridgeline_client.results import Identification, Receipt, Round, parse
from ridgeline_client.v1 import audit_pb2, cases_pb2, coordinator_pb2, search_pb2, subjects_pb2


def named_gallery(name: str | None) -> str:
    """The gallery that the caller or the environment names; empty if neither does."""
    return name or os.environ.get("RIDGELINE_GALLERY", "").strip()


class Gallery:
    """The calls on the gallery called `name`. Those with one result end after `timeout` seconds."""

    def __init__(self, name: str | None, timeout: float | None, retries: int) -> None:
        self._named = named_gallery(name)  # the coordinator tells "default" from no name at all
        self.timeout = timeout
        self.retries = retries

    @property
    def name(self) -> str:
        return self._named or DEFAULT_GALLERY

    def gallery(self, name: str) -> Self:
        """Another gallery, over the same connection."""
        other = copy.copy(self)
        other._named = name
        return other

    @single
    def enroll(
        self,
        subject: str,
        prints: Prints = (),
        *,
        metadata: Mapping[str, str] | None = None,
        if_exists: IfExists = "fail",
        check: Check | bool = False,
        no_fingers: bool = False,
    ) -> Call[Receipt]:
        """Enrol one person. With `check`, raise `Duplicate` if they have another name already."""
        enrollment = Enrollment(subject, prints, metadata, if_exists, check, no_fingers)
        return Call(subjects_pb2.EnrollRequest(enrollment=enrollment_message(enrollment)), _receipt)

    @streamed
    def enroll_many(
        self, enrollments: Iterable[Enrollment]
    ) -> Iterator[Call[list[Receipt | RidgelineError]]]:
        """Enrol in bulk while iterated, giving a receipt or an error for each, in order."""
        return batches.enrollment_calls(enrollments)

    @streamed
    def import_subjects(
        self, subjects: Iterable[results.Subject], *, override: str = "", revive: bool = False
    ) -> Iterator[Call[list[Receipt | RidgelineError]]]:
        """Add another gallery's subjects while iterated. Each is checked, and a duplicate held."""
        return batches.import_calls(subjects, override, revive)

    @single
    def replace(
        self,
        subject: str,
        prints: Prints,
        *,
        metadata: Mapping[str, str] | None = None,
        check: Check | bool = False,
    ) -> Call[Receipt]:
        """Give an enrolled subject new prints, in place of all the old ones."""
        message = enrollment_message(Enrollment(subject, prints, metadata, check=check))
        return Call(subjects_pb2.ReplaceRequest(enrollment=message), _receipt)

    @single
    def update(
        self,
        subject: str,
        *,
        add: Prints = (),
        remove: Sequence[int] = (),
        metadata: Mapping[str, str] | None = None,
        check: Check | bool = False,
        revision: int = 0,
    ) -> Call[Receipt]:
        """Add prints, remove some by index, or set metadata (an empty value removes its key).

        With a `revision` from `get`, raise `Conflict` if the subject has changed since.
        """
        request = subjects_pb2.UpdateRequest(
            subject=subject,
            add=scan_messages(add),
            remove=remove,
            metadata=metadata,
            check=check_message(check),
            revision=revision,
            token=new_token(),
        )
        return Call(request, _receipt)

    @single
    def get(self, subject: str, *, biometrics: bool = False) -> Call[results.Subject]:
        """One subject, by its name or an alias; with `biometrics`, its templates and images too."""
        kind = subjects_pb2.GetBiometricsRequest if biometrics else subjects_pb2.GetRequest
        return Call(kind(subject=subject), lambda reply: parse(results.Subject, reply.subject))

    @single
    def subjects(
        self, *, containing: str = "", page: str = "", limit: int = 100
    ) -> Call[results.SubjectPage]:
        """A page of subjects by name. Pass its `next_page` for more, until that is empty."""
        request = subjects_pb2.ListRequest(containing=containing, page=page, limit=limit)
        return Call(request, partial(parse, results.SubjectPage))

    @single
    def delete(self, subject: str) -> Call[int]:
        """Erase a subject, or what an alias brought to one, and give the revision that did so."""
        return Call(subjects_pb2.DeleteRequest(subject=subject, token=new_token()), _revision)

    @single
    def verify(
        self,
        subject: str,
        prints: Prints,
        *,
        fmr: float | None = None,
        positions: Positions | None = None,
        explain: bool = False,
    ) -> Call[results.Verification]:
        """Whether the prints are this subject's, at a false-match rate of 1e-6 or `fmr`."""
        fields = with_enums(subject=subject, fmr=fmr, positions=positions, explain=explain)
        request = search_pb2.VerifyRequest(scans=scan_messages(prints), **fields)
        return Call(request, partial(parse, results.Verification))

    @single
    def identify(
        self, probe: Prints | Enrolled, **options: Unpack[SearchOptions]
    ) -> Call[Identification]:
        """Whose prints these are."""
        return Call(_identify_request(probe, options, decision_only=True), _step)

    @streamed
    def identify_rounds(
        self, probe: Prints | Enrolled, **options: Unpack[SearchOptions]
    ) -> Call[Round | Identification]:
        """The best so far after each round, then the identification. Closing it cancels."""
        return Call(_identify_request(probe, options, decision_only=False), _step)

    @streamed
    def identify_many(
        self, probes: Iterable[Prints | Enrolled], **options: Unpack[SearchOptions]
    ) -> Iterator[Call[list[Identification | RidgelineError]]]:
        """Search for several at a time, giving an identification or an error for each, in order."""
        return batches.identification_calls(probes, options_message(options))

    @single
    def extract(self, prints: Prints, *, images: bool = False) -> Call[results.Extraction]:
        """Templates, quality and classes for prints, without storing or searching for them."""
        request = coordinator_pb2.ExtractRequest(scans=scan_messages(prints), images=images)
        return Call(request, partial(parse, results.Extraction))

    @single
    def status(self, *, bins: bool = False, shards: bool = True) -> Call[results.Status]:
        """What the gallery holds: by class, on each shard and, with `bins`, in each bin."""
        request = coordinator_pb2.StatusRequest(bins=bins, skip_shards=not shards)
        return Call(request, partial(parse, results.Status))

    @single
    def caller(self) -> Call[results.Caller]:
        """The API key's name, its scopes and the galleries that it may use."""
        return Call(coordinator_pb2.GetCallerRequest(), partial(parse, results.Caller))

    @streamed
    def check(self, *, repair: bool = False) -> Call[results.CheckProgress]:
        """While iterated, look for damage: in this gallery or, if none was named, in all.

        The last step has the problems. `repair` mends them, or removes what cannot be read.
        """
        request = coordinator_pb2.CheckRequest(repair=repair)
        return Call(request, partial(parse, results.CheckProgress))

    @streamed
    def dedupe(
        self,
        *,
        since: int = 0,
        fpir: float | None = None,
        effort: Effort | None = None,
        positions: Positions | None = None,
        rotation: float | None = None,
    ) -> Call[results.DedupeProgress]:
        """Find people enrolled twice. To continue a run, give its last `resume` as `since`."""
        fields = with_enums(fpir=fpir, effort=effort, positions=positions, rotation=rotation)
        request = search_pb2.DedupeRequest(since=since, **fields)
        return Call(request, partial(parse, results.DedupeProgress))

    @single
    def cases(
        self,
        *,
        state: results.State | None = None,
        subject: str = "",
        page: str = "",
        limit: int = 100,
    ) -> Call[results.CasePage]:
        """A page of cases, oldest first: all, or those in a state, or those of a subject."""
        fields = with_enums(state=state, subject=subject, page=page, limit=limit)
        return Call(cases_pb2.ListCasesRequest(**fields), partial(parse, results.CasePage))

    @single
    def case(self, id: int) -> Call[results.Case]:
        """One case, with the scores of each pair's fingers."""
        return Call(cases_pb2.GetCaseRequest(id=id), _case)

    @single
    def evidence(self, id: int, first: str = "", second: str = "") -> Call[results.Evidence]:
        """The prints of one of a case's pairs, by default its first, to be drawn side by side."""
        request = cases_pb2.GetEvidenceRequest(id=id, first=first, second=second)
        return Call(request, partial(parse, results.Evidence))

    @single
    def decide(
        self,
        id: int,
        verdict: results.Verdict,
        reason: str,
        *,
        subjects: Sequence[str] = (),
        version: int = 0,
    ) -> Call[results.Case]:
        """Decide a case, or only the pairs among `subjects`. Of the same person, the first stays.

        Raise `Conflict` if that has been decided, or if the case is no longer at `version`.
        """
        if isinstance(subjects, str):
            raise BadInput("subjects takes a list of names, not one name")
        fields = with_enums(verdict=verdict, reason=reason, subjects=subjects, version=version)
        return Call(cases_pb2.DecideRequest(id=id, token=new_token(), **fields), _case)

    @single
    def undo(self, id: int, reason: str, *, version: int = 0) -> Call[results.Case]:
        """Take back a case's latest decision."""
        request = cases_pb2.UndoRequest(id=id, reason=reason, version=version, token=new_token())
        return Call(request, _case)

    @single
    def reviews(self, *, page: str = "", limit: int = 100) -> Call[results.ReviewPage]:
        """A page of the cases' pairs that are not settled."""
        request = subjects_pb2.ListReviewsRequest(page=page, limit=limit)
        return Call(request, partial(parse, results.ReviewPage))

    @single
    def mark_different(self, subject: str, other: str, *, reason: str = "") -> Call[None]:
        """Remember that two subjects are different people."""
        request = subjects_pb2.MarkDifferentRequest(subject=subject, other=other, reason=reason)
        return Call(request, _nothing)

    @single
    def merge(self, subject: str, other: str, *, reason: str = "") -> Call[int]:
        """Make `other` an alias of `subject`, which gains its prints, and give the revision."""
        request = subjects_pb2.MergeRequest(
            subject=subject, other=other, reason=reason, token=new_token()
        )
        return Call(request, _revision)

    @single
    def unmerge(self, subject: str, other: str, *, reason: str = "") -> Call[int]:
        """Undo the merge of `other` into `subject`, and give the revision that did so."""
        request = subjects_pb2.UnmergeRequest(
            subject=subject, other=other, reason=reason, token=new_token()
        )
        return Call(request, _revision)

    @streamed
    def reextract(self) -> Call[results.ReextractProgress]:
        """While iterated, extract kept images and classify all prints again with today's model."""
        return Call(subjects_pb2.ReextractRequest(), partial(parse, results.ReextractProgress))

    @single
    def audit(
        self,
        *,
        subject: str = "",
        actor: str = "",
        since: datetime | float = 0,
        page: str = "",
        limit: int = 100,
    ) -> Call[results.AuditPage]:
        """A page of the audit trail, oldest first: this gallery's or, if none was named, all."""
        start = since.timestamp() if isinstance(since, datetime) else since
        request = audit_pb2.ListAuditRequest(
            subject=subject, actor=actor, since=start, page=page, limit=limit
        )
        return Call(request, partial(parse, results.AuditPage))

    @single
    def verify_audit(self, anchor: str = "") -> Call[results.AuditVerification]:
        """Look for removed and altered entries, and for an earlier result's `anchor`."""
        request = audit_pb2.VerifyAuditRequest(anchor=anchor)
        return Call(request, partial(parse, results.AuditVerification))

    @single
    def set_policy(self, **changes: Unpack[PolicyChanges]) -> Call[results.Policy]:
        """Change the gallery's rules, and give them all."""
        request = coordinator_pb2.SetPolicyRequest(policy=coordinator_pb2.Policy(**changes))
        return Call(request, lambda reply: parse(results.Policy, reply.policy))

    @single
    def create_gallery(self, name: str, **policy: Unpack[PolicyChanges]) -> Call[Self]:
        """Make an empty gallery, and give it."""
        request = coordinator_pb2.CreateGalleryRequest(
            gallery=_given(name), policy=coordinator_pb2.Policy(**policy)
        )
        return Call(request, lambda _: self.gallery(name), repeatable=False)

    @single
    def galleries(self) -> Call[list[results.GalleryInfo]]:
        """The galleries that the API key may use."""
        request = coordinator_pb2.ListGalleriesRequest()
        return Call(request, lambda reply: [parse(results.GalleryInfo, g) for g in reply.galleries])

    @single
    def delete_gallery(self, name: str) -> Call[None]:
        """Erase a gallery with all its subjects."""
        request = coordinator_pb2.DeleteGalleryRequest(gallery=_given(name))
        return Call(request, _nothing, repeatable=False)


def _given(name: str) -> str:
    if not name:  # it would otherwise mean the current gallery
        raise BadInput("give the gallery's name")
    return name


def _identify_request(
    probe: Prints | Enrolled, options: SearchOptions, decision_only: bool
) -> search_pb2.IdentifyRequest:
    return search_pb2.IdentifyRequest(
        probe=probe_message(probe), options=options_message(options), decision_only=decision_only
    )


def _step(reply: search_pb2.IdentifyResponse) -> Any:
    if reply.HasField("round"):
        return parse(Round, reply.round)
    return parse(Identification, reply.identification)


def _receipt(reply: Any) -> Receipt:
    return parse(Receipt, reply.receipt)


def _case(reply: Any) -> results.Case:
    return parse(results.Case, reply.case)


def _nothing(_: Any) -> None:
    return None


_revision = attrgetter("revision")
