"""`status`, `reextract` and the `galleries` commands."""

from typing import Annotated

import typer
from typer import Argument, Option

from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted, table
from ridgeline.cli.results import pairs_text, record
from ridgeline_client.errors import BadInput

Name = Annotated[str, Argument(metavar="NAME")]


def status(place: Place, json: Json = False) -> None:
    """Show what the gallery holds, by class and on each shard."""
    with place.open() as gallery:
        found = gallery.status(shards=place.data is None)
    held, fields = found.gallery, record(found)
    del fields["bins"]
    shards = [
        (s.slice, s.address, s.subjects, s.memory / 1e6, s.problem or "ready") for s in found.shards
    ]
    Output(json).result(
        fields | record(held) | {"gallery": held.name},
        f"gallery {held.name}: {counted(held.subjects, 'subject')}, "
        f"{counted(held.prints, 'print')}, revision {held.revision}",
        f"  prints by class: {pairs_text(found.classes)}",
        *table(("slice", "address", "subjects", "MB", "state"), shards),
    )


def reextract(place: Place, json: Json = False) -> None:
    """After an upgrade, extract kept images and classify every print again."""
    output = Output(json)
    done = changed = 0
    with place.open() as gallery, output.progress("Extracting") as update:
        for step in gallery.reextract():
            update(step.done, step.total)
            done, changed = step.done, step.changed
            for failure in step.failures:
                output.error(BadInput(failure))
    output.result(
        {"done": done, "changed": changed}, f"changed {changed:,} of {counted(done, 'subject')}"
    )
    output.finish()


def list_galleries(place: Place, json: Json = False) -> None:
    """List the galleries."""
    output = Output(json)
    with place.open() as gallery:
        found = gallery.galleries()
    for held in found:
        output.result(record(held))
    rows = [(g.name, g.subjects, g.prints, g.revision, "kept" * g.keep_images) for g in found]
    output.say(*table(("gallery", "subjects", "prints", "revision", "images"), rows))


def create(
    name: Name,
    place: Place,
    keep_images: Annotated[
        bool, Option("--keep-images", help="Keep each image, for review and to extract again.")
    ] = False,
    json: Json = False,
) -> None:
    """Make an empty gallery."""
    with place.open(create=True) as gallery:
        gallery.create_gallery(name, keep_images=keep_images)
    Output(json).result({"gallery": name}, f"created gallery {name}")


def delete(
    name: Name,
    place: Place,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Erase a gallery, with all its subjects."""
    with place.open() as gallery:
        if not yes:
            held = gallery.gallery(name).status(shards=False).gallery
            typer.confirm(f"Erase {counted(held.subjects, 'subject')}?", abort=True, err=True)
        gallery.delete_gallery(name)
    Output(json).result({"gallery": name}, f"deleted gallery {name}")
