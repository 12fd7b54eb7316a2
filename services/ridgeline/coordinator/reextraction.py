"""Brings a gallery's templates and bins up to the classifier's current model."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from ridgeline.coordinator.amendments import rewritten
from ridgeline.coordinator.session import Session
from ridgeline.runtime.jobs import in_order
from ridgeline.store import Print, Put, Subject
from ridgeline.template import CLASSES, PPI, Template
from ridgeline_client.errors import RidgelineError
from ridgeline_client.v1.classifier_pb2 import Analysis
from ridgeline_client.v1.subjects_pb2 import ReextractResponse
from ridgeline_client.v1.types_pb2 import Scan

IMAGE_PAGE, TEMPLATE_PAGE = 4, 200  # subjects
PAGES_AT_ONCE = 4


async def reextract(session: Session) -> AsyncGenerator[ReextractResponse, None]:
    head = await session.head()
    done = changed = 0
    yield ReextractResponse(total=head.subjects)
    pages = _pages(session, IMAGE_PAGE if (await session.policy()).keep_images else TEMPLATE_PAGE)
    async with aclosing(in_order(pages, partial(_renew, session), PAGES_AT_ONCE)) as steps:
        async for step in steps:
            done, changed = done + step.done, changed + step.changed
            total = max(done, head.subjects)
            yield ReextractResponse(done=done, total=total, changed=changed, failures=step.failures)


async def _pages(session: Session, size: int) -> AsyncIterator[list[Subject]]:
    after = ""
    while page := await asyncio.to_thread(session.gallery.page, after, size, True):
        yield page
        after = page[-1].name


async def _renew(session: Session, subjects: Sequence[Subject]) -> ReextractResponse:
    step = ReextractResponse(done=len(subjects))
    analyses = await session.analyze_all([list(map(_scan, each.prints)) for each in subjects])
    puts: list[Put] = []
    for subject, analysis in zip(subjects, analyses, strict=True):
        if analysis.HasField("error") or len(analysis.prints) != len(subject.prints):
            cause = analysis.error.message or "an image now reads as several fingers"
            step.failures.append(f"{subject.name}: {cause}")
        elif (prints := _renewed(subject.prints, analysis)) != subject.prints:
            puts.append(rewritten(subject, prints, action="reextract"))
    async with session.turn:
        outcomes = await asyncio.to_thread(session.gallery.write, puts, session.actor)
    step.failures.extend(str(each) for each in outcomes if isinstance(each, RidgelineError))
    step.changed = sum(isinstance(each, int) for each in outcomes)
    return step


def _scan(stored: Print) -> Scan:
    if not stored.image:
        return Scan(data=stored.template)
    old = Template.from_bytes(stored.template)
    pattern = CLASSES[old.classes.index(max(old.classes))] if old.examined else None
    return Scan(data=stored.image, ppi=PPI, position=old.position, pattern=pattern)


def _renewed(prints: Sequence[Print], analysis: Analysis) -> tuple[Print, ...]:
    """A kept image does not say whether it was rolled, so the old template's word stands."""
    renewed = []
    for old, new in zip(prints, analysis.prints, strict=True):
        impression = Template.from_bytes(old.template).impression
        template = replace(Template.from_bytes(new.template), impression=impression)
        renewed.append(replace(old, template=template.to_bytes()))
    return tuple(renewed)
