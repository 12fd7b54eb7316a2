"""`identify` and `verify`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from ridgeline.cli import options
from ridgeline.cli.options import Json, Place, Reading
from ridgeline.cli.output import Output
from ridgeline.cli.results import candidate_table, outcomes
from ridgeline.json_records import identification_record, verification_record
from ridgeline_client.errors import BadInput, RidgelineError

if TYPE_CHECKING:
    from ridgeline_client.results import Identification

_STOPS = ("first-match", "first-bin", "exhaustive")
Explain = Annotated[bool, Option("--explain", help="Give scores by finger, and paired minutiae.")]


def identify(
    place: Place,
    reading: Reading,
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH...", help="Probes: files, or folders of them.")
    ] = None,
    together: Annotated[bool, Option("--together", help="The files are all one person's.")] = False,
    subject: Annotated[
        list[str] | None, Option(metavar="ID", help="Search with an enrolled subject's prints.")
    ] = None,
    stop: Annotated[
        str, Option(metavar="RULE", help="first-match, first-bin, exhaustive, or a score.")
    ] = "first-match",
    fpir: Annotated[
        float | None, Option(metavar="P", help="The chance that a stranger matches anyone; 0.001.")
    ] = None,
    top: Annotated[int, Option(metavar="K", min=1, help="The most candidates to list.")] = 10,
    effort: options.Effort = None,
    rotation: options.Rotation = None,
    positions: options.Positions = None,
    ordering: Annotated[
        Literal["likelihood", "probability", "summed", "corrected"] | None,
        Option(help="The order in which bins are explored."),
    ] = None,
    within: Annotated[
        list[str] | None, Option(metavar="ID", help="Search only these subjects; repeat it.")
    ] = None,
    since: Annotated[
        int, Option(metavar="REVISION", min=0, help="Search only subjects written after it.")
    ] = 0,
    allow_partial: Annotated[
        bool, Option("--allow-partial", help="Answer even if a shard cannot be reached.")
    ] = False,
    explain: Explain = False,
    json: Json = False,
) -> None:
    """Find whose prints these are."""
    from ridgeline_client import Enrolled

    if not paths and not subject:
        raise BadParameter("give a PATH, or --subject")
    output = Output(json)
    scans = reading.scans(paths or [], output)
    probes: list[tuple[str, Any]] = [(scan.name, scan) for scan in scans]
    if together:
        output.finish()  # a search with part of the person's prints would mislead
        probes = [(scans[0].name, scans)] if scans else []
    probes += [(name, Enrolled(name)) for name in subject or []]
    search: dict[str, Any] = {
        "stop": _stop(stop),
        "fpir": fpir,
        "top": top,
        "effort": effort,
        "rotation": rotation,
        "positions": positions,
        "ordering": ordering,
        "within": within or None,
        "since": since,
        "allow_partial": allow_partial,
        "explain": explain,
    }
    with place.open() as gallery:
        stream = gallery.identify_many([probe for _, probe in probes], **search)
        found = output.track(outcomes(stream, len(probes)), len(probes), "Identifying")
        for outcome, (name, probe) in zip(found, probes, strict=True):
            if isinstance(outcome, RidgelineError):
                output.error(outcome, probe=name)
            else:
                files = {"files": [scan.name for scan in scans]} if probe is scans else {}
                report(output, name, outcome, **files)
    output.finish()


def verify(
    subject: options.Subject,
    paths: options.Paths,
    place: Place,
    reading: Reading,
    fmr: Annotated[
        float | None, Option(metavar="P", help="The chance that a stranger matches; 1e-6.")
    ] = None,
    positions: options.Positions = None,
    explain: Explain = False,
    json: Json = False,
) -> None:
    """Check that prints, taken together, are a subject's."""
    output = Output(json)
    scans = reading.scans(paths, output)
    output.finish()
    about = {"probe": scans[0].name, "subject": subject}
    try:
        with place.open() as gallery:
            found = gallery.verify(subject, scans, fmr=fmr, positions=positions, explain=explain)
    except RidgelineError as error:
        output.error(error, **about)
    else:
        output.note(*found.notes)
        output.result(
            verification_record(about["probe"], subject, found),
            f"{about['probe']}: {found.decision} (threshold {found.threshold:.1f})",
            *candidate_table([found.candidate] if found.candidate.score else []),
        )
    output.finish()


def report(output: Output, name: str, found: "Identification", **more: Any) -> None:
    output.note(*found.notes)
    if found.missing_slices:
        output.note(f"{name}: a partial answer, without slices {list(found.missing_slices)}")
    bins = ", ".join(explored.bins for explored in found.rounds) or "none"
    output.result(
        identification_record(name, found) | more,
        f"{name}: {found.decision} {found.match.subject if found.match else ''}".rstrip(),
        f"  threshold {found.threshold:.1f}; searched {found.penetration:.0%} of the gallery "
        f"in {found.timing_ms.total:.0f} ms; bins explored: {bins}",
        *candidate_table(found.candidates),
    )


def _stop(rule: str) -> Any:
    try:
        return rule if rule in _STOPS else float(rule)
    except ValueError:
        raise BadInput(f"--stop takes {', '.join(_STOPS)} or a score, not {rule!r}") from None
