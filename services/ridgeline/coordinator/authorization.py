"""Who may ask for what. Whatever is not allowed here is denied."""

from collections.abc import Iterator
from typing import NamedTuple

from ridgeline.coordinator import arguments, requests
from ridgeline.coordinator.requests import Check, IfExists, Request
from ridgeline.matching import Effort, Positions
from ridgeline.matching.thresholds import DEFAULT_FPIR
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.store import Policy
from ridgeline_client.errors import PermissionDenied
from ridgeline_client.limits import DEFAULT_GALLERY

SEARCH, ENROL, AMEND, REVIEW, AUDIT, ADMIN = (
    Scope.SEARCH,
    Scope.ENROL,
    Scope.AMEND,
    Scope.REVIEW,
    Scope.AUDIT,
    Scope.ADMIN,
)

METHODS: dict[str, tuple[Scope, ...]] = {  # any one of the scopes will do
    **dict.fromkeys(["Verify", "Identify", "IdentifyBatch"], (SEARCH,)),
    "Extract": (SEARCH, ENROL, AMEND),
    "GetCaller": tuple(Scope),
    "Status": (SEARCH, REVIEW),
    **dict.fromkeys(["Enroll", "EnrollStream", "Import"], (ENROL,)),
    **dict.fromkeys(["Replace", "Update", "Delete"], (AMEND,)),
    **dict.fromkeys(["Get", "List"], (AMEND, REVIEW)),
    **dict.fromkeys(["Dedupe", "ListReviews", "MarkDifferent", "Merge", "Unmerge"], (REVIEW,)),
    **dict.fromkeys(["ListCases", "GetCase", "GetEvidence", "Decide", "Undo"], (REVIEW,)),
    **dict.fromkeys(["ListAudit", "VerifyAudit"], (AUDIT,)),
    **dict.fromkeys(["GetBiometrics", "Reextract", "Check"], (ADMIN,)),
    **dict.fromkeys(["CreateGallery", "SetPolicy", "ListGalleries", "DeleteGallery"], (ADMIN,)),
}


class Need(NamedTuple):
    scope: Scope
    purpose: str


def authorize(caller: Grant, method: str, request: Request, policy: Policy) -> None:
    """Raise `PermissionDenied` unless the caller may do this in a gallery with this policy."""
    if not (scopes := METHODS.get(method)):
        raise PermissionDenied(f"no scope allows {method}")
    if not any(map(caller.allows, scopes)):
        listed = " or ".join(f"'{scope}'" for scope in scopes)
        raise PermissionDenied(f"{method} needs a key with the scope {listed}")
    if caller.gallery and method != "GetCaller":
        everywhere = isinstance(request, requests.VerifyAudit)
        if everywhere or (request.gallery or DEFAULT_GALLERY) != caller.gallery:
            raise PermissionDenied(f"the API key is limited to the gallery {caller.gallery!r}")
    for scope, purpose in _further_needs(request, policy):
        if not caller.allows(scope):
            raise PermissionDenied(f"{purpose} needs a key with the scope '{scope}'")


def sees_non_matches(caller: Grant) -> bool:
    """A near miss names a stranger, and its score lets a forger improve a print step by step."""
    return caller.allows(REVIEW)


def _further_needs(request: Request, policy: Policy) -> Iterator[Need]:
    if isinstance(request, requests.Identify | requests.Verify) and request.explain:
        yield Need(REVIEW, "explain")
    match request:
        case requests.Verify():
            yield from _loosening("fmr", request.fmr, policy.max_fmr)
        case requests.Identify():
            yield from _loosening("fpir", request.fpir, policy.max_fpir)
            if request.subject:
                yield Need(REVIEW, "searching with an enrolled subject's prints")
        case requests.Dedupe():
            yield from _loosening("fpir", request.fpir, policy.max_fpir)
        case requests.Update() if request.check:
            yield from _check_needs(request.check, policy)
        case requests.Import():
            yield from _check_needs(Check(override=request.override), policy)
            if request.revive:
                yield Need(AMEND, "bringing back an erased subject")
        case requests.Enroll():
            for enrollment in request.enrollments:
                if enrollment.if_exists is IfExists.REPLACE:
                    yield Need(AMEND, "replacing a subject")
                if enrollment.check:
                    yield from _check_needs(enrollment.check, policy)


def _check_needs(check: Check, policy: Policy) -> Iterator[Need]:
    if check.override:
        yield Need(REVIEW, "an override")
    yield from _loosening("fpir", check.fpir, policy.max_fpir)
    yield from _loosening("review_fpir", check.review_fpir, policy.max_fpir)
    if policy.checks_everyone and _finds_less(check):
        yield Need(ADMIN, "weakening the check that the gallery requires")


def _finds_less(check: Check) -> bool:
    """Whether it could let through a duplicate that the default check would catch or list."""
    return (
        (check.fpir is not None and check.fpir < arguments.REFUSAL_FPIR)
        or (check.review_fpir is not None and check.review_fpir < DEFAULT_FPIR)
        or check.reach.effort is Effort.FAST
        or check.reach.positions not in (None, Positions.PREFER_OWN, Positions.ANY)
        or (check.reach.rotation is not None and check.reach.rotation < arguments.ANY_ROTATION)
    )


def _loosening(name: str, rate: float | None, loosest: float) -> Iterator[Need]:
    if rate is not None and rate > loosest:
        yield Need(ADMIN, f"{name} above the gallery's limit of {loosest:g}")
