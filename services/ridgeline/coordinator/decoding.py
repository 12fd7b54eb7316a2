"""From the public messages to requests. No value is judged here, since the caller is not yet."""

import zlib
from collections.abc import Iterable
from dataclasses import fields
from enum import StrEnum
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from ridgeline.coordinator import requests
from ridgeline.coordinator.requests import IfExists, Stop
from ridgeline.matching import Effort, Positions
from ridgeline.patterns.ordering import Ordering
from ridgeline.store import Alias, Print, Subject, Token
from ridgeline.store.case import State, Verdict
from ridgeline_client.errors import BadInput
from ridgeline_client.v1 import (
    audit_pb2,
    cases_pb2,
    coordinator_pb2,
    search_pb2,
    subjects_pb2,
    types_pb2,
)

E = TypeVar("E", bound=StrEnum)

_scan_fields = attrgetter(*(field.name for field in fields(requests.Scan)))


def plain(message: Any) -> requests.Request:
    return requests.Request(message.gallery)


def enroll(gallery: str, messages: Iterable[subjects_pb2.Enrollment]) -> requests.Enroll:
    return requests.Enroll(gallery, tuple(map(_enrollment, messages)))


def import_subjects(message: subjects_pb2.ImportRequest) -> requests.Import:
    subjects = tuple(map(_subject, message.subjects))
    return requests.Import(message.gallery, subjects, message.override.strip(), message.revive)


def update(message: subjects_pb2.UpdateRequest) -> requests.Update:
    return requests.Update(
        message.gallery,
        message.subject,
        _scans(message.add),
        frozenset(message.remove),
        dict(message.metadata),
        _check(message),
        message.revision,
        _token(message),
    )


def one_subject(message: Any) -> requests.OneSubject:
    return requests.OneSubject(message.gallery, message.subject, _token(message))


def two_subjects(message: Any) -> requests.TwoSubjects:
    names = message.subject, message.other
    return requests.TwoSubjects(message.gallery, *names, message.reason, _token(message))


def one_case(message: cases_pb2.GetCaseRequest) -> requests.OneCase:
    return requests.OneCase(message.gallery, message.id)


def case_pair(message: cases_pb2.GetEvidenceRequest) -> requests.CasePair:
    return requests.CasePair(message.gallery, message.id, message.first, message.second)


def decide(message: cases_pb2.DecideRequest) -> requests.Decide:
    return requests.Decide(
        message.gallery,
        message.id,
        message.reason,
        message.version,
        _token(message),
        _choice(message, "verdict", Verdict),
        tuple(message.subjects),
    )


def undo(message: cases_pb2.UndoRequest) -> requests.Undo:
    why = message.reason, message.version, _token(message)
    return requests.Undo(message.gallery, message.id, *why)


def case_page(message: cases_pb2.ListCasesRequest) -> requests.CasePage:
    only = _choice(message, "state", State), message.subject
    return requests.CasePage(message.gallery, message.page, message.limit, *only)


def page(message: Any) -> requests.Page:
    return requests.Page(message.gallery, message.page, message.limit)


def subject_page(message: subjects_pb2.ListRequest) -> requests.SubjectPage:
    return requests.SubjectPage(message.gallery, message.page, message.limit, message.containing)


def audit_page(message: audit_pb2.ListAuditRequest) -> requests.AuditPage:
    return requests.AuditPage(
        message.gallery, message.page, message.limit, message.subject, message.actor, message.since
    )


def verify_audit(message: audit_pb2.VerifyAuditRequest) -> requests.VerifyAudit:
    return requests.VerifyAudit(message.gallery, message.anchor)


def extract(message: coordinator_pb2.ExtractRequest) -> requests.Extract:
    return requests.Extract(message.gallery, _scans(message.scans), message.images)


def verify(message: search_pb2.VerifyRequest) -> requests.Verify:
    return requests.Verify(
        message.gallery,
        message.subject,
        _scans(message.scans),
        _optional(message, "fmr"),
        _choice(message, "positions", Positions),
        message.explain,
    )


def identify(
    message: search_pb2.IdentifyRequest | search_pb2.IdentifyBatchRequest, rounds: bool
) -> requests.Identify:
    options = message.options
    return requests.Identify(
        message.gallery,
        scans=_scans(message.probe.scans),
        subject=message.probe.subject,
        fpir=_optional(options, "fpir"),
        top=_optional(options, "top"),
        stop=_choice(options, "stop", Stop) or Stop.FIRST_MATCH,
        stop_score=options.stop_score,
        reach=_reach(options),
        ordering=_choice(options, "ordering", Ordering) or Ordering.LIKELIHOOD,
        since=options.since,
        within=frozenset(options.within.subjects) if options.HasField("within") else None,
        explain=options.explain,
        allow_partial=options.allow_partial,
        rounds=rounds,
    )


def dedupe(message: search_pb2.DedupeRequest) -> requests.Dedupe:
    fpir = _optional(message, "fpir")
    return requests.Dedupe(message.gallery, message.since, fpir, _reach(message))


def status(message: coordinator_pb2.StatusRequest) -> requests.Status:
    return requests.Status(message.gallery, message.bins, shards=not message.skip_shards)


def checkup(message: coordinator_pb2.CheckRequest) -> requests.Checkup:
    return requests.Checkup(message.gallery, message.repair)


def set_policy(
    message: coordinator_pb2.SetPolicyRequest | coordinator_pb2.CreateGalleryRequest,
) -> requests.SetPolicy:
    changes = {field.name: value for field, value in message.policy.ListFields()}
    if getattr(message, "keep_images", False):
        changes["keep_images"] = True
    return requests.SetPolicy(message.gallery, changes)


def _enrollment(message: subjects_pb2.Enrollment) -> requests.Enrollment:
    return requests.Enrollment(
        message.subject,
        _scans(message.scans),
        dict(message.metadata) if message.metadata else {},
        _choice(message, "if_exists", IfExists) or IfExists.FAIL,
        _check(message),
        message.no_fingers,
        _token(message),
    )


def _subject(message: subjects_pb2.Subject) -> Subject:
    prints = tuple(Print(each.template, each.image, each.origin) for each in message.prints)
    aliases = {a.name: Alias(dict(a.metadata), a.enrolled_at, a.via) for a in message.aliases}
    metadata = dict(message.metadata)
    return Subject(message.subject, 0, prints, metadata, aliases, enrolled_at=message.enrolled_at)


def _scans(messages: Iterable[types_pb2.Scan]) -> tuple[requests.Scan, ...]:
    return tuple([requests.Scan(*_scan_fields(message)) for message in messages])


def _check(message: Any) -> requests.Check | None:
    if not message.HasField("check"):
        return None
    check = message.check
    rates = _optional(check, "fpir"), _optional(check, "review_fpir")
    return requests.Check(*rates, _reach(check), check.override.strip(), check.hold)


def _reach(message: Any) -> requests.Reach:
    return requests.Reach(
        _choice(message, "effort", Effort),
        _choice(message, "positions", Positions),
        _optional(message, "rotation"),
    )


def _token(message: Any) -> Token | None:
    if not (text := getattr(message, "token", "")):
        return None
    kind = zlib.crc32(message.DESCRIPTOR.name.encode())
    return Token(text, zlib.crc32(message.SerializeToString(deterministic=True), kind))


def _optional(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def _choice(message: Any, field: str, kind: type[E]) -> E | None:
    """An enum's value, provided that this release knows it."""
    if not (number := getattr(message, field)):
        return None
    if not (name := _value_names(message.DESCRIPTOR, field).get(number)):
        raise BadInput(f"{field} has the unknown value {number}")
    return kind[name]


@cache
def _value_names(descriptor: Any, field: str) -> dict[int, str]:
    values = descriptor.fields_by_name[field].enum_type.values
    return {value.number: value.name.removeprefix(f"{field.upper()}_") for value in values}
