"""The audit trail."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import AwareDatetime

from ridgeline.gateway.bodies import Fields, Page
from ridgeline.gateway.callers import Coordinator, Gallery
from ridgeline.gateway.description import operation, with_fields
from ridgeline.json_records import audit_record, record
from ridgeline_client import AsyncClient, results

router = APIRouter(tags=["audit"])

Entry = with_fields("AuditEntry", results.AuditEntry, at=AwareDatetime)
Entries = with_fields("AuditPage", results.AuditPage, entries=list[Entry])  # type: ignore[valid-type]


class Filters(Page):
    subject: str = ""
    """Only the entries that name this subject, or disclosed their data."""
    actor: str = ""
    """Only this key's or user's."""
    since: float | AwareDatetime = 0.0
    """A Unix time, or one such as 2027-01-31T09:00:00Z."""


class Anchor(Fields):
    anchor: str = ""
    """From an earlier verification."""


@router.get("/audit", **operation(Entries))
async def list_audit(coordinator: Coordinator, query: Annotated[Filters, Query()]) -> JSONResponse:
    """A page of the whole trail, oldest first."""
    return await _page(coordinator, query)


@router.get("/galleries/{gallery}/audit", **operation(Entries))
async def list_gallery_audit(gallery: Gallery, query: Annotated[Filters, Query()]) -> JSONResponse:
    """A page of one gallery's entries, oldest first."""
    return await _page(gallery, query)


@router.get("/audit/verification", **operation(results.AuditVerification))
async def verify_audit(coordinator: Coordinator, query: Annotated[Anchor, Query()]) -> JSONResponse:
    """Look for entries that were removed or altered. The trail is whole if there is no problem."""
    return JSONResponse(record(await coordinator.verify_audit(query.anchor)))


async def _page(client: AsyncClient, filters: Filters) -> JSONResponse:
    page = await client.audit(**filters.model_dump())
    entries = [audit_record(asdict(entry)) for entry in page.entries]
    return JSONResponse({"entries": entries, "next_page": page.next_page})
