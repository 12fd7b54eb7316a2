"""`demo`."""

import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ridgeline.cli import signals
from ridgeline.cli.options import Json
from ridgeline.cli.output import Output
from ridgeline.cli.search import report

_SHARDS = 2
_RETURNING = 3
_FEWEST_FOR_CASES = 5


def demo(
    subjects: Annotated[int, Option(min=_RETURNING, help="How many people to enrol.")] = 40,
    console: Annotated[
        bool, Option("--console", help="Open a few cases too, and serve the console until Ctrl-C.")
    ] = False,
    json: Json = False,
) -> None:
    """Start the services, enrol synthetic people, and identify some of them and a stranger."""
    if console and subjects < _FEWEST_FOR_CASES:
        raise typer.BadParameter(f"--console needs at least {_FEWEST_FOR_CASES} subjects")
    output = Output(json)
    output.say(
        f"Starting a coordinator, a classifier and {_SHARDS} shards. "
        "The first start compiles their kernels, which can take a minute."
    )
    signals.interrupt_on_stop()
    with tempfile.TemporaryDirectory(prefix="ridgeline-demo-") as folder:
        (_serve_console if console else _identify_some)(Path(folder), subjects, output)


def _serve_console(folder: Path, subjects: int, output: Output) -> None:
    from ridgeline.lab.synthesis.registration import register, write_samples
    from ridgeline.runtime.local import services
    from ridgeline.runtime.process import free_addresses
    from ridgeline_client import Client

    (listen, http), samples = free_addresses(2), folder / "prints"
    with (
        suppress(KeyboardInterrupt),
        services(folder / "data", shards=_SHARDS, listen=listen, http=http),
    ):
        output.say(f"Enrolling two fingers each of {subjects} synthetic people.")
        with Client(listen) as gallery:
            register(gallery, subjects, output.track)
        write_samples(samples, subjects)
        output.result(
            {"console": f"http://{http}/", "prints": str(samples)},
            f"The console is at http://{http}/",
            f"Prints to drop on it are in {samples}",
            "Ctrl-C stops it, and erases the gallery.",
        )
        signal.pause()


def _identify_some(folder: Path, subjects: int, output: Output) -> None:
    from ridgeline.lab.synthesis import Finger
    from ridgeline.lab.synthesis.registration import name_of
    from ridgeline.runtime.local import services
    from ridgeline_client import Client

    names = list(map(name_of, range(subjects)))
    with services(folder, shards=_SHARDS) as address, Client(address) as gallery:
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
