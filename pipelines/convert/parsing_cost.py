"""Detects the pages that could stall or exhaust the crawler's own process.

Parsing HTML is quadratic in the depth of nesting, and in the number of one tag's attributes. The
parser also copies every unclosed formatting element, such as `<b>`, into each block that follows.
"""

from indexlib.kernels._native import nesting_of

MOST_COPIED_BYTES = 100 * 1024 * 1024

_LIGHT_BYTES = 64 * 1024
_LIGHT_TAGS = 1500
_ALWAYS_HEAVY_BYTES = 4 * 1024 * 1024
_MOST_TAGS_TIMES_DEPTH = 20_000_000
_MOST_OPEN_TAGS = 400
_MOST_SQUARED_TAG_BYTES = 100_000**2


def is_heavy(body: bytes) -> bool:
    """Whether the page should be converted in a worker. This errs on the safe side."""
    if len(body) > _ALWAYS_HEAVY_BYTES:
        return True
    tags, depth, squared_gaps, copied_bytes = nesting_of(body)
    if copied_bytes > MOST_COPIED_BYTES:
        return True
    if len(body) <= _LIGHT_BYTES and tags <= _LIGHT_TAGS:
        return False
    return (
        depth > _MOST_OPEN_TAGS
        or depth * tags > _MOST_TAGS_TIMES_DEPTH
        or squared_gaps > _MOST_SQUARED_TAG_BYTES
    )
