"""Commands that look at enrolled subjects, or change them without new prints."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ridgeline.cli.files import write_new
from ridgeline.cli.options import Json, Place, Subject
from ridgeline.cli.output import Output, table
from ridgeline.cli.results import pages, pairs_text, print_table
from ridgeline.json_records import record
from ridgeline.names import normal
from ridgeline_client.errors import BadInput, DataDamaged, NotFound, PermissionDenied

if TYPE_CHECKING:
    from ridgeline_client import results
    from ridgeline_client.client import BlockingGallery


def list_subjects(place: Place, json: Json = False) -> None:
    """List the subjects, by name."""
    output = Output(json)
    with place.open() as gallery:
        for page in pages(gallery.subjects):
            for subject in page.subjects:
                output.result(record(subject))
            rows = [
                (
                    s.subject + (" (damaged)" if s.damaged else " (held)" if s.held else ""),
                    len(s.prints),
                    s.bin,
                    pairs_text(s.metadata),
                )
                for s in page.subjects
            ]
            output.say(*table(("subject", "prints", "bin", "metadata"), rows))


def show(
    subject: Subject,
    place: Place,
    images: Annotated[
        str | None, Option(metavar="DIR", help="Save the images that the gallery kept, as PNG.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a subject's prints and metadata."""
    with place.open() as gallery:
        found = gallery.get(subject, biometrics=images is not None)
    enrolled = datetime.fromtimestamp(found.enrolled_at, UTC)
    Output(json).result(
        record(found),
        *([f"{subject} was merged into {found.subject}"] if _is_alias(subject, found) else []),
        f"{found.subject}: enrolled {enrolled:%Y-%m-%d %H:%M} UTC, revision {found.revision}",
        *(["  held for a decision; see `cases list`"] if found.held else []),
        *(["  registered with no usable finger"] if found.no_fingers else []),
        *([f"  {pairs_text(found.metadata)}"] if found.metadata else []),
        *(f"  alias {a.name}: {pairs_text(a.metadata)}".removesuffix(": ") for a in found.aliases),
        *print_table(found.prints),
    )
    if images is not None:
        kept = {number: p.image for number, p in enumerate(found.prints) if p.image}
        if not kept:
            raise NotFound(f"the gallery kept no image of {subject}")
        for number, image in kept.items():
            write_new(Path(images, f"print-{number}.png"), image)


def delete(
    subjects: Annotated[list[str], Argument(metavar="SUBJECT...")], place: Place, json: Json = False
) -> None:
    """Erase subjects, with their prints.

    A subject's aliases go with it. An alias alone takes only its own prints and metadata.
    """
    output = Output(json)
    with place.open() as gallery:
        for subject in output.track(subjects, len(subjects), "Deleting"):
            try:
                extent = _extent(gallery, subject)
                revision = gallery.delete(subject)
            except (NotFound, BadInput) as error:
                output.error(error, subject=subject)
            else:
                output.result(
                    {"subject": subject, "revision": revision}, f"deleted {subject}{extent}"
                )
    output.finish()


def _is_alias(typed: str, found: "results.Subject") -> bool:
    return typed in found.merged or normal(typed) != normal(found.subject)


def _extent(gallery: "BlockingGallery", typed: str) -> str:
    """What deleting a name means for the others that it is merged with."""
    try:
        found = gallery.get(typed)
    except (DataDamaged, PermissionDenied):  # the deletion may work, or will say what it needs
        return ""
    if _is_alias(typed, found):
        return f", an alias of {found.subject}, who stays enrolled"
    return f", with {', '.join(found.merged)}" if found.merged else ""
