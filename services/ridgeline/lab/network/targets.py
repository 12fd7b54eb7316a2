"""What the network should say about a picture, and how far that is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.lab.synthesis.texture import Plane
from ridgeline.template import USUAL_PERIOD

# Targets have the network's channels up to its features, and then two weights from 0 to 1.
TRUST = maps.FEATURES.start  # in the minutiae, orientation and period
RIDGE_TRUST = TRUST + 1
CHANNELS = RIDGE_TRUST + 1
SCALE = 100  # targets travel as int8


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """Exact for a synthetic print, and model-labelled for a real one."""

    ridges: Plane  # by pixel: 1 on a ridge, -1 in a valley
    mask: NDArray[np.bool_]  # by block, as are the next four
    orientation: Plane
    period: Plane
    trust: Plane
    ridge_trust: Plane
    points: NDArray[np.complex128]  # minutiae, x - iy from the top left pixel
    angles: NDArray[np.float64]
    endings: NDArray[np.bool_]
    chances: NDArray[np.float64]  # that each is real

    @property
    def clarity(self) -> float:
        """How surely the ridges were read, from 0 to 1."""
        return float(self.ridge_trust[self.mask].mean()) if self.mask.any() else 0.0

    def shows(self, margin: float) -> NDArray[np.bool_]:
        """Which minutiae are on the print, and at least `margin` pixels from the picture's edge."""
        x, y = self.points.real, -self.points.imag
        height, width = self.ridges.shape
        shown = (np.minimum(x, y) >= margin) & (x < width - margin) & (y < height - margin)
        rows, columns = (axis[shown].astype(int) // maps.STRIDE for axis in (y, x))
        shown[shown] = self.mask[rows, columns]
        return shown


def targets(truth: Truth) -> NDArray[np.int8]:
    """The network's channels times SCALE, with probabilities in place of log-odds."""
    rows, columns = truth.mask.shape
    wanted = np.zeros((CHANNELS, rows, columns), np.float32)
    _mark_minutiae(wanted, truth)
    wanted[maps.ORIENTATION] = np.cos(2 * truth.orientation), np.sin(2 * truth.orientation)
    wanted[maps.PERIOD] = np.log(truth.period / USUAL_PERIOD)
    wanted[maps.MASK] = 1
    blocks = truth.ridges.reshape(rows, maps.STRIDE, columns, maps.STRIDE).transpose(1, 3, 0, 2)
    wanted[maps.RIDGES] = blocks.reshape(-1, rows, columns)
    wanted *= truth.mask
    wanted[TRUST] = np.where(truth.mask, truth.trust, 1)
    wanted[RIDGE_TRUST] = np.where(truth.mask, truth.ridge_trust, 1)
    return np.rint(wanted.clip(-1.25, 1.25) * SCALE).astype(np.int8)


def _mark_minutiae(wanted: NDArray[np.float32], truth: Truth) -> None:
    """Each block within reach of a minutia reports the nearest."""
    x, y = truth.points.real, -truth.points.imag
    around = np.mgrid[-2:3, -2:3].reshape(2, 1, -1)
    row, column = (np.array([y, x]) // maps.STRIDE).astype(int)[..., None] + around
    offset = truth.points[:, None] - maps.STRIDE * (column - 1j * row) - maps.MIDDLE * (1 - 1j)
    near = (abs(offset) < maps.REACH) & (np.minimum(row, column) >= 0)
    near &= (row < wanted.shape[1]) & (column < wanted.shape[2])
    nearest_last = np.argsort(-abs(offset[near]))
    minutia = np.nonzero(near)[0][nearest_last]
    row, column, offset = (each[near][nearest_last] for each in (row, column, offset))
    wanted[maps.PRESENCE, row, column] = truth.chances[minutia]
    wanted[maps.ENDING, row, column] = truth.endings[minutia]
    wanted[maps.OFFSET, row, column] = offset.real / maps.REACH, offset.imag / maps.REACH
    angles = truth.angles[minutia]
    wanted[maps.DIRECTION, row, column] = np.cos(angles), np.sin(angles)
