"""What one request may hold. Past any of these, it is refused with `LimitExceeded`."""

MAX_SCAN_BYTES = 128 << 20  # all the scans of one person together
MAX_MESSAGE = MAX_SCAN_BYTES + (2 << 20)
MAX_PRINTS = 64  # to a probe or a subject
MAX_NAME = 200  # characters
MAX_TOKEN = 64  # characters
MAX_METADATA = 16 << 10  # bytes of keys and values, to a subject
MAX_BATCH = 1000  # enrolments to a message, and subjects to a page
MAX_TOP = 1000
MAX_WITHIN = 100_000

DEFAULT_GALLERY = "default"  # of a request that names none
REQUEST_ID = "x-request-id"  # the header that follows a call across services
