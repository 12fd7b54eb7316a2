"""The client's results as table rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ridgeline.cli.output import table
from ridgeline.formats.positions import NAMES
from ridgeline_client.errors import RidgelineError
from ridgeline_client.limits import MAX_BATCH

if TYPE_CHECKING:
    from ridgeline_client.results import Candidate, Print

T = TypeVar("T")


def candidate_table(candidates: Sequence["Candidate"]) -> list[str]:
    """The candidates, each followed by its scores by finger if they were asked for."""
    rows: list[tuple[str, float, str]] = []
    for candidate in candidates:
        rows.append((candidate.subject, candidate.score, pairs_text(candidate.metadata)))
        rows += [
            (
                f"  {NAMES[p.position]}",
                p.score,
                f"print {p.probe} with {p.enrolled}: {len(p.pairs)} minutiae",
            )
            for p in best_for_each(candidate.prints)
        ]
    return table(("subject", "score", ""), rows)


def best_for_each(scores: Iterable[Any]) -> list[Any]:
    """Each probe print's best score. One of unknown position has a score with every print."""
    best = {found.probe: found for found in sorted(scores, key=lambda found: found.score)}
    return [best[probe] for probe in sorted(best)]


def print_table(prints: Sequence["Print"]) -> list[str]:
    """The last column has a new print's quality reasons, or where a stored one came from."""
    rows = []
    for number, p in enumerate(prints):
        remark = p.origin or ", ".join(p.reasons)
        rows.append(
            (number, NAMES[p.position], p.quality, p.minutiae, likeliest(p.classes), remark)
        )
    origin = "merged from" if any(p.origin for p in prints) else ""
    return table(("print", "position", "quality", "minutiae", "class", origin), rows)


def likeliest(classes: Mapping[str, float]) -> str:
    return max(classes, key=classes.__getitem__, default="")


def pairs_text(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(values.items()))


def pages(call: Callable[..., Any]) -> Iterator[Any]:
    """Every page of a listing."""
    page = call(limit=MAX_BATCH)
    yield page
    while page.next_page:
        page = call(page=page.next_page, limit=MAX_BATCH)
        yield page


def outcomes(stream: Iterable[T | RidgelineError], count: int) -> Iterator[T | RidgelineError]:
    """A bulk call's `count` outcomes. If the call itself fails, so does each that is left."""
    done = 0
    try:
        for outcome in stream:
            done += 1
            yield outcome
    except RidgelineError as error:
        yield from [error] * (count - done)
