"""What goes into the store and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ridgeline.store.case import Origin
from ridgeline.store.policy import Policy
from ridgeline.store.schema import VERSION_BITS
from ridgeline_client.errors import Conflict


class Stale(Conflict):
    """What a conditional write relied on has changed. Read again, then write again."""


class Diverged(Conflict):
    """The gallery's history no longer includes a revision that was read from it."""


@dataclass(frozen=True, slots=True)
class Actor:
    """Who is acting, for the audit trail."""

    name: str
    request_id: str = ""


@dataclass(frozen=True, slots=True)
class Head:
    """A gallery at one revision."""

    epoch: str  # random, and new after an import
    revision: int
    subjects: int
    prints: int
    stamp: int  # when it was written, in ns; tells two histories of a restored database apart


@dataclass(frozen=True, slots=True)
class GalleryState:
    name: str
    head: Head
    policy: Policy
    used: bool  # whether anyone has been enrolled in this epoch
    held: int  # of its subjects


@dataclass(frozen=True, slots=True)
class Evidence:
    """What an audit entry says of a decision. A field that does not apply is None."""

    score: float | None = None
    threshold: float | None = None
    model: str | None = None  # the scoring version
    checked: bool | None = None  # for new prints: whether the check ran
    disclosed: tuple[str, ...] = ()  # the subjects of whom the caller was told


class Token(NamedTuple):
    """Makes a retry safe: a repeat of the same request is answered, not applied."""

    text: str
    checksum: int  # of the request


@dataclass(frozen=True, slots=True)
class Ruling:
    """What goes with a decision on a case, or with undoing one."""

    reason: str = ""
    case: int = 0  # if it is given, it must still be at `version`
    version: int = 0
    token: str = ""


@dataclass(frozen=True, slots=True)
class Print:
    template: bytes = field(repr=False)
    image: bytes = field(default=b"", repr=False)  # stored only if the gallery keeps images
    origin: str = ""  # the subject that it was merged in from


@dataclass(frozen=True, slots=True)
class Alias:
    """What is kept, besides its prints, of a subject that was merged into another."""

    metadata: Mapping[str, str] = field(default_factory=dict)
    enrolled_at: float = 0.0  # Unix time, or 0 if it is not known
    via: str = ""  # the alias that it had been merged into before, if any


class Known(NamedTuple):
    """A name as it is stored, and the subject that has it: another one if it is an alias."""

    name: str
    subject: str


class Part(StrEnum):
    """What of a subject can be damaged by itself."""

    PRINTS = "prints"  # with the name and all else that a search relies on
    METADATA = "metadata"  # with the aliases
    IMAGES = "images"


class Damage(NamedTuple):
    """A part of a version that cannot be read."""

    id: int
    subject: str  # as its row has it, which may be the damage; empty if the row is gone
    part: Part

    @property
    def number(self) -> int:
        """Within its gallery."""
        return self.id % (1 << VERSION_BITS)


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    bin: int
    prints: tuple[Print, ...]
    metadata: Mapping[str, str] = field(default_factory=dict)
    merged: Mapping[str, Alias] = field(default_factory=dict)
    revision: int = 0  # of its last change; set by the store
    enrolled_at: float = 0.0  # Unix time; set by the store
    held: bool = False  # for a decision; only checked enrolment and de-duplication find it
    damaged: tuple[Part, ...] = ()  # what could not be read, and is left empty


@dataclass(frozen=True, slots=True)
class Put:
    """An alias that the subject no longer has is erased, unless it returns in the same write."""

    subject: Subject
    exists: bool | None = False  # whether it must be enrolled already; None for either
    expect: int | None = None  # the revision that the subject must still have; 0 for no subject
    token: Token | None = None
    review: Mapping[str, float] = field(default_factory=dict)  # matches for a case, with scores
    origin: Origin = Origin.CHECK  # of that case
    captured: bool = False  # an enrolled subject has new prints
    parted_from: str = ""  # in an unmerge, the subject that stays
    action: str = "enrol"  # this and the next two are for the audit trail
    detail: str = ""
    evidence: Evidence = Evidence()
    returning: bool = False  # it was enrolled before, so it keeps its name whatever looks alike

    @property
    def name(self) -> str:
        return self.subject.name


@dataclass(frozen=True, slots=True)
class Delete:
    name: str
    token: Token | None = None
    expect: int | None = None
    into: str = ""  # in a merge, the subject that takes over its prints,
    held: frozenset[str] = frozenset()  # and the names of either that were held


Change = Put | Delete


class Version(NamedTuple):
    """A subject's prints, from one write until the next."""

    id: int
    subject: str
    bin: int
    born: int  # revision
    templates: tuple[bytes, ...]
    held: bool = False

    def __repr__(self) -> str:
        return f"Version(id={self.id})"


class Death(NamedTuple):
    """The end of a version. If `erased`, every copy of it must go."""

    id: int
    revision: int
    erased: bool
