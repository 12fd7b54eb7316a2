"""Templates laid out for the kernels: a few long arrays, in which each print owns a run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.parameters import CENTRALITY, NEARBY
from ridgeline.matching.ridges import imputed
from ridgeline.template import ANGLE_STEPS, CELL, MAX_SIDE, MINUTIA, Template

WORDS = 4  # of 32 bits, in a cylinder's code
UNIT = np.exp(2j * np.pi * np.arange(ANGLE_STEPS) / ANGLE_STEPS).astype(np.complex64)

HEADER = np.dtype(
    [
        ("first", "i8"),  # its first minutia
        ("first_cell", "i8"),
        ("count", "i2"),
        ("rows", "i2"),
        ("columns", "i2"),
        ("bare", "i1"),  # 1 if it came as minutiae alone, so that its field is imputed
        ("quality", "i1"),
        ("position", "i1"),
    ],
    align=True,
)
POINT = np.dtype(
    [
        ("x", "i2"),
        ("y", "i2"),
        ("kind", "u1"),
        ("reliability", "u1"),
        ("crowding", "u1"),  # tenths of a minutia nearby, itself included; about 25 is usual
        ("number", "u1"),  # its index in the template
    ]
)


class Prints(NamedTuple):
    """A print's minutiae are most useful first, and measured from its field's corner."""

    headers: NDArray[np.void]
    points: NDArray[np.void]
    angles: NDArray[np.uint8]
    codes: NDArray[np.uint32]  # (minutiae, WORDS)
    cells: NDArray[np.uint16]


def distinct(templates: Sequence[Template]) -> list[int]:
    """Indices that leave out repeats: the same file twice is no more evidence than once."""
    return list({(t.position, t.minutiae.tobytes()): k for k, t in enumerate(templates)}.values())


def lay_out(templates: Sequence[Template]) -> Prints:
    """Everything but the codes, which are left zero."""
    fielded = [t if t.field is not None else imputed(t) for t in templates]
    fields = [t.field.cells for t in fielded if t.field is not None]
    headers = np.zeros(len(templates), HEADER)
    headers["count"] = [len(t.minutiae) for t in templates]
    headers["bare"] = [t.field is None for t in templates]
    headers["quality"] = [t.quality for t in templates]
    headers["position"] = [t.position for t in templates]
    headers["rows"] = [len(cells) for cells in fields]
    headers["columns"] = [cells.shape[1] for cells in fields]
    minutiae = np.frombuffer(b"".join(t.minutiae.tobytes() for t in fielded), MINUTIA)
    cells = np.frombuffer(b"".join(cells.tobytes() for cells in fields), np.uint16)
    count = len(minutiae)
    prints = Prints(
        headers,
        np.zeros(count, POINT),
        np.zeros(count, np.uint8),
        np.zeros((count, WORDS), np.uint32),
        np.zeros(len(cells), np.uint16),
    )
    return prints._replace(cells=prints.cells[: _fill(prints, minutiae, cells)])


@kernel()
def _fill(prints: Prints, minutiae: NDArray[np.void], cells: NDArray[np.uint16]) -> int:
    """Crop each field to its mask and rank the minutiae. Returns the number of cells kept."""
    first = read = written = 0
    for header in prints.headers:
        rows, columns = int(header["rows"]), int(header["columns"])
        top, left, bottom, right = rows, columns, 0, 0
        for row in range(rows):
            for column in range(columns):
                if cells[read + row * columns + column] & 7:
                    top, bottom = min(top, row), row + 1
                    left, right = min(left, column), max(right, column + 1)
        top, left = min(top, bottom), min(left, right)
        header["first"], header["first_cell"] = first, written
        header["rows"], header["columns"] = bottom - top, right - left
        for row in range(top, bottom):
            for column in range(left, right):
                prints.cells[written] = cells[read + row * columns + column]
                written += 1
        read += rows * columns

        own = minutiae[first : first + header["count"]]
        middle = complex(left + right, top + bottom) * CELL / 2
        rank = np.empty(len(own))
        for k in range(len(own)):
            distance = abs(complex(own[k]["x"], own[k]["y"]) - middle)
            rank[k] = CENTRALITY * distance - own[k]["reliability"]
        for _ in range(len(own)):
            k = int(rank.argmin())
            rank[k] = np.inf
            point = prints.points[first]
            point["x"] = min(max(own[k]["x"], 0), MAX_SIDE) - left * CELL
            point["y"] = min(max(own[k]["y"], 0), MAX_SIDE) - top * CELL
            point["kind"], point["reliability"] = own[k]["kind"], min(own[k]["reliability"], 100)
            point["number"], prints.angles[first] = k, own[k]["angle"]
            crowd = 0.0
            for other in own:
                gap = (other["x"] - own[k]["x"]) ** 2 + (other["y"] - own[k]["y"]) ** 2
                crowd += max(1 - gap / NEARBY**2, 0)
            point["crowding"] = min(10 * crowd, 255)
            first += 1
    return written


@kernel()
def place(point: np.void) -> np.complex64:
    """x - iy, whose argument is an angle in the product's convention."""
    return np.complex64(complex(point["x"], -point["y"]))
