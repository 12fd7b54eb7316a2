"""From a picture of one finger to its template."""

from ridgeline.extraction.extractor import Extractor
from ridgeline.extraction.quality import Quality, assess

__all__ = ["Extractor", "Quality", "assess"]
