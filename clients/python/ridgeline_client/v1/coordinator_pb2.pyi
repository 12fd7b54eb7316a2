# mypy: ignore-errors
from ridgeline_client.v1 import audit_pb2 as _audit_pb2
from ridgeline_client.v1 import cases_pb2 as _cases_pb2
from ridgeline_client.v1 import search_pb2 as _search_pb2
from ridgeline_client.v1 import subjects_pb2 as _subjects_pb2
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExtractRequest(_message.Message):
    __slots__ = ("gallery", "scans", "images")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SCANS_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    scans: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    images: bool
    def __init__(self, gallery: _Optional[str] = ..., scans: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ..., images: _Optional[bool] = ...) -> None: ...

class ExtractResponse(_message.Message):
    __slots__ = ("prints", "notes")
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetCallerRequest(_message.Message):
    __slots__ = ("gallery",)
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    def __init__(self, gallery: _Optional[str] = ...) -> None: ...

class GetCallerResponse(_message.Message):
    __slots__ = ("name", "scopes", "galleries")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPES_FIELD_NUMBER: _ClassVar[int]
    GALLERIES_FIELD_NUMBER: _ClassVar[int]
    name: str
    scopes: _containers.RepeatedScalarFieldContainer[str]
    galleries: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., scopes: _Optional[_Iterable[str]] = ..., galleries: _Optional[_Iterable[str]] = ...) -> None: ...

class Gallery(_message.Message):
    __slots__ = ("name", "subjects", "prints", "revision", "epoch", "keep_images", "policy", "held")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    KEEP_IMAGES_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    name: str
    subjects: int
    prints: int
    revision: int
    epoch: str
    keep_images: bool
    policy: Policy
    held: int
    def __init__(self, name: _Optional[str] = ..., subjects: _Optional[int] = ..., prints: _Optional[int] = ..., revision: _Optional[int] = ..., epoch: _Optional[str] = ..., keep_images: _Optional[bool] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ..., held: _Optional[int] = ...) -> None: ...

class Policy(_message.Message):
    __slots__ = ("keep_images", "require_check", "min_quality", "max_fmr", "max_fpir", "hold_duplicates")
    KEEP_IMAGES_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_CHECK_FIELD_NUMBER: _ClassVar[int]
    MIN_QUALITY_FIELD_NUMBER: _ClassVar[int]
    MAX_FMR_FIELD_NUMBER: _ClassVar[int]
    MAX_FPIR_FIELD_NUMBER: _ClassVar[int]
    HOLD_DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    keep_images: bool
    require_check: bool
    min_quality: int
    max_fmr: float
    max_fpir: float
    hold_duplicates: bool
    def __init__(self, keep_images: _Optional[bool] = ..., require_check: _Optional[bool] = ..., min_quality: _Optional[int] = ..., max_fmr: _Optional[float] = ..., max_fpir: _Optional[float] = ..., hold_duplicates: _Optional[bool] = ...) -> None: ...

class SetPolicyRequest(_message.Message):
    __slots__ = ("gallery", "policy")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    policy: Policy
    def __init__(self, gallery: _Optional[str] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ...) -> None: ...

class SetPolicyResponse(_message.Message):
    __slots__ = ("policy",)
    POLICY_FIELD_NUMBER: _ClassVar[int]
    policy: Policy
    def __init__(self, policy: _Optional[_Union[Policy, _Mapping]] = ...) -> None: ...

class StatusRequest(_message.Message):
    __slots__ = ("gallery", "bins", "skip_shards")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    SKIP_SHARDS_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    bins: bool
    skip_shards: bool
    def __init__(self, gallery: _Optional[str] = ..., bins: _Optional[bool] = ..., skip_shards: _Optional[bool] = ...) -> None: ...

class StatusResponse(_message.Message):
    __slots__ = ("gallery", "classes", "bins", "shards", "outdated", "damaged")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class BinsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    gallery: Gallery
    classes: _containers.ScalarMap[str, int]
    bins: _containers.ScalarMap[int, int]
    shards: _containers.RepeatedCompositeFieldContainer[ShardStatus]
    outdated: int
    damaged: int
    def __init__(self, gallery: _Optional[_Union[Gallery, _Mapping]] = ..., classes: _Optional[_Mapping[str, int]] = ..., bins: _Optional[_Mapping[int, int]] = ..., shards: _Optional[_Iterable[_Union[ShardStatus, _Mapping]]] = ..., outdated: _Optional[int] = ..., damaged: _Optional[int] = ...) -> None: ...

class ShardStatus(_message.Message):
    __slots__ = ("slice", "address", "problem", "subjects", "classes", "memory")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SLICE_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    slice: int
    address: str
    problem: str
    subjects: int
    classes: _containers.ScalarMap[str, int]
    memory: int
    def __init__(self, slice: _Optional[int] = ..., address: _Optional[str] = ..., problem: _Optional[str] = ..., subjects: _Optional[int] = ..., classes: _Optional[_Mapping[str, int]] = ..., memory: _Optional[int] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("gallery", "repair")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    REPAIR_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    repair: bool
    def __init__(self, gallery: _Optional[str] = ..., repair: _Optional[bool] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ("done", "total", "problems", "repaired")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    REPAIRED_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    problems: _containers.RepeatedCompositeFieldContainer[Problem]
    repaired: _containers.RepeatedCompositeFieldContainer[Problem]
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ..., problems: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ..., repaired: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("gallery", "subject", "what", "remedy", "repairable")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    WHAT_FIELD_NUMBER: _ClassVar[int]
    REMEDY_FIELD_NUMBER: _ClassVar[int]
    REPAIRABLE_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    subject: str
    what: str
    remedy: str
    repairable: bool
    def __init__(self, gallery: _Optional[str] = ..., subject: _Optional[str] = ..., what: _Optional[str] = ..., remedy: _Optional[str] = ..., repairable: _Optional[bool] = ...) -> None: ...

class CreateGalleryRequest(_message.Message):
    __slots__ = ("gallery", "keep_images", "policy")
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    KEEP_IMAGES_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    keep_images: bool
    policy: Policy
    def __init__(self, gallery: _Optional[str] = ..., keep_images: _Optional[bool] = ..., policy: _Optional[_Union[Policy, _Mapping]] = ...) -> None: ...

class CreateGalleryResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListGalleriesRequest(_message.Message):
    __slots__ = ("gallery",)
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    def __init__(self, gallery: _Optional[str] = ...) -> None: ...

class ListGalleriesResponse(_message.Message):
    __slots__ = ("galleries",)
    GALLERIES_FIELD_NUMBER: _ClassVar[int]
    galleries: _containers.RepeatedCompositeFieldContainer[Gallery]
    def __init__(self, galleries: _Optional[_Iterable[_Union[Gallery, _Mapping]]] = ...) -> None: ...

class DeleteGalleryRequest(_message.Message):
    __slots__ = ("gallery",)
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    gallery: str
    def __init__(self, gallery: _Optional[str] = ...) -> None: ...

class DeleteGalleryResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
