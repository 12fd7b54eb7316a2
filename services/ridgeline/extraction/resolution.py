"""Brings an image to 500 ppi, checking the resolution claimed for it against its ridge period.

Prints are matched in units of their ridge period, so a wrong resolution costs only the true sizes
in an export. An image whose ridges fit no claim is taken to have an adult's typical ones.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ridgeline.template import PPI, Pixels
from ridgeline_client.errors import BadInput, UnusablePrint

# Ridge periods in pixels at 500 ppi. Adults have 6 to 13.
TYPICAL_PERIOD = 9.5
FINEST_PERIOD, COARSEST_PERIOD = 5.7, 14.0
COARSEST_FAINT_PERIOD = 16.0  # edges lengthen the estimate where ridges hardly show
FINEST_CHILD_PERIOD = 4.8
FINEST_STATED_PERIOD = 4.0  # an infant's, on the caller's or the file's word
GLANCE_ERROR = 1.1  # the factor by which a glance can misjudge the period
GLANCE_EXCESS = 1.06  # and that by which it mostly exceeds the network's measure

# Shares of blocks that show the same ridge period.
CLEAR_AGREEMENT, SURE_AGREEMENT, FAINT_AGREEMENT = 0.6, 0.35, 0.2
EDITORS_PPI = (300, 350, 400)  # what image editors write when they do not know
MAX_SCALED_PIXELS = 40_000_000

_SLIGHT_ZOOM = 0.65  # down to here interpolation reads every pixel, five times as fast as averaging
_CELL, _BLOCK = 16, 64  # pixels
_GLANCE, _STUDY = 8, 64  # blocks
_MIN_CONTRAST = 1.0  # grey levels
_LEVELLING = (15, 15)  # pixels over which brightness and contrast are evened out
_WAVE_SHARE = 0.3  # of a block's power, in one wave, for the block to show ridges
_PERIOD_SPREAD = 0.3  # log ratio
_WINDOW = cv2.createHanningWindow((_BLOCK, _BLOCK), cv2.CV_32F)
_FREQUENCY = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_BLOCK).astype(np.float32)] * 2))
_RIDGE_BAND = (_FREQUENCY > 1 / 36) & (_FREQUENCY < 1 / 3)


@dataclass(frozen=True)
class Ridges:
    """What a sample of an image's blocks says of its ridges."""

    period: float = 0.0  # pixels
    agreement: float = 0.0  # the share of blocks that are a wave of about that period

    @property
    def faint(self) -> bool:
        return self.agreement < FAINT_AGREEMENT

    @property
    def clear(self) -> bool:
        return self.agreement >= CLEAR_AGREEMENT

    @property
    def likely_period(self) -> float:
        """What the network will measure."""
        return self.period / GLANCE_EXCESS

    def fit(self, finest: float) -> bool:
        """Whether they can be a finger's at 500 ppi."""
        return finest <= self.period <= (COARSEST_FAINT_PERIOD if self.faint else COARSEST_PERIOD)


@dataclass(frozen=True, eq=False, repr=False)
class Scaled:
    pixels: Pixels  # at 500 ppi
    ppi: int  # the resolution that the image was taken to have
    ridges: Ridges
    note: str = ""
    guessed: bool = False  # the resolution, from the ridges

    @property
    def doubtful(self) -> bool:
        """Whether it may be no finger at all."""
        return self.ridges.faint or self.guessed


def at_500_ppi(
    pixels: Pixels, stated: float | None = None, tagged: tuple[float, float] | None = None
) -> Scaled:
    """Rescale by the caller's resolution, or else the file's, as long as the ridges allow.

    `tagged` is the file's resolution across and down, if it is not a placeholder.
    """
    claimed = _scaled(pixels, (stated, stated) if stated else tagged)
    fits = claimed.ridges.fit(FINEST_STATED_PERIOD if stated else FINEST_PERIOD)
    if fits and (stated or claimed.ppi not in EDITORS_PPI):
        return claimed
    assumed = claimed if claimed.pixels is pixels else _scaled(pixels, None)
    if fits:
        return _likelier(claimed, assumed)
    finest = FINEST_STATED_PERIOD if stated or tagged else FINEST_CHILD_PERIOD
    if not assumed.ridges.fit(FINEST_PERIOD) and claimed.ridges.fit(finest):
        return claimed
    scaled = assumed if assumed.ridges.fit(FINEST_CHILD_PERIOD) else _by_ridges(claimed, assumed)
    if stated or tagged:
        whose = "the stated" if stated else "the file's"
        why = f"the ridges contradict {whose} resolution of {claimed.ppi}"
    else:
        why = "the file gives no resolution, and the ridges suggest about that"
    return replace(scaled, note=f"read at {scaled.ppi} ppi, since {why}")


def zoomed(pixels: Pixels, zoom: float) -> Pixels:
    if zoom == 1:
        return pixels
    # OpenCV refuses to round a side to nothing.
    below, right = (max(math.ceil(1 / zoom) - side, 0) for side in pixels.shape)
    if below or right:
        pixels = np.pad(pixels, ((0, below), (0, right)), "edge")
    return np.asarray(cv2.resize(pixels, None, None, zoom, zoom, _method(zoom)), np.uint8)


def _likelier(claimed: Scaled, assumed: Scaled) -> Scaled:
    """Between an image editor's default resolution and 500 ppi: the more typical ridges."""
    if not assumed.ridges.fit(FINEST_PERIOD):
        return claimed
    best = min(claimed, assumed, key=lambda s: abs(math.log(s.ridges.period / TYPICAL_PERIOD)))
    why = f"the file says {claimed.ppi}, as image editors do by default"
    return replace(best, note=f"read at {best.ppi} ppi, which suits the ridges best; {why}")


def _by_ridges(claimed: Scaled, assumed: Scaled) -> Scaled:
    """At the resolution that makes the ridges typical, if it then shows them clearly."""
    seen = max(claimed, assumed, key=lambda scaled: scaled.ridges.agreement)
    if not seen.ridges.period:
        raise UnusablePrint("the image is blank or too small, or is not a fingerprint")
    zoom = TYPICAL_PERIOD / seen.ridges.period
    if seen.pixels.size * zoom**2 <= MAX_SCALED_PIXELS:
        resized = _scaled(seen.pixels, (PPI / zoom, PPI / zoom))
        # Very fine ridges turn too often in a block to look clear before they are enlarged.
        if resized.ridges.fit(FINEST_PERIOD) and not (seen.ridges.faint and resized.ridges.faint):
            return replace(resized, ppi=round(seen.ppi / zoom), guessed=True)
    raise UnusablePrint(
        f"the image shows no ridges: it is not a fingerprint, or its resolution is far from "
        f"{claimed.ppi} ppi"
    )


def _measure(pixels: Pixels) -> Ridges:
    """A glance settles most images; those near a limit get a larger sample."""
    rows, columns = _textured_blocks(pixels)
    if not len(rows):
        return Ridges()
    blocks = sliding_window_view(pixels, (_BLOCK, _BLOCK))[::_CELL, ::_CELL]
    for count in (_GLANCE, _STUDY):
        chosen = np.linspace(0, len(rows), min(count, len(rows)) + 2)[1:-1].astype(int)
        ridges = _ridges_in(blocks[rows[chosen], columns[chosen]])
        usual = FINEST_PERIOD * GLANCE_ERROR < ridges.period < COARSEST_PERIOD / GLANCE_ERROR
        if usual and ridges.agreement >= SURE_AGREEMENT:
            break
    return ridges


def _scaled(pixels: Pixels, ppi: tuple[float, float] | None) -> Scaled:
    resized = _resize(pixels, ppi) if ppi else pixels
    return Scaled(resized, round(ppi[0]) if ppi else PPI, _measure(resized))


def _method(zoom: float) -> int:
    if zoom >= 1:
        return cv2.INTER_CUBIC
    return cv2.INTER_LINEAR if zoom >= _SLIGHT_ZOOM else cv2.INTER_AREA


def _resize(pixels: Pixels, ppi: tuple[float, float]) -> Pixels:
    height, width = pixels.shape
    size = max(1, round(width * PPI / ppi[0])), max(1, round(height * PPI / ppi[1]))
    if size == (width, height):
        return pixels
    if size[0] * size[1] > MAX_SCALED_PIXELS:
        raise BadInput(f"the image is too large to have a resolution of {ppi[0]:.0f} ppi")
    return np.asarray(cv2.resize(pixels, size, interpolation=_method(size[0] / width)), np.uint8)


def _textured_blocks(pixels: Pixels) -> tuple[NDArray[np.intp], ...]:
    """The blocks with contrast all over, since a lone edge or pen stroke would pass for a ridge."""
    if min(pixels.shape) < _BLOCK:
        return np.nonzero(np.empty((0, 0)))
    rows, columns = (side // _CELL for side in pixels.shape)
    whole = pixels[: rows * _CELL, : columns * _CELL]
    deviation = cv2.absdiff(whole, cv2.blur(whole, _LEVELLING))
    contrast = cv2.resize(deviation, (columns, rows), interpolation=cv2.INTER_AREA)
    cells = _BLOCK // _CELL
    least = cv2.erode(contrast, np.ones((cells, cells), np.uint8), anchor=(0, 0))
    least = least[: rows - cells + 1, : columns - cells + 1]
    return np.nonzero(least >= max(_MIN_CONTRAST, 0.25 * least.max()))


def _ridges_in(blocks: Pixels) -> Ridges:
    strip = blocks.reshape(-1, _BLOCK).astype(np.float32)
    strip -= cv2.blur(strip, _LEVELLING)
    strip /= cv2.blur(abs(strip), _LEVELLING) + 1
    windowed = strip.reshape(blocks.shape) * _WINDOW
    spectra = np.array([cv2.dft(block, flags=cv2.DFT_COMPLEX_OUTPUT) for block in windowed])
    power = spectra[..., 0] ** 2 + spectra[..., 1] ** 2 + np.float32(1e-9)
    total = power.sum(axis=(1, 2))
    row, column = np.divmod((power * _RIDGE_BAND).reshape(len(power), -1).argmax(axis=1), _BLOCK)
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    near = (row + down) % _BLOCK, (column + across) % _BLOCK
    peak = power[np.arange(len(power)), *near]
    share = 2 * peak.sum(axis=0) / total  # a wave has two peaks
    periods = peak.sum(axis=0) / (peak * _FREQUENCY[near]).sum(axis=0)
    period = float(np.quantile(periods, 0.5, weights=share**2, method="inverted_cdf"))
    agreeing = (share > _WAVE_SHARE) & (abs(np.log(periods / period)) < _PERIOD_SPREAD)
    return Ridges(period, agreeing.mean())
