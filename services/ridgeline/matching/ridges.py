"""Reading a ridge field between its cells, and imputing one where a template has none."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ridgeline.kernels import kernel
from ridgeline.matching.parameters import IMPUTED_CLARITY, INFLUENCE, USUAL_RELIABILITY
from ridgeline.template import CELL, MAX_SIDE, USUAL_PERIOD, RidgeField, Template, radians

_ALL = RidgeField(np.arange(2**16, dtype=np.uint16))
DOUBLED = np.exp(2j * _ALL.orientation[::512]).astype(np.complex64)
LOG_PERIOD = np.log(_ALL.period[:512:8] / USUAL_PERIOD).astype(np.float32)
CLARITY = _ALL.clarity[:8].astype(np.float32)
MIDDLE = 0.47  # of a cell, from the middle of its first pixel
LOG_STEP = 0.001  # the unit of a header's log_scale
_F = np.float32


@kernel(fastmath=True, error_model="numpy", forceinline=True)
def ridges_at(
    cells: NDArray[np.uint16], header: np.void, point: complex
) -> tuple[complex, float, float]:
    """The doubled orientation and the log of the period, both weighted by clarity; and clarity.

    The point and the period are in the print's laid-out size, as its minutiae are.
    """
    per_pixel = _F(1) / (_F(CELL) * header["scale"])
    x, y = _F(point.real) * per_pixel - _F(MIDDLE), _F(-point.imag) * per_pixel - _F(MIDDLE)
    left, top = np.floor(x), np.floor(y)
    rows, columns = np.uintp(header["rows"]), np.uintp(header["columns"])
    cosine = sine = period = clarity = _F(0)
    for down, tall in ((0, _F(1) - (y - top)), (1, y - top)):
        for right, wide in ((0, _F(1) - (x - left)), (1, x - left)):
            row, column = np.uintp(int(top) + down), np.uintp(int(left) + right)
            if row < rows and column < columns:
                cell = cells[np.uintp(header["first_cell"]) + row * columns + column]
                weight, turned = tall * wide * CLARITY[cell & 7], DOUBLED[np.uintp(cell >> 9)]
                cosine += weight * turned.real
                sine += weight * turned.imag
                period += weight * LOG_PERIOD[np.uintp(cell >> 3 & 63)]
                clarity += weight
    return (
        complex(cosine, sine),
        float(period + clarity * header["log_scale"] * LOG_STEP),
        float(clarity),
    )


def imputed(template: Template) -> Template:
    """A template of minutiae alone, with the field that they suggest.

    Vendors mean different things by a minutia's quality, so only its ratios are kept.
    """
    minutiae = template.minutiae.copy()
    if len(minutiae) == 0:
        return replace(template, field=RidgeField(np.zeros((1, 1), np.uint16)))
    better = np.sort(minutiae["reliability"])[len(minutiae) * 2 // 3]
    ratios = np.minimum(minutiae["reliability"] / max(better, 1), 1)
    minutiae["reliability"] = USUAL_RELIABILITY * ratios
    y, x = (np.clip(minutiae[axis], 0, MAX_SIDE - 3 * CELL) for axis in "yx")
    down, across = (
        np.exp(
            -0.5 * (((np.arange(v.max() // CELL + 3)[:, None] + 0.5) * CELL - v) / INFLUENCE) ** 2
        )
        for v in (y, x)
    )
    density = np.einsum("rk,ck->rc", down * ratios, across)
    doubled = np.einsum("rk,ck->rc", down * ratios * np.exp(2j * radians(minutiae)), across)
    clarity = IMPUTED_CLARITY * np.clip(density - 0.35, 0, 1)
    field = RidgeField.of(np.angle(doubled) / 2, np.full(density.shape, USUAL_PERIOD), clarity)
    return replace(template, minutiae=minutiae, field=field)
