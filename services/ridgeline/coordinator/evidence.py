"""Two subjects' prints, set side by side for an adjudicator."""

from collections.abc import Sequence

import numpy as np

from ridgeline.coordinator.analysis import templates_of
from ridgeline.coordinator.consistency import SAME_FINGER
from ridgeline.coordinator.slices import Compared, Slices
from ridgeline.matching import Positions
from ridgeline.store import Print
from ridgeline.template import CELL, Template, radians
from ridgeline_client.results import (
    Evidence,
    FingerEvidence,
    FingerScore,
    Minutia,
    MinutiaPair,
    PrintScore,
    PrintView,
)

Sides = tuple[Sequence[Print], Sequence[Print]]

MIN_PAIRED = 3  # minutiae, to say how one print lies on another


async def compare_pairs(slices: Slices, pairs: Sequence[Sides]) -> list[tuple[FingerScore, ...]]:
    compared = await _compare(slices, pairs, explain=False)
    return [
        tuple(score for score, _ in _fingers(each, first))
        for each, (first, _) in zip(compared, pairs, strict=True)
    ]


async def evidence_of(slices: Slices, names: tuple[str, str], sides: Sides) -> Evidence:
    [compared] = await _compare(slices, [sides], explain=True)
    first, second = sides
    return Evidence(
        *names,
        compared.score,
        tuple(compared.fused.notes),
        tuple(map(_view, first)),
        tuple(map(_view, second)),
        tuple(
            FingerEvidence(score, part.pairs, _transform(part.pairs, compared.fused.mirrored))
            for score, part in _fingers(compared, first)
        ),
    )


async def _compare(slices: Slices, pairs: Sequence[Sides], explain: bool) -> list[Compared]:
    templates = [(templates_of(first), templates_of(second)) for first, second in pairs]
    return await slices.compare(templates, Positions.PREFER_OWN, explain)


def _fingers(compared: Compared, first: Sequence[Print]) -> list[tuple[FingerScore, PrintScore]]:
    """The prints that match, best first, and then the others that claim to be one finger."""
    positions = [Template.from_bytes(each.template).position for each in first]
    found: list[tuple[FingerScore, PrintScore]] = []
    for part in sorted(compared.prints, key=lambda part: -part.score):
        both = positions[part.probe], part.position
        is_free = all(part.probe != s.first and part.enrolled != s.second for s, _ in found)
        if is_free and (part.score >= SAME_FINGER or 0 in both or both[0] == both[1]):
            found.append((FingerScore(part.probe, part.enrolled, *both, part.score), part))
    return found


def _transform(pairs: Sequence[MinutiaPair], mirrored: bool) -> tuple[float, ...]:
    """The turn, scale and shift that put the second print's minutiae nearest to the first's."""
    if len(pairs) < MIN_PAIRED:
        return ()
    flip = -1 if mirrored else 1
    first = np.array([complex(pair.probe.x, pair.probe.y) for pair in pairs])
    second = np.array([complex(flip * pair.enrolled.x, pair.enrolled.y) for pair in pairs])
    turn, shift = np.linalg.lstsq(np.column_stack([second, np.ones(len(pairs))]), first)[0].tolist()
    return flip * turn.real, flip * turn.imag, -turn.imag, turn.real, shift.real, shift.imag


def _view(stored: Print) -> PrintView:
    template = Template.from_bytes(stored.template)
    points = template.minutiae
    minutiae = _points(points["x"], points["y"], radians(points))
    flow: tuple[Minutia, ...] = ()
    if field := template.field:
        centres = np.argwhere(field.mask) * CELL + CELL // 2
        flow = _points(centres[:, 1], centres[:, 0], field.orientation[field.mask])
    size = template.width, template.height
    return PrintView(template.position, template.quality, *size, stored.image, minutiae, flow)


def _points(x: np.ndarray, y: np.ndarray, angles: np.ndarray) -> tuple[Minutia, ...]:
    return tuple(map(Minutia, x.tolist(), y.tolist(), np.degrees(angles).tolist()))
