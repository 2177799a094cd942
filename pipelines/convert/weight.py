"""Telling the pages that could stall or exhaust the crawler's own process.

Parsing HTML is quadratic in the depth of nesting, and in the number of one tag's attributes.
"""

import numpy as np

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
    if len(body) <= _LIGHT_BYTES and body.count(b"<") <= _LIGHT_TAGS:
        return False
    octets = np.frombuffer(body, np.uint8)
    starts = np.flatnonzero(octets[:-2] == ord("<"))
    if not len(starts):
        return False
    gaps = np.append(starts[1:], len(body)) - starts
    closes = octets[starts + 1] == ord("/")
    steps = np.where(closes, -1, 1)
    # Counted by the name's first letter too, since a stray end tag closes nothing.
    unclosed = np.bincount(octets[starts + 1 + closes], steps).clip(min=0).sum()
    depth = max(steps.cumsum().max(), unclosed)
    return bool(
        depth > _MOST_OPEN_TAGS
        or depth * len(starts) > _MOST_TAGS_TIMES_DEPTH
        or gaps @ gaps > _MOST_SQUARED_TAG_BYTES
    )
