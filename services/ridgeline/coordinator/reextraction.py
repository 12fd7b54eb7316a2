"""Brings a gallery's templates and bins up to the classifier's current model."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from ridgeline.coordinator.amendments import rewritten
from ridgeline.coordinator.analysis import Analysis, analyze
from ridgeline.coordinator.requests import Scan
from ridgeline.coordinator.session import Session, damage_of
from ridgeline.runtime.jobs import in_order
from ridgeline.store import Print, Put, Subject
from ridgeline.store.merging import with_prints
from ridgeline.template import CLASSES, PPI, Template
from ridgeline_client.errors import RidgelineError

IMAGE_PAGE, TEMPLATE_PAGE = 4, 200  # subjects
PAGES_AT_ONCE = 4


@dataclass(frozen=True)
class Progress:
    done: int = 0
    total: int = 0
    changed: int = 0
    failures: tuple[str, ...] = ()  # since the last report


def count_outdated(session: Session, extractor: int) -> int:
    """The prints that another extraction network read. Other vendors' records name none."""
    made = session.gallery.extractors()
    return sum(prints for each, prints in made.items() if each != extractor)


async def reextract(session: Session) -> AsyncGenerator[Progress, None]:
    total = session.state.head.subjects
    done = changed = 0
    yield Progress(total=total)
    pages = _pages(session, IMAGE_PAGE if session.policy.keep_images else TEMPLATE_PAGE)
    async with aclosing(in_order(pages, partial(_renew, session), PAGES_AT_ONCE)) as steps:
        async for step in steps:
            done, changed = done + step.done, changed + step.changed
            yield Progress(done, max(done, total), changed, step.failures)


async def _pages(session: Session, size: int) -> AsyncIterator[list[Subject]]:
    after = ""
    while page := await asyncio.to_thread(session.gallery.page, after, size, True):
        yield page
        after = page[-1].name


async def _renew(session: Session, subjects: Sequence[Subject]) -> Progress:
    people = [list(map(_scan, each.prints)) for each in subjects]
    puts: list[Put] = []
    failures: list[str] = []
    for subject, analysis in zip(subjects, await analyze(session.classifier, people), strict=True):
        if subject.damaged:
            failures.append(str(damage_of(subject)))
        elif isinstance(analysis, RidgelineError):
            failures.append(f"{subject.name}: {analysis}")
        elif len(analysis.prints) != len(subject.prints):
            failures.append(f"{subject.name}: an image now reads as several fingers")
        elif (prints := _renewed(subject.prints, analysis)) != subject.prints:
            puts.append(rewritten(with_prints(subject, prints), action="reextract"))
    async with session.turn:
        outcomes = await asyncio.to_thread(session.gallery.write, puts, session.actor)
    failures += (str(each) for each in outcomes if isinstance(each, RidgelineError))
    changed = sum(isinstance(each, int) for each in outcomes)
    return Progress(len(subjects), changed=changed, failures=tuple(failures))


def _scan(stored: Print) -> Scan:
    if not stored.image:
        return Scan(stored.template)
    old = Template.from_bytes(stored.template)
    pattern = CLASSES[old.classes.index(max(old.classes))] if old.examined else ""
    return Scan(stored.image, ppi=PPI, position=old.position, pattern=pattern)


def _renewed(prints: Sequence[Print], analysis: Analysis) -> tuple[Print, ...]:
    """A kept image does not say whether it was rolled, so the old template's word stands."""
    renewed = []
    for old, new in zip(prints, analysis.prints, strict=True):
        impression = Template.from_bytes(old.template).impression
        template = replace(Template.from_bytes(new.template), impression=impression)
        renewed.append(replace(old, template=template.to_bytes()))
    return tuple(renewed)
