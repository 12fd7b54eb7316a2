"""A full comparison of given templates, with the evidence that an examiner would check."""

from ridgeline.matching import Matcher, Positions
from ridgeline.template import ANGLE_STEPS, Template
from ridgeline_client.v1.shard_pb2 import Compared, Comparison
from ridgeline_client.v1.types_pb2 import Minutia, MinutiaPair


def compare(
    matcher: Matcher, comparison: Comparison, positions: Positions, explain: bool
) -> Compared:
    probe = list(map(Template.from_bytes, comparison.probe))
    enrolled = list(map(Template.from_bytes, comparison.enrolled))
    outcome = matcher.compare(probe, enrolled, positions)
    compared = Compared(fused=vars(outcome.fused))
    for part in outcome.prints:
        one, other = probe[part.probe], enrolled[part.print]
        compared.prints.add(
            probe=part.probe,
            enrolled=part.print,
            position=other.position,
            score=part.score,
            pairs=[
                MinutiaPair(probe=_minutia(one, a), enrolled=_minutia(other, b))
                for a, b in (part.pairs.tolist() if explain else ())
            ],
        )
    return compared


def _minutia(template: Template, index: int) -> Minutia:
    x, y, angle = template.minutiae[["x", "y", "angle"]][index].item()
    return Minutia(x=x, y=y, angle=angle * 360 / ANGLE_STEPS)
