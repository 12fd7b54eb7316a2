"""`import --add`: an export's subjects, added to a gallery that is in use."""

from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ridgeline.cli.output import Output, counted
from ridgeline.json_records import record
from ridgeline.store import Subject, export
from ridgeline.store.encryption import Keyring
from ridgeline_client import results
from ridgeline_client.errors import RidgelineError

if TYPE_CHECKING:
    from ridgeline_client.client import BlockingGallery

OUTCOMES = "added", "held for a decision", "already there", "erased here, and left out", "failed"
ADDED, HELD, PRESENT, ERASED, FAILED = OUTCOMES


def add_export(
    gallery: "BlockingGallery",
    file: Path,
    keyring: Keyring,
    output: Output,
    *,
    prefix: str,
    override: str,
    revive: bool,
) -> None:
    unanswered: deque[str] = deque()
    counts: Counter[str] = Counter()
    failures: list[tuple[str, RidgelineError]] = []
    notes: dict[str, None] = {}
    with export.read_export(file, keyring) as (header, rest):

        def subjects() -> Iterator[results.Subject]:
            for stored in export.read_subjects(rest, header):
                unanswered.append(prefix + stored.name)
                yield _as_result(stored, prefix)

        outcomes = gallery.import_subjects(subjects(), override=override, revive=revive)
        try:
            for outcome in output.track(outcomes, header.subjects, "Adding"):
                name = unanswered.popleft()
                if isinstance(outcome, RidgelineError):
                    counts[FAILED] += 1
                    failures.append((name, outcome))
                else:
                    counts[_report(output, outcome)] += 1
                    notes |= dict.fromkeys(outcome.notes if not outcome.case else ())
        finally:
            tally = "; ".join(f"{counts[kind]:,} {kind}" for kind in OUTCOMES if counts[kind])
            if tally or not header.subjects:
                output.say(f"{counted(header.subjects, 'subject')} in {file}: {tally or 'done'}")
            output.note(*notes)
            for name, error in failures:
                output.error(error, subject=name)
    output.finish()


def _report(output: Output, receipt: results.Receipt) -> str:
    output.result(record(receipt))
    if receipt.unchanged:
        return ERASED if receipt.erased else PRESENT
    if receipt.case:
        how = "held for a decision" if receipt.held else "added, and listed for review"
        output.note(f"{receipt.subject} is {how} in case {receipt.case}")
    return HELD if receipt.held else ADDED


def _as_result(stored: Subject, prefix: str) -> results.Subject:
    """Only what `import_subjects` reads is filled in."""

    def named(name: str) -> str:
        return name and prefix + name

    prints = [
        results.Print(0, 0, 0, {}, 0, named(each.origin), each.template, each.image)
        for each in stored.prints
    ]
    aliases = [
        results.Alias(named(name), dict(alias.metadata), alias.enrolled_at, named(alias.via))
        for name, alias in stored.merged.items()
    ]
    return results.Subject(
        subject=named(stored.name),
        revision=0,
        prints=tuple(prints),
        metadata=dict(stored.metadata),
        bin="",
        no_fingers=not prints,
        merged=tuple(alias.name for alias in aliases),
        enrolled_at=stored.enrolled_at,
        aliases=tuple(aliases),
        held=False,
    )
