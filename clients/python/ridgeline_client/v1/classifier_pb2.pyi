# mypy: ignore-errors
from ridgeline_client.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Capture(_message.Message):
    __slots__ = ("scans",)
    SCANS_FIELD_NUMBER: _ClassVar[int]
    scans: _containers.RepeatedCompositeFieldContainer[_types_pb2.Scan]
    def __init__(self, scans: _Optional[_Iterable[_Union[_types_pb2.Scan, _Mapping]]] = ...) -> None: ...

class AnalyzeRequest(_message.Message):
    __slots__ = ("captures", "images", "ordering", "positions")
    CAPTURES_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    captures: _containers.RepeatedCompositeFieldContainer[Capture]
    images: bool
    ordering: _types_pb2.Ordering
    positions: _types_pb2.Positions
    def __init__(self, captures: _Optional[_Iterable[_Union[Capture, _Mapping]]] = ..., images: _Optional[bool] = ..., ordering: _Optional[_Union[_types_pb2.Ordering, str]] = ..., positions: _Optional[_Union[_types_pb2.Positions, str]] = ...) -> None: ...

class AnalyzeResponse(_message.Message):
    __slots__ = ("analyses",)
    ANALYSES_FIELD_NUMBER: _ClassVar[int]
    analyses: _containers.RepeatedCompositeFieldContainer[Analysis]
    def __init__(self, analyses: _Optional[_Iterable[_Union[Analysis, _Mapping]]] = ...) -> None: ...

class Analysis(_message.Message):
    __slots__ = ("error", "prints", "notes", "bin", "plan", "rounds")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    BIN_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    error: _types_pb2.Error
    prints: _containers.RepeatedCompositeFieldContainer[_types_pb2.Print]
    notes: _containers.RepeatedScalarFieldContainer[str]
    bin: int
    plan: bytes
    rounds: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, error: _Optional[_Union[_types_pb2.Error, _Mapping]] = ..., prints: _Optional[_Iterable[_Union[_types_pb2.Print, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., bin: _Optional[int] = ..., plan: _Optional[bytes] = ..., rounds: _Optional[_Iterable[str]] = ...) -> None: ...
