"""Takes security printing and other regular patterns out of an image.

A pattern that repeats across the image is a few sharp peaks in its spectrum. A finger's ridges
turn and change their spacing, so their power is spread out, and cutting the peaks spares it. Near
the image's edges, where the pattern breaks off, some of it stays.
"""

import cv2
import numpy as np

from ridgeline.template import Pixels

MAX_PEAK = 3.0  # times the geometric mean of the amplitudes nearby
NEARBY = 6.0  # steps of frequency
LONGEST_WAVE = 30  # pixels; longer ones are the print's outline and the lighting
_BLACK = 20  # added before the logarithm, lest it magnify the noise in dark ink


def without_pattern(pixels: Pixels) -> Pixels:
    # Ink and pattern each take a share of the light, so their logarithms add.
    spectrum = np.fft.rfft2(np.log(pixels + np.float32(_BLACK)))
    amplitude = abs(spectrum) + np.float32(1e-3)
    usual = cv2.GaussianBlur(np.fft.fftshift(np.log(amplitude), 0), (0, 0), NEARBY)
    gain = np.minimum(MAX_PEAK * np.exp(np.fft.ifftshift(usual, 0)) / amplitude, 1)
    height, width = pixels.shape
    gain[np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)) < 1 / LONGEST_WAVE] = 1
    grey = np.exp(np.fft.irfft2(spectrum * gain, pixels.shape)) - _BLACK
    return np.asarray(grey.clip(0, 255), np.uint8)
