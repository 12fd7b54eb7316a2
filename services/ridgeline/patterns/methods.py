"""The feature vectors of Peralta et al.'s Table 1, and PCASYS's.

The lengths and the ideas are the published ones. The exact make-up of each vector is ours.
"""

import cmath
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgeline.patterns.pieces import SHRINK, Pieces, lattice
from ridgeline.patterns.singularities import Peak
from ridgeline.template import CELL

Vector = NDArray[np.floating]  # NaN marks a missing value

CAPPELLI_GRID = lattice(22, 16, 20) - 40j
MASK_REGIONS = 6
# A typical print of each class: its cores and deltas, in pixels from the upper core.
PROTOTYPES = (
    ((), ()),
    ((0,), (-70j,)),
    ((0,), (90 - 110j,)),
    ((0,), (-90 - 110j,)),
    ((0, -45j), (-140 - 130j, 140 - 130j)),
)
DISC_DROP, DISC_HOLE, RING_WIDTH = 40, 20, 20  # FingerCode's disc, in pixels
LI_DEGREE = 5
CAO_RULES = 4  # the leading values of `cao` feed the cascade's rules


def cappelli(print_: Pieces) -> Vector:
    """The cost of each class's dynamic mask, then the registered orientations."""
    shifts = lattice(3, 3, CELL).reshape(-1, 1)
    flows = print_.around(print_.core, shifts + CAPPELLI_GRID.ravel())
    agreement = np.abs(_dynamic_masks() @ flows.T).sum(axis=2) / (np.abs(flows).sum(axis=1) + 1e-9)
    registered = flows[len(flows) // 2]
    orientations = np.where(registered != 0, np.angle(registered) / 2, np.nan)
    return np.concatenate([1 - agreement.max(axis=(1, 2)), orientations])


@cache
def _dynamic_masks() -> NDArray[np.complex64]:
    """(class, deformation, region, point): the regions in which a prototype's flow is even."""
    masks = []
    for (cores, deltas), scale, turn in product(PROTOTYPES, (0.6, 1, 1.4), (-0.25, 0, 0.25)):
        z = CAPPELLI_GRID.ravel() / cmath.rect(scale, turn)
        doubled = -2 * np.arctan(z.real / 200) / (1 + np.exp(-(z.imag + 120) / 50))
        for core, delta in zip(cores, deltas, strict=True):
            doubled += np.angle((z - core) * np.conj(z - delta))
        regions = np.rint(doubled / (2 * np.pi) * MASK_REGIONS) % MASK_REGIONS
        masks.append(regions == np.arange(MASK_REGIONS)[:, None])
    return np.array(masks, np.complex64).reshape(len(PROTOTYPES), -1, MASK_REGIONS, z.size)


def leung(print_: Pieces) -> Vector:
    """Four Gabor filters over 17 x 12 squares of 24 pixels, registered by R92."""
    sectors = np.arange(17 * 12).reshape(17, 12).repeat(24 // SHRINK, 0).repeat(24 // SHRINK, 1)
    return print_.gabor_sectors((print_.crest or print_.middle) - DISC_DROP * 1j, sectors, 4)


def li(print_: Pieces) -> Vector:
    """Polynomials fitted to the flow around the core, and the singular points at one scale."""
    cores, deltas = print_.peaks[2]
    offsets = lattice(20, 20, CELL)
    flow, z = print_.around(cores[0].point - DISC_DROP * 1j, offsets).ravel(), offsets.ravel() / 160
    terms = np.polynomial.legendre.legvander2d(z.real, z.imag, (LI_DEGREE, LI_DEGREE))
    degrees = np.add.outer(*[np.arange(LI_DEGREE + 1)] * 2).ravel()
    terms = terms[:, degrees <= LI_DEGREE] * (flow != 0)[:, None]
    fit = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ flow)
    return np.concatenate([fit.real, fit.imag, _relative(cores, deltas, print_.middle)])


def liu(print_: Pieces) -> Vector:
    """Two cores and two deltas at each of four scales."""
    return np.concatenate([_relative(*peaks, print_.middle) for peaks in print_.peaks])


def _relative(cores: list[Peak], deltas: list[Peak], middle: complex) -> Vector:
    """Places from the main core (its own from the print's middle), directions and certainties."""
    points, responses = np.array([*cores, *deltas]).T
    places = points - [middle, points[0], points[0], points[0]]
    return np.concatenate([places.real, places.imag, np.angle(responses * 1j), np.abs(responses)])


def nyongesa(print_: Pieces) -> Vector:
    """The numbers of cores and deltas, four bearings between them, and the mean orientation."""
    cores, deltas = print_.singular_points
    (core, core2), (delta, delta2) = _two(cores), _two(deltas)
    bearings = np.angle(1j * np.array([delta - core, delta2 - core, core2 - core, delta2 - delta]))
    return np.array([len(cores), len(deltas), *bearings, np.angle(print_.flow.sum()) / 2])


def _two(points: list[complex]) -> list[complex]:
    return [*points, complex(np.nan), complex(np.nan)][:2]


def hong(print_: Pieces) -> Vector | None:
    """FingerCode, the singular points, and the ends of the pseudo-ridge."""
    code = _fingercode(print_, rings=6, wedges=8, directions=4, turn=0)
    if code is None:
        return None
    cores, deltas = print_.singular_points
    arms = np.array([*_two(deltas), *(path.end for path in print_.pseudo_ridge)]) - print_.core
    return np.concatenate([code, [len(cores), len(deltas)], np.angle(1j * arms), np.abs(arms)])


def le(print_: Pieces) -> Vector | None:
    """A finer FingerCode, turned with the core so that the print's rotation does not matter."""
    cores, _ = print_.peaks[-1]
    turn = cmath.phase(cores[0].response * 1j)
    return _fingercode(print_, rings=5, wedges=16, directions=16, turn=turn)


def _fingercode(
    print_: Pieces, rings: int, wedges: int, directions: int, turn: float
) -> Vector | None:
    """None if there is no core, or if the disc under it leaves the image."""
    if print_.core is None:
        return None
    centre = print_.core - cmath.rect(DISC_DROP, turn) * 1j
    radius, image = DISC_HOLE + rings * RING_WIDTH, print_.template
    if (
        min(centre.real, -centre.imag, image.width - centre.real, image.height + centre.imag)
        < radius
    ):
        return None
    return print_.gabor_sectors(centre, _disc(rings, wedges), directions, turn)


@cache
def _disc(rings: int, wedges: int) -> NDArray[np.intp]:
    side = 2 * (DISC_HOLE + rings * RING_WIDTH) // SHRINK
    z = lattice(side, side, SHRINK)
    ring, wedge = (
        (np.abs(z) - DISC_HOLE) // RING_WIDTH,
        np.angle(z) // (2 * np.pi / wedges) % wedges,
    )
    return np.where((ring >= 0) & (ring < rings), ring * wedges + wedge, -1).astype(np.intp)


def cao(print_: Pieces) -> Vector:
    """Evidence for a core, a whorl, a left and a right loop; then flow and filter responses."""
    left, right = print_.pseudo_ridge
    centre = print_.core or print_.middle
    rules = [
        abs(print_.peaks[1][0][0].response),
        len(print_.singular_points[0]) + (left.turning - right.turning) / (2 * np.pi),
        centre.real - max(left.end.real, right.end.real),
        min(left.end.real, right.end.real) - centre.real,
    ]
    flow = print_.around(centre - DISC_DROP * 1j, lattice(12, 12, 24)).ravel()
    strengths = [abs(peak.response) for cores, deltas in print_.peaks for peak in cores + deltas]
    return np.concatenate([rules, flow.real, flow.imag, strengths])


def pcasys(print_: Pieces) -> Vector:
    """28 x 30 orientation vectors registered by R92. The perceptron reduces them to 128 values."""
    flow = print_.around(print_.crest, lattice(28, 30, CELL) + (11 - 51j)).ravel()
    return np.concatenate([flow.real, flow.imag])


class Method(NamedTuple):
    features: Callable[[Pieces], Vector | None]
    needs_pixels: bool = False
    may_reject: bool = False

    def __call__(self, print_: Pieces) -> Vector | None:
        """None if the print is rejected, or came without what the method reads."""
        if print_.template.field is None or (self.needs_pixels and print_.pixels is None):
            return None
        return self.features(print_)


METHODS = {
    "cappelli": Method(cappelli),
    "leung": Method(leung, needs_pixels=True),
    "li": Method(li),
    "liu": Method(liu),
    "nyongesa": Method(nyongesa),
    "cao": Method(cao),
    "hong": Method(hong, needs_pixels=True, may_reject=True),
    "le": Method(le, needs_pixels=True, may_reject=True),
    "pcasys": Method(pcasys),
}
