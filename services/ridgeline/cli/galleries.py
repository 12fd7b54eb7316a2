"""`status`, `reextract` and the `galleries` commands."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, BadParameter, Option

from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted, table
from ridgeline.cli.results import pairs_text
from ridgeline.json_records import record, status_record
from ridgeline_client.errors import BadInput
from ridgeline_client.limits import DEFAULT_GALLERY

if TYPE_CHECKING:
    from ridgeline_client.results import Policy

Name = Annotated[str, Argument(metavar="NAME")]
Yes = Annotated[bool, Option("--yes", help="Do not ask before erasing.")]


@dataclass(frozen=True)
class Rules:
    """The fields of a policy. Those that are not given stay as they are."""

    keep_images: Annotated[
        bool | None,
        Option("--keep-images/--no-keep-images", help="Keep images, to review and extract again."),
    ] = None
    require_check: Annotated[
        bool | None,
        Option("--require-check/--no-require-check", help="Check every enrolment, as by --check."),
    ] = None
    hold_duplicates: Annotated[
        bool | None,
        Option(
            "--hold-duplicates/--no-hold-duplicates", help="Check every enrolment, as by --hold."
        ),
    ] = None
    min_quality: Annotated[
        int | None, Option(min=0, max=100, metavar="Q", help="Refuse to enrol a poorer print.")
    ] = None
    max_fmr: Annotated[
        float | None, Option(metavar="P", help="The highest --fmr for all but admins; 1e-6.")
    ] = None
    max_fpir: Annotated[
        float | None, Option(metavar="P", help="The highest --fpir for all but admins; 0.001.")
    ] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def status(place: Place, json: Json = False) -> None:
    """Show what the gallery holds, by class and on each shard."""
    with place.open() as gallery:
        found = gallery.status(shards=place.data is None)
    held = found.gallery
    shards = [
        (s.slice, s.address, s.subjects, s.memory / 1e6, s.problem or "ready") for s in found.shards
    ]
    older = f"  from an older extractor: {counted(found.outdated, 'print')}; see `reextract`"
    Output(json).result(
        status_record(found),
        f"gallery {held.name}: {counted(held.subjects, 'subject')}, "
        f"{counted(held.prints, 'print')}, revision {held.revision}",
        f"  policy: {_policy_text(held.policy)}",
        f"  prints by class: {pairs_text(found.classes)}",
        *(
            [f"  subjects held for a decision: {held.held:,}; see `cases list`"]
            if held.held
            else []
        ),
        *([older] if found.outdated else []),
        *(
            [f"  damaged: {counted(found.damaged, 'subject')}; see `check`"]
            if found.damaged
            else []
        ),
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
    """List the galleries, with their policies."""
    output = Output(json)
    with place.open() as gallery:
        found = gallery.galleries()
    for held in found:
        output.result(record(held))
    rows = [(g.name, g.subjects, g.prints, g.revision, _policy_text(g.policy)) for g in found]
    output.say(*table(("gallery", "subjects", "prints", "revision", "policy"), rows))


def create(name: Name, place: Place, rules: Rules, json: Json = False) -> None:
    """Make an empty gallery."""
    with place.open(create=True) as gallery:
        gallery.create_gallery(name, **rules.given())
    Output(json).result({"gallery": name}, f"created gallery {name}")


def set_policy(
    name: Name, place: Place, rules: Rules, yes: Yes = False, json: Json = False
) -> None:
    """Change a gallery's policy. --no-keep-images erases the images that it has kept."""
    if not (name and rules.given()):
        raise BadParameter("give a gallery's name and a rule to change, such as --require-check")
    with place.open(create=name == DEFAULT_GALLERY) as opened:
        gallery = opened.gallery(name)
        if rules.keep_images is False and not yes:
            held = gallery.status(shards=False).gallery
            if held.keep_images and held.subjects:
                question = f"Erase the images of {counted(held.subjects, 'subject')}?"
                typer.confirm(question, abort=True, err=True)
        policy = gallery.set_policy(**rules.given())
    Output(json).result({"gallery": name, **record(policy)}, f"{name}: {_policy_text(policy)}")


def delete(
    name: Name,
    place: Place,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase a gallery, with all its subjects."""
    with place.open() as gallery:
        if not yes:
            held = gallery.gallery(name).status(shards=False).gallery
            typer.confirm(f"Erase {counted(held.subjects, 'subject')}?", abort=True, err=True)
        gallery.delete_gallery(name)
    Output(json).result({"gallery": name}, f"deleted gallery {name}")


def _policy_text(policy: "Policy") -> str:
    rules = [
        "images kept" if policy.keep_images else "no images",
        "check required" if policy.require_check or policy.hold_duplicates else "check optional",
        *(["duplicates held"] if policy.hold_duplicates else []),
        *([f"quality at least {policy.min_quality}"] if policy.min_quality else []),
        f"fmr up to {policy.max_fmr:g}",
        f"fpir up to {policy.max_fpir:g}",
    ]
    return ", ".join(rules)
