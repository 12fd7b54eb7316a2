"""A full comparison of given templates, with the evidence that an examiner would check."""

from ridgeline.matching import Matcher, Positions
from ridgeline.template import ANGLE_STEPS, Template
from ridgeline_client.v1.shard_pb2 import Comparison
from ridgeline_client.v1.types_pb2 import Candidate, Minutia, MinutiaPair


def compare(
    matcher: Matcher, comparison: Comparison, positions: Positions, explain: bool
) -> Candidate:
    probe = list(map(Template.from_bytes, comparison.probe))
    enrolled = list(map(Template.from_bytes, comparison.enrolled))
    outcome = matcher.compare(probe, enrolled, positions)
    candidate = Candidate(score=outcome.score)
    for part in outcome.prints:
        one, other = probe[part.probe], enrolled[part.print]
        candidate.prints.add(
            probe=part.probe,
            enrolled=part.print,
            position=other.position,
            score=part.score,
            pairs=[
                MinutiaPair(probe=_minutia(one, a), enrolled=_minutia(other, b))
                for a, b in (part.pairs.tolist() if explain else ())
            ],
        )
    return candidate


def _minutia(template: Template, index: int) -> Minutia:
    x, y, angle = template.minutiae[["x", "y", "angle"]][index].item()
    return Minutia(x=x, y=y, angle=angle * 360 / ANGLE_STEPS)
