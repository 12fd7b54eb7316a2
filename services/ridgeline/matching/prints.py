"""Templates laid out for the kernels: a few long arrays, in which each print owns a run.

Each print is resized so that its ridges have the usual period. A child's finger, the same finger
grown, and a scan of unknown resolution then look alike. A print of minutiae alone has no period,
and keeps its size.
"""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching import parameters
from ridgeline.matching.ridges import CLARITY, DOUBLED, LOG_PERIOD, LOG_STEP, imputed
from ridgeline.template import ANGLE_STEPS, CELL, MAX_SIDE, MINUTIA, Template

WORDS = 4  # of 32 bits, in a cylinder's code
UNIT = np.exp(2j * np.pi * np.arange(ANGLE_STEPS) / ANGLE_STEPS).astype(np.complex64)
_F = np.float32

HEADER = np.dtype(
    [
        ("first", "i8"),  # its first minutia
        ("first_cell", "i8"),
        ("scale", "f4"),  # laid-out size over true size; a cell's side is CELL times this
        ("extractor", "u4"),  # what made its descriptors; 0 if it has none
        ("digest", "u4"),  # of its content, which gives two prints an order
        ("count", "i2"),
        ("area", "i2"),  # of clear ridges at the laid-out size, in cells of CELL pixels
        ("log_scale", "i2"),  # in LOG_STEPs
        ("rows", "u1"),
        ("columns", "u1"),
        ("straightness", "u1"),  # 100 if all its ridges are parallel; an arch has about 60
        ("bare", "i1"),  # 1 if it came as minutiae alone, so that its field is imputed
        ("quality", "i1"),
        ("position", "i1"),
    ],
    align=True,
)
POINT = np.dtype(
    [
        ("x", "i2"),  # from 0 to MAX_SIDE - 1
        ("y", "i2"),
        ("kind", "u1"),
        ("reliability", "u1"),
        ("crowding", "u1"),  # tenths of a minutia nearby, itself included; about 25 is usual
        ("number", "u1"),  # its index in the template
        ("faint", "u1"),  # 1 if it may be a residue's
    ]
)


class Prints(NamedTuple):
    """A print's minutiae are most useful first, and measured from its field's corner."""

    headers: NDArray[np.void]
    points: NDArray[np.void]
    angles: NDArray[np.uint8]
    codes: NDArray[np.uint32]  # (minutiae, WORDS)
    cells: NDArray[np.uint16]
    descriptors: NDArray[np.uint64]  # zero for a print that has none


def distinct(templates: Sequence[Template]) -> list[int]:
    """Indices that leave out repeats: the same file twice is no more evidence than once."""
    return list({(t.position, t.minutiae.tobytes()): k for k, t in enumerate(templates)}.values())


def lay_out(templates: Sequence[Template], true_size: bool = False) -> Prints:
    """Everything but the codes, which are left zero."""
    fielded = [t if t.field is not None else imputed(t) for t in templates]
    fields = [t.field.cells for t in fielded if t.field is not None]
    minutiae, cells = [t.minutiae.tobytes() for t in fielded], [f.tobytes() for f in fields]
    descriptors = b"".join(
        bytes(8 * len(t.minutiae)) if t.descriptors is None else t.descriptors.tobytes()
        for t in templates
    )
    faint = b"".join(
        bytes(len(t.minutiae)) if t.faint is None else t.faint.tobytes() for t in templates
    )
    headers = np.zeros(len(templates), HEADER)
    headers["count"] = [len(t.minutiae) for t in templates]
    headers["bare"] = [t.field is None for t in templates]
    headers["quality"] = [t.quality for t in templates]
    headers["position"] = [t.position for t in templates]
    headers["extractor"] = [0 if t.descriptors is None else t.extractor for t in templates]
    headers["digest"] = [zlib.crc32(b, zlib.crc32(a)) for a, b in zip(minutiae, cells, strict=True)]
    count, all_cells = len(descriptors) // 8, np.frombuffer(b"".join(cells), np.uint16)
    prints = Prints(
        headers,
        np.zeros(count, POINT),
        np.zeros(count, np.uint8),
        np.zeros((count, WORDS), np.uint32),
        np.zeros(len(all_cells), np.uint16),
        np.zeros(count, np.uint64),
    )
    kept = _fill(
        prints,
        np.frombuffer(b"".join(minutiae), MINUTIA),
        np.frombuffer(descriptors, np.uint64),
        all_cells,
        np.array([field.shape for field in fields], np.intp).reshape(-1, 2),
        true_size,
    )
    firsts = headers["first"].repeat(headers["count"])
    prints.points["faint"] = np.frombuffer(faint, np.uint8)[firsts + prints.points["number"]]
    return prints._replace(cells=prints.cells[:kept])


@kernel()
def _fill(
    prints: Prints,
    minutiae: NDArray[np.void],
    descriptors: NDArray[np.uint64],
    cells: NDArray[np.uint16],
    shapes: NDArray[np.intp],
    true_size: bool,
) -> int:
    """Crop, measure and resize each print, and rank its minutiae. Returns the cells kept."""
    first = read = written = 0
    for which, header in enumerate(prints.headers):
        rows, columns = shapes[which]
        field = cells[read : read + rows * columns].reshape(rows, columns)
        own = minutiae[first : first + header["count"]]
        top, left, bottom, right = _bounds(field, own)
        header["first"], header["first_cell"] = first, written
        header["rows"], header["columns"] = bottom - top, right - left
        for row in range(top, bottom):
            for column in range(left, right):
                prints.cells[written] = field[row, column]
                written += 1

        x, y = np.empty(len(own), np.float32), np.empty(len(own), np.float32)
        extent = _F(1)
        for k in range(len(own)):
            x[k], y[k] = max(own[k]["x"] - left * CELL, 0), max(own[k]["y"] - top * CELL, 0)
            extent = max(extent, x[k], y[k])
        _measure(header, prints.cells[header["first_cell"] : written], extent, true_size)
        _rank(prints, header, own, descriptors[first:], x * header["scale"], y * header["scale"])
        first, read = first + len(own), read + rows * columns
    return written


@kernel(inline="always")
def _bounds(field: NDArray[np.uint16], minutiae: NDArray[np.void]) -> tuple[int, int, int, int]:
    """Top, left, bottom and right of the mask, in cells, with no minutia above or to the left."""
    top, left = field.shape
    bottom = right = 0
    for row in range(field.shape[0]):
        for column in range(field.shape[1]):
            if field[row, column] & 7:
                top, bottom = min(top, row), row + 1
                left, right = min(left, column), max(right, column + 1)
    for minutia in minutiae:
        top, left = min(top, max(minutia["y"], 0) // CELL), min(left, max(minutia["x"], 0) // CELL)
    return min(top, bottom), min(left, right), bottom, right


@kernel(fastmath=True, error_model="numpy")
def _measure(header: np.void, cells: NDArray[np.uint16], extent: float, true_size: bool) -> None:
    """Fill in the scale, area and straightness. `extent` is the largest coordinate."""
    area = period = _F(0)
    flow = np.complex64(0)
    for cell in cells:
        weight = CLARITY[cell & 7] ** 2
        area += weight
        period += weight * LOG_PERIOD[cell >> 3 & 63]
        flow += weight * DOUBLED[cell >> 9]
    scale = 1.0
    if not (true_size or header["bare"]):
        # A few cells are a noisy guide to the period, so they move the scale less.
        scale = math.exp(-period / (area + parameters.PERIOD_DOUBT))
    header["scale"] = scale = min(scale, (MAX_SIDE - 1) / extent)
    header["area"] = min(float(area) * scale**2, 2**15 - 1)
    header["log_scale"] = round(math.log(scale) / LOG_STEP)
    header["straightness"] = 100 * abs(flow) / (area + 1e-3)


@kernel(fastmath=True)
def _rank(
    prints: Prints,
    header: np.void,
    minutiae: NDArray[np.void],
    descriptors: NDArray[np.uint64],
    x: NDArray[np.float32],
    y: NDArray[np.float32],
) -> None:
    """Write the minutiae, which lie at `x` and `y`, the reliable and central ones first."""
    middle = complex(header["columns"], header["rows"]) * (CELL * header["scale"] / 2)
    keys = np.empty(len(x), np.int32)
    for k in range(len(x)):
        distance = math.sqrt((x[k] - middle.real) ** 2 + (y[k] - middle.imag) ** 2)
        merit = minutiae[k]["reliability"] - parameters.CENTRALITY * distance
        keys[k] = int(-100 * merit) << 8 | k  # no two are equal
    for k in range(len(x)):
        rank = np.int32(0)
        for other in range(len(x)):
            rank += keys[other] < keys[k]
        at, minutia = header["first"] + rank, minutiae[k]
        point = prints.points[at]
        point["x"], point["y"] = x[k] + 0.5, y[k] + 0.5
        point["kind"], point["reliability"] = minutia["kind"], min(minutia["reliability"], 100)
        point["number"], prints.angles[at] = k, minutia["angle"]
        prints.descriptors[at] = descriptors[k]
    fill_crowding(prints.points[header["first"] : header["first"] + len(x)])


@kernel(fastmath=True)
def fill_crowding(points: NDArray[np.void]) -> None:
    """For one print's minutiae, from their places."""
    x, y = points["x"].astype(np.float32), points["y"].astype(np.float32)
    reach = _F(parameters.NEARBY**2)
    for k in range(len(points)):
        crowd = _F(0)  # of whole numbers, so the order of adding changes nothing
        for other in range(len(points)):
            gap = (x[other] - x[k]) ** 2 + (y[other] - y[k]) ** 2
            crowd += max(reach - gap, _F(0))
        points[k]["crowding"] = min(10 * int(crowd) // int(reach), 255)


@kernel(inline="always")
def comes_first(own: np.void, other: np.void) -> bool:
    """An order of two headers, the smaller print first, so that a pair has one score."""
    mine, theirs = (own["count"], own["digest"]), (other["count"], other["digest"])
    return bool(mine <= theirs)


@kernel()
def place(point: np.void) -> np.complex64:
    """x - iy, whose argument is an angle in the product's convention."""
    return np.complex64(complex(point["x"], -point["y"]))
