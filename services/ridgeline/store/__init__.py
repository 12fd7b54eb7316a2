"""The database, which is the only state that matters. Every call blocks and is thread-safe."""

from ridgeline.store.gallery import StoredGallery
from ridgeline.store.policy import Policy
from ridgeline.store.records import (
    Actor,
    Alias,
    Death,
    Delete,
    Diverged,
    Evidence,
    GalleryState,
    Head,
    Known,
    Print,
    Put,
    Ruling,
    Stale,
    Subject,
    Token,
    Version,
)
from ridgeline.store.store import Store

__all__ = [
    "Actor",
    "Alias",
    "Death",
    "Delete",
    "Diverged",
    "Evidence",
    "GalleryState",
    "Head",
    "Known",
    "Policy",
    "Print",
    "Put",
    "Ruling",
    "Stale",
    "Store",
    "StoredGallery",
    "Subject",
    "Token",
    "Version",
]
