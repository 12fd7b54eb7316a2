"""Measuring the matcher on labelled prints, and fitting it to them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ridgeline.cli.files import require_writable, write_new
from ridgeline.cli.options import Force, Json, ModelFile, Scoring
from ridgeline.cli.output import Output, table
from ridgeline.formats.csv_text import ENCODING, csv_lines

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


def evaluate(
    paths: Labelled,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A model file; or twice, the models of folds 0 and 1."),
    ] = None,
    scoring: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="'default' or a published MCC variant; repeat to compare them."
        ),
    ] = None,
    strangers: Annotated[
        int, Option(min=1000, metavar="N", help="The most pairs in a database; more are sampled.")
    ] = 300_000,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the score of every pair compared.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML page, with charts and advice.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure error rates: each folder of prints is a database of its own."""
    from ridgeline.lab import evaluation
    from ridgeline.lab.datasets import FOLDS
    from ridgeline.lab.report import tables
    from ridgeline.model import load_model

    if len(model or []) > FOLDS:
        raise BadParameter(f"give --model once, or once for each of the {FOLDS} folds")
    output, models = Output(json), [*map(load_model, model or [])] or [load_model()]
    if report and csv and report.resolve() == csv.resolve():
        raise BadParameter("give --report and --csv different files")
    for file in filter(None, (report, csv)):
        require_writable(file, force)
    scorings = scoring or ["default"]
    results = evaluation.evaluate(_samples(paths), models, scorings, output.track, strangers)
    _show(results, output)
    for database in dict.fromkeys(result.database for result in results if result.sampled):
        output.note(f"{database}: the pairs of strangers are a sample; --strangers takes more")
    if csv:
        sheet = csv_lines(tables.pairs(results))
        write_new(csv, sheet.encode(ENCODING, "backslashreplace"), overwrite=force)
        output.note(f"wrote {csv}")
    if report:
        from ridgeline.lab.report.page import page

        html = page(results, models[0])
        write_new(report, html.encode(errors="backslashreplace"), overwrite=force)
        output.note(f"wrote {report}, which holds images of the worst pairs")


def _show(results: list["Evaluation"], output: Output) -> None:
    from ridgeline.lab.evaluation import by_scoring, figures, highest_stranger, promises
    from ridgeline.lab.report import tables

    def measured(own: list["Evaluation"]) -> tuple[dict[str, float], dict[str, object]]:
        shares = figures(own)
        return {name: share.value for name, share in shares.items()}, {
            "scoring": own[0].scoring,
            "intervals": {name: [share.low, share.high] for name, share in shares.items()},
            "highest_stranger": highest_stranger(own),
        }

    for own in by_scoring(results).values() if output.json else ():
        for result in own:
            values, rest = measured([result])
            counts = {"prints": len(result.samples), "unusable": result.unusable}
            output.result({"database": result.database, **counts, **values, **rest})
        values, rest = measured(own)
        keys = ("score", "promised", "observed")
        strangers = [dict(zip(keys, row, strict=True)) for row in promises(own)]
        output.result({"mean": values, "strangers": strangers, **rest})
    (header, *rates), (titles, *levels) = tables.rates(results), tables.strangers(results)
    output.say(
        *table(header, rates),
        *tables.ABOUT_RATES,
        "",
        "Pairs of different fingers that reach a score:",
        *table(titles, levels),
    )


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
    from ridgeline.matching.calibration import Kind, curves
    from ridgeline.model import load_model

    output, start, scoring = Output(json), load_model(model), scoring or "default"
    scoring_version(start, scoring)
    require_writable(file, force)
    trials = extract_trials(_samples(paths), start, output.track)
    fitted = start.replacing(
        calibration=tail.calibrate(trials, start, [scoring], track=output.track)
    )
    write_new(file, fitted.to_bytes(), overwrite=force)
    kind = Kind.FIELDS if trials.with_fields().templates else Kind.MINUTIAE
    measured = float(curves(fitted, scoring)[kind].levels[-2])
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
    from ridgeline.lab import folds
    from ridgeline.lab.scoring.rebuild import rebuild
    from ridgeline.model import load_model

    output = Output(json)
    require_writable(file, force)
    samples, start = _samples(paths), load_model(model)
    if without_fold is not None:
        samples = folds.without_fold(samples, without_fold, start, output.track)
    fitted = rebuild(samples, start, codes, published, 60 * network_minutes, output.track)
    write_new(file, fitted.to_bytes(), overwrite=force)
    output.result({"model": str(file)}, f"Wrote {file}")


def _samples(paths: list[Path]) -> list["Sample"]:
    from ridgeline.lab.datasets import read_labelled

    return list(dict.fromkeys(sample for path in paths for sample in read_labelled(path)))
