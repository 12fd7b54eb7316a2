"""`check`, which finds damage and repairs what it can."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted
from ridgeline.json_records import record

if TYPE_CHECKING:
    from ridgeline_client.client import BlockingGallery
    from ridgeline_client.results import CheckProgress, Problem


def check(
    place: Place,
    repair: Annotated[
        bool, Option("--repair", help="Mend what can be, and remove what cannot be read.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="With --repair, do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Read everything that is stored, and say what is damaged and what to do.

    It covers every gallery, unless one is named.
    """
    output = Output(json)
    with place.open() as gallery:
        found = _run(gallery, repair and yes, output)
        if repair and not yes and any(each.repairable for each in found.problems):
            output.note(*(line for each in found.problems for line in _lines(each)))
            typer.confirm("Repair, and remove what cannot be read?", abort=True, err=True)
            found = _run(gallery, True, output)
    fields = record(found)
    outcome = counted(len(found.problems), "problem") if found.problems else "nothing is damaged"
    output.result(
        {"subjects": found.total, "problems": fields["problems"], "repaired": fields["repaired"]},
        *(f"repaired: {_lines(each)[0]}" for each in found.repaired),
        *(line for each in found.problems for line in _lines(each)),
        f"Read {counted(found.total, 'subject')}: {outcome}.",
    )
    if found.problems:
        raise typer.Exit(1)


def _run(gallery: "BlockingGallery", repair: bool, output: Output) -> "CheckProgress":
    with output.progress("Checking") as update:
        for step in gallery.check(repair=repair):
            update(step.done, step.total)
    return step


def _lines(problem: "Problem") -> list[str]:
    where = [f"gallery {problem.gallery}"] if problem.gallery else []
    where += [f"subject {problem.subject!r}"] if problem.subject else []
    return [": ".join(filter(None, [", ".join(where), problem.what])), f"  {problem.remedy}"]
