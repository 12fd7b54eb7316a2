"""Reads big-endian fields from untrusted bytes."""

import struct
from typing import Any

from ridgeline_client.errors import BadInput


class Cursor:
    """A place in some bytes. Reading past their end is a BadInput that names `what` they are."""

    def __init__(self, data: bytes, what: str, at: int = 0) -> None:
        self.data, self.what, self.at = data, what, at

    @property
    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, count: int) -> bytes:
        if not 0 <= count <= self.left:
            raise self.damaged()
        self.at += count
        return self.data[self.at - count : self.at]

    def part(self, count: int) -> "Cursor":
        """A cursor over the next `count` bytes alone."""
        return Cursor(self.take(count), self.what)

    def fields(self, layout: str) -> tuple[Any, ...]:
        """The next fields, by a `struct` layout."""
        return struct.unpack(">" + layout, self.take(struct.calcsize(">" + layout)))

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def representation(self, certified: bool) -> "Cursor":
        """The next view of an ISO 19794 record of 2011, past its capture details."""
        length = self.number(4) - 4
        view = self.part(min(length, self.left))  # what is missing may be extended data alone
        view.take(14)  # date, time and device
        view.take(5 * view.number(1))  # quality scores
        if certified:
            view.take(3 * view.number(1))
        return view

    def damaged(self) -> BadInput:
        return damaged(self.what)


def damaged(what: str) -> BadInput:
    return BadInput(f"the {what} is truncated or damaged; copy or export it again")
