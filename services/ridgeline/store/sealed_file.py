"""Files that are private, encrypted, and either whole or refused: snapshots and exports.

After a header come frames, each a length and a sealed chunk that is bound to the header and to
its place in the file. An empty chunk marks the end.
"""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ridgeline.runtime.files import replacing
from ridgeline.store.encryption import Key, Keyring
from ridgeline_client.errors import BadInput, DataDamaged

MAGIC = b"RLSEALED"
FORMAT_VERSION = 1
CHUNK = 1 << 20
_HEADER = struct.Struct("<8sB4s16s")  # magic, version, key id, random
_NUMBER = struct.Struct("<I")


@contextmanager
def write_sealed(path: Path, key: Key) -> Iterator[BinaryIO]:
    with replacing(path) as file:
        frames = _FrameWriter(file, key)
        with io.BufferedWriter(frames, CHUNK) as stream:
            yield stream
        frames.write(b"")


@contextmanager
def read_sealed(path: Path, keyring: Keyring) -> Iterator[tuple[BinaryIO, Key]]:
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(MAGIC):
            raise BadInput(f"{path}: not a file that Ridgeline wrote")
        _, version, key_id, _ = _HEADER.unpack(header)
        if version != FORMAT_VERSION:
            raise BadInput(f"{path}: the file has format version {version}; upgrade Ridgeline")
        key = keyring[key_id]
        try:
            yield io.BufferedReader(_FrameReader(_chunks(file, header, keyring)), CHUNK), key
        except DataDamaged:
            raise DataDamaged(f"{path}: the file is truncated or damaged") from None


def _chunks(file: BinaryIO, header: bytes, keyring: Keyring) -> Iterator[bytes]:
    key_id = _HEADER.unpack(header)[2]
    for place in count():
        size = int.from_bytes(file.read(_NUMBER.size), "little")
        frame = file.read(min(size, 2 * CHUNK))
        if not frame.startswith(key_id):
            raise DataDamaged
        if not (chunk := keyring.open(frame, header + _NUMBER.pack(place))):
            return
        yield chunk


class _FrameWriter(io.RawIOBase):
    def __init__(self, file: BinaryIO, key: Key) -> None:
        self._file, self._key, self._places = file, key, count()
        self._header = _HEADER.pack(MAGIC, FORMAT_VERSION, key.id, os.urandom(16))
        file.write(self._header)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        chunk = data[:CHUNK]
        frame = self._key.seal(chunk, self._header + _NUMBER.pack(next(self._places)))
        self._file.writelines([_NUMBER.pack(len(frame)), frame])
        return len(chunk)


class _FrameReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._chunk.readinto(buffer):
            return size
        self._chunk = io.BytesIO(next(self._chunks, b""))
        return self._chunk.readinto(buffer)
