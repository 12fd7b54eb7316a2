"""Measuring the matcher on labelled prints, and fitting it to them."""

from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ridgeline.cli.files import require_writable, write_new
from ridgeline.cli.options import Force, Json, ModelFile, Scoring
from ridgeline.cli.output import Output, table

if TYPE_CHECKING:
    from ridgeline.lab.datasets import Sample
    from ridgeline.lab.evaluation import Evaluation

Labelled = Annotated[
    list[Path],
    Argument(metavar="PATH...", help="Folders of prints named FINGER_IMPRESSION, or manifests."),
]
NewModel = Annotated[
    Path, Option("--output", "-o", metavar="FILE", help="The model file to write.")
]

_COLUMNS = {"eer": "EER", "fnmr": "FNMR", "rank_1": "Rank-1", "fnir": "FNIR", "strong_mates": "90+"}


def evaluate(
    paths: Labelled,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A model file; or twice, the models of folds 0 and 1."),
    ] = None,
    scoring: Scoring = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML page, with charts and advice.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure error rates: each folder of prints is a database of its own."""
    from ridgeline.lab import evaluation
    from ridgeline.lab.datasets import FOLDS
    from ridgeline.model import load_model

    if len(model or []) > FOLDS:
        raise BadParameter(f"give --model once, or once for each of the {FOLDS} folds")
    output, models = Output(json), [*map(load_model, model or [])] or [load_model()]
    if report:
        require_writable(report, force)
    results = evaluation.evaluate(_samples(paths), models, scoring or "default", output.track)
    rates = _show(results, output)
    if report:
        from ridgeline.lab.report.page import page

        html = page(results, rates, models[0], scoring or "default")
        write_new(report, html.encode(errors="backslashreplace"), overwrite=force)
        output.note(f"wrote {report}, which holds images of the worst pairs")


def _show(results: list["Evaluation"], output: Output) -> list[list[Any]]:
    """Returns the table of error rates, header first."""
    from ridgeline.lab.evaluation import NOTHING, promises

    header, rows = ["Database", "Prints", "Unusable", *_COLUMNS.values()], []
    figures = [result.figures() for result in results]
    for result, own in zip(results, figures, strict=True):
        counts = {"prints": len(result.samples), "unusable": result.templates.count(NOTHING)}
        output.result({"database": result.database, **counts, **own})
        rows.append([result.database, *counts.values(), *(f"{own[k]:.2%}" for k in _COLUMNS)])
    means = {key: mean(own[key] for own in figures) for key in _COLUMNS}
    if len(results) > 1:
        rows.append(["Mean", "", "", *(f"{value:.2%}" for value in means.values())])
    levels, highest = promises(results), max(own["highest_stranger"] for own in figures)
    strangers = [dict(zip(("score", "promised", "observed"), row, strict=True)) for row in levels]
    output.result(
        {"mean": means, "strangers": strangers, "highest_stranger": highest},
        *table(header, rows),
        "FNMR is at FMR 0.1%, FNIR at FPIR 1%, and 90+ is the share of mates scoring 90 or more.",
        "",
        f"Pairs of different fingers that reach a score (the highest scored {highest:.1f}):",
        *table(["Score", "Promised", "Observed"], levels),
    )
    return [header, *rows]


def calibrate(
    paths: Labelled,
    file: NewModel = Path("calibrated.npz"),
    model: ModelFile = None,
    scoring: Scoring = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Fit the scores to your own sensor's prints, and write a model file to use with --model."""
    from ridgeline.lab.scoring import tail
    from ridgeline.lab.scoring.trials import extract_trials
    from ridgeline.matching import scoring_version
    from ridgeline.matching.calibration import curves
    from ridgeline.model import load_model

    output, start, scoring = Output(json), load_model(model), scoring or "default"
    scoring_version(start, scoring)
    require_writable(file, force)
    trials = extract_trials(_samples(paths), start, output.track)
    fitted = start.replacing(
        calibration=tail.calibrate(trials, start, [scoring], track=output.track)
    )
    write_new(file, fitted.to_bytes(), overwrite=force)
    measured = float(curves(fitted, scoring)[not trials.with_fields().templates].levels[-2])
    output.result(
        {"model": str(file), "measured_to": measured},
        f"Wrote {file}. Its scores are measured up to {measured:.0f}, and extrapolated beyond.",
    )


def fit(
    paths: Labelled,
    file: NewModel = Path("matcher.npz"),
    without_fold: Annotated[
        int | None, Option(min=0, max=1, metavar="N", help="Leave this fold out, to test on it.")
    ] = None,
    codes: Annotated[bool, Option("--codes", help="Refit the codes too.")] = False,
    published: Annotated[bool, Option("--published", help="Calibrate every scoring.")] = False,
    network_minutes: Annotated[
        float, Option(min=0, metavar="M", help="Train a new extraction network, this long.")
    ] = 0,
    model: ModelFile = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Refit the matcher's weights and calibration. Codes and network need the `train` extra."""
    from ridgeline.lab.scoring.rebuild import rebuild
    from ridgeline.model import load_model

    output = Output(json)
    require_writable(file, force)
    samples = [sample for sample in _samples(paths) if sample.fold != without_fold]
    fitted = rebuild(
        samples, load_model(model), codes, published, 60 * network_minutes, output.track
    )
    write_new(file, fitted.to_bytes(), overwrite=force)
    output.result({"model": str(file)}, f"Wrote {file}")


def _samples(paths: list[Path]) -> list["Sample"]:
    from ridgeline.lab.datasets import read_labelled

    return list(dict.fromkeys(sample for path in paths for sample in read_labelled(path)))
