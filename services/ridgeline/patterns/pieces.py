"""What the feature methods share, each computed once for a print and only when asked for."""

import cmath
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns import singularities
from ridgeline.patterns.singularities import Flow, Path, Peak
from ridgeline.template import Template

FILTER_SCALES = (1.0, 1.5, 2.3, 3.5)  # cells
SHRINK = 2  # Gabor filters run at 250 ppi
GABOR_SIGMA, GABOR_PERIOD, GABOR_SIDE = 4.0, 10.0, 33  # pixels at 500 ppi, as in FingerCode


def lattice(rows: int, columns: int, step: float) -> NDArray[np.complex128]:
    """Points `step` apart and centred on 0, laid out as an image."""
    across, up = (step * (np.arange(count) - (count - 1) / 2) for count in (columns, rows))
    return np.add.outer(-1j * up, across)


class Pieces:
    """Points are complex: x - iy in pixels from the image's top left."""

    def __init__(self, template: Template, pixels: NDArray[np.uint8] | None = None) -> None:
        self.template = template
        self.pixels = pixels

    @cached_property
    def flow(self) -> Flow:
        field = self.template.field
        assert field is not None
        doubled = np.exp(2j * field.orientation) * field.clarity
        return singularities.smoothed(np.pad(doubled.astype(np.complex64), (0, 4)))

    @cached_property
    def middle(self) -> complex:
        cells = singularities.centre_of(*np.nonzero(self.flow))
        return complex(cells.sum() / max(len(cells), 1))

    @cached_property
    def singular_points(self) -> tuple[list[complex], list[complex]]:
        """Cores and deltas by the Poincaré index."""
        return singularities.poincare(self.flow)

    @cached_property
    def peaks(self) -> list[tuple[list[Peak], list[Peak]]]:
        """Cores and deltas by complex filters, from the finest scale to the coarsest."""
        return [singularities.complex_filters(self.flow, scale) for scale in FILTER_SCALES]

    @cached_property
    def crest(self) -> complex | None:
        return singularities.r92(self.flow)

    @cached_property
    def core(self) -> complex | None:
        """The upper core or, in an arch, the sharpest crest."""
        cores, _ = self.singular_points
        return cores[0] if cores else self.crest

    @cached_property
    def pseudo_ridge(self) -> list[Path]:
        return singularities.pseudo_ridge(self.flow, (self.core or self.middle) + 16j)

    def around(self, centre: complex | None, offsets: NDArray[np.complex128]) -> Flow:
        """The flow registered on a point, or on the print's middle if there is none."""
        return singularities.sample(self.flow, (centre or self.middle) + offsets)

    @cached_property
    def ridges(self) -> NDArray[np.float32]:
        """The image at 250 ppi, with the local mean and variance made even."""
        assert self.pixels is not None
        grey = cv2.pyrDown(self.pixels).astype(np.float32)
        grey -= cv2.blur(grey, (15, 15))
        return np.asarray(grey / np.sqrt(cv2.blur(grey * grey, (15, 15)) + 25), np.float32)

    def gabor_sectors(
        self, centre: complex, sectors: NDArray[np.intp], directions: int, turn: float = 0.0
    ) -> NDArray[np.float64]:
        """Each filter's standard deviation in each sector, or NaN if most of it is off the print.

        `sectors` numbers the pixels of a 250 ppi window from 0, with -1 for those in none.
        """
        points = centre + lattice(len(sectors), len(sectors.T), SHRINK) * cmath.rect(1, turn)
        at = (points.conj() / SHRINK).astype(np.complex64)
        window = cv2.remap(self.ridges, at.real, at.imag, cv2.INTER_LINEAR)
        seen = (np.abs(singularities.sample(self.flow, points)) > 0.25) & (sectors >= 0)
        sizes = np.bincount(sectors[sectors >= 0])
        counts = np.bincount(sectors[seen], minlength=len(sizes))
        energies = []
        for angle in np.arange(directions) * np.pi / directions:
            shape = (GABOR_SIDE // SHRINK + 1,) * 2
            kernel = cv2.getGaborKernel(
                shape, GABOR_SIGMA / SHRINK, angle, GABOR_PERIOD / SHRINK, 1, 0
            )
            response = cv2.filter2D(window, -1, kernel)
            energies.append(np.bincount(sectors[seen], response[seen] ** 2, len(sizes)))
        return np.sqrt(energies / np.where(2 * counts > sizes, counts, np.nan)).ravel()
