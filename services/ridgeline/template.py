"""A template: all that is kept of one print, and its stored form.

One convention holds throughout: pixels at 500 ppi, origin top left, y down, and angles
counter-clockwise as displayed, from +x. A minutia points back along the ridge for an ending and
into the valley for a bifurcation, as in ISO 19794-2.
"""

import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline_client.errors import BadInput, LimitExceeded

PPI = 500
CLASSES = "ATLRW"  # arch, tented arch, left loop, right loop, whorl
MIN_MINUTIAE = 4
MAX_MINUTIAE = 255
MAX_SIDE = 2048  # pixels; a rolled thumb takes about 800
ANGLE_STEPS = 256  # to a full turn

Pixels = NDArray[np.uint8]  # a grey image

MINUTIA = np.dtype(
    [
        ("x", "<i2"),
        ("y", "<i2"),
        ("angle", "u1"),  # in ANGLE_STEPS
        ("kind", "u1"),  # a Kind
        ("reliability", "u1"),  # the chance that the minutia is real, 1-100
    ]
)

DESCRIPTOR = np.dtype("<u8")
DESCRIPTOR_BITS = 64

CELL = 16  # pixels to a side of a ridge field's cell
ORIENTATION_STEPS = 128  # to a half turn
PERIOD_STEPS = 64  # spaced by equal ratios from MIN_PERIOD to MAX_PERIOD
CLARITY_STEPS = 8
MIN_PERIOD, USUAL_PERIOD, MAX_PERIOD = 4.0, 9.0, 20.0
PERIOD_STEP = float(np.log(MAX_PERIOD / MIN_PERIOD)) / (PERIOD_STEPS - 1)

MAGIC = b"RLT"
# The header, the minutiae and the field's cells; in version 2, the descriptors follow, and the
# top bit of a minutia's kind says that it is faint.
PLAIN_VERSION, DESCRIBED_VERSION = 1, 2
# magic, version, width, height, minutiae, rows, columns, quality, position, impression, examined,
# one probability per class, extractor, classifier
_HEADER = struct.Struct("<3sBHHBBBBBB?5HII")
_CERTAIN = 65535
_FAINT = 0x80


class Kind(IntEnum):
    OTHER = 0
    ENDING = 1
    BIFURCATION = 2


# The bytes that each version stores for a minutia's kind.
_KINDS: dict[int, set[int]] = {
    PLAIN_VERSION: set(Kind),
    DESCRIBED_VERSION: {kind | mark for kind in Kind for mark in (0, _FAINT)},
}


class Impression(IntEnum):
    UNKNOWN = 0
    FLAT = 1
    ROLLED = 2


@dataclass(frozen=True, eq=False, slots=True)
class RidgeField:
    """Mask, orientation and period. Cell [r, c] covers the pixels from (c * CELL, r * CELL)."""

    cells: NDArray[np.uint16]  # from the top bit: orientation 7, period 6, clarity 3

    @classmethod
    def of(cls, orientation: ArrayLike, period: ArrayLike, clarity: ArrayLike) -> Self:
        """Quantise radians, pixels and a 0-1 clarity, which is 0 outside the print."""
        turn = np.rint(np.multiply(orientation, ORIENTATION_STEPS / np.pi)).astype(np.int32)
        ratio = np.clip(period, MIN_PERIOD, MAX_PERIOD) / MIN_PERIOD
        spacing = np.rint(np.log(ratio) / PERIOD_STEP).astype(np.int32)
        level = np.ceil(np.clip(clarity, 0, 1) * (CLARITY_STEPS - 1)).astype(np.int32)
        cells = (turn % ORIENTATION_STEPS) << 9 | spacing << 3 | level
        return cls(np.where(level > 0, cells, 0).astype(np.uint16))

    @property
    def orientation(self) -> NDArray[np.floating]:
        """The ridges' direction, from 0 to pi."""
        return (self.cells >> 9) * np.float32(np.pi / ORIENTATION_STEPS)

    @property
    def period(self) -> NDArray[np.floating]:
        """Pixels from ridge to ridge."""
        return MIN_PERIOD * np.exp((self.cells >> 3 & 63) * np.float32(PERIOD_STEP))

    @property
    def clarity(self) -> NDArray[np.floating]:
        """How surely the ridges were read, from 0 (no print) to 1."""
        return (self.cells & 7) / np.float32(CLARITY_STEPS - 1)

    @property
    def mask(self) -> NDArray[np.bool_]:
        return (self.cells & 7) > 0


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Template:
    """One print. It has no `field` if it came as minutiae alone."""

    minutiae: NDArray[np.void]  # of MINUTIA
    width: int
    height: int
    field: RidgeField | None = None
    quality: int = 0  # 0-100
    position: int = 0  # ANSI finger position 1-10, or 0 if unknown
    impression: Impression = Impression.UNKNOWN
    classes: tuple[float, ...] = ()  # probabilities in the order of CLASSES, once classified
    examined: bool = False  # an examiner gave the class
    extractor: int = 0  # digest of the model that extracted it; 0 for another vendor's
    classifier: int = 0  # digest of the model that classified it
    # The image around each minutia. Compare two by Hamming distance, if `extractor` is the same.
    descriptors: NDArray[np.uint64] | None = None
    # Whether each minutia lies where the print is as faint as an earlier finger's residue.
    faint: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        for name, values in (("descriptor", self.descriptors), ("faint mark", self.faint)):
            if values is not None and len(values) != len(self.minutiae):
                raise ValueError(f"a template needs one {name} for each minutia; see `keeping`")

    def __repr__(self) -> str:
        return f"Template(position={self.position}, quality={self.quality})"

    def keeping(self, chosen: NDArray[Any] | slice) -> Self:
        """With only these minutiae (a mask, indices or a slice), and what belongs to them."""
        descriptors = None if self.descriptors is None else self.descriptors[chosen]
        faint = None if self.faint is None else self.faint[chosen]
        return replace(self, minutiae=self.minutiae[chosen], descriptors=descriptors, faint=faint)

    def to_bytes(self) -> bytes:
        cells = np.empty((0, 0), "<u2") if self.field is None else self.field.cells
        header = _HEADER.pack(
            MAGIC,
            PLAIN_VERSION if self.descriptors is None else DESCRIBED_VERSION,
            self.width,
            self.height,
            len(self.minutiae),
            *cells.shape,
            self.quality,
            self.position,
            self.impression,
            self.examined,
            *(round(p * _CERTAIN) for p in self.classes or (0,) * len(CLASSES)),
            self.extractor,
            self.classifier,
        )
        if self.descriptors is None:
            return header + self.minutiae.tobytes() + cells.tobytes()
        marked = self.minutiae.copy()
        if self.faint is not None:
            marked["kind"][self.faint] |= _FAINT
        return header + marked.tobytes() + cells.tobytes() + self.descriptors.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) < _HEADER.size or not data.startswith(MAGIC):
            raise BadInput("not a Ridgeline template")
        _, version, width, height, count, rows, columns, *rest = _HEADER.unpack_from(data)
        quality, position, impression, examined, *classes, extractor, classifier = rest
        if version not in (PLAIN_VERSION, DESCRIBED_VERSION):
            raise BadInput(f"the template has format version {version}; upgrade Ridgeline")
        if max(width, height, rows * CELL, columns * CELL) > MAX_SIDE:
            raise LimitExceeded(f"the template covers more than {MAX_SIDE} pixels a side")
        cells_at = _HEADER.size + count * MINUTIA.itemsize
        descriptors_at = cells_at + 2 * rows * columns
        described = version == DESCRIBED_VERSION
        if (
            len(data) != descriptors_at + (count * DESCRIPTOR.itemsize if described else 0)
            or quality > 100
            or position > 10
            or impression > Impression.ROLLED
            or (examined and not any(classes))
            or not _in_range(data[_HEADER.size : cells_at], _KINDS[version])
        ):
            raise BadInput("the template is truncated or damaged; extract it again")
        cells = np.frombuffer(data, "<u2", rows * columns, cells_at).reshape(rows, columns)
        minutiae, descriptors, faint = np.frombuffer(data, MINUTIA, count, _HEADER.size), None, None
        if described:
            # Copied, since they are not aligned in `data`.
            descriptors = np.frombuffer(data, DESCRIPTOR, count, descriptors_at).copy()
            minutiae, faint = minutiae.copy(), minutiae["kind"] >= _FAINT
            minutiae["kind"] %= _FAINT
        return cls(
            minutiae,
            width,
            height,
            RidgeField(cells) if cells.size else None,
            quality,
            position,
            Impression(impression),
            tuple(p / _CERTAIN for p in classes) if any(classes) else (),
            examined,
            extractor,
            classifier,
            descriptors,
            faint,
        )


def extractor_of(stored: bytes) -> int:
    """`Template.extractor` from a valid template's bytes, without reading the rest."""
    *_, extractor, _ = _HEADER.unpack_from(stored)
    return int(extractor)


def _in_range(minutiae: bytes, kinds: set[int]) -> bool:
    """Checks the fields' top bytes, which is many times quicker than numpy on so few."""
    step = MINUTIA.itemsize
    return not minutiae or (
        max(minutiae[1::step] + minutiae[3::step]) < MAX_SIDE >> 8
        and kinds.issuperset(minutiae[5::step])
        and max(minutiae[6::step]) <= 100
    )


def minutiae_of(
    x: ArrayLike, y: ArrayLike, angle: ArrayLike, kind: ArrayLike, reliability: ArrayLike
) -> NDArray[np.void]:
    """Quantise pixels, radians and a 0-1 reliability, each clipped to its range, into MINUTIA."""
    minutiae = np.empty(np.size(x), MINUTIA)
    minutiae["x"], minutiae["y"] = np.rint(np.array([x, y])).clip(0, MAX_SIDE - 1)
    minutiae["kind"] = kind
    steps = np.rint(np.multiply(angle, ANGLE_STEPS / (2 * np.pi))).astype(np.int64)
    minutiae["angle"] = steps % ANGLE_STEPS
    minutiae["reliability"] = np.clip(np.rint(np.multiply(reliability, 100)), 1, 100)
    return minutiae


def radians(minutiae: NDArray[np.void]) -> NDArray[np.float64]:
    """The minutiae's directions, from 0 to 2 pi."""
    return minutiae["angle"] * (2 * np.pi / ANGLE_STEPS)
