"""Encryption at rest, with AES-256-GCM."""

import base64
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ridgeline.runtime.keys import KEY_BYTES
from ridgeline_client.errors import DataDamaged, Misconfigured

ID_BYTES, NONCE_BYTES = 4, 12
NOT_ENCRYPTED = "the database is not wholly encrypted yet; run `ridgeline rekey` first"
_BODY = ID_BYTES + NONCE_BYTES


@dataclass(frozen=True, slots=True)
class Key:
    id: bytes
    cipher: AESGCM = field(repr=False)

    @classmethod
    def of(cls, secret: bytes) -> "Key":
        return cls(hashlib.sha256(secret).digest()[:ID_BYTES], AESGCM(secret))

    def seal(self, data: bytes, context: bytes) -> bytes:
        """The result opens only with the same `context`, which says where it belongs."""
        nonce = os.urandom(NONCE_BYTES)
        return self.id + nonce + self.cipher.encrypt(nonce, data, context)

    def open(self, sealed: bytes, context: bytes) -> bytes:
        try:
            return self.cipher.decrypt(sealed[ID_BYTES:_BODY], memoryview(sealed)[_BODY:], context)
        except (InvalidTag, ValueError):
            raise DataDamaged(
                "stored data is damaged, or was moved from another row; restore it from a backup"
            ) from None


# Without a key file, data is sealed with this public key: checked for damage, but not secret.
NO_KEY = Key.of(bytes(KEY_BYTES))


class Keyring:
    """The keys in a file, one a line in base64, the newest last.

    The file is read again when data needs a key that is not known, so a key can be added while
    the services run. Anyone can seal data with `NO_KEY`, so beside real keys it counts only if
    `plain` data is expected.
    """

    def __init__(self, path: Path | None, plain: bool) -> None:
        self.path, self._plain = path, plain or not path
        self._read()

    def __getitem__(self, key_id: bytes) -> Key:
        if key_id not in self._keys:
            self._read()
        if key := self._keys.get(key_id):
            return key
        if key_id == NO_KEY.id:
            raise Misconfigured(NOT_ENCRYPTED)
        remedy = f"{self.path} does not hold it" if self.path else "set RIDGELINE_ENCRYPTION_KEYS"
        raise Misconfigured(f"the data is encrypted with key {key_id.hex()}; {remedy}")

    def open(self, sealed: bytes, context: bytes) -> bytes:
        return self.key_of(sealed, context).open(sealed, context)

    def key_of(self, sealed: bytes, context: bytes) -> Key:
        if key := self._keys.get(sealed[:ID_BYTES]):
            return key
        for key in list(self._keys.values()):  # the damage may be to the key's id alone
            with suppress(DataDamaged):
                key.open(sealed, context)
                return key
        return self[sealed[:ID_BYTES]]

    def _read(self) -> None:
        keys = [NO_KEY] if self._plain else []
        if self.path:
            keys += map(Key.of, _read_secrets(self.path))
        self._keys = {key.id: key for key in keys}
        self.newest = keys[-1]


def _read_secrets(path: Path) -> list[bytes]:
    malformed = Misconfigured(f"{path}: each line must be a {KEY_BYTES}-byte key in base64")
    try:
        secrets = [base64.b64decode(line, validate=True) for line in path.read_bytes().split()]
    except OSError as error:
        raise Misconfigured(f"{path}: cannot read the encryption keys: {error.strerror}") from None
    except ValueError:
        raise malformed from None
    if {len(secret) for secret in secrets} != {KEY_BYTES}:
        raise malformed
    return secrets
