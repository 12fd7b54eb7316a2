"""Synthetic prints and galleries."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted
from ridgeline_client.errors import BadInput, RidgelineError

Seed = Annotated[
    int, Option(min=0, max=2**31, metavar="N", help="The same seed gives the same people.")
]
Rolled = Annotated[bool, Option("--rolled", help="Rolled prints, in place of flat ones.")]


def images(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    subjects: Annotated[int, Option(min=1, max=10**6, metavar="N", help="How many people.")] = 20,
    impressions: Annotated[int, Option(min=1, max=100, metavar="N", help="Of each finger.")] = 2,
    wear: Annotated[
        float, Option(min=0, max=1, metavar="W", help="0 is perfect, 1 barely usable.")
    ] = 0.3,
    rolled: Rolled = False,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Draw prints: DIR/enroll holds one for each person, and DIR/probes the others."""
    from ridgeline.lab.synthesis.people import write_images

    output = Output(json)
    try:
        if folder.exists() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty; choose a new folder")
        write_images(folder, subjects, impressions, seed, rolled, wear, output.track)
    except OSError as error:
        raise BadInput(f"{folder}: cannot write there: {error.strerror}") from error
    record = {"folder": str(folder), "subjects": subjects, "images": subjects * impressions}
    output.result(record, f"Drew {counted(subjects * impressions, 'print')} in {folder}")


def gallery(
    place: Place,
    count: Annotated[int, Option(min=1, metavar="N", help="How many subjects.")],
    fingers: Annotated[int, Option(min=1, max=10, metavar="N", help="For each subject.")] = 1,
    rolled: Rolled = False,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Enrol synthetic templates, made with no images. Run again, it goes on where it stopped."""
    from ridgeline.lab.synthesis.people import gallery_subjects
    from ridgeline.model import load_model
    from ridgeline_client import Enrollment

    output = Output(json)
    with place.open(create=True) as target:
        subjects = gallery_subjects(count, fingers, seed, rolled, load_model(place.model))
        enrollments = (Enrollment(name, prints, if_exists="resume") for name, prints in subjects)
        for receipt in output.track(target.enroll_many(enrollments), count, "Enrolling"):
            if isinstance(receipt, RidgelineError):
                raise receipt
    output.result(
        {"subjects": count, "prints": count * fingers},
        f"Enrolled {counted(count, 'synthetic subject')}",
    )
