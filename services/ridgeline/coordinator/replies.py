"""From results to the public messages. Only the functions that say so add biometric data."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

from ridgeline import store
from ridgeline.coordinator.admission import Receipt
from ridgeline.coordinator.analysis import Analysis, Summary, summary_of
from ridgeline.coordinator.identification import Identification, Verification
from ridgeline.patterns.bins import bin_label
from ridgeline_client.errors import RidgelineError
from ridgeline_client.results import Candidate, Case, Evidence, Round
from ridgeline_client.status import to_message
from ridgeline_client.v1 import cases_pb2, coordinator_pb2, search_pb2, subjects_pb2, types_pb2

Batch = TypeVar("Batch", subjects_pb2.EnrollStreamResponse, subjects_pb2.ImportResponse)


def receipt(given: Receipt) -> subjects_pb2.Receipt:
    _fill_receipt(message := subjects_pb2.Receipt(), given)
    return message


def outcomes(given: Iterable[Receipt | RidgelineError], kind: type[Batch]) -> Batch:
    response = kind()
    for each in given:
        if isinstance(each, RidgelineError):
            response.outcomes.add(error=to_message(each))
        else:
            _fill_receipt(response.outcomes.add().receipt, each)
    return response


def identification(given: Identification) -> search_pb2.Identification:
    return search_pb2.Identification(
        decision=f"DECISION_{given.decision.name}",
        candidates=map(_candidate, given.candidates),
        threshold=given.threshold,
        penetration=given.penetration,
        rounds=map(explored, given.rounds),
        revision=given.revision,
        missing_slices=given.missing_slices,
        prints=_prints(given.prints),
        notes=given.notes,
        work=vars(given.work) if given.work else None,
        timing_ms=search_pb2.Timing(**given.timing_ms),
    )


def explored(given: Round) -> search_pb2.Round:
    return search_pb2.Round(
        bins=given.bins,
        subjects=given.subjects,
        penetration=given.penetration,
        candidates=[_candidate(each) for each in given.candidates] or None,
    )


def verification(given: Verification) -> search_pb2.VerifyResponse:
    return search_pb2.VerifyResponse(
        decision=f"DECISION_{given.decision.name}",
        candidate=_candidate(given.candidate),
        threshold=given.threshold,
        prints=_prints(given.prints),
        notes=given.notes,
        timing_ms=search_pb2.Timing(**given.timing_ms),
    )


def case(given: Case) -> cases_pb2.Case:
    def with_enums(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        words = {name: value for name, value in fields if name in ("state", "verdict") and value}
        return dict(fields) | {name: f"{name}_{word}".upper() for name, word in words.items()}

    return cases_pb2.Case(**asdict(given, dict_factory=with_enums))


def evidence_with_biometrics(given: Evidence) -> cases_pb2.GetEvidenceResponse:
    return cases_pb2.GetEvidenceResponse(**asdict(given))


def subject(given: store.Subject) -> subjects_pb2.Subject:
    aliases, readable = given.merged.items(), store.Part.PRINTS not in given.damaged
    return subjects_pb2.Subject(
        subject=given.name,
        revision=given.revision,
        prints=_prints(map(summary_of, given.prints)),
        metadata=given.metadata,
        bin=bin_label(given.bin) if readable else "",
        no_fingers=readable and not given.prints,
        merged=given.merged,
        enrolled_at=given.enrolled_at,
        aliases=[subjects_pb2.Alias(name=name, **asdict(each)) for name, each in aliases],
        held=given.held,
        damaged=given.damaged,
    )


def subject_with_biometrics(given: store.Subject) -> subjects_pb2.Subject:
    message = subject(given)
    _add_biometrics(message.prints, given.prints)
    return message


def extraction_with_biometrics(given: Analysis) -> coordinator_pb2.ExtractResponse:
    message = coordinator_pb2.ExtractResponse(prints=_prints(given.summaries), notes=given.notes)
    _add_biometrics(message.prints, given.prints)
    return message


def gallery(state: store.GalleryState) -> coordinator_pb2.Gallery:
    return coordinator_pb2.Gallery(
        name=state.name,
        subjects=state.head.subjects,
        prints=state.head.prints,
        revision=state.head.revision,
        epoch=state.head.epoch,
        keep_images=state.policy.keep_images,
        policy=policy(state.policy),
        held=state.held,
    )


def policy(given: store.Policy) -> coordinator_pb2.Policy:
    return coordinator_pb2.Policy(**asdict(given))


def _fill_receipt(message: subjects_pb2.Receipt, given: Receipt) -> None:
    """In place, since a message that is built apart is copied, which slows a bulk enrolment."""
    message.subject, message.revision = given.subject, given.revision
    message.unchanged = given.unchanged
    if given.case or given.held or given.erased:
        message.case, message.held, message.erased = given.case, given.held, given.erased
    message.prints.extend(_prints(given.prints))
    if given.notes:
        message.notes.extend(given.notes)
    for name, score in given.review.items():
        message.review.add(subject=name, score=score)


def _candidate(given: Candidate) -> types_pb2.Candidate:
    message = types_pb2.Candidate(subject=given.subject, score=given.score)
    for key, value in given.metadata.items():
        message.metadata[key] = value
    for part in given.prints:
        message.prints.add(**asdict(part))
    return message


def _prints(summaries: Iterable[Summary]) -> list[types_pb2.Print]:
    return [
        types_pb2.Print(
            position=each.position,
            quality=each.quality,
            minutiae=each.minutiae,
            classes=each.classes,
            ppi=each.ppi,
            origin=each.origin,
            reasons=each.reasons,
        )
        for each in summaries
    ]


def _add_biometrics(messages: Iterable[types_pb2.Print], prints: Sequence[store.Print]) -> None:
    for message, stored in zip(messages, prints, strict=True):
        message.template, message.image = stored.template, stored.image
