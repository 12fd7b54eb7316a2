"""The routes and the console's files, put together."""

from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ridgeline.gateway import description, failures
from ridgeline.gateway.callers import Callers
from ridgeline.gateway.front import Front
from ridgeline.gateway.routes import audit, cases, galleries, search, subjects
from ridgeline.runtime.settings import Settings
from ridgeline_client import AsyncClient

CONSOLE = Path(__file__).with_name("console")


def make_app(coordinator: AsyncClient, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="Ridgeline",
        summary="Self-hosted fingerprint identification",
        version=version("ridgeline"),
        docs_url=None,  # FastAPI's pages load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            HTTPException: failures.raise_unrouted,
            RequestValidationError: failures.raise_malformed,
        },
    )
    for routes in search, subjects, cases, audit, galleries:
        app.include_router(routes.router, prefix="/v1")
    app.add_api_route("/", console, include_in_schema=False)
    app.mount("/console", StaticFiles(directory=CONSOLE), "console")
    app.add_middleware(Front, callers=Callers(coordinator, settings), settings=settings)
    app.openapi = cache(partial(description.describe, app))  # type: ignore[method-assign]
    return app


async def console() -> FileResponse:
    return FileResponse(CONSOLE / "index.html")
