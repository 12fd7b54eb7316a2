"""NBIS `.xyt` minutiae lists: a line of `x y theta [quality]` for each.

By default y runs up and theta is in degrees, opposite to ISO's direction. With `mindtct -m1`, y
runs down and theta is ISO's, in steps of two degrees. A file does not say which it is.
"""

import re

import numpy as np
from numpy.typing import NDArray

from ridgeline.formats.contents import Contents, View
from ridgeline.formats.limits import MAX_RECORD_MINUTIAE
from ridgeline.formats.signatures import XYT_ROW, XYT_SEPARATOR, xyt_lines
from ridgeline.formats.units import neighbours
from ridgeline.template import MIN_MINUTIAE, PPI, Template, radians
from ridgeline_client.errors import BadInput, LimitExceeded

_MAX_BYTES = 64 * MAX_RECORD_MINUTIAE


def read(data: bytes, contents: Contents) -> None:
    if len(data) > _MAX_BYTES:
        raise LimitExceeded(f"the .xyt file is too long for {MAX_RECORD_MINUTIAE} minutiae")
    rows: list[list[float]] = []
    for number, line in enumerate(xyt_lines(data), 1):
        if XYT_ROW.fullmatch(line):
            rows.append([float(value) for value in re.split(XYT_SEPARATOR, line)])
            if len(rows[-1]) == len(rows[0]) and rows[-1][2] <= 360:
                continue
        elif not line or line.startswith("#") or not (rows or line[0] in "-0123456789"):
            continue  # a blank, a comment or a heading
        raise BadInput(f"line {number} of the .xyt file is not whole numbers 'x y theta quality'")
    contents.admit_minutiae(len(rows))
    x, y, theta, quality = np.array([[*row, 0][:4] for row in rows]).reshape(-1, 4).T
    if theta.max(initial=0) >= 180:
        y, degrees = y.max() + y.min() - y, (theta + 180) % 360
    elif len(rows) < MIN_MINUTIAE or _in_double_degrees(x, y, theta):
        degrees = 2 * theta
    else:
        raise BadInput(
            "the .xyt file could be in NBIS's default convention or in that of mindtct -m1; "
            "give the image, or an ISO or ANSI record"
        )
    minutiae = np.column_stack([x, y, degrees, np.zeros_like(x), quality])
    contents.views.append(View(minutiae, ppi=(PPI, PPI)))  # the resolution that NBIS is made for


def write(template: Template, *, m1: bool) -> bytes:
    minutiae = template.minutiae
    y, degrees = minutiae["y"].clip(0, template.height), np.degrees(radians(minutiae))
    if m1:
        theta = np.rint(degrees / 2) % 180
    else:
        y, theta = template.height - y, np.rint(degrees + 180) % 360
    rows = np.column_stack([minutiae["x"].clip(0), y, theta, minutiae["reliability"]])
    return "".join("{} {} {} {}\n".format(*row) for row in rows.astype(int).tolist()).encode()


def _in_double_degrees(
    x: NDArray[np.float64], y: NDArray[np.float64], theta: NDArray[np.float64]
) -> bool:
    """Neighbours on parallel ridges often point opposite ways, and are then 90 steps apart."""
    nearest = neighbours(np.column_stack([x, y]))
    return bool(np.any(abs(abs(theta[nearest] - theta[:, None]) - 90) < 20))
