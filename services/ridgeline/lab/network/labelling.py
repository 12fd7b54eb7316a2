"""Model labels for real prints: what a network reads in them, corrected by their sure mates.

A minutia that two impressions show is real. One that a clear mate lacks is doubtful. Where a print
is smudged and its mate is clear, the mate supplies the minutiae and the orientation.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from ridgeline.extraction import maps
from ridgeline.extraction.field import CLEAR_ENERGY, read_cells
from ridgeline.extraction.foreground import foreground
from ridgeline.extraction.minutiae import read_minutiae
from ridgeline.extraction.network import Network, padded
from ridgeline.lab.datasets import Track, in_parallel, untracked
from ridgeline.lab.network.samples import Labelled
from ridgeline.lab.network.symmetry import SYMMETRIES, transformed
from ridgeline.lab.network.targets import Truth
from ridgeline.lab.synthesis.texture import Plane, blur
from ridgeline.matching import Matcher
from ridgeline.model import Model
from ridgeline.template import USUAL_PERIOD, Kind, Pixels, Template

SURE_SCORE, MIN_PAIRS = 45, 7  # of a comparison whose pairs of minutiae are believed
WARP_SMOOTHING = 1500.0
WARP_REACH = 55.0  # pixels from the paired minutiae at which the warp is trusted by 1/e
SAME_PLACE, SAME_DIRECTION = 10.0, 0.75  # pixels; a cosine
UNCLEAR = 0.6  # the trust in a print's own ridges under which one mate can add a minutia

Points = NDArray[np.complex128]  # x - iy
Warp = Callable[[Points], Points]


class RealPrint(NamedTuple):
    pixels: Pixels  # at 500 ppi
    database: int
    finger: int  # the same for all impressions of a finger, and for no other
    fold: int


@dataclass(frozen=True, eq=False, repr=False)
class _Mate:
    """Another impression, laid over the one that is being labelled."""

    truth: Truth
    anchors: Points  # the paired minutiae, in the labelled print
    there: Warp  # from the labelled print to this one
    back: Warp

    def trust(self, points: Points) -> NDArray[np.float64]:
        """How far its word counts at these points of the labelled print."""
        distance = np.sort(abs(points[:, None] - self.anchors), 1)[:, :2].mean(1)
        clarity = _at(self.truth.ridge_trust, self.there(points))
        return clarity * np.exp(-((distance / WARP_REACH) ** 2))


def label(prints: Sequence[RealPrint], model: Model, track: Track = untracked) -> list[Labelled]:
    """Those of the prints in which the model's network finds enough minutiae."""
    network, matcher = Network(model), Matcher(model)
    pictures = [padded(each.pixels) for each in prints]
    readings = in_parallel(lambda pixels: _read(network, pixels), pictures, "Reading", track)
    usable = [k for k, (template, _) in enumerate(readings) if len(template.minutiae) >= MIN_PAIRS]
    impressions = defaultdict(list)
    for number, k in enumerate(usable):
        impressions[prints[k].finger].append((number, *readings[k]))

    def labelled(k: int) -> Labelled:
        template, truth = readings[k]
        shared, mates = {}, []
        for number, other_template, other in impressions[prints[k].finger]:
            if other is truth:
                continue
            (found,) = matcher.compare([template], [other_template]).prints
            if found.score >= SURE_SCORE and len(found.pairs) >= MIN_PAIRS:
                shared[number] = found.pairs
                here, there = truth.points[found.pairs[:, 0]], other.points[found.pairs[:, 1]]
                mates.append(_Mate(other, here, _warp(here, there), _warp(there, here)))
        truth = _with_flow_of(mates, _with_minutiae_of(mates, truth))
        return Labelled(pictures[k], truth, *prints[k][1:], shared)

    return in_parallel(labelled, usable, "Labelling", track)


def _read(network: Network, pixels: Pixels) -> tuple[Template, Truth]:
    """The mean of the network's readings of all eight mirrorings and turns."""
    picture, total = torch.tensor(pixels)[None, None], torch.zeros(1)
    for steps in SYMMETRIES:
        said = network.read(transformed(picture, steps)[0, 0].contiguous().numpy())
        total = total + transformed(torch.from_numpy(said)[None], steps[::-1])[0]
    said = total.contiguous().numpy() / len(SYMMETRIES)
    height, width = pixels.shape
    cells = read_cells(said, pixels)
    finger = foreground(cells)
    minutiae, poses = read_minutiae(said, finger, 1.0, width, height)

    rows, columns = said.shape[1:]
    near_finger = cv2.dilate(finger.astype(np.uint8), np.ones((3, 3)))
    mask = (cv2.resize(near_finger, (columns, rows)) > 0) & (said[maps.MASK] > 0)
    energy = blur((said[maps.RIDGES] ** 2).mean(0), 1.5) / CLEAR_ENERGY
    ridges = said[maps.RIDGES] / np.sqrt(energy.clip(0.3, 1))  # as strong as if they were sure
    ridges = ridges.reshape(maps.STRIDE, maps.STRIDE, rows, columns).transpose(2, 0, 3, 1)
    trust = mask * energy.clip(0, 1) ** 2
    cosine, sine = said[maps.ORIENTATION]
    truth = Truth(
        ridges.reshape(pixels.shape),
        mask,
        np.arctan2(sine, cosine) / 2,
        USUAL_PERIOD * np.exp(said[maps.PERIOD]),
        trust,
        trust,
        poses[:, 0] - 1j * poses[:, 1],
        poses[:, 2],
        minutiae["kind"] == Kind.ENDING,
        minutiae["reliability"] / 100,
    )
    return Template(minutiae, width, height, cells.field(finger)), truth


def _with_minutiae_of(mates: Sequence[_Mate], truth: Truth) -> Truth:
    """Every impression votes on every minutia. The print's own keep their numbers."""
    points, directions, endings = truth.points, np.exp(1j * truth.angles), truth.endings
    sightings = [(np.arange(len(points)), truth.chances)]
    for mate in mates:
        moved = mate.back(mate.truth.points)
        heading = mate.back(mate.truth.points + np.exp(1j * mate.truth.angles)) - moved
        heading /= abs(heading)
        gaps = abs(moved[:, None] - points)
        gaps[(heading[:, None] * directions.conj()).real < SAME_DIRECTION] = np.inf
        numbers, new = gaps.argmin(1), gaps.min(1) > SAME_PLACE
        numbers[new] = len(points) + np.arange(np.count_nonzero(new))
        points, directions = np.append(points, moved[new]), np.append(directions, heading[new])
        endings = np.append(endings, mate.truth.endings[new])
        sightings.append((numbers, mate.truth.chances))
    votes = np.zeros((len(sightings), len(points)))
    for row, (numbers, chances) in zip(votes, sightings, strict=True):
        row[numbers] = chances
    own_trust = _at(truth.ridge_trust, points)
    weights = np.array([own_trust + 0.05, *(mate.trust(points) for mate in mates)])
    confirmed = np.count_nonzero((votes > 0) & (weights > 0.01), axis=0) > 1
    votes = np.where(confirmed, votes > 0, votes)
    weights = np.where(confirmed & (votes > 0), np.maximum(weights, 0.5), weights)
    chances = (votes * weights).sum(0) / weights.sum(0)
    chances = chances**2 / (chances**2 + (1 - chances) ** 2)
    kept = (votes[0] > 0) | ((chances > 0.3) & (confirmed | (own_trust < UNCLEAR)))
    return replace(
        truth,
        points=points[kept],
        angles=np.angle(directions[kept]),
        endings=endings[kept],
        chances=chances[kept],
    )


def _with_flow_of(mates: Sequence[_Mate], truth: Truth) -> Truth:
    """The mates' orientation, where the print's own is unclear."""
    rows, columns = np.nonzero(truth.mask & (truth.trust < 0.9))
    if not len(rows):
        return truth
    points = maps.STRIDE * (columns - 1j * rows) + maps.MIDDLE * (1 - 1j)
    own = truth.trust[rows, columns]
    flow, doubt = (own + 0.02) * np.exp(2j * truth.orientation[rows, columns]), 1 - own
    for mate in mates:
        there, weight = mate.there(points), mate.trust(points) * (1 - own)
        along = mate.back(there + np.exp(1j * _at(mate.truth.orientation, there))) - mate.back(
            there
        )
        flow, doubt = flow + weight * (along / abs(along)) ** 2, doubt * (1 - weight)
    orientation, trust = truth.orientation.copy(), truth.trust.copy()
    orientation[rows, columns], trust[rows, columns] = np.angle(flow) / 2, 1 - doubt
    return replace(truth, orientation=orientation, trust=trust)


def _warp(source: Points, target: Points) -> Warp:
    """A thin-plate spline."""
    spline = RBFInterpolator(
        np.column_stack([source.real, source.imag]), target, smoothing=WARP_SMOOTHING
    )
    return lambda points: spline(np.column_stack([points.real, points.imag]))


def _at(blocks: Plane, points: Points) -> NDArray[np.float64]:
    """The value of each point's block, or 0 beyond the picture."""
    places = np.array([-points.imag, points.real]) // maps.STRIDE
    rows, columns = places.clip(-1, np.array(blocks.shape)[:, None]).astype(int) + 1
    return np.pad(blocks, 1)[rows, columns].astype(np.float64)
