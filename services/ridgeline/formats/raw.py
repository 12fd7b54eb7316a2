"""Raw sensor buffers, which record nothing of their own layout."""

import re

import numpy as np
from scipy import fft

from ridgeline.formats.contents import Contents
from ridgeline.template import Pixels
from ridgeline_client.errors import BadInput

# The serial packets of ZFM, R30x and AS608 modules: a mark, an address, a type and a length.
_PACKET = re.compile(rb"\xef\x01....[\x02\x07][\0\1]", re.DOTALL)
_NARROWEST, _WIDEST = 64, 4096  # rows that are considered, in pixels
_SAMPLE = 1 << 18  # pixels
_ALIKE = 0.4  # the correlation from which two rows are neighbours in a picture


def read(data: bytes, width: int, height: int, contents: Contents) -> Pixels:
    """A sensor's rows at 8 bits a pixel or 4 (the high half first), perhaps with spare bytes."""
    contents.admit_image(width, height)
    if _PACKET.match(data):
        raise BadInput(
            "the buffer still has the sensor's serial packets in it; keep each packet's data, "
            "without its 9 bytes of header and 2 of checksum"
        )
    buffer, area = np.frombuffer(data, np.uint8), width * height
    needed = area if len(data) >= area else (area + 1) // 2
    if not needed <= len(data) <= needed + needed // 8:
        raise BadInput(
            f"{len(data):,} bytes are not a raw {width} x {height} image, which takes {area:,} "
            "at 8 bits a pixel or half that at 4; check the size"
        )
    if needed < area:
        buffer = np.stack([buffer >> 4, buffer & 15], axis=1).ravel() * 17
    padded = width + -width % 4
    row = padded if len(data) == height * padded else width
    _check_row_length(buffer, row)
    if row == width and len(data) > needed:
        contents.note(f"passed over {len(data) - needed} spare bytes after the raw image")
    return np.ascontiguousarray(buffer[: row * height].reshape(height, row)[:, :width])


def _check_row_length(buffer: Pixels, stated: int) -> None:
    """Each row of a picture is much like the one before, which tells how long the rows are."""
    start = max(0, (len(buffer) - _SAMPLE) // 2)
    slopes = np.diff(buffer[start : start + _SAMPLE].astype(np.float32))
    longest = min(_WIDEST, len(slopes) // _NARROWEST)
    if not _NARROWEST <= stated < len(slopes) // 2 or longest <= _NARROWEST:
        return
    size = fft.next_fast_len(2 * len(slopes))
    likeness = fft.irfft(abs(fft.rfft(slopes, size)) ** 2, size)  # by distance
    best = _NARROWEST + int(likeness[_NARROWEST:longest].argmax())
    if likeness[best] > _ALIKE * likeness[0] and likeness[stated] < likeness[best] / 2:
        raise BadInput(
            f"the raw image's rows are about {best} pixels long, not {stated}; check the size, "
            f"which is width x height and may be {best}x{len(buffer) // best}"
        )
