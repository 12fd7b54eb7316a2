"""`dedupe`, and the CSV file that lets a run be resumed."""

import json as jsonlib
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Option

from ridgeline.cli import options
from ridgeline.cli.files import write_new
from ridgeline.cli.options import Json, Place
from ridgeline.cli.output import Output, counted
from ridgeline.formats import csv_text
from ridgeline.json_records import pair_record
from ridgeline_client.errors import BadInput, DataDamaged
from ridgeline_client.groups import merged_groups

if TYPE_CHECKING:
    from ridgeline_client.results import Pair

_SAVE_SECONDS = 2


@dataclass
class _Run:
    """A run's findings so far. With a CSV file they are kept beside it, until the run ends."""

    request: dict[str, Any]  # a run resumes only the same one
    resume: int
    pairs: list[tuple[str, str, float]] = field(default_factory=list)
    expected_false_pairs: float = 0.0
    groups: list[list[str]] = field(default_factory=list)  # or parts of them

    @classmethod
    def start(cls, request: dict[str, Any], out: Path | None) -> Self:
        fresh = cls(request, request["since"])
        if out is None:
            return fresh
        if not _state(out).exists():
            if _groups_file(out).exists():
                raise BadInput(f"{_groups_file(out)} is from an earlier run; move it away")
            write_new(out, _csv([]))
            fresh.save(out)
            return fresh
        try:
            saved = cls(**jsonlib.loads(_state(out).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise BadInput(
                f"{_state(out)} is damaged; remove it and {out} to start again"
            ) from error
        if saved.request != request:
            raise BadInput(f"{out} is from an unfinished run with other options or another gallery")
        return saved

    def save(self, out: Path) -> None:
        self.groups = merged_groups(self.groups)
        write_new(_state(out), jsonlib.dumps(asdict(self)).encode(), overwrite=True)
        write_new(out, _csv(self.pairs), overwrite=True)
        if self.groups:
            write_new(_groups_file(out), _groups_csv(self.groups), overwrite=True)


def dedupe(
    place: Place,
    out: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="Write the pairs here. The same command resumes a run."),
    ] = None,
    since: Annotated[
        int, Option(metavar="REVISION", min=0, help="Only pairs with a subject written after it.")
    ] = 0,
    fpir: Annotated[
        float | None, Option(metavar="P", help="The chance of pairing one with a stranger; 0.001.")
    ] = None,
    effort: options.Effort = None,
    positions: options.Positions = None,
    rotation: options.Rotation = None,
    json: Json = False,
) -> None:
    """Find people who are enrolled more than once."""
    output = Output(json)
    search: dict[str, Any] = {
        "fpir": fpir,
        "effort": effort,
        "positions": positions,
        "rotation": rotation,
    }
    with place.open() as gallery, output.progress("Searching") as update:
        epoch = gallery.status(shards=False).gallery.epoch
        run = _Run.start({"epoch": epoch, "since": since, **search}, out)
        if run.resume != since:
            output.note(
                f"resuming after revision {run.resume}, with {counted(len(run.pairs), 'pair')}"
            )
        seen = {frozenset(pair[:2]) for pair in run.pairs}
        expected_before, saved_at = run.expected_false_pairs, time.monotonic()
        try:
            for step in gallery.dedupe(since=run.resume, **search):
                update(step.done, step.total)
                for pair in step.pairs:
                    if (names := frozenset((pair.first, pair.second))) not in seen:
                        seen.add(names)
                        run.pairs.append((pair.first, pair.second, pair.score))
                        _report(output, pair)
                run.groups += [list(group.subjects) for group in step.groups]
                share = step.done / step.total if step.total else 1
                run.expected_false_pairs = expected_before + share * step.expected_false_pairs
                run.resume = step.resume
                if out and time.monotonic() > saved_at + _SAVE_SECONDS:
                    run.save(out)
                    saved_at = time.monotonic()
        finally:
            if out:
                run.save(out)
    if out:
        _state(out).unlink()
    for group in merged_groups(run.groups):
        line = f"{len(group):,} subjects share a finger, perhaps a clerk's: {', '.join(group)}"
        output.result({"group": group}, line)
    output.note(
        f"found {counted(len(run.pairs), 'pair')}; expect up to {run.expected_false_pairs:,.3g} "
        f"false ones by chance. Next time, --since {run.resume} searches only for newcomers"
    )
    if step.damaged:
        left_out = counted(step.damaged, "damaged subject")
        output.error(DataDamaged(f"left out {left_out}; `ridgeline check` says what to do"))
    output.finish()


def _report(output: Output, pair: "Pair") -> None:
    notes = f"  ({'; '.join(pair.notes)})" if pair.notes else ""
    output.result(pair_record(pair), f"{pair.score:6.1f}  {pair.first}  {pair.second}{notes}")


def _state(out: Path) -> Path:
    return out.with_name(out.name + ".resume")


def _groups_file(out: Path) -> Path:
    return out.with_name(f"{out.stem}.groups.csv")


def _groups_csv(groups: Iterable[Iterable[str]]) -> bytes:
    rows = [(number, name) for number, group in enumerate(groups, 1) for name in group]
    return csv_text.csv_lines([("group", "subject"), *rows]).encode(csv_text.ENCODING)


def _csv(pairs: Iterable[tuple[str, str, float]]) -> bytes:
    best_first = sorted(pairs, key=lambda pair: -pair[2])
    rows = [(one, other, round(score, 1)) for one, other, score in best_first]
    return csv_text.csv_lines([("subject", "other", "score"), *rows]).encode(csv_text.ENCODING)
