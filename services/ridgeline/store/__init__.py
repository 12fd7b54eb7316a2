"""The database, which is the only state that matters. Every call blocks and is thread-safe."""

from ridgeline.store.gallery import StoredGallery
from ridgeline.store.policy import Policy
from ridgeline.store.records import (
    Actor,
    Alias,
    Damage,
    Death,
    Delete,
    Diverged,
    Evidence,
    GalleryState,
    Head,
    Known,
    Part,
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
    "Damage",
    "Death",
    "Delete",
    "Diverged",
    "Evidence",
    "GalleryState",
    "Head",
    "Known",
    "Part",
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
