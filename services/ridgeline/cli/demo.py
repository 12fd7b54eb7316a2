"""`demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ridgeline.cli.options import Json
from ridgeline.cli.output import Output
from ridgeline.cli.search import report

_SHARDS = 2
_RETURNING = 3


def demo(
    subjects: Annotated[int, Option(min=_RETURNING, help="How many people to enrol.")] = 40,
    json: Json = False,
) -> None:
    """Start the services, enrol synthetic people, and identify some of them and a stranger."""
    from ridgeline.lab.synthesis import Finger
    from ridgeline.runtime.local import services
    from ridgeline_client import Client

    output = Output(json)
    output.say(
        f"Starting a coordinator, a classifier and {_SHARDS} shards. "
        "The first start compiles their kernels, which can take a minute."
    )
    names = [f"person-{seed:03}" for seed in range(subjects)]
    with (
        tempfile.TemporaryDirectory(prefix="ridgeline-demo-") as data,
        services(Path(data), shards=_SHARDS) as address,
        Client(address) as gallery,
    ):
        output.say(f"Enrolling one finger each of {subjects} synthetic people.")
        for seed in output.track(range(subjects), subjects, "Enrolling"):
            gallery.enroll(names[seed], Finger(seed).impression(0))
        wrong = 0
        for seed in (*range(_RETURNING), subjects):
            expected = names[seed] if seed < subjects else None
            found = gallery.identify(Finger(seed).impression(1), top=3)
            output.say("")
            report(output, f"a new impression of {expected or 'a stranger'}", found)
            wrong += (found.match.subject if found.match else None) != expected
    output.say(
        "",
        "One stranger in a million scores 60; one in ten million, 70; and so on.",
        "To use your own prints:  ridgeline enroll FOLDER --data gallery",
        "                         ridgeline identify FILE --data gallery",
    )
    if wrong:
        output.note(f"{wrong} of these decisions are wrong")
        raise typer.Exit(1)
