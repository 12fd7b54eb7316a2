"""What the coordinator asks the shards to search for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ridgeline.matching import Effort, Positions
from ridgeline.matching.options import ANY_ROTATION
from ridgeline.runtime import calls
from ridgeline.store import Head, StoredGallery
from ridgeline_client.v1 import shard_pb2


def view_of(gallery: StoredGallery, head: Head) -> shard_pb2.View:
    return shard_pb2.View(
        gallery=gallery.name, epoch=head.epoch, revision=head.revision, stamp=head.stamp
    )


@dataclass(frozen=True)
class Query:
    """`shard.proto` describes each field."""

    templates: Sequence[bytes] = field(default=(), repr=False)
    plan: bytes = b""
    top: int = 1
    effort: Effort = Effort.DEFAULT
    positions: Positions = Positions.PREFER_OWN
    rotation: float = ANY_ROTATION
    since: int = 0
    within: Collection[str] = ()
    excluded: Collection[str] = ()
    exhaustive: bool = False
    matches_only: bool = False
    held_too: bool = False

    def message(self, view: shard_pb2.View, threshold: float) -> shard_pb2.Query:
        return shard_pb2.Query(
            view=view,
            threshold=threshold,
            request_id=calls.current().request_id,
            templates=self.templates,
            plan=self.plan,
            top=self.top,
            effort=f"EFFORT_{self.effort.name}",
            positions=f"POSITIONS_{self.positions.name}",
            rotation=self.rotation,
            since=self.since,
            within=self.within,
            excluded=self.excluded,
            exhaustive=self.exhaustive,
            matches_only=self.matches_only,
            held_too=self.held_too,
        )
