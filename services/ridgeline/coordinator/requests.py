"""What callers ask for, as they asked it. The protos describe each field.

`decoding.py` makes these, `authorization.py` says who may, and `arguments.py` checks the values.
A field that is None was left to its default.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ridgeline.matching import Effort, Positions
from ridgeline.patterns.ordering import Ordering
from ridgeline.store import Subject, Token
from ridgeline.store.case import State, Verdict


class IfExists(StrEnum):
    FAIL = "fail"
    REPLACE = "replace"
    RESUME = "resume"


class Stop(StrEnum):
    FIRST_MATCH = "first-match"
    FIRST_BIN = "first-bin"
    EXHAUSTIVE = "exhaustive"
    SCORE = "score"


@dataclass(frozen=True, slots=True)
class Scan:
    data: bytes = field(repr=False)
    name: str = ""
    ppi: float = 0
    position: int = 0
    pattern: str = ""
    width: int = 0
    height: int = 0
    pixel_type: str = ""
    channels: int = 0


@dataclass(frozen=True, slots=True)
class Reach:
    """How deep and how widely a search looks."""

    effort: Effort | None = None
    positions: Positions | None = None
    rotation: float | None = None


@dataclass(frozen=True, slots=True)
class Check:
    fpir: float | None = None
    review_fpir: float | None = None
    reach: Reach = Reach()
    override: str = ""
    hold: bool = False


@dataclass(frozen=True, slots=True)
class Enrollment:
    subject: str
    scans: tuple[Scan, ...]
    metadata: Mapping[str, str]
    if_exists: IfExists
    check: Check | None
    no_fingers: bool
    token: Token | None


@dataclass(frozen=True, slots=True)
class Request:
    gallery: str  # empty if the caller named none


@dataclass(frozen=True, slots=True)
class Enroll(Request):
    enrollments: tuple[Enrollment, ...]


@dataclass(frozen=True, slots=True)
class Import(Request):
    subjects: tuple[Subject, ...]
    override: str
    revive: bool


@dataclass(frozen=True, slots=True)
class Update(Request):
    subject: str
    add: tuple[Scan, ...]
    remove: frozenset[int]
    metadata: Mapping[str, str]
    check: Check | None
    revision: int
    token: Token | None


@dataclass(frozen=True, slots=True)
class OneSubject(Request):
    subject: str
    token: Token | None = None


@dataclass(frozen=True, slots=True)
class TwoSubjects(Request):
    subject: str
    other: str
    reason: str = ""
    token: Token | None = None


@dataclass(frozen=True, slots=True)
class OneCase(Request):
    id: int


@dataclass(frozen=True, slots=True)
class CasePair(OneCase):
    first: str
    second: str


@dataclass(frozen=True, slots=True)
class Undo(OneCase):
    reason: str
    version: int
    token: Token | None


@dataclass(frozen=True, slots=True)
class Decide(Undo):
    verdict: Verdict | None
    subjects: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Page(Request):
    page: str
    limit: int


@dataclass(frozen=True, slots=True)
class SubjectPage(Page):
    containing: str


@dataclass(frozen=True, slots=True)
class CasePage(Page):
    state: State | None
    subject: str


@dataclass(frozen=True, slots=True)
class AuditPage(Page):
    subject: str
    actor: str
    since: float


@dataclass(frozen=True, slots=True)
class VerifyAudit(Request):
    anchor: str


@dataclass(frozen=True, slots=True)
class Extract(Request):
    scans: tuple[Scan, ...]
    images: bool


@dataclass(frozen=True, slots=True)
class Verify(Request):
    subject: str
    scans: tuple[Scan, ...]
    fmr: float | None
    positions: Positions | None
    explain: bool


@dataclass(frozen=True, slots=True)
class Identify(Request):
    scans: tuple[Scan, ...]
    subject: str  # whose prints are the probe, in place of scans
    fpir: float | None
    top: int | None
    stop: Stop
    stop_score: float
    reach: Reach
    ordering: Ordering
    since: int
    within: frozenset[str] | None
    explain: bool
    allow_partial: bool
    rounds: bool  # whether the caller wants the best so far after each


@dataclass(frozen=True, slots=True)
class Dedupe(Request):
    since: int
    fpir: float | None
    reach: Reach


@dataclass(frozen=True, slots=True)
class Status(Request):
    bins: bool
    shards: bool


@dataclass(frozen=True, slots=True)
class Checkup(Request):
    repair: bool


@dataclass(frozen=True, slots=True)
class SetPolicy(Request):
    changes: Mapping[str, Any]  # by field of `Policy`
