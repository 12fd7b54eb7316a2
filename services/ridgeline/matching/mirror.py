"""The mirror image of a print, as some sensors and bottom-up buffers deliver it."""

from dataclasses import replace

import numpy as np

from ridgeline.template import ANGLE_STEPS, CELL, RidgeField, Template


def mirror(template: Template) -> Template:
    """Left for right. The minutiae keep their order; descriptors and classes no longer hold."""
    field, minutiae, width = template.field, template.minutiae.copy(), template.width
    if field is not None:
        cells = field.cells[:, ::-1]
        orientation, period_and_clarity = cells >> 9, cells & 511
        field = RidgeField((-orientation << 9 | period_and_clarity).astype(np.uint16))
        width = cells.shape[1] * CELL
    else:
        width = max(width, minutiae["x"].max(initial=0) + 1)  # some records understate their size
    minutiae["x"] = np.maximum(width - 1 - minutiae["x"], 0)
    minutiae["angle"] = ANGLE_STEPS // 2 - minutiae["angle"]
    return replace(
        template, minutiae=minutiae, field=field, width=int(width), classes=(), descriptors=None
    )
