"""The `body_sketch` column, which identifies a page without text, such as a scan, by its bytes.

It has the layout of a text's sketch, filled with a hash, so it matches only equal bytes. Its `size`
is the number of bytes that count as content.
"""

import hashlib
import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from indexlib.sketches import SKETCH

# In bytes. Tiny content identifies no page, and short content doesn't if several pages share it.
TINY, SHORT = 16, 80

_MEDIA = re.compile(rb"<(?:img|svg|video|audio|object|embed|i?frame)\b", re.I)
_SCRIPT = re.compile(rb"<script\b", re.I)


def is_without_text(table: pa.Table) -> NDArray[np.bool_]:
    """Return a mask of the rows that have no text and are not tombstones."""
    mask: NDArray[np.bool_] = table["text_length"].to_numpy() == 0
    mask &= ~table["deleted"].to_numpy()
    return mask


def body_sketches(wanted: NDArray[np.bool_], pages: pa.Table) -> pa.Array:
    """Make the column. `pages` has the `filetype` and `body` of the rows that are `wanted`."""
    column = np.full(len(wanted), None, object)
    for row, filetype, body in zip(
        np.flatnonzero(wanted), pages["filetype"], pages["body"], strict=True
    ):
        column[row] = _sketch(body.as_py(), filetype.as_py())
    return pa.array(column, pa.binary())


def _sketch(body: bytes | None, filetype: str | None) -> bytes | None:
    if not body:
        return None
    sketch = np.frombuffer(hashlib.shake_128(body).digest(SKETCH.itemsize), SKETCH).copy()
    sketch["size"] = _content_size(body) if filetype == "html" else len(body)
    return sketch.tobytes()


def _content_size(html: bytes) -> int:
    """A JavaScript app sends the same bytes for all its pages, so its markup counts for little."""
    if not _MEDIA.search(html):
        return 0
    return TINY if _SCRIPT.search(html) else SHORT
