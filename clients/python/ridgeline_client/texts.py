"""Text from a caller, which may be a print itself: base64, a data URL or a list of minutiae."""

import os
import re

_LONGEST_QUOTED = 40  # characters
_LONGEST_PATH = 255  # of a file that is not there, for it to be reported as one
_INLINE = re.compile(
    r"""(?i:data:)[^,]*,
    | \s*(?:<[?\w]|\{\s*")  # XML or JSON
    | .*[\r\n]\s*\S  # several lines
    | ["']?(?:[\w+/-]|\\/){72,}=*["']?\s*\Z  # base64: the shortest usable record takes this much
    """,
    re.ASCII | re.VERBOSE,
)


def is_inline(text: str) -> bool:
    """Whether the text is a file's content, where a path could stand."""
    return bool(len(text) > _LONGEST_PATH or _INLINE.match(text)) and not os.path.exists(text)


def quoted(text: str) -> str:
    """For an error message. A long text is not repeated, in case it is a misplaced print."""
    return repr(text) if len(text) <= _LONGEST_QUOTED else f"a text of {len(text):,} characters"
