"""What the caller may use, and what a gallery holds."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from ridgeline.gateway.callers import Coordinator, Gallery
from ridgeline.gateway.description import operation, with_fields
from ridgeline.json_records import record, status_record
from ridgeline_client import results

router = APIRouter(tags=["galleries"])

Status = with_fields(
    "Status",
    results.GalleryInfo,
    gallery=str,
    classes=dict[str, int],
    shards=list[results.ShardStatus],
    outdated=int,
    damaged=int,
)


@router.get("/caller", **operation(results.Caller))
async def get_caller(coordinator: Coordinator) -> JSONResponse:
    """The key's name, its scopes and the galleries that it may use."""
    return JSONResponse(record(await coordinator.caller()))


@router.get("/galleries/{gallery}", **operation(Status))
async def get_status(gallery: Gallery) -> JSONResponse:
    """The gallery's size and policy, and the state of its shards."""
    return JSONResponse(status_record(await gallery.status()))
