# mypy: ignore-errors
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Stop(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STOP_UNSPECIFIED: _ClassVar[Stop]
    STOP_FIRST_MATCH: _ClassVar[Stop]
    STOP_FIRST_BIN: _ClassVar[Stop]
    STOP_EXHAUSTIVE: _ClassVar[Stop]
    STOP_SCORE: _ClassVar[Stop]

class Decision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DECISION_UNSPECIFIED: _ClassVar[Decision]
    DECISION_MATCH: _ClassVar[Decision]
    DECISION_NO_MATCH: _ClassVar[Decision]
    DECISION_INCONCLUSIVE: _ClassVar[Decision]
STOP_UNSPECIFIED: Stop
STOP_FIRST_MATCH: Stop
STOP_FIRST_BIN: Stop
STOP_EXHAUSTIVE: Stop
STOP_SCORE: Stop
DECISION_UNSPECIFIED: Decision
DECISION_MATCH: Decision
DECISION_NO_MATCH: Decision
DECISION_INCONCLUSIVE: Decision

class SearchOptions(_message.Message):
    __slots__ = ("fpir", "top", "stop", "stop_score", "rotation", "effort", "positions", "ordering", "since", "within", "explain", "allow_partial")
    FPIR_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    STOP_SCORE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    ALLOW_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    fpir: float
    top: int
    stop: Stop
    stop_score: float
    rotation: float
    effort: _types_pb2.Effort
    positions: _types_pb2.Positions
    ordering: _types_pb2.Ordering
    since: int
    within: _types_pb2.SubjectList
    explain: bool
    allow_partial: bool
    def __init__(self, fpir: _Optional[float] = ..., top: _Optional[int] = ..., stop: _Optional[_Union[Stop, str]] = ..., stop_score: _Optional[float] = ..., rotation: _Optional[float] = ..., effort: _Optional[_Union[_types_pb2.Effort, str]] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., ordering: _Optional[_Union[_types_pb2.Ordering, str]] = ..., since: _Optional[int] = ..., within: _Optional[_Union[_types_pb2.SubjectList, _Mapping]] = ..., explain: _Optional[bool] = ..., allow_partial: _Optional[bool] = ...) -> None: ...

class Probe(_message.Message):
    __slots__ = ("scans", "subject")
    SCANS_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    scans: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    subject: str
    def __init__(self, scans: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ..., subject: _Optional[str] = ...) -> None: ...

class IdentifyRequest(_message.Message):
    __slots__ = ("gallery", "probe", "options", "decision_only")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    DECISION_ONLY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    probe: Probe
    options: SearchOptions
    decision_only: bool
    def __init__(self, gallery: _Optional[str] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., options: _Optional[_Union[SearchOptions, _Mapping]] = ..., decision_only: _Optional[bool] = ...) -> None: ...

class IdentifyResponse(_message.Message):
    __slots__ = ("round", "identification")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    IDENTIFICATION_FIELD_NUMBER: _ClassVar[int]
    round: Round
    identification: Identification
    def __init__(self, round: _Optional[_Union[Round, _Mapping]] = ..., identification: _Optional[_Union[Identification, _Mapping]] = ...) -> None: ...

class Round(_message.Message):
    __slots__ = ("bins", "subjects", "penetration", "candidates")
    BINS_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    PENETRATION_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    bins: str
    subjects: int
    penetration: float
    candidates: _containers.RepeatedCompositeFieldContainer[_types_pb2.Candidate]
    def __init__(self, bins: _Optional[str] = ..., subjects: _Optional[int] = ..., penetration: _Optional[float] = ..., candidates: _Optional[_Iterable[_Union[_types_pb2.Candidate, _Mapping]]] = ...) -> None: ...

class Timing(_message.Message):
    __slots__ = ("extract", "search", "total")
    EXTRACT_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    extract: float
    search: float
    total: float
    def __init__(self, extract: _Optional[float] = ..., search: _Optional[float] = ..., total: _Optional[float] = ...) -> None: ...

class Identification(_message.Message):
    __slots__ = ("decision", "candidates", "threshold", "penetration", "rounds", "revision", "missing_slices", "prints", "notes", "work", "timing_ms")
    DECISION_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PENETRATION_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    MISSING_SLICES_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    TIMING_MS_FIELD_NUMBER: _ClassVar[int]
    decision: Decision
    candidates: _containers.RepeatedCompositeFieldContainer[_types_pb2.Candidate]
    threshold: float
    penetration: float
    rounds: _containers.RepeatedCompositeFieldContainer[Round]
    revision: int
    missing_slices: _containers.RepeatedScalarFieldContainer[int]
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    notes: _containers.RepeatedScalarFieldContainer[str]
    work: _types_pb2.Work
    timing_ms: Timing
    def __init__(self, decision: _Optional[_Union[Decision, str]] = ..., candidates: _Optional[_Iterable[_Union[_types_pb2.Candidate, _Mapping]]] = ..., threshold: _Optional[float] = ..., penetration: _Optional[float] = ..., rounds: _Optional[_Iterable[_Union[Round, _Mapping]]] = ..., revision: _Optional[int] = ..., missing_slices: _Optional[_Iterable[int]] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., work: _Optional[_Union[_types_pb2.Work, _Mapping]] = ..., timing_ms: _Optional[_Union[Timing, _Mapping]] = ...) -> None: ...

class IdentifyBatchRequest(_message.Message):
    __slots__ = ("gallery", "probe", "options")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    probe: Probe
    options: SearchOptions
    def __init__(self, gallery: _Optional[str] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., options: _Optional[_Union[SearchOptions, _Mapping]] = ...) -> None: ...

class IdentifyBatchResponse(_message.Message):
    __slots__ = ("identification", "error")
    IDENTIFICATION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    identification: Identification
    error: _types_pb2.Error
    def __init__(self, identification: _Optional[_Union[Identification, _Mapping]] = ..., error: _Optional[_Union[_types_pb2.Error, _Mapping]] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("gallery", "subject", "scans", "fmr", "positions", "explain")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SCANS_FIELD_NUMBER: _ClassVar[int]
    FMR_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    scans: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    fmr: float
    positions: _types_pb2.Positions
    explain: bool
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., scans: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ..., fmr: _Optional[float] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., explain: _Optional[bool] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("decision", "candidate", "threshold", "prints", "notes", "timing_ms")
    DECISION_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TIMING_MS_FIELD_NUMBER: _ClassVar[int]
    decision: Decision
    candidate: _types_pb2.Candidate
    threshold: float
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    notes: _containers.RepeatedScalarFieldContainer[str]
    timing_ms: Timing
    def __init__(self, decision: _Optional[_Union[Decision, str]] = ..., candidate: _Optional[_Union[_types_pb2.Candidate, _Mapping]] = ..., threshold: _Optional[float] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., timing_ms: _Optional[_Union[Timing, _Mapping]] = ...) -> None: ...

class Pair(_message.Message):
    __slots__ = ("first", "second", "score", "notes", "case")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CASE_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    score: float
    notes: _containers.RepeatedScalarFieldContainer[str]
    case: int
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ..., score: _Optional[float] = ..., notes: _Optional[_Iterable[str]] = ..., case: _Optional[int] = ...) -> None: ...

class Group(_message.Message):
    __slots__ = ("subjects",)
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    subjects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, subjects: _Optional[_Iterable[str]] = ...) -> None: ...

class DedupeRequest(_message.Message):
    __slots__ = ("gallery", "since", "fpir", "effort", "positions", "rotation")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    FPIR_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    since: int
    fpir: float
    effort: _types_pb2.Effort
    positions: _types_pb2.Positions
    rotation: float
    def __init__(self, gallery: _Optional[str] = ..., since: _Optional[int] = ..., fpir: _Optional[float] = ..., effort: _Optional[_Union[_types_pb2.Effort, str]] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., rotation: _Optional[float] = ...) -> None: ...

class DedupeResponse(_message.Message):
    __slots__ = ("pairs", "done", "total", "resume", "threshold", "expected_false_pairs", "groups", "damaged")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FALSE_PAIRS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    pairs: _containers.RepeatedCompositeFieldContainer[Pair]
    done: int
    total: int
    resume: int
    threshold: float
    expected_false_pairs: float
    groups: _containers.RepeatedCompositeFieldContainer[Group]
    damaged: int
    def __init__(self, pairs: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., resume: _Optional[int] = ..., threshold: _Optional[float] = ..., expected_false_pairs: _Optional[float] = ..., groups: _Optional[_Iterable[_Union[Group, _Mapping]]] = ..., damaged: _Optional[int] = ...) -> None: ...

class DuplicateCheck(_message.Message):
    __slots__ = ("fpir", "review_fpir", "positions", "effort", "rotation", "override", "hold")
    FPIR_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FPIR_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    fpir: float
    review_fpir: float
    positions: _types_pb2.Positions
    effort: _types_pb2.Effort
    rotation: float
    override: str
    hold: bool
    def __init__(self, fpir: _Optional[float] = ..., review_fpir: _Optional[float] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., effort: _Optional[_Union[_types_pb2.Effort, str]] = ..., rotation: _Optional[float] = ..., override: _Optional[str] = ..., hold: _Optional[bool] = ...) -> None: ...
