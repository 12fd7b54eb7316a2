"""Image files and arrays, as 8-bit grey."""

import io
import warnings
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from ridgeline.formats import jpeg, wsq
from ridgeline.formats.contents import Contents, Scan, resolution
from ridgeline.formats.cursor import damaged
from ridgeline.formats.limits import MAX_IMAGE_PIXELS, MAX_PARTS
from ridgeline.template import Pixels
from ridgeline_client.errors import BadInput, LimitExceeded

_FLAT = 16  # grey levels: an image within this range shows nothing
_OUTLIERS = 0.1  # percent of a deep image's pixels, at each end, that may saturate

# Pillow warns of each damaged tag, without end. Damage that matters is raised as an error.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode(data: bytes, name: str, contents: Contents) -> Iterator[Scan]:
    """The pages of an image file in the format `name`."""
    if name == "WSQ":
        yield wsq.decode(data, contents)
        return
    if name == "JPEG":
        data = jpeg.for_pillow(data)
    try:
        with Image.open(io.BytesIO(data), formats=[name]) as image:
            for page in _pages(image):
                contents.admit_image(*page.size)
                yield _scan(page)
    except BadInput:
        raise
    except Image.DecompressionBombError as error:
        raise LimitExceeded(f"the image has more than {MAX_IMAGE_PIXELS:,} pixels") from error
    except Exception as error:  # Pillow's plugins let many types of error escape on damaged files
        raise damaged(f"{name} image") from error


def from_array(array: NDArray[Any], contents: Contents) -> Pixels:
    """Grey, RGB or RGBA values of any numeric type."""
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise BadInput("an image array holds numbers, in rows x columns (x 3 or 4 channels)")
    contents.admit_image(array.shape[1], array.shape[0])
    return _grey(Image.fromarray(array if array.dtype == np.uint8 else _stretch(array)))


def from_samples(data: bytes, width: int, height: int, contents: Contents) -> Pixels:
    """A container's uncompressed image, at one or two bytes a pixel."""
    contents.admit_image(width, height)
    if len(data) not in (width * height, 2 * width * height):
        raise damaged("uncompressed image")
    samples = np.frombuffer(data, f">u{len(data) // (width * height)}")
    return _stretch(samples.reshape(height, width))


def _pages(image: Image.Image) -> Iterator[Image.Image]:
    if image.format != "TIFF":
        yield image
        return
    for number in count():
        if number > MAX_PARTS:
            raise LimitExceeded(f"the TIFF image has more than {MAX_PARTS} pages")
        try:
            image.seek(number)
        except EOFError:
            return
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:  # not a thumbnail
            yield image


def _scan(page: Image.Image) -> Scan:
    across, down = map(float, page.info.get("dpi", (0, 0)))
    if page.format == "PNG":
        page.load()  # its EXIF block may follow the pixels
    if page.getexif().get(ExifTags.Base.Orientation, 1) > 4:
        across, down = down, across
    return Scan(_grey(ImageOps.exif_transpose(page)), resolution(across, down))


def _grey(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        return _stretch(np.asarray(image))
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    on_paper = np.asarray(Image.composite(grey, Image.new("L", image.size, 255), alpha))
    return on_paper if np.ptp(on_paper) > _FLAT else ~np.asarray(alpha)


def _stretch(values: NDArray[Any]) -> Pixels:
    """Sensors fill 10, 12 or 16 bits of a deep image, so its own range sets the scale."""
    with np.errstate(all="ignore"):
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
        low, high = np.percentile(values, [_OUTLIERS, 100 - _OUTLIERS]).tolist()
        return np.clip((values - low) * (255 / (high - low or 1)) + 0.5, 0, 255).astype(np.uint8)
