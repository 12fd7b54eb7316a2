"""The database, which is the only state that matters. Every call blocks and is thread-safe."""

from ridgeline.store.gallery import StoredGallery
from ridgeline.store.records import (
    Actor,
    Death,
    Delete,
    Diverged,
    Head,
    Print,
    Put,
    Stale,
    Subject,
    Version,
)
from ridgeline.store.store import Store

__all__ = [
    "Actor",
    "Death",
    "Delete",
    "Diverged",
    "Head",
    "Print",
    "Put",
    "Stale",
    "Store",
    "StoredGallery",
    "Subject",
    "Version",
]
