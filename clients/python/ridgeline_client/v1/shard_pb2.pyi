# mypy: ignore-errors
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Slice(_message.Message):
    __slots__ = ("index", "count", "scoring")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SCORING_FIELD_NUMBER: _ClassVar[int]
    index: int
    count: int
    scoring: int
    def __init__(self, index: _Optional[int] = ..., count: _Optional[int] = ..., scoring: _Optional[int] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("gallery", "epoch", "revision", "stamp")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    STAMP_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    epoch: str
    revision: int
    stamp: int
    def __init__(self, gallery: _Optional[str] = ..., epoch: _Optional[str] = ..., revision: _Optional[int] = ..., stamp: _Optional[int] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("slice", "view", "templates", "plan", "first_round", "threshold", "top", "rotation", "effort", "positions", "since", "within", "request_id", "excluded", "exhaustive", "matches_only", "held_too")
    SLICE_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    TEMPLATES_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROUND_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTIVE_FIELD_NUMBER: _ClassVar[int]
    MATCHES_ONLY_FIELD_NUMBER: _ClassVar[int]
    HELD_TOO_FIELD_NUMBER: _ClassVar[int]
    slice: Slice
    view: View
    templates: _containers.RepeatedScalarFieldContainer[bytes]
    plan: bytes
    first_round: int
    threshold: float
    top: int
    rotation: float
    effort: _types_pb2.Effort
    positions: _types_pb2.Positions
    since: int
    within: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    excluded: _containers.RepeatedScalarFieldContainer[str]
    exhaustive: bool
    matches_only: bool
    held_too: bool
    def __init__(self, slice: _Optional[_Union[Slice, _Mapping]] = ..., view: _Optional[_Union[View, _Mapping]] = ..., templates: _Optional[_Iterable[bytes]] = ..., plan: _Optional[bytes] = ..., first_round: _Optional[int] = ..., threshold: _Optional[float] = ..., top: _Optional[int] = ..., rotation: _Optional[float] = ..., effort: _Optional[_Union[_types_pb2.Effort, str]] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., since: _Optional[int] = ..., within: _Optional[_Iterable[str]] = ..., request_id: _Optional[str] = ..., excluded: _Optional[_Iterable[str]] = ..., exhaustive: _Optional[bool] = ..., matches_only: _Optional[bool] = ..., held_too: _Optional[bool] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("query", "mirror")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    MIRROR_FIELD_NUMBER: _ClassVar[int]
    query: Query
    mirror: bool
    def __init__(self, query: _Optional[_Union[Query, _Mapping]] = ..., mirror: _Optional[bool] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("rounds",)
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    rounds: _containers.RepeatedCompositeFieldContainer[RoundHits]
    def __init__(self, rounds: _Optional[_Iterable[_Union[RoundHits, _Mapping]]] = ...) -> None: ...

class RoundHits(_message.Message):
    __slots__ = ("hits", "subjects", "work", "remaining", "damaged")
    HITS_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    subjects: int
    work: _types_pb2.Work
    remaining: int
    damaged: int
    def __init__(self, hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., subjects: _Optional[int] = ..., work: _Optional[_Union[_types_pb2.Work, _Mapping]] = ..., remaining: _Optional[int] = ..., damaged: _Optional[int] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("subject", "fused", "settles")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    FUSED_FIELD_NUMBER: _ClassVar[int]
    SETTLES_FIELD_NUMBER: _ClassVar[int]
    subject: str
    fused: Fused
    settles: bool
    def __init__(self, subject: _Optional[str] = ..., fused: _Optional[_Union[Fused, _Mapping]] = ..., settles: _Optional[bool] = ...) -> None: ...

class Fused(_message.Message):
    __slots__ = ("score", "matched", "unmatched", "differing", "contradicted", "other_position", "mirrored")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    MATCHED_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_FIELD_NUMBER: _ClassVar[int]
    DIFFERING_FIELD_NUMBER: _ClassVar[int]
    CONTRADICTED_FIELD_NUMBER: _ClassVar[int]
    OTHER_POSITION_FIELD_NUMBER: _ClassVar[int]
    MIRRORED_FIELD_NUMBER: _ClassVar[int]
    score: float
    matched: int
    unmatched: int
    differing: int
    contradicted: bool
    other_position: bool
    mirrored: bool
    def __init__(self, score: _Optional[float] = ..., matched: _Optional[int] = ..., unmatched: _Optional[int] = ..., differing: _Optional[int] = ..., contradicted: _Optional[bool] = ..., other_position: _Optional[bool] = ..., mirrored: _Optional[bool] = ...) -> None: ...

class StoredProbe(_message.Message):
    __slots__ = ("templates", "version", "later_too")
    TEMPLATES_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    LATER_TOO_FIELD_NUMBER: _ClassVar[int]
    templates: _containers.RepeatedScalarFieldContainer[bytes]
    version: int
    later_too: bool
    def __init__(self, templates: _Optional[_Iterable[bytes]] = ..., version: _Optional[int] = ..., later_too: _Optional[bool] = ...) -> None: ...

class SearchEachRequest(_message.Message):
    __slots__ = ("query", "probes")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    query: Query
    probes: _containers.RepeatedCompositeFieldContainer[StoredProbe]
    def __init__(self, query: _Optional[_Union[Query, _Mapping]] = ..., probes: _Optional[_Iterable[_Union[StoredProbe, _Mapping]]] = ...) -> None: ...

class SearchEachResponse(_message.Message):
    __slots__ = ("found",)
    FOUND_FIELD_NUMBER: _ClassVar[int]
    found: _containers.RepeatedCompositeFieldContainer[RoundHits]
    def __init__(self, found: _Optional[_Iterable[_Union[RoundHits, _Mapping]]] = ...) -> None: ...

class Comparison(_message.Message):
    __slots__ = ("probe", "enrolled")
    PROBE_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_FIELD_NUMBER: _ClassVar[int]
    probe: _containers.RepeatedScalarFieldContainer[bytes]
    enrolled: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, probe: _Optional[_Iterable[bytes]] = ..., enrolled: _Optional[_Iterable[bytes]] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("slice", "comparisons", "positions", "explain")
    SLICE_FIELD_NUMBER: _ClassVar[int]
    COMPARISONS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    slice: Slice
    comparisons: _containers.RepeatedCompositeFieldContainer[Comparison]
    positions: _types_pb2.Positions
    explain: bool
    def __init__(self, slice: _Optional[_Union[Slice, _Mapping]] = ..., comparisons: _Optional[_Iterable[_Union[Comparison, _Mapping]]] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ..., explain: _Optional[bool] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Compared]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Compared, _Mapping]]] = ...) -> None: ...

class Compared(_message.Message):
    __slots__ = ("fused", "prints")
    FUSED_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    fused: Fused
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.PrintScore]
    def __init__(self, fused: _Optional[_Union[Fused, _Mapping]] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.PrintScore, _Mapping]]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("slice", "view", "since")
    SLICE_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    slice: Slice
    view: View
    since: int
    def __init__(self, slice: _Optional[_Union[Slice, _Mapping]] = ..., view: _Optional[_Union[View, _Mapping]] = ..., since: _Optional[int] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("subjects", "classes", "memory", "damaged")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    subjects: int
    classes: _containers.ScalarMap[str, int]
    memory: int
    damaged: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, subjects: _Optional[int] = ..., classes: _Optional[_Mapping[str, int]] = ..., memory: _Optional[int] = ..., damaged: _Optional[_Iterable[int]] = ...) -> None: ...
