"""The queue of cases, and the commands that settle two subjects by name."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from ridgeline.cli.options import Json, Place, Subject
from ridgeline.cli.output import Output, counted, table
from ridgeline.cli.results import pages, pairs_text
from ridgeline.formats.positions import NAMES
from ridgeline.json_records import local_time, pair_record, record

if TYPE_CHECKING:
    from ridgeline_client.results import Case, CaseDecision, CaseSubject, Signature

MAX_SHOWN_NAMES = 4

Number = Annotated[int, Argument(metavar="CASE", min=1)]
Other = Annotated[str, Argument(metavar="OTHER")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why; it is kept with the case, and audited.")]
Version = Annotated[
    int, Option(metavar="N", min=0, help="Fail unless the case is still as `cases show` gave it.")
]


def list_cases(
    place: Place,
    state: Annotated[
        Literal["open", "capture-again", "decided", "any"], Option(help="Which cases.")
    ] = "open",
    subject: Annotated[str, Option(metavar="ID", help="Only this subject's.")] = "",
    json: Json = False,
) -> None:
    """List the cases, oldest first."""
    output = Output(json)
    only: Any = None if state == "any" else state
    with place.open() as gallery:
        for page in pages(partial(gallery.cases, state=only, subject=subject)):
            for case in page.cases:
                output.result(record(case))
            header = "case", "state", "origin", "opened", "score", "subjects"
            output.say(*table(header, map(_row, page.cases)))
    output.say(
        f"{counted(page.counts['open'], 'open case')}; {page.counts['capture_again']:,} waiting "
        f"for new prints; {page.counts['decided']:,} decided"
    )


def show(number: Number, place: Place, json: Json = False) -> None:
    """Show a case's subjects, the scores of their fingers, and its decisions."""
    with place.open() as gallery:
        case = gallery.case(number)
    Output(json).result(record(case), *_described(case))


def decide(
    number: Number,
    verdict: Annotated[Literal["same", "different", "capture-again"], Argument()],
    place: Place,
    reason: Reason,
    subject: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only among these; repeat it. With `same`, the first stays."),
    ] = None,
    version: Version = 0,
    json: Json = False,
) -> None:
    """Decide that they are the same person or different people, or must be captured again."""
    word: Any = verdict
    with place.open() as gallery:
        case = gallery.decide(number, word, reason, subjects=subject or (), version=version)
    Output(json).result(record(case), *_described(case))


def undo(
    number: Number, place: Place, reason: Reason, version: Version = 0, json: Json = False
) -> None:
    """Take back a case's latest decision."""
    with place.open() as gallery:
        case = gallery.undo(number, reason, version=version)
    Output(json).result(record(case), *_described(case))


def review(place: Place, json: Json = False) -> None:
    """List the pairs of subjects that no decision has settled."""
    output = Output(json)
    with place.open() as gallery:
        pairs = [pair for page in pages(gallery.reviews) for pair in page.pairs]
    for pair in pairs:
        output.result(pair_record(pair))
    rows = [(pair.first, pair.second, pair.score, pair.case) for pair in pairs]
    output.say(
        f"{counted(len(pairs), 'pair')} to review",
        *table(("subject", "other", "score", "case"), rows),
    )


def merge(
    subject: Subject, other: Other, place: Place, reason: Reason = "", json: Json = False
) -> None:
    """Move OTHER's prints to SUBJECT, since they are one person. OTHER stays as an alias."""
    with place.open() as gallery:
        revision = gallery.merge(subject, other, reason=reason)
    done = {"subjects": [subject, other], "revision": revision}
    Output(json).result(done, f"merged {other} into {subject}")


def unmerge(
    subject: Subject, other: Other, place: Place, reason: Reason = "", json: Json = False
) -> None:
    """Undo the merge of OTHER into SUBJECT."""
    with place.open() as gallery:
        revision = gallery.unmerge(subject, other, reason=reason)
    done = {"subjects": [subject, other], "revision": revision}
    Output(json).result(done, f"{other} is separate from {subject} again")


def different(
    subject: Subject, other: Other, place: Place, reason: Reason = "", json: Json = False
) -> None:
    """Remember that two subjects are different people."""
    with place.open() as gallery:
        gallery.mark_different(subject, other, reason=reason)
    Output(json).result(
        {"subjects": [subject, other]}, f"{subject} and {other} are different people"
    )


def _row(case: "Case") -> tuple[Any, ...]:
    shown = case.subjects[:MAX_SHOWN_NAMES]
    names = ", ".join(each.subject + (" (held)" if each.held else "") for each in shown)
    if case.size > MAX_SHOWN_NAMES:
        names += f" and {case.size - len(shown):,} more"
    score = max((pair.score for pair in case.pairs if pair.score is not None), default="")
    return case.id, _words(case.state), case.origin, local_time(case.opened_at), score, names


def _described(case: "Case") -> list[str]:
    subjects = [(s.subject, _standing(s), pairs_text(s.metadata)) for s in case.subjects]
    scores: list[tuple[str, Any, str]] = []
    for pair in case.pairs:
        score = "" if pair.score is None else pair.score
        scores.append((f"{pair.first} and {pair.second}", score, _words(pair.verdict or "open")))
        for finger in pair.fingers:
            positions = dict.fromkeys([finger.first_position, finger.second_position])
            scores.append((f"  {' with '.join(NAMES[p] for p in positions)}", finger.score, ""))
    return [
        f"case {case.id}: {_words(case.state)}, version {case.version}; "
        f"opened {local_time(case.opened_at)} by {case.origin}",
        *table(("subject", "standing", "metadata"), subjects),
        *table(("pair", "score", "verdict"), scores),
        *(line for decision in case.decisions for line in _decision_lines(decision)),
    ]


def _standing(subject: "CaseSubject") -> str:
    if subject.merged_into:
        return f"merged into {subject.merged_into}"
    return "held" if subject.held else "enrolled"


def _decision_lines(decision: "CaseDecision") -> list[str]:
    def signed(by: "Signature") -> str:
        return ", ".join(filter(None, [local_time(by.at), by.author, by.reason]))

    lines = [
        f"  {_words(decision.verdict)} ({', '.join(decision.subjects)}): {signed(decision.made)}"
    ]
    if decision.ended:
        lines.append(f"    ended: {signed(decision.ended)}")
    return lines


def _words(value: str) -> str:
    return value.replace("_", " ")
