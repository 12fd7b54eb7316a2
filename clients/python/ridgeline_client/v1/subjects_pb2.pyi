# mypy: ignore-errors
from ridgeline_client.v1 import search_pb2 as _search_pb2
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class IfExists(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IF_EXISTS_UNSPECIFIED: _ClassVar[IfExists]
    IF_EXISTS_FAIL: _ClassVar[IfExists]
    IF_EXISTS_REPLACE: _ClassVar[IfExists]
    IF_EXISTS_RESUME: _ClassVar[IfExists]
IF_EXISTS_UNSPECIFIED: IfExists
IF_EXISTS_FAIL: IfExists
IF_EXISTS_REPLACE: IfExists
IF_EXISTS_RESUME: IfExists

class Enrollment(_message.Message):
    __slots__ = ("subject", "scans", "metadata", "if_exists", "check", "no_fingers", "token")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SCANS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    IF_EXISTS_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    NO_FINGERS_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    subject: str
    scans: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    metadata: _containers.ScalarMap[str, str]
    if_exists: IfExists
    check: _search_pb2.DuplicateCheck
    no_fingers: bool
    token: str
    def __init__(self, subject: _Optional[str] = ..., scans: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., if_exists: _Optional[_Union[IfExists, str]] = ..., check: _Optional[_Union[_search_pb2.DuplicateCheck, _Mapping]] = ..., no_fingers: _Optional[bool] = ..., token: _Optional[str] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("subject", "revision", "prints", "notes", "review", "unchanged", "held", "case", "erased")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    CASE_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    subject: str
    revision: int
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    notes: _containers.RepeatedScalarFieldContainer[str]
    review: _containers.RepeatedCompositeFieldContainer[_types_pb2.Candidate]
    unchanged: bool
    held: bool
    case: int
    erased: bool
    def __init__(self, subject: _Optional[str] = ..., revision: _Optional[int] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., review: _Optional[_Iterable[_Union[_types_pb2.Candidate, _Mapping]]] = ..., unchanged: _Optional[bool] = ..., held: _Optional[bool] = ..., case: _Optional[int] = ..., erased: _Optional[bool] = ...) -> None: ...

class Subject(_message.Message):
    __slots__ = ("subject", "revision", "prints", "metadata", "bin", "no_fingers", "merged", "enrolled_at", "aliases", "held", "damaged")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    BIN_FIELD_NUMBER: _ClassVar[int]
    NO_FINGERS_FIELD_NUMBER: _ClassVar[int]
    MERGED_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_AT_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    subject: str
    revision: int
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    metadata: _containers.ScalarMap[str, str]
    bin: str
    no_fingers: bool
    merged: _containers.RepeatedScalarFieldContainer[str]
    enrolled_at: float
    aliases: _containers.RepeatedCompositeFieldContainer[Alias]
    held: bool
    damaged: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, subject: _Optional[str] = ..., revision: _Optional[int] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., bin: _Optional[str] = ..., no_fingers: _Optional[bool] = ..., merged: _Optional[_Iterable[str]] = ..., enrolled_at: _Optional[float] = ..., aliases: _Optional[_Iterable[_Union[Alias, _Mapping]]] = ..., held: _Optional[bool] = ..., damaged: _Optional[_Iterable[str]] = ...) -> None: ...

class Alias(_message.Message):
    __slots__ = ("name", "metadata", "enrolled_at", "via")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_AT_FIELD_NUMBER: _ClassVar[int]
    VIA_FIELD_NUMBER: _ClassVar[int]
    name: str
    metadata: _containers.ScalarMap[str, str]
    enrolled_at: float
    via: str
    def __init__(self, name: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ..., enrolled_at: _Optional[float] = ..., via: _Optional[str] = ...) -> None: ...

class EnrollRequest(_message.Message):
    __slots__ = ("gallery", "enrollment")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ENROLLMENT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    enrollment: Enrollment
    def __init__(self, gallery: _Optional[str] = ..., enrollment: _Optional[_Union[Enrollment, _Mapping]] = ...) -> None: ...

class EnrollResponse(_message.Message):
    __slots__ = ("receipt",)
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    receipt: Receipt
    def __init__(self, receipt: _Optional[_Union[Receipt, _Mapping]] = ...) -> None: ...

class EnrollStreamRequest(_message.Message):
    __slots__ = ("gallery", "enrollments")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ENROLLMENTS_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    enrollments: _containers.RepeatedCompositeFieldContainer[Enrollment]
    def __init__(self, gallery: _Optional[str] = ..., enrollments: _Optional[_Iterable[_Union[Enrollment, _Mapping]]] = ...) -> None: ...

class EnrollStreamResponse(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Outcome]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ...) -> None: ...

class ImportRequest(_message.Message):
    __slots__ = ("gallery", "subjects", "override", "revive")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    REVIVE_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subjects: _containers.RepeatedCompositeFieldContainer[Subject]
    override: str
    revive: bool
    def __init__(self, gallery: _Optional[str] = ..., subjects: _Optional[_Iterable[_Union[Subject, _Mapping]]] = ..., override: _Optional[str] = ..., revive: _Optional[bool] = ...) -> None: ...

class ImportResponse(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Outcome]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("receipt", "error")
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    receipt: Receipt
    error: _types_pb2.Error
    def __init__(self, receipt: _Optional[_Union[Receipt, _Mapping]] = ..., error: _Optional[_Union[_types_pb2.Error, _Mapping]] = ...) -> None: ...

class ReplaceRequest(_message.Message):
    __slots__ = ("gallery", "enrollment")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    ENROLLMENT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    enrollment: Enrollment
    def __init__(self, gallery: _Optional[str] = ..., enrollment: _Optional[_Union[Enrollment, _Mapping]] = ...) -> None: ...

class ReplaceResponse(_message.Message):
    __slots__ = ("receipt",)
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    receipt: Receipt
    def __init__(self, receipt: _Optional[_Union[Receipt, _Mapping]] = ...) -> None: ...

class UpdateRequest(_message.Message):
    __slots__ = ("gallery", "subject", "add", "remove", "metadata", "check", "revision", "token")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    add: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    remove: _containers.RepeatedScalarFieldContainer[int]
    metadata: _containers.ScalarMap[str, str]
    check: _search_pb2.DuplicateCheck
    revision: int
    token: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., add: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ..., remove: _Optional[_Iterable[int]] = ..., metadata: _Optional[_Mapping[str, str]] = ..., check: _Optional[_Union[_search_pb2.DuplicateCheck, _Mapping]] = ..., revision: _Optional[int] = ..., token: _Optional[str] = ...) -> None: ...

class UpdateResponse(_message.Message):
    __slots__ = ("receipt",)
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    receipt: Receipt
    def __init__(self, receipt: _Optional[_Union[Receipt, _Mapping]] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ("gallery", "subject")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ("subject",)
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    subject: Subject
    def __init__(self, subject: _Optional[_Union[Subject, _Mapping]] = ...) -> None: ...

class GetBiometricsRequest(_message.Message):
    __slots__ = ("gallery", "subject")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ...) -> None: ...

class GetBiometricsResponse(_message.Message):
    __slots__ = ("subject",)
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    subject: Subject
    def __init__(self, subject: _Optional[_Union[Subject, _Mapping]] = ...) -> None: ...

class ListRequest(_message.Message):
    __slots__ = ("gallery", "page", "limit", "containing")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    CONTAINING_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    page: str
    limit: int
    containing: str
    def __init__(self, gallery: _Optional[str] = ..., page: _Optional[str] = ..., limit: _Optional[int] = ..., containing: _Optional[str] = ...) -> None: ...

class ListResponse(_message.Message):
    __slots__ = ("subjects", "next_page")
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_FIELD_NUMBER: _ClassVar[int]
    subjects: _containers.RepeatedCompositeFieldContainer[Subject]
    next_page: str
    def __init__(self, subjects: _Optional[_Iterable[_Union[Subject, _Mapping]]] = ..., next_page: _Optional[str] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ("gallery", "subject", "token")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    token: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., token: _Optional[str] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class MergeRequest(_message.Message):
    __slots__ = ("gallery", "subject", "other", "token", "reason")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    other: str
    token: str
    reason: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., other: _Optional[str] = ..., token: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class MergeResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class UnmergeRequest(_message.Message):
    __slots__ = ("gallery", "subject", "other", "token", "reason")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    other: str
    token: str
    reason: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., other: _Optional[str] = ..., token: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class UnmergeResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class ListReviewsRequest(_message.Message):
    __slots__ = ("gallery", "page", "limit")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    page: str
    limit: int
    def __init__(self, gallery: _Optional[str] = ..., page: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListReviewsResponse(_message.Message):
    __slots__ = ("pairs", "next_page")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_FIELD_NUMBER: _ClassVar[int]
    pairs: _containers.RepeatedCompositeFieldContainer[_search_pb2.Pair]
    next_page: str
    def __init__(self, pairs: _Optional[_Iterable[_Union[_search_pb2.Pair, _Mapping]]] = ..., next_page: _Optional[str] = ...) -> None: ...

class MarkDifferentRequest(_message.Message):
    __slots__ = ("gallery", "subject", "other", "reason")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    other: str
    reason: str
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., other: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class MarkDifferentResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReextractRequest(_message.Message):
    __slots__ = ("gallery",)
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    def __init__(self, gallery: _Optional[str] = ...) -> None: ...

class ReextractResponse(_message.Message):
    __slots__ = ("done", "total", "changed", "failures")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    changed: int
    failures: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ..., changed: _Optional[int] = ..., failures: _Optional[_Iterable[str]] = ...) -> None: ...
