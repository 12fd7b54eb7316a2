"""What a caller gives, and the messages that carry it."""

import io
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Protocol, TypeAlias, TypedDict
from uuid import uuid4

from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_PRINTS, MAX_SCAN_BYTES
from ridgeline_client.results import Subject
from ridgeline_client.texts import is_inline, quoted
from ridgeline_client.v1 import cases_pb2, search_pb2, subjects_pb2, types_pb2

Effort = Literal["fast", "default", "thorough", "exact"]
Positions = Literal["prefer-own", "own", "swapped-hands", "any"]
Ordering = Literal["likelihood", "probability", "summed", "corrected"]
Stop = Literal["first-match", "first-bin", "exhaustive"]
IfExists = Literal["fail", "replace", "resume"]


class Template(Protocol):
    def to_bytes(self) -> bytes: ...


class Array(Protocol):
    @property
    def __array_interface__(self) -> dict[str, Any]: ...

    def tobytes(self) -> bytes: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Template | Array


@dataclass(frozen=True)
class Scan:
    """A print and what is known of it.

    The source is a path, a file's bytes, base64 text or a data URL, an array, a Pillow image or
    a template.
    """

    source: Source = field(repr=False)
    position: int = 0  # an ANSI/NIST code: 1-10 a finger, 13-14 a slap, and so on
    ppi: float | None = None
    pattern: str | None = None  # an examiner's class: A, T, L, R or W
    size: tuple[int, int] | None = None  # width and height, for a raw sensor buffer
    name: str = ""  # for errors and notes; a path is its own name


Prints: TypeAlias = Source | Scan | Sequence[Source | Scan]  # all of one person


@dataclass(frozen=True)
class Enrolled:
    """A probe made of an enrolled subject's prints."""

    subject: str


@dataclass(frozen=True)
class Check:
    """How checked enrolment looks for the person under another name, and for slips."""

    fpir: float | None = None  # the chance of refusing a stranger; 1e-6
    review_fpir: float | None = None  # the chance of listing one for review; 0.001
    positions: Positions | None = None  # "prefer-own"
    effort: Effort | None = None
    rotation: float | None = None  # degrees; any
    override: str = ""  # a reason to enrol whatever is found, for the audit trail
    hold: bool = False  # hold a duplicate for a decision, in place of refusing it


@dataclass(frozen=True)
class Enrollment:
    """One person of a bulk enrolment. The fields are the arguments of `enroll`."""

    subject: str
    prints: Prints = field(default=(), repr=False)
    metadata: Mapping[str, str] | None = None
    if_exists: IfExists = "fail"
    check: Check | bool = False
    no_fingers: bool = False


class SearchOptions(TypedDict, total=False):
    fpir: float  # the accepted chance that a stranger matches anyone; 0.001
    top: int  # the most candidates; 10
    stop: Stop | float  # or a score; "first-match"
    rotation: float  # degrees, up to 180; any
    effort: Effort
    positions: Positions  # "prefer-own"
    ordering: Ordering  # "likelihood"
    since: int  # only subjects written after this revision
    within: Collection[str]  # only these subjects
    explain: bool  # give each candidate's scores by finger, and the paired minutiae
    allow_partial: bool  # answer even if a slice cannot be reached


class PolicyChanges(TypedDict, total=False):
    keep_images: bool  # turning it off erases them
    require_check: bool  # check every new print, asked for or not
    min_quality: int  # of a print that is enrolled; 0
    max_fmr: float  # the highest that a caller other than an admin may ask for; 1e-6
    max_fpir: float  # the same; 0.001
    hold_duplicates: bool  # check every new print, and hold a duplicate for a decision


_CHOICES = {
    "effort": types_pb2.Effort,
    "positions": types_pb2.Positions,
    "ordering": types_pb2.Ordering,
    "stop": search_pb2.Stop,
    "if_exists": subjects_pb2.IfExists,
    "state": cases_pb2.State,
    "verdict": cases_pb2.Verdict,
}


@contextmanager
def checked_arguments() -> Iterator[None]:
    """Report as bad input what protobuf refuses to put in a message."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise BadInput(f"an argument has the wrong type or is out of range: {error}") from error


def with_enums(**fields: Any) -> dict[str, Any]:
    """The fields, with words such as effort="fast" turned into the protos' enum values."""
    for name in _CHOICES.keys() & fields.keys():
        if fields[name] is not None:
            values = _CHOICES[name].keys()[1:]
            word = str(fields[name])
            fields[name] = f"{name}_{word}".replace("-", "_").upper()
            if fields[name] not in values:
                words = ", ".join(v[len(name) + 1 :].lower().replace("_", "-") for v in values)
                raise BadInput(f"{name} cannot be {quoted(word)}; use one of {words}")
    return fields


def new_token() -> str:
    return uuid4().hex


def scan_messages(prints: Prints) -> list[types_pb2.Scan]:
    several = isinstance(prints, Sequence) and not isinstance(
        prints, str | bytes | bytearray | memoryview
    )
    sources: Any = prints if several else [prints]
    if len(sources) > MAX_PRINTS:
        raise LimitExceeded(f"{len(sources)} scans of one person; the limit is {MAX_PRINTS}")
    messages, room = [], MAX_SCAN_BYTES
    for source in sources:
        scan = source if isinstance(source, Scan) else Scan(source)
        fields = _content(scan, room)
        room -= len(fields["data"])
        if room < 0:
            raise LimitExceeded(
                f"{fields['name'] or 'scan'}: one person's scans may take "
                f"{MAX_SCAN_BYTES >> 20} MiB in all"
            )
        messages.append(
            types_pb2.Scan(position=scan.position, ppi=scan.ppi, pattern=scan.pattern, **fields)
        )
    return messages


def _content(scan: Scan, room: int) -> dict[str, Any]:
    source: Any = scan.source
    width, height = scan.size or (0, 0)
    fields = {"name": scan.name, "width": width, "height": height}
    if isinstance(source, str | os.PathLike) and is_inline(text := os.fsdecode(source)):
        return fields | {"data": text.encode(errors="replace")}
    if isinstance(source, str | os.PathLike):
        name = os.fsencode(scan.name or source).decode(errors="replace")
        try:
            with open(source, "rb") as file:
                return fields | {"name": name, "data": file.read(room + 1)}
        except OSError as error:
            raise BadInput(f"{name}: cannot read it: {error.strerror}") from error
    if isinstance(source, bytes | bytearray | memoryview):
        return fields | {"data": bytes(source)}
    if hasattr(source, "to_bytes") and not isinstance(source, int):
        return fields | {"data": source.to_bytes()}
    if hasattr(source, "getpalette"):  # a Pillow image, whose array may hold a palette's indices
        source.save(tiff := io.BytesIO(), "TIFF", compression=None, dpi=source.info.get("dpi"))
        return fields | {"data": tiff.getvalue()}
    layout = getattr(source, "__array_interface__", {})
    if len(layout.get("shape", ())) not in (2, 3):
        raise BadInput("a print must be a path, bytes, a template, or a 2-D or 3-D array of pixels")
    fields.update(zip(("height", "width", "channels"), layout["shape"], strict=False))
    return fields | {"data": source.tobytes(), "pixel_type": layout["typestr"]}


def probe_message(probe: Prints | Enrolled) -> search_pb2.Probe:
    if isinstance(probe, Enrolled):
        return search_pb2.Probe(subject=probe.subject)
    return search_pb2.Probe(scans=scan_messages(probe))


def options_message(options: SearchOptions) -> search_pb2.SearchOptions:
    fields: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if isinstance(fields.get("stop"), int | float):
        fields |= {"stop": "score", "stop_score": fields["stop"]}
    if isinstance(fields.get("within"), str):
        raise BadInput("within takes a list of subjects, not one name")
    if "within" in fields:
        fields["within"] = types_pb2.SubjectList(subjects=fields["within"])
    return search_pb2.SearchOptions(**with_enums(**fields))


def check_message(check: Check | bool) -> search_pb2.DuplicateCheck | None:
    if not check:
        return None
    fields = asdict(check) if isinstance(check, Check) else {}
    return search_pb2.DuplicateCheck(**with_enums(**fields))


def enrollment_message(enrollment: Enrollment) -> subjects_pb2.Enrollment:
    return subjects_pb2.Enrollment(
        subject=enrollment.subject,
        scans=scan_messages(enrollment.prints),
        metadata=enrollment.metadata,
        check=check_message(enrollment.check),
        no_fingers=enrollment.no_fingers,
        token=new_token(),
        **with_enums(if_exists=enrollment.if_exists),
    )


def subject_message(subject: Subject) -> subjects_pb2.Subject:
    """What another gallery needs of a subject."""
    prints = [
        types_pb2.Print(template=each.template, image=each.image, origin=each.origin)
        for each in subject.prints
    ]
    if not all(each.template for each in prints):
        raise BadInput(f"{quoted(subject.subject)} has no templates; get it with biometrics=True")
    if sum(each.ByteSize() for each in prints) > MAX_SCAN_BYTES:
        raise LimitExceeded(f"one person's prints may take {MAX_SCAN_BYTES >> 20} MiB in all")
    return subjects_pb2.Subject(
        subject=subject.subject,
        prints=prints,
        metadata=subject.metadata,
        enrolled_at=subject.enrolled_at,
        aliases=[asdict(alias) for alias in subject.aliases],
    )
