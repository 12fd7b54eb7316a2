"""`enroll` and `update`."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ridgeline.cli import options
from ridgeline.cli.options import Json, Place, Reading
from ridgeline.cli.output import Output, counted
from ridgeline.cli.results import outcomes, print_table
from ridgeline.formats.manifest import read_manifest
from ridgeline.formats.positions import parse_position
from ridgeline.json_records import record
from ridgeline.names import normal
from ridgeline_client.errors import BadInput, RidgelineError
from ridgeline_client.texts import is_inline

if TYPE_CHECKING:
    from ridgeline_client import Check, Scan
    from ridgeline_client.inputs import IfExists
    from ridgeline_client.results import Receipt

Metadata = Annotated[
    list[str] | None, Option("--meta", metavar="KEY=VALUE", help="Metadata to keep; repeat it.")
]


@dataclass(frozen=True)
class Checking:
    """Whether and how to look for the person under another name first."""

    check: Annotated[
        bool, Option("--check", help="Refuse a duplicate, and prints that contradict each other.")
    ] = False
    hold: Annotated[
        bool, Option("--hold", help="Hold a duplicate for a decision, in place of refusing it.")
    ] = False
    refuse_fpir: Annotated[
        float | None, Option(metavar="P", help="The chance of refusing a newcomer; 1e-6.")
    ] = None
    review_fpir: Annotated[
        float | None, Option(metavar="P", help="The chance of listing one for review; 0.001.")
    ] = None
    override: Annotated[
        str | None, Option(metavar="REASON", help="Enrol whatever the check finds; audited.")
    ] = None
    positions: options.Positions = None
    effort: options.Effort = None
    rotation: options.Rotation = None

    def request(self) -> "Check | bool":
        """Any of the options implies --check."""
        from ridgeline_client import Check

        if self.override is not None and not self.override.strip():
            raise BadParameter("--override takes a reason, for the audit trail")
        return self != Checking() and Check(
            self.refuse_fpir,
            self.review_fpir,
            self.positions,
            self.effort,
            self.rotation,
            self.override or "",
            self.hold,
        )


@dataclass
class _Person:
    subject: str
    scans: list["Scan"] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    error: RidgelineError | None = None
    no_fingers: bool = False

    @property
    def about(self) -> dict[str, str]:
        return {"probe": self.scans[0].name if self.scans else "", "subject": self.subject}


def enroll(
    place: Place,
    reading: Reading,
    checking: Checking,
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH...", help="Files of prints, or folders.")
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="ID", help="One subject for all the files, not each one's stem.")
    ] = None,
    by_folder: Annotated[
        bool, Option("--by-folder", help="A file's subject is the name of the folder it is in.")
    ] = False,
    manifest: Annotated[
        Path | None,
        Option(metavar="FILE", help="CSV or .xlsx: subject, and file or a column for each finger."),
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the prints of a subject who is already enrolled.")
    ] = False,
    no_fingers: Annotated[
        bool, Option("--no-fingers", help="Register a --subject who has no usable finger.")
    ] = False,
    meta: Metadata = None,
    json: Json = False,
) -> None:
    """Enrol people.

    A bulk enrolment that was interrupted can simply be run again.
    """
    from ridgeline_client import Enrollment

    if sum(map(bool, (paths, manifest, no_fingers))) != 1:
        raise BadParameter("give one of PATH..., --manifest and --no-fingers")
    if sum((subject is not None, by_folder, bool(manifest))) > 1:
        raise BadParameter("give only one of --subject, --by-folder and --manifest")
    if no_fingers and subject is None:
        raise BadParameter("--no-fingers needs a --subject")
    if subject is None and any(map(is_inline, paths or [])):
        raise BadParameter("a print that is given as text has no file name; give --subject")
    output, metadata, check = Output(json), _metadata(meta), checking.request()
    scans = reading.scans(paths or [], output) if paths else []
    if manifest:
        people = _listed(manifest, reading, output)
    elif subject is not None:
        output.finish()  # or the person would be half enrolled
        people = [_Person(subject, scans, no_fingers=no_fingers)]
    else:
        people = list(_named_by_path(scans, by_folder))
    bulk = bool(manifest) or len(people) > 1 or any(map(os.path.isdir, paths or []))
    if_exists: IfExists = "replace" if replace else "resume" if bulk else "fail"
    ready = [person for person in people if not person.error]
    enrollments = (
        Enrollment(p.subject, p.scans, metadata | p.metadata, if_exists, check, p.no_fingers)
        for p in ready
    )
    enrolled = unchanged = held = 0
    try:
        with place.open(create=True) as gallery:
            stream = outcomes(gallery.enroll_many(enrollments), len(ready))
            for got, person in zip(
                output.track(stream, len(ready), "Enrolling"), ready, strict=True
            ):
                if isinstance(got, RidgelineError):
                    person.error = got
                    continue
                _report(output, got, person.about, "" if bulk else "enrolled")
                if got.held:
                    held += 1
                elif got.unchanged:
                    unchanged += 1
                else:
                    enrolled += 1
    finally:
        failed = [(person.error, person.about) for person in people if person.error]
        if bulk:
            done = f"enrolled {counted(enrolled, 'subject')}"
            done += f"; {held:,} held for a decision" if held else ""
            output.say(f"{done}; {unchanged:,} already enrolled; {len(failed):,} failed")
        for error, about in failed:
            output.error(error, **about)
    output.finish()


def update(
    subject: options.Subject,
    place: Place,
    reading: Reading,
    checking: Checking,
    add: Annotated[
        list[str] | None, Option(metavar="PATH", help="Prints to add; repeat it.")
    ] = None,
    remove: Annotated[
        list[int] | None,
        Option(metavar="N", min=0, help="A print's number from `show`; repeat it."),
    ] = None,
    meta: Metadata = None,
    json: Json = False,
) -> None:
    """Add or remove a subject's prints, or set metadata (KEY= removes a key)."""
    if not (add or remove or meta):
        raise BadParameter("give --add, --remove or --meta")
    output = Output(json)
    scans = reading.scans(add or [], output)
    output.finish()
    with place.open() as gallery:
        receipt = gallery.update(
            subject,
            add=scans,
            remove=remove or (),
            metadata=_metadata(meta),
            check=checking.request(),
        )
    _report(output, receipt, {}, "updated")


def _report(output: Output, receipt: "Receipt", about: dict[str, str], verb: str) -> None:
    """Without a `verb`, people get only the notes."""
    output.note(*receipt.notes)
    for like in receipt.review:
        output.note(
            f"{receipt.subject} is listed for review with {like.subject} ({like.score:.1f})"
        )
    for number, found in enumerate(() if verb or output.json else receipt.prints):
        if found.reasons:
            output.note(f"{receipt.subject}, print {number}: {', '.join(found.reasons)}")
    outcome = f"{verb} {receipt.subject}"
    if receipt.held:
        outcome = f"{receipt.subject} is held for a decision in case {receipt.case}"
    lines = [outcome, *print_table(receipt.prints)] if verb else [outcome] if receipt.held else []
    output.result(about | record(receipt), *lines)


def _named_by_path(scans: Sequence["Scan"], by_folder: bool) -> Iterator[_Person]:
    """Files, or folders, whose names are the same are refused rather than taken for one person."""
    places: dict[str, dict[Path, list[Scan]]] = defaultdict(lambda: defaultdict(list))
    for scan in scans:
        path = Path(os.path.abspath(scan.name))
        name = path.parent.name if by_folder else path.stem
        places[normal(name)][path.parent if by_folder else path].append(scan)
    for subject, groups in places.items():
        names = " and ".join(group[0].name for group in list(groups.values())[:2])
        clash = BadInput(
            f"{names} would both be subject {subject!r}; rename one or, if they are one "
            "person's, use --subject, --by-folder or a manifest"
        )
        for group in groups.values():
            yield _Person(subject, group, error=clash if len(groups) > 1 else None)


def _listed(path: Path, reading: Reading, output: Output) -> list[_Person]:
    """The options fill in what the manifest leaves empty. One bad row fails its whole subject."""
    from ridgeline_client import Scan

    manifest = read_manifest(path)
    if manifest.ignored:
        output.note(f"{path}: passed over the columns {', '.join(manifest.ignored)}")
    if len(reading.position or []) > 1:
        raise BadParameter("with --manifest, give --position at most once")
    position, size = parse_position("".join(reading.position or [])), reading.raw_size()
    people: dict[str | int, _Person] = {}
    for number, row in enumerate(manifest.rows):
        person = people.setdefault(row.subject or number, _Person(row.subject))
        ppi = row.ppi or reading.ppi
        if row.file:
            scan = Scan(row.file, row.position or position, ppi, row.pattern, size, row.name)
            person.scans.append(scan)
        else:
            person.no_fingers = True
        if any(person.metadata.setdefault(key, text) != text for key, text in row.metadata.items()):
            person.error = BadInput(f"{path}: the rows of {row.subject} differ in their metadata")
        person.error = person.error or row.error
    for person in people.values():
        person.scans = list(dict.fromkeys(person.scans))
    return list(people.values())


def _metadata(pairs: Sequence[str] | None) -> dict[str, str]:
    if not all("=" in pair for pair in pairs or ()):
        raise BadParameter("--meta takes KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or ())
