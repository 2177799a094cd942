"""How much content it takes to identify a page, and how a page without text is identified."""

import hashlib
import re

import numpy as np

from indexlib.sketches import SKETCH

# In bytes. Tiny content identifies no page, and short content doesn't if several pages share it.
TINY, SHORT = 16, 80

_MEDIA = re.compile(rb"<(?:img|svg|video|audio|object|embed|i?frame)\b", re.I)
_SCRIPT = re.compile(rb"<script\b", re.I)


def hash_body(body: bytes, filetype: str | None) -> tuple[int, bytes]:
    """Return a fingerprint and a sketch for a page without text. They match only equal bytes.

    The sketch's `size` is the number of bytes that count as content.
    """
    digest = hashlib.shake_128(body).digest(SKETCH.itemsize)
    sketch = np.frombuffer(digest, SKETCH).copy()
    sketch["size"] = _content_size(body) if filetype == "html" else len(body)
    return int(sketch["title"][0]), sketch.tobytes()


def _content_size(html: bytes) -> int:
    """A JavaScript app sends the same bytes for all its pages, so its markup counts for little."""
    if not _MEDIA.search(html):
        return 0
    return TINY if _SCRIPT.search(html) else SHORT
