"""Training the extraction network."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ridgeline.cli.files import require_writable, write_new
from ridgeline.cli.options import Force, Json, ModelFile
from ridgeline.cli.output import Output
from ridgeline_client.errors import BadInput


def fit_network(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Real prints, to learn from beside synthetic ones."),
    ] = None,
    file: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ] = Path("extraction.npz"),
    minutes: Annotated[
        float, Option(min=0.01, metavar="M", help="Training time in all, with earlier runs'.")
    ] = 20,
    checkpoints: Annotated[
        Path | None, Option(metavar="DIR", help="Save the state here, and resume from it.")
    ] = None,
    keep_folds: Annotated[
        bool, Option("--keep-folds", help="Also write a model fitted without each fold.")
    ] = False,
    model: ModelFile = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Train the extraction network, on a GPU if there is one. Needs the `train` extra."""
    if not find_spec("torch"):
        raise BadInput("fitting a network needs PyTorch: pip install '.[train]'")
    from ridgeline.lab.datasets import FOLDS, read_labelled
    from ridgeline.lab.network.training import train
    from ridgeline.model import load_model

    output, start = Output(json), load_model(model)
    files: dict[int | None, Path] = {None: file}
    for fold in range(FOLDS if keep_folds else 0):
        files[fold] = file.with_stem(f"{file.stem}-without-{fold}")
    for each in files.values():
        require_writable(each, force)
    labelled = list(dict.fromkeys(s for path in paths or () for s in read_labelled(path)))
    sections = train(labelled, start, 60 * minutes, list(files), checkpoints, output.track)
    for each, section in zip(files.values(), sections, strict=True):
        write_new(each, start.replacing(extraction=section).to_bytes(), overwrite=force)
    output.result({"model": str(file)}, f"Wrote {file}; refit the other sections on it.")
