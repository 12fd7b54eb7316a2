"""Identify, verify and extract."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import JSONResponse
from pydantic import Field

from ridgeline.gateway.answers import Lines, lines
from ridgeline.gateway.bodies import WHOLE, Degrees, Prints, Rate, Revision, Several, listed
from ridgeline.gateway.callers import Gallery
from ridgeline.gateway.description import Failure, operation, with_fields
from ridgeline.json_records import Record, identification_record, record, verification_record
from ridgeline_client import Enrolled, results
from ridgeline_client.errors import BadInput
from ridgeline_client.inputs import Effort, Ordering, Positions, Stop
from ridgeline_client.limits import MAX_TOP

router = APIRouter(prefix="/galleries/{gallery}", tags=["search"])

Identified: Any = with_fields("Identification", results.Identification, probe=str)
Verified = with_fields("Verification", results.Verification, probe=str, subject=str, score=float)


class Identify(Prints):
    subject: str | None = None
    """Search with this subject's own prints, in place of files."""
    fpir: Rate | None = None
    """The accepted chance that a stranger matches anyone; 0.001."""
    top: Annotated[int, Field(ge=1, le=MAX_TOP), WHOLE] | None = None
    """The most candidates; 10."""
    stop: Stop | float | None = None
    """When to stop: a rule, or a score."""
    effort: Effort | None = None
    rotation: Degrees | None = None
    positions: Positions | None = None
    ordering: Ordering | None = None
    within: str | Several[str] | None = None
    """Only these subjects."""
    since: Revision = 0
    """Only subjects written after this revision."""
    explain: bool = False
    """Give each candidate's scores by finger, with the paired minutiae."""
    allow_partial: bool = False
    """Answer even if a slice cannot be reached."""

    def probe(self) -> tuple[str, Any]:
        """What the answer calls the probe, and the probe."""
        scans = self.scans()
        if bool(scans) == bool(self.subject):
            raise BadInput("give a file or a subject to search with, and not both")
        return (self.subject, Enrolled(self.subject)) if self.subject else (scans[0].name, scans)

    def options(self) -> dict[str, Any]:
        options = self.model_dump(exclude={"subject", *Prints.model_fields})
        return options if self.within is None else options | {"within": listed(self.within)}


class Verify(Prints):
    subject: str
    fmr: Rate | None = None
    """The accepted chance that a stranger matches; 1e-6."""
    positions: Positions | None = None
    explain: bool = False


class Extract(Prints):
    images: bool = False
    """Give each print's image too, as it was read."""


@router.post("/identify", **operation(Identified, Identify))
async def identify(
    gallery: Gallery, body: Annotated[Identify, Depends(Identify.read)]
) -> JSONResponse:
    """Whose prints these are."""
    name, probe = body.probe()
    found = await gallery.identify(probe, **body.options())
    return JSONResponse(identification_record(name, found))


@router.post(
    "/identify/rounds", **operation(results.Round | Identified | Failure, Identify, stream=True)
)
async def identify_rounds(
    gallery: Gallery, body: Annotated[Identify, Depends(Identify.read)]
) -> Lines:
    """The best so far after each round, and then the identification or an error."""
    name, probe = body.probe()

    def step_record(step: results.Round | results.Identification) -> Record:
        if isinstance(step, results.Round):
            return record(step)
        return identification_record(name, step)

    return await lines(gallery.identify_rounds(probe, **body.options()), step_record)


@router.post("/verify", **operation(Verified, Verify))
async def verify(gallery: Gallery, body: Annotated[Verify, Depends(Verify.read)]) -> JSONResponse:
    """Whether the prints, taken together, are a subject's."""
    scans = body.scans()
    found = await gallery.verify(
        body.subject, scans, fmr=body.fmr, positions=body.positions, explain=body.explain
    )
    return JSONResponse(verification_record(scans[0].name, body.subject, found))


@router.post("/extract", **operation(results.Extraction, Extract))
async def extract(
    gallery: Gallery, body: Annotated[Extract, Depends(Extract.read)]
) -> JSONResponse:
    """Each print's position, quality and class. Nothing is stored or searched for."""
    found = await gallery.extract(body.scans(), images=body.images)
    return JSONResponse(record(found, images=True))
