"""Images in black and white alone, as some sensors and most office scanners can give."""

import cv2
import numpy as np

from ridgeline.template import Pixels

MAX_GREY_SHARE = 0.1  # of the black or the white pixels, whichever are fewer
BLUR = 1.0  # pixels
_SAMPLED = 3  # one row and column in so many


def softened(pixels: Pixels) -> Pixels:
    """The image, blurred if it is bilevel: the network takes crisp lines for a paper's pattern."""
    sample = pixels[::_SAMPLED, ::_SAMPLED]
    darkest, lightest = int(sample.min()), int(sample.max())
    margin = (lightest - darkest) // 5
    black = np.count_nonzero(sample <= darkest + margin)
    white = np.count_nonzero(sample >= lightest - margin)
    if sample.size - black - white > MAX_GREY_SHARE * min(black, white):
        return pixels
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), BLUR), np.uint8)
