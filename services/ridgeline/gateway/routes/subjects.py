"""Enrolling, reading, changing and erasing subjects.

A name is never part of a path, where browsers and proxies would rewrite "a/b" or "..".
"""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from ridgeline.gateway.bodies import (
    WHOLE,
    Degrees,
    Fields,
    Page,
    Prints,
    Rate,
    Revision,
    Several,
    listed,
)
from ridgeline.gateway.callers import Gallery
from ridgeline.gateway.description import operation, with_fields
from ridgeline.json_records import record
from ridgeline_client import Check, results
from ridgeline_client.errors import BadInput
from ridgeline_client.inputs import Effort, IfExists, Positions
from ridgeline_client.limits import MAX_PRINTS

router = APIRouter(prefix="/galleries/{gallery}", tags=["subjects"])

Enrolled = with_fields("Enrolled", results.Receipt, probe=str)
ENROLLED = {201: "Enrolled", 202: "Held for a decision, and not enrolled yet"}
Deleted = with_fields("Deleted", subject=str, revision=int)
PrintNumber = Annotated[int, Field(ge=0, lt=MAX_PRINTS), WHOLE]


class Write(Prints):
    subject: str
    metadata: dict[str, str] | None = None
    """In a form, as JSON text."""
    check: bool = False
    """Look for the person under another name first. Each of the check's options implies it."""
    refuse_fpir: Rate | None = None
    """The chance that the check refuses a newcomer; 1e-6."""
    review_fpir: Rate | None = None
    """The chance that it opens a case about one; 0.001."""
    positions: Positions | None = None
    effort: Effort | None = None
    rotation: Degrees | None = None
    override: str | None = None
    """A reason to enrol whatever the check finds, for the audit trail."""

    def checking(self, hold: bool = False) -> Check | bool:
        if self.override is not None and not self.override.strip():
            raise BadInput("override takes a reason, for the audit trail")
        options = Check(
            fpir=self.refuse_fpir,
            review_fpir=self.review_fpir,
            positions=self.positions,
            effort=self.effort,
            rotation=self.rotation,
            override=self.override or "",
            hold=hold,
        )
        return self.check if options == Check() else options


class Enroll(Write):
    if_exists: IfExists = "fail"
    """When the name is taken. With "resume", the very same prints succeed as `unchanged`."""
    hold: bool = False
    """Hold a duplicate for a decision, in place of refusing it. It implies the check."""
    no_fingers: bool = False
    """Register someone who has no usable finger."""


class Update(Write):
    remove: PrintNumber | Several[PrintNumber] = Field([])
    """The numbers of prints to remove, from 0."""
    revision: Revision = 0
    """Refuse the change if the subject's revision is no longer this."""


class Named(Fields):
    subject: str
    """A name or an alias."""


class Listing(Page):
    containing: str = ""
    """Part of a name."""


@router.post("/subjects", **operation(Enrolled, Enroll, statuses=ENROLLED))
async def enroll(gallery: Gallery, body: Annotated[Enroll, Depends(Enroll.read)]) -> JSONResponse:
    """Enrol one person."""
    scans = body.scans()
    receipt = await gallery.enroll(
        body.subject,
        scans,
        metadata=body.metadata,
        if_exists=body.if_exists,
        check=body.checking(body.hold),
        no_fingers=body.no_fingers,
    )
    answer = {"probe": scans[0].name if scans else ""} | record(receipt)
    return JSONResponse(answer, 202 if receipt.held else 201)


@router.get("/subjects", **operation(results.SubjectPage))
async def list_subjects(gallery: Gallery, query: Annotated[Listing, Query()]) -> JSONResponse:
    """A page of subjects, by name."""
    return JSONResponse(record(await gallery.subjects(**query.model_dump())))


@router.get("/subject", **operation(results.Subject))
async def get_subject(gallery: Gallery, query: Annotated[Named, Query()]) -> JSONResponse:
    """One subject, without biometric data."""
    return JSONResponse(record(await gallery.get(query.subject)))


@router.put("/subject", **operation(results.Receipt, Write))
async def replace_subject(
    gallery: Gallery, body: Annotated[Write, Depends(Write.read)]
) -> JSONResponse:
    """Give a subject new prints, in place of all the old ones."""
    receipt = await gallery.replace(
        body.subject, body.scans(), metadata=body.metadata, check=body.checking()
    )
    return JSONResponse(record(receipt))


@router.patch("/subject", **operation(results.Receipt, Update))
async def update_subject(
    gallery: Gallery, body: Annotated[Update, Depends(Update.read)]
) -> JSONResponse:
    """Add or remove prints, or set metadata. An empty value removes its key."""
    receipt = await gallery.update(
        body.subject,
        add=body.scans(),
        remove=listed(body.remove),
        metadata=body.metadata,
        check=body.checking(),
        revision=body.revision,
    )
    return JSONResponse(record(receipt))


@router.delete("/subject", **operation(Deleted))
async def delete_subject(gallery: Gallery, query: Annotated[Named, Query()]) -> JSONResponse:
    """Erase a subject, or what an alias brought to one."""
    revision = await gallery.delete(query.subject)
    return JSONResponse({"subject": query.subject, "revision": revision})
