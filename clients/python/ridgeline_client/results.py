"""What calls return. Each class mirrors a message, whose fields are described in the protos."""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from functools import cache, partial
from operator import attrgetter
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from ridgeline_client.v1 import cases_pb2, search_pb2

T = TypeVar("T")


def _word(enum: Any, value: int) -> str | None:
    """An enum's value without its prefix, or None if it is unspecified."""
    return enum.Name(value).partition("_")[2].lower() if value else None


def _by_class(probabilities: list[float]) -> dict[str, float]:
    return dict(zip("ATLRW", probabilities, strict=False))


Decision = Annotated[
    Literal["match", "no_match", "inconclusive"], partial(_word, search_pb2.Decision)
]
State = Annotated[Literal["open", "capture_again", "decided"], partial(_word, cases_pb2.State)]
Verdict = Literal["same", "different", "capture_again"]
_verdict = partial(_word, cases_pb2.Verdict)


@dataclass(frozen=True)
class Print:
    position: int
    quality: int
    minutiae: int
    classes: Annotated[dict[str, float], _by_class]
    ppi: int
    origin: str
    template: bytes = field(repr=False)
    image: bytes = field(repr=False)
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Minutia:
    x: int
    y: int
    angle: float


@dataclass(frozen=True)
class MinutiaPair:
    probe: Minutia
    enrolled: Minutia


@dataclass(frozen=True)
class PrintScore:
    probe: int
    enrolled: int
    position: int
    score: float
    pairs: tuple[MinutiaPair, ...] = field(repr=False)


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    metadata: dict[str, str]
    prints: tuple[PrintScore, ...]


@dataclass(frozen=True)
class Round:
    bins: str
    subjects: int
    penetration: float
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class Work:
    screened: int
    checked: int
    compared: int


@dataclass(frozen=True)
class Timing:
    extract: float
    search: float
    total: float


@dataclass(frozen=True)
class Identification:
    decision: Decision
    candidates: tuple[Candidate, ...]
    threshold: float
    penetration: float
    rounds: tuple[Round, ...]
    revision: int
    missing_slices: tuple[int, ...]
    prints: tuple[Print, ...]
    notes: tuple[str, ...]
    work: Work
    timing_ms: Timing

    @property
    def match(self) -> Candidate | None:
        """The best candidate, if it is a match."""
        return self.candidates[0] if self.decision == "match" else None


@dataclass(frozen=True)
class Verification:
    decision: Decision
    candidate: Candidate
    threshold: float
    prints: tuple[Print, ...]
    notes: tuple[str, ...]
    timing_ms: Timing

    def __bool__(self) -> bool:
        """Whether it is a match, so that `if gallery.verify(...)` means what it says."""
        return self.decision == "match"


@dataclass(frozen=True)
class Extraction:
    prints: tuple[Print, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Receipt:
    subject: str
    revision: int
    prints: tuple[Print, ...]
    notes: tuple[str, ...]
    review: tuple[Candidate, ...]
    unchanged: bool
    held: bool
    case: int
    erased: bool


@dataclass(frozen=True)
class Alias:
    name: str
    metadata: dict[str, str]
    enrolled_at: float
    via: str


@dataclass(frozen=True)
class Subject:
    subject: str
    revision: int
    prints: tuple[Print, ...]
    metadata: dict[str, str]
    bin: str
    no_fingers: bool
    merged: tuple[str, ...]
    enrolled_at: float
    aliases: tuple[Alias, ...]
    held: bool
    damaged: tuple[str, ...] = ()


@dataclass(frozen=True)
class SubjectPage:
    subjects: tuple[Subject, ...]
    next_page: str


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    score: float
    notes: tuple[str, ...] = ()
    case: int = 0


@dataclass(frozen=True)
class Group:
    subjects: tuple[str, ...]


@dataclass(frozen=True)
class ReviewPage:
    pairs: tuple[Pair, ...]
    next_page: str


@dataclass(frozen=True)
class CaseSubject:
    subject: str
    metadata: dict[str, str]
    enrolled_at: float
    held: bool
    merged_into: str


@dataclass(frozen=True)
class FingerScore:
    first: int
    second: int
    first_position: int
    second_position: int
    score: float


@dataclass(frozen=True)
class CasePair:
    first: str
    second: str
    score: float | None
    verdict: Annotated[Verdict | None, _verdict]
    fingers: tuple[FingerScore, ...]


@dataclass(frozen=True)
class Signature:
    author: str
    reason: str
    at: float


@dataclass(frozen=True)
class CaseDecision:
    verdict: Annotated[Verdict, _verdict]
    subjects: tuple[str, ...]
    made: Signature
    ended: Signature | None


@dataclass(frozen=True)
class Case:
    id: int
    state: State
    origin: str
    opened_at: float
    version: int
    subjects: tuple[CaseSubject, ...]
    pairs: tuple[CasePair, ...]
    size: int
    decisions: tuple[CaseDecision, ...]


@dataclass(frozen=True)
class CasePage:
    cases: tuple[Case, ...]
    next_page: str
    counts: dict[str, int]


@dataclass(frozen=True)
class PrintView:
    position: int
    quality: int
    width: int
    height: int
    image: bytes = field(repr=False)
    minutiae: tuple[Minutia, ...] = field(repr=False)
    flow: tuple[Minutia, ...] = field(repr=False)


@dataclass(frozen=True)
class FingerEvidence:
    prints: FingerScore
    pairs: tuple[MinutiaPair, ...] = field(repr=False)
    transform: tuple[float, ...]


@dataclass(frozen=True)
class Evidence:
    first: str
    second: str
    score: float
    notes: tuple[str, ...]
    first_prints: tuple[PrintView, ...]
    second_prints: tuple[PrintView, ...]
    fingers: tuple[FingerEvidence, ...]


@dataclass(frozen=True)
class DedupeProgress:
    pairs: tuple[Pair, ...]
    done: int
    total: int
    resume: int
    threshold: float
    expected_false_pairs: float
    groups: tuple[Group, ...]
    damaged: int = 0


@dataclass(frozen=True)
class Problem:
    gallery: str
    subject: str
    what: str
    remedy: str
    repairable: bool


@dataclass(frozen=True)
class CheckProgress:
    done: int
    total: int
    problems: tuple[Problem, ...]
    repaired: tuple[Problem, ...]


@dataclass(frozen=True)
class ReextractProgress:
    done: int
    total: int
    changed: int
    failures: tuple[str, ...]


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: float
    actor: str
    request_id: str
    action: str
    gallery: str
    subject: str
    detail: str
    score: float | None
    threshold: float | None
    model: str | None
    checked: bool | None
    disclosed: tuple[str, ...]
    link: str


@dataclass(frozen=True)
class AuditPage:
    entries: tuple[AuditEntry, ...]
    next_page: str


@dataclass(frozen=True)
class AuditVerification:
    entries: int
    anchor: str
    problems: tuple[str, ...]

    def __bool__(self) -> bool:
        """Whether the trail is whole."""
        return not self.problems


@dataclass(frozen=True)
class Policy:
    keep_images: bool
    require_check: bool
    min_quality: int
    max_fmr: float
    max_fpir: float
    hold_duplicates: bool


@dataclass(frozen=True)
class GalleryInfo:
    name: str
    subjects: int
    prints: int
    revision: int
    epoch: str
    keep_images: bool
    policy: Policy
    held: int


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: tuple[str, ...]
    galleries: tuple[str, ...]


@dataclass(frozen=True)
class ShardStatus:
    slice: int
    address: str
    problem: str
    subjects: int
    classes: dict[str, int]
    memory: int


@dataclass(frozen=True)
class Status:
    gallery: GalleryInfo
    classes: dict[str, int]
    bins: dict[int, int]
    shards: tuple[ShardStatus, ...]
    outdated: int = 0  # prints from an older extractor
    damaged: int = 0  # subjects

    @property
    def subjects(self) -> int:
        return self.gallery.subjects


def parse(kind: type[T], message: Any) -> T:
    """The result of this kind that a message holds."""
    return _reader(kind)(message)  # type: ignore[arg-type]


@cache
def _reader(hint: Any) -> Callable[[Any], Any]:
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]
    if get_origin(hint) is tuple:
        read_item = _reader(get_args(hint)[0])
        return lambda items: tuple(map(read_item, items))
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint, include_extras=True)
        readers = [_field_reader(name, part) for name, part in hints.items()]
        return lambda message: hint(*[read(message) for read in readers])
    return get_origin(hint) or hint


def _field_reader(name: str, hint: Any) -> Callable[[Any], Any]:
    value = attrgetter(name)
    if isinstance(hint, UnionType):  # an optional field
        read_given = _reader(get_args(hint)[0])
        return lambda message: read_given(value(message)) if message.HasField(name) else None
    if hint in (str, bytes, int, float, bool):
        return value
    read = _reader(hint)
    return lambda message: read(value(message))
