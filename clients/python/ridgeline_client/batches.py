"""The calls of bulk work, in which an item that fails does not stop the others."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.exchange import Call
from ridgeline_client.inputs import (
    Enrolled,
    Enrollment,
    Prints,
    checked_arguments,
    enrollment_message,
    probe_message,
    subject_message,
)
from ridgeline_client.results import Identification, Receipt, Subject, parse
from ridgeline_client.status import from_message
from ridgeline_client.v1 import search_pb2, subjects_pb2

# A batch is a fraction of a second's work: hundreds of templates, or a few images or searches.
BATCH_BYTES = 1 << 20
BATCH_SUBJECTS = 500
SLOW_BYTES = BATCH_BYTES // 8  # what an extraction or a search counts as
TEMPLATE_MAGIC = b"RLT"

T = TypeVar("T")
Outcomes = list[Receipt | RidgelineError]


def enrollment_calls(enrollments: Iterable[Enrollment]) -> Iterator[Call[Outcomes]]:
    def weighed(enrollment: Enrollment) -> tuple[subjects_pb2.Enrollment, int]:
        message = enrollment_message(enrollment)
        slow = sum(not scan.data.startswith(TEMPLATE_MAGIC) for scan in message.scans)
        return message, max(message.ByteSize(), (slow + bool(enrollment.check)) * SLOW_BYTES)

    def request(batch: list[Any]) -> subjects_pb2.EnrollStreamRequest:
        return subjects_pb2.EnrollStreamRequest(enrollments=batch)

    return _write_calls(enrollments, weighed, request)


def import_calls(
    subjects: Iterable[Subject], override: str, revive: bool
) -> Iterator[Call[Outcomes]]:
    def weighed(subject: Subject) -> tuple[subjects_pb2.Subject, int]:
        message = subject_message(subject)
        return message, max(message.ByteSize(), SLOW_BYTES)

    def request(batch: list[Any]) -> subjects_pb2.ImportRequest:
        return subjects_pb2.ImportRequest(subjects=batch, override=override, revive=revive)

    return _write_calls(subjects, weighed, request)


def _write_calls(
    people: Iterable[T],
    weighed: Callable[[T], tuple[Any, int]],
    request: Callable[[list[Any]], Any],
) -> Iterator[Call[Outcomes]]:
    """`weighed` gives a person's message and its weight, and `request` a batch's message."""
    batch: list[Any] = []  # messages and refusals
    load = 0
    try:
        for person in people:
            try:
                with checked_arguments():
                    item, weight = weighed(person)
            except BadInput as error:
                item, weight = error, 0
            if batch and (load + weight > BATCH_BYTES or len(batch) == BATCH_SUBJECTS):
                yield _write_call(batch, request)
                batch, load = [], 0
            batch.append(item)
            load += weight
    except Exception:  # the caller's iterator failed; what it gave before that is still written
        yield _write_call(batch, request)
        raise
    yield _write_call(batch, request)


def _write_call(batch: list[Any], request: Callable[[list[Any]], Any]) -> Call[Outcomes]:
    def read(reply: Any) -> Outcomes:
        outcomes = iter(reply.outcomes)
        return [refusal or _outcome(Receipt, "receipt", next(outcomes)) for refusal in refusals]

    refusals = [item if isinstance(item, RidgelineError) else None for item in batch]
    return Call(request([item for item in batch if not isinstance(item, RidgelineError)]), read)


def identification_calls(
    probes: Iterable[Prints | Enrolled], options: search_pb2.SearchOptions
) -> Iterator[Call[list[Identification | RidgelineError]]]:
    def read(refusal: RidgelineError | None, reply: Any) -> list[Identification | RidgelineError]:
        return [refusal or _outcome(Identification, "identification", reply)]

    for probe in probes:
        message, refusal = None, None
        try:
            with checked_arguments():
                message = probe_message(probe)
        except BadInput as error:  # an empty request keeps its place in the stream
            refusal = error
        request = search_pb2.IdentifyBatchRequest(probe=message, options=options)
        yield Call(request, partial(read, refusal))


def _outcome(kind: type, field: str, outcome: Any) -> Any:
    if outcome.HasField("error"):
        return from_message(outcome.error)
    return parse(kind, getattr(outcome, field))
