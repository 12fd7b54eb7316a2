# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Effort(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EFFORT_UNSPECIFIED: _ClassVar[Effort]
    EFFORT_FAST: _ClassVar[Effort]
    EFFORT_DEFAULT: _ClassVar[Effort]
    EFFORT_THOROUGH: _ClassVar[Effort]
    EFFORT_EXACT: _ClassVar[Effort]

class Positions(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    POSITIONS_UNSPECIFIED: _ClassVar[Positions]
    POSITIONS_OWN: _ClassVar[Positions]
    POSITIONS_SWAPPED_HANDS: _ClassVar[Positions]
    POSITIONS_ANY: _ClassVar[Positions]
    POSITIONS_PREFER_OWN: _ClassVar[Positions]

class Ordering(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ORDERING_UNSPECIFIED: _ClassVar[Ordering]
    ORDERING_LIKELIHOOD: _ClassVar[Ordering]
    ORDERING_PROBABILITY: _ClassVar[Ordering]
    ORDERING_SUMMED: _ClassVar[Ordering]
    ORDERING_CORRECTED: _ClassVar[Ordering]
EFFORT_UNSPECIFIED: Effort
EFFORT_FAST: Effort
EFFORT_DEFAULT: Effort
EFFORT_THOROUGH: Effort
EFFORT_EXACT: Effort
POSITIONS_UNSPECIFIED: Positions
POSITIONS_OWN: Positions
POSITIONS_SWAPPED_HANDS: Positions
POSITIONS_ANY: Positions
POSITIONS_PREFER_OWN: Positions
ORDERING_UNSPECIFIED: Ordering
ORDERING_LIKELIHOOD: Ordering
ORDERING_PROBABILITY: Ordering
ORDERING_SUMMED: Ordering
ORDERING_CORRECTED: Ordering

class Scan(_message.Message):
    __slots__ = ("data", "name", "ppi", "position", "pattern", "width", "height", "pixel_type", "channels")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PPI_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    PIXEL_TYPE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    ppi: float
    position: int
    pattern: str
    width: int
    height: int
    pixel_type: str
    channels: int
    def __init__(self, data: _Optional[bytes] = ..., name: _Optional[str] = ..., ppi: _Optional[float] = ..., position: _Optional[int] = ..., pattern: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., pixel_type: _Optional[str] = ..., channels: _Optional[int] = ...) -> None: ...

class Print(_message.Message):
    __slots__ = ("position", "quality", "minutiae", "classes", "ppi", "origin", "template", "image", "reasons")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    MINUTIAE_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    PPI_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    position: int
    quality: int
    minutiae: int
    classes: _containers.RepeatedScalarFieldContainer[float]
    ppi: int
    origin: str
    template: bytes
    image: bytes
    reasons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, position: _Optional[int] = ..., quality: _Optional[int] = ..., minutiae: _Optional[int] = ..., classes: _Optional[_Iterable[float]] = ..., ppi: _Optional[int] = ..., origin: _Optional[str] = ..., template: _Optional[bytes] = ..., image: _Optional[bytes] = ..., reasons: _Optional[_Iterable[str]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("type", "message", "subject", "score")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    type: str
    message: str
    subject: str
    score: float
    def __init__(self, type: _Optional[str] = ..., message: _Optional[str] = ..., subject: _Optional[str] = ..., score: _Optional[float] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("subject", "score", "metadata", "prints")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    PRINTS_FIELD_NUMBER: _ClassVar[int]
    subject: str
    score: float
    metadata: _containers.ScalarMap[str, str]
    prints: _containers.RepeatedCompositeFieldContainer[PrintScore]
    def __init__(self, subject: _Optional[str] = ..., score: _Optional[float] = ..., metadata: _Optional[_Mapping[str, str]] = ..., prints: _Optional[_Iterable[_Union[PrintScore, _Mapping]]] = ...) -> None: ...

class PrintScore(_message.Message):
    __slots__ = ("probe", "enrolled", "position", "score", "pairs")
    PROBE_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    probe: int
    enrolled: int
    position: int
    score: float
    pairs: _containers.RepeatedCompositeFieldContainer[MinutiaPair]
    def __init__(self, probe: _Optional[int] = ..., enrolled: _Optional[int] = ..., position: _Optional[int] = ..., score: _Optional[float] = ..., pairs: _Optional[_Iterable[_Union[MinutiaPair, _Mapping]]] = ...) -> None: ...

class MinutiaPair(_message.Message):
    __slots__ = ("probe", "enrolled")
    PROBE_FIELD_NUMBER: _ClassVar[int]
    ENROLLED_FIELD_NUMBER: _ClassVar[int]
    probe: Minutia
    enrolled: Minutia
    def __init__(self, probe: _Optional[_Union[Minutia, _Mapping]] = ..., enrolled: _Optional[_Union[Minutia, _Mapping]] = ...) -> None: ...

class Minutia(_message.Message):
    __slots__ = ("x", "y", "angle")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    ANGLE_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    angle: float
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., angle: _Optional[float] = ...) -> None: ...

class Work(_message.Message):
    __slots__ = ("screened", "checked", "compared")
    SCREENED_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    COMPARED_FIELD_NUMBER: _ClassVar[int]
    screened: int
    checked: int
    compared: int
    def __init__(self, screened: _Optional[int] = ..., checked: _Optional[int] = ..., compared: _Optional[int] = ...) -> None: ...

class SubjectList(_message.Message):
    __slots__ = ("subjects",)
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    subjects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, subjects: _Optional[_Iterable[str]] = ...) -> None: ...
