"""The calls of bulk work, in which an item that fails does not stop the others."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.exchange import Call
from ridgeline_client.inputs import (
    Enrolled,
    Enrollment,
    Prints,
    checked_arguments,
    enrollment_message,
    probe_message,
)
from ridgeline_client.results import Identification, Receipt, parse
from ridgeline_client.status import from_message
from ridgeline_client.v1 import search_pb2, subjects_pb2

# A batch is a fraction of a second's work: hundreds of templates, or a few images or searches.
BATCH_BYTES = 1 << 20
BATCH_SUBJECTS = 500
SLOW_BYTES = BATCH_BYTES // 8  # what an extraction or a search counts as
TEMPLATE_MAGIC = b"RLT"

_Item = subjects_pb2.Enrollment | RidgelineError


def enrollment_calls(
    enrollments: Iterable[Enrollment],
) -> Iterator[Call[list[Receipt | RidgelineError]]]:
    batch: list[_Item] = []
    load = 0
    try:
        for enrollment in enrollments:
            item, weight = _weighed(enrollment)
            if batch and (load + weight > BATCH_BYTES or len(batch) == BATCH_SUBJECTS):
                yield _enrollment_call(batch)
                batch, load = [], 0
            batch.append(item)
            load += weight
    except Exception:  # the caller's iterator failed; what it gave before that is still enrolled
        yield _enrollment_call(batch)
        raise
    yield _enrollment_call(batch)


def _weighed(enrollment: Enrollment) -> tuple[_Item, int]:
    try:
        with checked_arguments():
            message = enrollment_message(enrollment)
    except BadInput as error:
        return error, 0
    slow = sum(not scan.data.startswith(TEMPLATE_MAGIC) for scan in message.scans)
    return message, max(message.ByteSize(), (slow + bool(enrollment.check)) * SLOW_BYTES)


def _enrollment_call(batch: list[_Item]) -> Call[list[Receipt | RidgelineError]]:
    def read(reply: subjects_pb2.EnrollStreamResponse) -> list[Receipt | RidgelineError]:
        outcomes = iter(reply.outcomes)
        return [refusal or _outcome(Receipt, "receipt", next(outcomes)) for refusal in refusals]

    refusals = [item if isinstance(item, RidgelineError) else None for item in batch]
    sent = [item for item in batch if not isinstance(item, RidgelineError)]
    return Call(subjects_pb2.EnrollStreamRequest(enrollments=sent), read)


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
