# mypy: ignore-errors
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_SAME: _ClassVar[Verdict]
    VERDICT_DIFFERENT: _ClassVar[Verdict]
    VERDICT_CAPTURE_AGAIN: _ClassVar[Verdict]

class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATE_UNSPECIFIED: _ClassVar[State]
    STATE_OPEN: _ClassVar[State]
    STATE_CAPTURE_AGAIN: _ClassVar[State]
    STATE_DECIDED: _ClassVar[State]
VERDICT_UNSPECIFIED: Verdict
VERDICT_SAME: Verdict
VERDICT_DIFFERENT: Verdict
VERDICT_CAPTURE_AGAIN: Verdict
STATE_UNSPECIFIED: State
STATE_OPEN: State
STATE_CAPTURE_AGAIN: State
STATE_DECIDED: State

class Case(_message.Message):
    __slots__ = ("id", "state", "origin", "opened_at", "version", "subjects", "pairs", "size", "decisions")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    id: int
    state: State
    origin: str
    opened_at: float
    version: int
    subjects: _containers.RepeatedCompositeFieldContainer[CaseSubject]
    pairs: _containers.RepeatedCompositeFieldContainer[CasePair]
    size: int
    decisions: _containers.RepeatedCompositeFieldContainer[CaseDecision]
    def __init__(self, id: _Optional[int] = ..., state: _Optional[_Union[State, str]] = ..., origin: _Optional[str] = ..., opened_at: _Optional[float] = ..., version: _Optional[int] = ..., subjects: _Optional[_Iterable[_Union[CaseSubject, _Mapping]]] = ..., pairs: _Optional[_Iterable[_Union[CasePair, _Mapping]]] = ..., size: _Optional[int] = ..., decisions: _Optional[_Iterable[_Union[CaseDecision, _Mapping]]] = ...) -> None: ...

class CaseSubject(_message.Message):
    __slots__ = ("subject", "metadata", "enrolled_at", "held", "merged_into")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_AT_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    MERGED_INTO_FIELD_NUMBER: _ClassVar[int]
    subject: str
    metadata: _containers.ScalarMap[str, str]
    enrolled_at: float
    held: bool
    merged_into: str
    def __init__(self, subject: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ..., enrolled_at: _Optional[float] = ..., held: _Optional[bool] = ..., merged_into: _Optional[str] = ...) -> None: ...

class CasePair(_message.Message):
    __slots__ = ("first", "second", "score", "verdict", "fingers")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    FINGERS_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    score: float
    verdict: Verdict
    fingers: _containers.RepeatedCompositeFieldContainer[FingerScore]
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ..., score: _Optional[float] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., fingers: _Optional[_Iterable[_Union[FingerScore, _Mapping]]] = ...) -> None: ...

class FingerScore(_message.Message):
    __slots__ = ("first", "second", "first_position", "second_position", "score")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    FIRST_POSITION_FIELD_NUMBER: _ClassVar[int]
    SECOND_POSITION_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    first: int
    second: int
    first_position: int
    second_position: int
    score: float
    def __init__(self, first: _Optional[int] = ..., second: _Optional[int] = ..., first_position: _Optional[int] = ..., second_position: _Optional[int] = ..., score: _Optional[float] = ...) -> None: ...

class CaseDecision(_message.Message):
    __slots__ = ("verdict", "subjects", "made", "ended")
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    MADE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    verdict: Verdict
    subjects: _containers.RepeatedScalarFieldContainer[str]
    made: Signature
    ended: Signature
    def __init__(self, verdict: _Optional[_Union[Verdict, str]] = ..., subjects: _Optional[_Iterable[str]] = ..., made: _Optional[_Union[Signature, _Mapping]] = ..., ended: _Optional[_Union[Signature, _Mapping]] = ...) -> None: ...

class Signature(_message.Message):
    __slots__ = ("author", "reason", "at")
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    author: str
    reason: str
    at: float
    def __init__(self, author: _Optional[str] = ..., reason: _Optional[str] = ..., at: _Optional[float] = ...) -> None: ...

class ListCasesRequest(_message.Message):
    __slots__ = ("gallery", "state", "subject", "page", "limit")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    state: State
    subject: str
    page: str
    limit: int
    def __init__(self, gallery: _Optional[str] = ..., state: _Optional[_Union[State, str]] = ..., subject: _Optional[str] = ..., page: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListCasesResponse(_message.Message):
    __slots__ = ("cases", "next_page", "counts")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    CASES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    next_page: str
    counts: _containers.ScalarMap[str, int]
    def __init__(self, cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., next_page: _Optional[str] = ..., counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class GetCaseRequest(_message.Message):
    __slots__ = ("gallery", "id")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    id: int
    def __init__(self, gallery: _Optional[str] = ..., id: _Optional[int] = ...) -> None: ...

class GetCaseResponse(_message.Message):
    __slots__ = ("case",)
    CASE_FIELD_NUMBER: _ClassVar[int]
    case: Case
    def __init__(self, case: _Optional[_Union[Case, _Mapping]] = ...) -> None: ...

class DecideRequest(_message.Message):
    __slots__ = ("gallery", "id", "verdict", "reason", "subjects", "version", "token")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    id: int
    verdict: Verdict
    reason: str
    subjects: _containers.RepeatedScalarFieldContainer[str]
    version: int
    token: str
    def __init__(self, gallery: _Optional[str] = ..., id: _Optional[int] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., reason: _Optional[str] = ..., subjects: _Optional[_Iterable[str]] = ..., version: _Optional[int] = ..., token: _Optional[str] = ...) -> None: ...

class DecideResponse(_message.Message):
    __slots__ = ("case",)
    CASE_FIELD_NUMBER: _ClassVar[int]
    case: Case
    def __init__(self, case: _Optional[_Union[Case, _Mapping]] = ...) -> None: ...

class UndoRequest(_message.Message):
    __slots__ = ("gallery", "id", "reason", "version", "token")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    id: int
    reason: str
    version: int
    token: str
    def __init__(self, gallery: _Optional[str] = ..., id: _Optional[int] = ..., reason: _Optional[str] = ..., version: _Optional[int] = ..., token: _Optional[str] = ...) -> None: ...

class UndoResponse(_message.Message):
    __slots__ = ("case",)
    CASE_FIELD_NUMBER: _ClassVar[int]
    case: Case
    def __init__(self, case: _Optional[_Union[Case, _Mapping]] = ...) -> None: ...

class GetEvidenceRequest(_message.Message):
    __slots__ = ("gallery", "id", "first", "second")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    id: int
    first: str
    second: str
    def __init__(self, gallery: _Optional[str] = ..., id: _Optional[int] = ..., first: _Optional[str] = ..., second: _Optional[str] = ...) -> None: ...

class GetEvidenceResponse(_message.Message):
    __slots__ = ("first", "second", "score", "notes", "first_prints", "second_prints", "fingers")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    FIRST_PRINTS_FIELD_NUMBER: _ClassVar[int]
    SECOND_PRINTS_FIELD_NUMBER: _ClassVar[int]
    FINGERS_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    score: float
    notes: _containers.RepeatedScalarFieldContainer[str]
    first_prints: _containers.RepeatedCompositeFieldContainer[PrintView]
    second_prints: _containers.RepeatedCompositeFieldContainer[PrintView]
    fingers: _containers.RepeatedCompositeFieldContainer[FingerEvidence]
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ..., score: _Optional[float] = ..., notes: _Optional[_Iterable[str]] = ..., first_prints: _Optional[_Iterable[_Union[PrintView, _Mapping]]] = ..., second_prints: _Optional[_Iterable[_Union[PrintView, _Mapping]]] = ..., fingers: _Optional[_Iterable[_Union[FingerEvidence, _Mapping]]] = ...) -> None: ...

class PrintView(_message.Message):
    __slots__ = ("position", "quality", "width", "height", "image", "minutiae", "flow")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MINUTIAE_FIELD_NUMBER: _ClassVar[int]
    FLOW_FIELD_NUMBER: _ClassVar[int]
    position: int
    quality: int
    width: int
    height: int
    image: bytes
    minutiae: _containers.RepeatedCompositeFieldContainer[_types_pb2.Minutia]
    flow: _containers.RepeatedCompositeFieldContainer[_types_pb2.Minutia]
    def __init__(self, position: _Optional[int] = ..., quality: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., image: _Optional[bytes] = ..., minutiae: _Optional[_Iterable[_Union[_types_pb2.Minutia, _Mapping]]] = ..., flow: _Optional[_Iterable[_Union[_types_pb2.Minutia, _Mapping]]] = ...) -> None: ...

class FingerEvidence(_message.Message):
    __slots__ = ("prints", "pairs", "transform")
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    prints: FingerScore
    pairs: _containers.RepeatedCompositeFieldContainer[_types_pb2.MinutiaPair]
    transform: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, prints: _Optional[_Union[FingerScore, _Mapping]] = ..., pairs: _Optional[_Iterable[_Union[_types_pb2.MinutiaPair, _Mapping]]] = ..., transform: _Optional[_Iterable[float]] = ...) -> None: ...
