"""Brings an image to 500 ppi, checking the resolution claimed for it against its ridge period.

Ridge spacing differs between people by a factor of two, so it can contradict a resolution but
never supply one: an image that fits no claim is refused, not rescaled by a guess.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ridgeline.template import PPI, Pixels
from ridgeline_client.errors import BadInput, UnusablePrint

# Ridge periods in pixels at 500 ppi. Adults have 6 to 13.
TYPICAL_PERIOD = 9.5
GLANCE_ERROR = 1.1  # the factor by which a glance can misjudge the period
FINEST_PERIOD, COARSEST_PERIOD = 5.7, 14.0
COARSEST_FAINT_PERIOD = 16.0  # edges lengthen the estimate where ridges hardly show
FINEST_STATED_PERIOD = 4.0  # a child's, on the caller's word
DOUBTFUL_PERIOD = 11.8  # above it, these could be fine ridges at 1000 ppi,
DOUBLED_SIZE = 280_000  # if the image has this many pixels, which is room for such a finger

CLEAR_AGREEMENT, FAINT_AGREEMENT = 0.35, 0.2  # shares of blocks that show the same ridge period
EDITORS_PPI = (300, 350, 400)  # what image editors write when they do not know
MAX_SCALED_PIXELS = 40_000_000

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

    def fit(self, finest: float) -> bool:
        """Whether they can be a finger's at 500 ppi."""
        return finest <= self.period <= (COARSEST_FAINT_PERIOD if self.faint else COARSEST_PERIOD)

    def doubtful(self, size: int) -> bool:
        """Whether, in an image of `size` pixels, they could be fine ridges at 1000 ppi.

        Nothing else tells the two apart: sensor noise passes for detail, and a flat print at
        1000 ppi is as large as a rolled one at 500.
        """
        return self.period > DOUBTFUL_PERIOD and size > DOUBLED_SIZE


@dataclass(frozen=True, eq=False, repr=False)
class Scaled:
    pixels: Pixels  # at 500 ppi
    ppi: int  # the resolution that the image was taken to have
    ridges: Ridges
    note: str = ""


def at_500_ppi(
    pixels: Pixels, stated: float | None = None, tagged: tuple[float, float] | None = None
) -> Scaled:
    """Rescale by the caller's resolution, else by the file's if the ridges allow, else not at all.

    `tagged` is the file's resolution across and down, if it is not a placeholder.
    """
    claim = (stated, stated) if stated else tagged
    claimed = _scaled(pixels, claim)
    fits = claimed.ridges.fit(FINEST_STATED_PERIOD if stated else FINEST_PERIOD)
    if fits and (stated or (tagged and claimed.ppi not in EDITORS_PPI)):
        return claimed
    assumed = claimed if stated or not tagged else _scaled(pixels, None)
    assumable = assumed.ridges.fit(FINEST_PERIOD)
    if assumed is not claimed and fits:
        if assumable:
            raise BadInput(
                f"the resolution is in doubt: the file says {claimed.ppi} ppi, as image editors do "
                f"by default, and the ridges fit {PPI} ppi too; state the true resolution (ppi)"
            )
        return claimed
    doubtful = assumed.ridges.doubtful(pixels.size)
    if stated or not assumable or (doubtful and assumed.ridges.faint):
        raise _refusal(claimed.ridges, claimed.ppi)
    if doubtful:
        raise BadInput(
            f"the resolution is in doubt: these could be coarse ridges at {PPI} ppi or fine ones "
            f"at {2 * PPI}, and the file does not say; state the true resolution (ppi)"
        )
    if assumed is claimed:
        return assumed
    why = f"the ridges contradict the file's resolution of {claimed.ppi}"
    return replace(assumed, note=f"read at {PPI} ppi, since {why}")


def _measure(pixels: Pixels, coarsest: float) -> Ridges:
    """A glance settles most images; those near a limit get a larger sample."""
    rows, columns = _textured_blocks(pixels)
    if not len(rows):
        return Ridges()
    blocks = sliding_window_view(pixels, (_BLOCK, _BLOCK))[::_CELL, ::_CELL]
    for count in (_GLANCE, _STUDY):
        chosen = np.linspace(0, len(rows), min(count, len(rows)) + 2)[1:-1].astype(int)
        ridges = _ridges_in(blocks[rows[chosen], columns[chosen]])
        usual = FINEST_PERIOD * GLANCE_ERROR < ridges.period < coarsest / GLANCE_ERROR
        if usual and ridges.agreement >= CLEAR_AGREEMENT:
            break
    return ridges


def _scaled(pixels: Pixels, ppi: tuple[float, float] | None) -> Scaled:
    resized = _resize(pixels, ppi) if ppi else pixels
    coarsest = COARSEST_PERIOD if ppi or pixels.size <= DOUBLED_SIZE else DOUBTFUL_PERIOD
    return Scaled(resized, round(ppi[0]) if ppi else PPI, _measure(resized, coarsest))


def _resize(pixels: Pixels, ppi: tuple[float, float]) -> Pixels:
    height, width = pixels.shape
    size = max(1, round(width * PPI / ppi[0])), max(1, round(height * PPI / ppi[1]))
    if size == (width, height):
        return pixels
    if size[0] * size[1] > MAX_SCALED_PIXELS:
        raise BadInput(f"the image is too large to have a resolution of {ppi[0]:.0f} ppi")
    method = cv2.INTER_AREA if size[0] < width else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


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


def _refusal(ridges: Ridges, ppi: float) -> BadInput:
    if not ridges.period:
        return UnusablePrint("the image is blank or too small, or is not a fingerprint")
    if ridges.faint:
        return UnusablePrint(
            f"the image shows no ridges: it is not a fingerprint, or its resolution is far from "
            f"{ppi:.0f} ppi"
        )
    spacing = "close" if ridges.period < TYPICAL_PERIOD else "far apart"
    doubt = "" if ridges.agreement > CLEAR_AGREEMENT else "if this is a fingerprint at all, "
    likely = round(ppi * ridges.period / TYPICAL_PERIOD, -2)
    return BadInput(
        f"the ridges are too {spacing} for a resolution of {ppi:.0f} ppi (they suggest roughly "
        f"{likely:.0f}); {doubt}state the scanner's true resolution (ppi)"
    )
