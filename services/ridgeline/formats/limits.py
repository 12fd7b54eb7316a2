"""The most that one file may hold, besides the limits of a request in `ridgeline_client.limits`.

A 1000 ppi ten-print card has 41 million pixels, in 14 images.
"""

MAX_IMAGE_PIXELS = 40_000_000
MAX_FILE_PIXELS = 160_000_000
SMALL_SHARE = 0.25  # of those two, within which a file takes little memory to read
MAX_RECORD_MINUTIAE = 2000  # a template keeps the most reliable of them
MAX_PARTS = 1000  # records in a transaction, fields in a record, segments or scans in an image
MAX_WRAPPERS = 4  # layers of base64 and CBEFF around a print
MAX_WORKBOOK_BYTES = 256 << 20  # unpacked
MIN_PPI, MAX_PPI = 250, 4000
