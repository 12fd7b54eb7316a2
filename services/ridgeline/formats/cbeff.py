"""CBEFF, the wrapper that identity cards and registries keep records in, in its three usual forms.

Signatures are not checked.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree

from ridgeline.formats import base64_text
from ridgeline.formats.cursor import Cursor, damaged
from ridgeline.formats.limits import MAX_PARTS
from ridgeline.formats.positions import position_named
from ridgeline_client.errors import BadInput, LimitExceeded

_WHAT = "CBEFF wrapper"
_ENCRYPTED = "the record in the CBEFF wrapper is encrypted; decrypt it first"
_PIV_HEADER = 88  # bytes
_PIV_PRIVACY = 0x02  # a bit of the header's security options
# Tags of ISO 7816-11, ICAO 9303 and SP 800-73.
_TEMPLATE, _HEADER, _SUBTYPE = 0x7F60, 0xA1, 0x82
_GROUPS = (0x53, 0x63, 0x75, 0x76, 0x7F61)  # a PIV object, DG3, DG2, DG4, a group of templates
_BLOCKS = (0x5F2E, 0x7F2E, 0xBC)
_MAX_DEPTH = 4
_MAX_MARKUP = 100 * MAX_PARTS  # tags and attributes


class Block(NamedTuple):
    """A biometric data block, and the finger that the wrapper says it is (0 if it does not)."""

    data: bytes
    position: int = 0


def read_piv(data: bytes) -> list[Block]:
    """The patron format of SP 800-76: a header, the block and a signature."""
    security, length = Cursor(data, _WHAT).fields("xBI")
    if security & _PIV_PRIVACY:
        raise BadInput(_ENCRYPTED)
    return [Block(Cursor(data, _WHAT, at=_PIV_HEADER).take(length))]


def read_tlv(data: bytes) -> list[Block]:
    """The templates of ISO 7816-11, as in a passport's DG3, or a PIV card's data object."""
    tag, value = next(_objects(data))  # a card's padding or status word may follow
    blocks: list[Block] = []
    level = [(tag, value)]
    for _ in range(_MAX_DEPTH):
        blocks += [_template(value) for tag, value in level if tag == _TEMPLATE]
        blocks += [Block(value) for tag, value in level if tag in _BLOCKS]
        inner = (found for tag, value in level if tag in _GROUPS for found in _objects(value))
        level = _at_most_parts(inner)
    if level:
        raise LimitExceeded(f"the {_WHAT} is nested more than {_MAX_DEPTH} deep")
    return blocks


def read_xml(data: bytes) -> list[Block]:
    """The XML patron format of ISO 19785-3, in which each BIR element may hold a BDB."""
    if data.count(b"<") + data.count(b"=") > _MAX_MARKUP:
        raise LimitExceeded(f"the {_WHAT} has more than {_MAX_MARKUP:,} tags and attributes")
    try:
        root = ElementTree.fromstring(data, forbid_dtd=True)
    except DefusedXmlException:
        raise BadInput(f"the {_WHAT} has a DTD, which CBEFF does not use; remove it") from None
    except (ParseError, LookupError, ValueError):  # the last two for an unknown encoding
        raise damaged(_WHAT) from None
    blocks = []
    for record in root.iter():
        if text := record.findtext("{*}BDB", "").strip():
            if record.findtext("{*}BDBInfo/{*}Encryption", "").strip() in ("true", "1"):
                raise BadInput(_ENCRYPTED)
            subtype = record.findtext("{*}BDBInfo/{*}Subtype", "")
            blocks.append(Block(base64_text.decode(text.encode()), position_named(subtype) or 0))
    return blocks


def _template(data: bytes) -> Block:
    objects = dict(_at_most_parts(_objects(data)))
    header = dict(_at_most_parts(_objects(objects.get(_HEADER, b""))))
    finger, hand = divmod(int.from_bytes(header.get(_SUBTYPE, b"")[:1]), 4)  # right 1, left 2
    position = finger + 5 * (hand - 1) if 1 <= finger <= 5 and hand in (1, 2) else 0
    return Block(next((objects[tag] for tag in _BLOCKS if tag in objects), b""), position)


def _objects(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The tags and values of BER-TLV."""
    cursor = Cursor(data, _WHAT)
    while cursor.left:
        tag = cursor.number(1)
        if tag & 0x1F == 0x1F:
            tag = tag << 8 | cursor.number(1)
        length = cursor.number(1)
        yield tag, cursor.take(length if length < 0x80 else cursor.number(length - 0x80))


def _at_most_parts(objects: Iterator[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    found = list(islice(objects, MAX_PARTS + 1))
    if len(found) > MAX_PARTS:
        raise LimitExceeded(f"the {_WHAT} has more than {MAX_PARTS} parts")
    return found
