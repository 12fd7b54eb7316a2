"""Finger image records: ISO 19794-4 (2005, 2011) and ANSI 381."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ridgeline.formats import images, raw
from ridgeline.formats.contents import (
    IMPRESSIONS,
    Contents,
    Resolution,
    Scan,
    plausible,
    resolution,
)
from ridgeline.formats.cursor import Cursor
from ridgeline.formats.limits import MAX_PARTS
from ridgeline.formats.positions import print_name
from ridgeline.formats.signatures import IMAGES, format_of
from ridgeline.template import Impression
from ridgeline_client.errors import BadInput

_PER_CM = 2
_UNCOMPRESSED = (0, 1)  # a byte or two to a pixel, and bit-packed
_ISO_HEADER, _VIEW_HEADER = 32, 14


@dataclass(frozen=True, repr=False)
class Wrapped:
    """An image inside a container, with what the container says of it."""

    data: bytes
    uncompressed: bool
    size: tuple[int, int]
    depth: int
    ppi: Resolution | None
    position: int
    impression: int

    def decode(self, contents: Contents) -> Scan:
        """By the image's own signature, since containers often mislabel their compression."""
        width, height = self.size
        name = format_of(self.data)
        scan: Scan | None
        whole_bytes = self.depth <= 16 and len(self.data) == width * height * -(-self.depth // 8)
        if self.uncompressed and whole_bytes:
            scan = Scan(images.from_samples(self.data, width, height, contents))
        elif name in IMAGES:
            scan = next(images.decode(self.data, name, contents), None)
        elif self.uncompressed and self.depth == 4:
            scan = Scan(raw.read(self.data, width, height, contents))
        else:
            scan = None
        if scan is None:
            raise BadInput("the image is damaged, or has an unknown compression")
        taken = IMPRESSIONS.get(self.impression, Impression.UNKNOWN)
        ppi = plausible(self.ppi) or scan.ppi
        return replace(scan, ppi=ppi, position=self.position, impression=taken)


def read(data: bytes, contents: Contents) -> None:
    record = Cursor(data, "finger image record", at=4)
    views = {b"010\0": _views_2005, b"020\0": _views_2011}.get(record.take(4))
    if views is None:
        raise BadInput("the finger image record has an unknown version; export ISO 19794-4")
    for number, view in enumerate(views(record), 1):
        with contents.part(print_name(view.position, number)):
            if contents.admit_position(view.position):
                contents.scans.append(view.decode(contents))


def _views_2005(record: Cursor) -> Iterator[Wrapped]:
    length = record.number(6)
    if not _views_fill(record.data, _ISO_HEADER, length):
        record.take(4)  # ANSI 381's product id
    units, across, down, depth, compression = record.fields("5xB4xHHBB2x")
    ppi = resolution(across, down, per_cm=units == _PER_CM)
    while record.at < length:
        size, position, impression, width, height = record.fields("IB3xBHHx")
        data, bare = record.take(size - _VIEW_HEADER), compression in _UNCOMPRESSED
        yield Wrapped(data, bare, (width, height), depth, ppi, position, impression)


def _views_fill(data: bytes, at: int, length: int) -> bool:
    for _ in range(MAX_PARTS):
        if at >= length:
            break
        at += int.from_bytes(data[at : at + 4])
    return at == length


def _views_2011(record: Cursor) -> Iterator[Wrapped]:
    count, certified = record.fields("4xHBx")
    for _ in range(count):
        view = record.representation(certified)
        position, units, across, down, depth, compression = view.fields("BxB4xHHBB")
        impression, width, height, size = view.fields("BHHI")
        ppi = resolution(across, down, per_cm=units == _PER_CM)
        bare = compression in _UNCOMPRESSED
        yield Wrapped(view.take(size), bare, (width, height), depth, ppi, position, impression)
