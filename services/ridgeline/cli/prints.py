"""The commands that need no gallery: `classify`, `inspect`, `compare` and `convert`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from ridgeline.cli import options
from ridgeline.cli.files import write_new
from ridgeline.cli.options import Json, ModelFile, Paths, Reading
from ridgeline.cli.output import Output, counted, table
from ridgeline.cli.results import best_for_each
from ridgeline.formats.positions import CLASS_NAMES, NAMES
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_PRINTS

if TYPE_CHECKING:
    from ridgeline.classifier.analysis import Analysis, Print
    from ridgeline.model import Model
    from ridgeline.template import Template
    from ridgeline_client import Scan

Target = Literal["iso", "ansi", "xyt", "xyt-m1", "template"]
Picture = Annotated[Path | None, Option(metavar="FILE.png", help="Draw it too.")]
_SUFFIXES = {"iso": ".iso", "ansi": ".ansi", "xyt": ".xyt", "xyt-m1": ".xyt", "template": ".rlt"}


def classify(paths: Paths, reading: Reading, model: ModelFile = None, json: Json = False) -> None:
    """Give each print's pattern class."""
    output = Output(json)
    for name, analysis in _analyses(reading.scans(paths, output), _load(model), output):
        for template in (found.template for found in analysis.prints):
            classes = _classes(template)
            label = f"{name}, {NAMES[template.position]}" if template.position else name
            output.result(
                {"probe": name, "classes": classes, "position": template.position},
                f"{label}: {CLASS_NAMES[classes[0]['class']]} "
                f"({', '.join('{class} {probability:.2f}'.format_map(c) for c in classes)})",
            )
    output.finish()


def inspect(
    paths: Paths,
    reading: Reading,
    picture: Picture = None,
    model: ModelFile = None,
    json: Json = False,
) -> None:
    """Show what is read from each file: its prints, their quality and their minutiae."""
    output = Output(json)
    header = "position", "ppi", "quality", "minutiae", "class", ""
    drawn: list[Print] = []
    for name, analysis in _analyses(reading.scans(paths, output), _load(model), output):
        prints = [_print_record(found) for found in analysis.prints]
        rows = [
            (
                NAMES[p["position"]],
                p["ppi"],
                p["quality"],
                len(p["minutiae"]),
                CLASS_NAMES[p["classes"][0]["class"]],
                ", ".join(p["reasons"]),
            )
            for p in prints
        ]
        fields = {"probe": name, "prints": prints, "notes": analysis.notes}
        output.result(fields, f"{name}: {counted(len(prints), 'print')}", *table(header, rows))
        if picture:
            drawn += analysis.prints
            if len(drawn) > MAX_PRINTS:
                raise LimitExceeded(
                    f"a picture holds at most {MAX_PRINTS} prints; name fewer files"
                )
    if picture and drawn:
        from ridgeline.lab.pictures import prints_picture

        _save(picture, prints_picture(drawn))
    output.finish()


def compare(
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    reading: Reading,
    fmr: options.Fmr = 1e-6,
    positions: options.Positions = None,
    picture: Picture = None,
    scoring: options.Scoring = None,
    model: ModelFile = None,
    json: Json = False,
) -> None:
    """Score two files against each other, at any angle."""
    from ridgeline.extraction import assess
    from ridgeline.matching import Matcher, Positions, verify_threshold
    from ridgeline.matching.reach import shortfall

    if os.path.isdir(a) or os.path.isdir(b):
        raise BadParameter("A and B are files, not folders")
    output, loaded, threshold = Output(json), _load(model), verify_threshold(fmr)
    matcher = Matcher(loaded, scoring or "default")
    read = list(_analyses(reading.scans([a, b], output), loaded, output))
    output.finish()
    (a, one), (b, other) = read[0], read[-1]
    first, second = one.prints, other.prints
    comparison = matcher.compare(
        [found.template for found in first],
        [found.template for found in second],
        Positions(positions or "prefer-own"),
    )
    decision = "match" if comparison.score >= threshold else "no_match"
    notes = comparison.fused.notes if decision == "match" else []
    if decision == "no_match" and comparison.prints:
        for name, side in ((a, first), (b, second)):
            templates = [found.template for found in side]
            reasons = [reason for template in templates for reason in assess(template).reasons]
            if why := shortfall(templates, reasons, threshold):
                decision, notes = "inconclusive", [*notes, f"{name} is {why}"]
    output.note(*notes)
    if not comparison.prints:
        decision = "inconclusive"
        output.note("the files share no finger position; --positions any compares them anyway")
    scores = [
        {"a": p.probe, "b": p.print, "score": round(p.score, 1), "pairs": p.pairs.tolist()}
        for p in comparison.prints
    ]
    best = best_for_each(comparison.prints)
    rows = [(p.probe, p.print, float(p.score), len(p.pairs)) for p in best]
    output.result(
        {"probe": a, "other": b, "decision": decision, "score": round(comparison.score, 1)}
        | {"threshold": round(threshold, 1), "prints": scores, "notes": notes},
        f"{decision}: score {comparison.score:.1f}, threshold {threshold:.1f}",
        *table(("print of A", "print of B", "score", "paired minutiae"), rows),
    )
    if picture and best:
        from ridgeline.lab.pictures import pairs_picture

        pairings = [(first[p.probe], second[p.print], p.pairs) for p in best]
        _save(picture, pairs_picture(pairings, f"{decision}, score {comparison.score:.1f}"))


def convert(
    paths: Paths,
    reading: Reading,
    to: Annotated[
        Target, Option(help="ISO 19794-2:2005, ANSI 378-2004, NBIS, or our own.")
    ] = "iso",
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")] = Path(),
    model: ModelFile = None,
    json: Json = False,
) -> None:
    """Write each file's minutiae in a standard format, under the file's own stem."""
    output = Output(json)
    for name, analysis in _analyses(reading.scans(paths, output), _load(model), output):
        files = _encode([found.template for found in analysis.prints], to)
        numbers = [f"-{number}" for number in range(len(files))] if len(files) > 1 else [""]
        targets = [out / f"{Path(name).stem}{number}{_SUFFIXES[to]}" for number in numbers]
        try:
            for target, content in zip(targets, files, strict=True):
                write_new(target, content)
        except BadInput as error:
            output.error(error, probe=name)
        else:
            written = [str(target) for target in targets]
            output.result({"probe": name, "files": written}, f"{name}: wrote {', '.join(written)}")
    output.finish()


def _save(path: Path, picture: bytes) -> None:
    """Only an earlier picture is overwritten: `--picture *.png` must not destroy a scan."""
    from ridgeline.lab.pictures import SIGNATURE

    write_new(path, picture, overwrite=path.is_file() and SIGNATURE in path.read_bytes())


def _load(path: Path | None) -> "Model":
    from ridgeline.model import load_model

    return load_model(path)


def _analyses(
    scans: Sequence["Scan"], model: "Model", output: Output
) -> Iterator[tuple[str, "Analysis"]]:
    """The files that can be read, in order, using every core. The others are reported."""
    from joblib import Parallel, delayed

    from ridgeline.classifier.analysis import Analyzer
    from ridgeline_client.inputs import scan_messages

    analyzer = Analyzer(model)

    def analyze(scan: "Scan") -> "Analysis | BadInput":
        try:
            data = scan_messages(scan)[0].data
            return analyzer.analyze(data, ppi=scan.ppi, position=scan.position, size=scan.size)
        except BadInput as error:
            return error

    read = Parallel(-1, backend="threading", return_as="generator")(map(delayed(analyze), scans))
    for analysis, scan in zip(output.track(read, len(scans), "Reading"), scans, strict=True):
        if isinstance(analysis, BadInput):
            output.error(analysis, probe=scan.name)
        else:
            output.note(*(f"{scan.name}: {note}" for note in analysis.notes))
            yield scan.name, analysis


def _classes(template: "Template") -> list[dict[str, Any]]:
    ranked = sorted(zip(CLASS_NAMES, template.classes, strict=True), key=lambda pair: -pair[1])
    return [{"class": letter, "probability": round(chance, 4)} for letter, chance in ranked]


def _print_record(found: "Print") -> dict[str, Any]:
    from ridgeline.extraction import assess
    from ridgeline.template import ANGLE_STEPS, Kind

    template = found.template
    return {
        "position": template.position,
        "ppi": found.ppi,
        "quality": template.quality,
        "reasons": assess(template).reasons,
        "classes": _classes(template),
        "impression": template.impression.name.lower(),
        "width": template.width,
        "height": template.height,
        "minutiae": [
            {"x": x, "y": y, "angle": round(angle * 360 / ANGLE_STEPS, 1)}
            | {"kind": Kind(kind).name.lower(), "reliability": reliability}
            for x, y, angle, kind, reliability in template.minutiae.tolist()
        ],
    }


def _encode(templates: Sequence["Template"], target: Target) -> list[bytes]:
    """One record of all the prints, or a file for each where the format holds only one."""
    from ridgeline.formats import minutiae_records, xyt

    if target in ("iso", "ansi"):
        return [minutiae_records.write(templates, ansi=target == "ansi")]
    if target == "template":
        return [template.to_bytes() for template in templates]
    return [xyt.write(template, m1=target == "xyt-m1") for template in templates]
