"""What the classifier makes of scans, with the biometric data apart from what callers are told."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any

from ridgeline.coordinator import arguments
from ridgeline.coordinator.peers import ClassifierPeer
from ridgeline.coordinator.requests import Scan
from ridgeline.matching import Positions, reach
from ridgeline.patterns.ordering import Ordering
from ridgeline.store import Print
from ridgeline.template import Template
from ridgeline_client.errors import RidgelineError, Unavailable
from ridgeline_client.status import from_message
from ridgeline_client.v1 import classifier_pb2

_SCAN_FIELDS = [each.name for each in fields(Scan)]
_scan_values = attrgetter(*_SCAN_FIELDS)


@dataclass(frozen=True, slots=True)
class Summary:
    """What any caller may know of a print. It has no place for a template or an image."""

    position: int
    quality: int
    minutiae: int
    classes: tuple[float, ...]
    ppi: int = 0
    origin: str = ""
    reasons: tuple[str, ...] = ()  # why its quality is low; not known once it is stored


@dataclass(frozen=True, slots=True)
class Analysis:
    """One person's scans."""

    prints: tuple[Print, ...] = ()
    summaries: tuple[Summary, ...] = ()
    notes: tuple[str, ...] = ()
    bin: int = 0
    plan: bytes = field(default=b"", repr=False)  # the order of bins, for a search
    rounds: tuple[str, ...] = ()  # that plan's, in words


def templates_of(prints: Iterable[Print]) -> list[bytes]:
    return [each.template for each in prints]


def shortfall(prints: Iterable[Print], summaries: Iterable[Summary], threshold: float) -> str:
    """Why these prints might miss their own mates, and what to do; empty if they would not."""
    templates = [Template.from_bytes(each.template) for each in prints]
    reasons = [reason for each in summaries for reason in each.reasons]
    return reach.shortfall(templates, reasons, threshold)


def summary_of(stored: Print) -> Summary:
    found = Template.from_bytes(stored.template)
    counts = found.position, found.quality, len(found.minutiae)
    return Summary(*counts, tuple(found.classes), origin=stored.origin)


async def analyze(
    classifier: ClassifierPeer,
    people: Sequence[Sequence[Scan]],
    images: bool = False,
    ordering: Ordering | None = None,
    positions: Positions | None = None,
) -> list[Analysis | RidgelineError]:
    """With an `ordering`, each analysis has a plan for a search of these `positions`."""
    request = classifier_pb2.AnalyzeRequest(
        images=images,
        ordering=ordering and f"ORDERING_{ordering.name}",
        positions=positions and f"POSITIONS_{positions.name}",
    )
    for scans in people:
        capture = request.captures.add()
        for scan in scans:
            given = zip(_SCAN_FIELDS, _scan_values(scan), strict=True)
            capture.scans.add(**{name: value for name, value in given if value})
    with suppress(Unavailable):  # if a classifier has just been lost, another takes the call
        return list(map(_analysis, (await classifier.Analyze(request)).analyses))
    return list(map(_analysis, (await classifier.Analyze(request)).analyses))


async def analyze_one(
    classifier: ClassifierPeer, scans: Sequence[Scan], **options: Any
) -> Analysis:
    [analysis] = await analyze(classifier, [arguments.scans(scans)], **options)
    if isinstance(analysis, RidgelineError):
        raise analysis
    return analysis


def _analysis(message: classifier_pb2.Analysis) -> Analysis | RidgelineError:
    if message.HasField("error"):
        return from_message(message.error)
    prints, summaries = [], []
    for each in message.prints:
        prints.append(Print(each.template, each.image))
        counts = each.position, each.quality, each.minutiae
        summaries.append(
            Summary(*counts, tuple(each.classes[:]), each.ppi, reasons=tuple(each.reasons[:]))
        )
    notes, rounds = tuple(message.notes[:]), tuple(message.rounds[:])
    return Analysis(tuple(prints), tuple(summaries), notes, message.bin, message.plan, rounds)
