"""The queue of cases, deciding them, and the search that finds more."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from ridgeline.gateway.answers import Lines, lines
from ridgeline.gateway.bodies import Body, Degrees, Fields, Page, Rate, Revision, Several
from ridgeline.gateway.callers import Gallery
from ridgeline.gateway.description import Failure, operation, with_fields
from ridgeline.json_records import Record, pair_record, record
from ridgeline_client import results
from ridgeline_client.inputs import Effort, Positions

router = APIRouter(prefix="/galleries/{gallery}", tags=["cases"])

Number = Annotated[int, Path(ge=1, lt=1 << 31)]
Pair = with_fields("Pair", subjects=list[str], score=float, case=int, notes=list[str])
Progress = with_fields("Progress", results.DedupeProgress, pairs=list[Pair])  # type: ignore[valid-type]


class Queue(Page):
    state: results.State | None = None
    subject: str = ""
    """Only this subject's cases."""


class Sides(Fields):
    first: str = ""
    """With `second`, one of the case's pairs; by default its first."""
    second: str = ""


class Undo(Body):
    reason: str
    """It is kept with the case, and audited."""
    version: Revision = 0
    """Refuse if the case is no longer at this version."""


class Decide(Undo):
    verdict: results.Verdict
    subjects: Several[str] = Field([])
    """Only the pairs among these. Of the same person, the first stays."""


class Dedupe(Body):
    since: Revision = 0
    """A revision, or the `resume` of an earlier run."""
    fpir: Rate | None = None
    """The chance of pairing a subject with a stranger; 0.001."""
    effort: Effort | None = None
    positions: Positions | None = None
    rotation: Degrees | None = None


@router.get("/cases", **operation(results.CasePage))
async def list_cases(gallery: Gallery, query: Annotated[Queue, Query()]) -> JSONResponse:
    """A page of cases, oldest first, and how many the gallery has in each state."""
    return JSONResponse(record(await gallery.cases(**query.model_dump())))


@router.get("/cases/{case}", **operation(results.Case))
async def get_case(gallery: Gallery, case: Number) -> JSONResponse:
    """One case, with the scores of each pair's fingers."""
    return JSONResponse(record(await gallery.case(case)))


@router.get("/cases/{case}/evidence", **operation(results.Evidence))
async def get_evidence(
    gallery: Gallery, case: Number, query: Annotated[Sides, Query()]
) -> JSONResponse:
    """A pair's prints, to be drawn side by side. It holds biometric data."""
    found = await gallery.evidence(case, query.first, query.second)
    return JSONResponse(record(found, images=True))


@router.post("/cases/{case}/decision", **operation(results.Case, Decide))
async def decide(
    gallery: Gallery, case: Number, body: Annotated[Decide, Depends(Decide.read)]
) -> JSONResponse:
    """Decide a case, or some of its pairs."""
    gallery.retries = 0  # a conflict is a colleague's decision, and will not pass
    return JSONResponse(record(await gallery.decide(case, **body.model_dump())))


@router.post("/cases/{case}/undo", **operation(results.Case, Undo))
async def undo(
    gallery: Gallery, case: Number, body: Annotated[Undo, Depends(Undo.read)]
) -> JSONResponse:
    """Take back the latest decision."""
    gallery.retries = 0
    return JSONResponse(record(await gallery.undo(case, **body.model_dump())))


@router.post("/dedupe", **operation(Progress | Failure, Dedupe, stream=True))
async def dedupe(gallery: Gallery, body: Annotated[Dedupe, Depends(Dedupe.read)]) -> Lines:
    """Look for people who are enrolled twice, and queue them. It reports as it goes."""

    def progress_record(progress: results.DedupeProgress) -> Record:
        return record(progress) | {"pairs": [pair_record(pair) for pair in progress.pairs]}

    return await lines(gallery.dedupe(**body.model_dump()), progress_record)
