"""What an API key allows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

KEY_BYTES = 32  # of an API key's secret, and of an encryption key


class Scope(StrEnum):
    SEARCH = "search"  # learns who matches, and nothing of anyone else
    ENROL = "enrol"  # adds subjects
    AMEND = "amend"  # reads, changes and deletes them
    REVIEW = "review"  # sees the evidence, decides who is who, and overrides the check
    AUDIT = "audit"  # reads the audit trail
    ADMIN = "admin"  # includes the others


@dataclass(frozen=True, slots=True)
class Grant:
    name: str
    scopes: frozenset[Scope]
    gallery: str | None = None  # the only one that it may use

    def allows(self, scope: Scope) -> bool:
        return scope in self.scopes or Scope.ADMIN in self.scopes


class Keys(Protocol):
    @property
    def local(self) -> bool: ...

    def grant(self, secret: str) -> Grant | None: ...

    def in_use(self) -> bool: ...
